"""How often the intervals on resampled results hold the truth, in synthetic studies whose truth is known.

    python benchmarks/coverage.py [--studies 500]

The pipeline keeps the 5 of 50 features that differ most between the classes, and weighs each by that difference.
The truth is what the model from all the patients reaches on new ones, which the normal distribution gives exactly.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from radstudy.evaluation.inputs import Method
from radstudy.evaluation.resample import Resample, Scored
from radstudy.evaluation.results import TRAINING
from radstudy.evaluation.sample import Key, Sample
from radstudy.evaluation.scoring import score_unseen
from radstudy.modelling.table import deal, draw
from radstudy.stats.classification import measures

FEATURES, TELLING, KEPT = 50, 3, 5
KEY = Key("model")


@dataclass(frozen=True)
class Scenario:
    method: Method
    repeats: int
    shift: float  # of the telling features in cases, in standard deviations
    patients: int = 120
    prevalence: float = 0.5
    lesions: int = 1  # alike rows for each patient
    folds: int = 5


SCENARIOS = (
    *(Scenario("cv", repeats, shift) for repeats in (1, 3) for shift in (0.0, 0.5, 0.8, 1.5)),
    Scenario("cv", 1, 0.5, folds=10),
    Scenario("cv", 10, 0.5),
    Scenario("cv", 3, 0.8, patients=60),
    Scenario("cv", 3, 0.5, patients=400),
    Scenario("cv", 3, 0.8, prevalence=0.15),
    Scenario("cv", 3, 0.8, lesions=3),
    *(Scenario(method, 50, shift) for method in ("splits", "bootstrap") for shift in (0.0, 0.5, 0.8)),
)


def fit(values: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, float]:
    """The weights and the intercept of a score whose cut-off is 0."""
    cases, controls = values[outcome == 1].mean(0), values[outcome == 0].mean(0)
    weights = cases - controls
    weights[np.argsort(np.abs(weights))[:-KEPT]] = 0
    return weights, -weights @ (cases + controls) / 2


def seen_rows(x: Scenario, outcome: np.ndarray, groups: np.ndarray, random: np.random.Generator) -> Iterator:
    for _ in range(x.repeats):
        if x.method == "cv":
            folds = deal(outcome, groups, x.folds, random)
            yield from (np.flatnonzero(folds != fold) for fold in range(x.folds))
        elif x.method == "splits":
            yield np.flatnonzero(~draw(outcome, groups, 0.3, random))
        else:
            yield np.concatenate([random.choice(np.flatnonzero(outcome == k), (outcome == k).sum()) for k in (0, 1)])


def one_study(x: Scenario, random: np.random.Generator) -> list[tuple[float, ...]]:
    """For the AUC, sensitivity and specificity: the estimate, its low and high limits, and the truth."""
    groups = np.repeat(np.arange(x.patients), x.lesions)
    rows, outcome = np.arange(len(groups)), (groups < x.prevalence * x.patients).astype(np.int64)
    shifts = x.shift * (np.arange(FEATURES) < TELLING)
    values = np.sqrt(0.8) * random.normal(size=(x.patients, FEATURES))[groups] + np.outer(outcome, shifts)
    values += np.sqrt(0.2) * random.normal(size=values.shape)

    resamples = []
    for seen in seen_rows(x, outcome, groups, random):
        weights, intercept = fit(values[seen], outcome[seen])
        scored = Scored({"": values @ weights + intercept}, {"": 0.5}, "", ())
        resamples.append(Resample(0, 0, seen, np.delete(rows, seen), {KEY.model: scored}))
    weights, intercept = fit(values, outcome)
    scores = {KEY: values @ weights + intercept}
    training = Sample(TRAINING, rows, np.zeros_like(rows), outcome, groups, scores, {KEY: np.array([0.5])})
    unseen = score_unseen(training, resamples, x.method)

    calls = measures(unseen.called(KEY), unseen.outcome, unseen.dependence)
    gap, level = np.array([weights @ shifts, intercept]) / np.linalg.norm(weights)
    return [
        (*unseen.auc_interval(KEY), ndtr(gap / np.sqrt(2))),
        (*calls["sensitivity"], ndtr(gap + level)),
        (*calls["specificity"], ndtr(-level)),
    ]


def simulate(scenario: Scenario, studies: int) -> np.ndarray:
    """The estimates, low limits, high limits and truths, each as [measure, study]."""
    random = np.random.default_rng(2)
    return np.array([one_study(scenario, random) for _ in range(studies)]).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--studies", type=int, default=500)
    studies = parser.parse_args().studies
    print("method     repeats patients cases lesions | true AUC   bias  width | covered: AUC  sens.  spec.")
    for x in SCENARIOS:
        value, low, high, truth = simulate(x, studies)
        name = f"{x.folds}-fold" if x.method == "cv" else x.method
        print(
            f"{name:10} {x.repeats:7} {x.patients:8} {x.prevalence:5.0%} {x.lesions:7} |",
            f"{truth[0].mean():8.3f} {(value - truth)[0].mean():+6.3f} {(high - low)[0].mean():6.3f} |      ",
            *(f"{share:6.1%}" for share in ((low <= truth) & (truth <= high)).mean(1)),
            flush=True,
        )


if __name__ == "__main__":
    main()
