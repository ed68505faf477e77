"""METRICS, with the weights of Kocak and others (Insights into Imaging, 2024)."""

from collections.abc import Callable

from radstudy import __version__
from radstudy.base.errors import listing
from radstudy.evaluation.checklists.facts import FROM_ELSEWHERE, OPEN, Answer, Facts
from radstudy.evaluation.results import RESAMPLED, TRAINING, VOLUME, Item
from radstudy.modelling.evidence import Agreement, StepCount

_SELECTING = {  # steps and learners, in their usual order
    "univariate": "univariate tests",
    "correlation": "a correlation filter",
    "mrmr": "mRMR",
    "stability": "stability selection",
    "multivariable": "multivariable regression",
    "lasso": "the lasso",
    "elastic_net": "the elastic net",
}
_NO_FEATURES: Answer = ("not applicable", "The study has no radiomic features.")


def metrics_items(facts: Facts) -> tuple[Item, ...]:
    return tuple(
        Item(str(number), topic, *(answer(facts) if callable(answer) else answer), weight / 10_000)
        for number, (weight, topic, answer) in enumerate(_ITEMS, 1)
    )


def _several_centres(facts: Facts) -> Answer:
    if not (centres := facts.centres()):
        return "open", "The study file names no centre column."
    return (
        ("yes", f"Patients come from {len(centres)} centres.") if len(centres) > 1 else ("no", "There is one centre.")
    )


def _extracted(evidence: str) -> Callable[[Facts], Answer]:
    """An item that is met when every feature was extracted here."""

    def answer(facts: Facts) -> Answer:
        if facts.development is None:
            return FROM_ELSEWHERE
        if not facts.blocks:
            return _NO_FEATURES
        if elsewhere := sorted(facts.blocks - set(facts.patients.images)):
            return "open", f"The features of {listing(elsewhere)} were extracted elsewhere."
        return "yes", evidence

    return answer


def _robust(facts: Facts) -> Answer:
    if facts.development is None:
        return FROM_ELSEWHERE
    if not facts.blocks:
        return _NO_FEATURES
    if repeats := sorted({x.repeat for x in facts.radiomic_evidence if isinstance(x, Agreement)}):
        return "yes", f"Features were filtered by their ICC with the repeated outlines {listing(repeats)}."
    if facts.blocks - set(facts.patients.images):
        return "open", "This run filtered no features by ICC. It cannot know what was done before they were exported."
    return "no", "No features were filtered by their agreement between repeated outlines."


def _not_redundant(facts: Facts) -> Answer:
    if facts.development is None:
        return FROM_ELSEWHERE
    if not facts.blocks:
        return _NO_FEATURES
    used = {x.step for x in facts.radiomic_evidence if isinstance(x, StepCount)}
    used |= {facts.development.trained[name].chosen for name in facts.radiomic_blocks}
    if means := [words for name, words in _SELECTING.items() if name in used]:
        return "yes", f"Features were selected by {' and by '.join(means)}."
    sizes = facts.findings.sample_size.set_index("model")
    if any(sizes.kept[name] < sizes.candidates[name] / 2 for name in facts.radiomic_blocks):
        return "open", "No selection step ran, but the learner kept under half of the features."
    return "no", "No step removed redundant features."


def _dimensionality(facts: Facts) -> Answer:
    if facts.development is None:
        return FROM_ELSEWHERE
    sizes = facts.findings.sample_size
    most = sizes.loc[sizes.needed_for_kept.idxmax()]
    evidence = (
        f"By Riley's criteria the {most.kept:,} parameters kept in the model '{most.model}' need "
        f"{most.needed_for_kept:,} training patients, and there are {most.n:,}."
    )
    if most.needed_for_kept <= most.n:
        return "yes", evidence
    return "open", f"{evidence} The item can also be met by consistent performance in testing, or from the literature."


def _partition(facts: Facts) -> Answer:
    if facts.development is None:
        return "open", "This run fitted nothing. Met if none of these patients helped to develop the saved model."
    if not facts.holdouts and RESAMPLED not in facts.findings.cohorts:
        return "no", "No patients were held out, and the training cohort was not resampled."
    evidence = "Patients were split first, and every step that learns was fitted to training patients alone."
    if facts.blocks - set(facts.patients.images):
        evidence += " Check that the exported features had not been selected or harmonised on all patients."
    return "yes", evidence


def _one_sequence(facts: Facts) -> Answer:
    if facts.development is None:
        return FROM_ELSEWHERE
    if not facts.blocks:
        return _NO_FEATURES
    if len(facts.blocks) == 1 and facts.blocks <= set(facts.patients.images):
        return "yes", "The study uses one phase or sequence."
    if len(facts.blocks) == 1:
        return "open", "The run cannot tell how many phases or sequences the features come from."
    if single := [name for name, used in facts.radiomic_blocks.items() if len(used) == 1]:
        return "yes", f"The single-block models {listing(single)} were compared with the others by DeLong's test."
    return "open", "No model was fitted to one block alone. Not met if the blocks are different phases or sequences."


def _against_non_radiomic(facts: Facts) -> Answer:
    paired = facts.findings.paired
    rivals = [name for name in ("clinical", VOLUME) if name in {*paired["first"], *paired.second}]
    rivals += facts.findings.readers.reader.unique().tolist()
    if rivals and (facts.development is None or facts.radiomic_blocks):
        return "yes", f"The models were formally compared with {listing(rivals)}."
    return "no", "There is no radiomic model with a clinical model, lesion volume or reader to compare it with."


def _against_simple(_: Facts) -> Answer:
    return "yes", "Scores were tested against chance, and decision curves include treating everyone and no one."


def _internal_test(facts: Facts) -> Answer:
    if facts.development is None:
        return "open", "Met if these patients come from the same source as the training patients."
    own, kinds = facts.centres(TRAINING), facts.patients.holdout_kinds
    internal = [
        x.name
        for x in facts.holdouts
        if kinds.get(x.name) == "random" or (own and own >= facts.centres(x.name) != set())
    ]
    if internal:
        return "yes", f"The hold-out {listing(internal)} comes from the same source as the training cohort."
    if facts.holdouts and not own:
        return "open", f"Met if the hold-out {listing(x.name for x in facts.holdouts)} comes from the training source."
    return "no", "No patients from the training cohort's source were held out."


def _external_test(facts: Facts) -> Answer:
    if facts.development is None:
        return "open", "Met if these patients come from another institution than the training patients."
    own = facts.centres(TRAINING)
    chosen = [x.name for x in facts.holdouts if facts.patients.holdout_kinds.get(x.name) != "random"]
    if external := [name for name in chosen if own and facts.centres(name) and not facts.centres(name) & own]:
        return "yes", f"The hold-out {listing(external)} comes from centres that gave no training patient."
    if chosen and not own:
        return "open", f"Met if the hold-out {listing(chosen)} comes from another institution."
    return "no", "No hold-out comes from another centre."


_ITEMS: tuple[tuple[int, str, Answer | Callable[[Facts], Answer]], ...] = (
    (368, "A reporting guideline was followed", OPEN),
    (735, "Who could enter the study, and whether they are typical", OPEN),
    (919, "A sound, clearly defined reference standard", OPEN),
    (438, "Images from more than one institution", _several_centres),
    (292, "Imaging of a kind used in routine care", OPEN),
    (438, "Acquisition settings are reported", OPEN),
    (292, "Time between imaging and the reference standard", OPEN),
    (337, "How the outlines were made", OPEN),
    (225, "Automatic outlines were checked", ("open", "Applies only if the outlines were made fully automatically.")),
    (112, "Test outlines from one reader or one tool", OPEN),
    (622, "Suitable, described preprocessing", _extracted("The methods give each block's resampling and binning.")),
    (311, "Standardised extraction software", _extracted(f"radstudy {__version__}, tested against IBSI's values.")),
    (415, "Extraction settings are reported", _extracted("study.toml holds every setting, defaults included.")),
    (200, "Fragile features were removed", _robust),
    (200, "Redundant features were removed", _not_redundant),
    (300, "The number of features suits the number of patients", _dimensionality),
    (200, "Robustness of an end-to-end deep network", ("not applicable", "The models are fitted to tables.")),
    (599, "Patients were split without leakage", _partition),
    (300, "Confounders were dealt with", OPEN),
    (352, "Measures that suit the task", ("yes", "AUC, confusion matrices and the measures that follow from them.")),
    (234, "Uncertainty is shown", ("yes", "Performance is given with 95% intervals.")),
    (176, "Calibration was checked", ("yes", "Calibration curves, slope, intercept and the Hosmer-Lemeshow test.")),
    (117, "One phase or sequence, or proof that more are better", _one_sequence),
    (293, "Compared with an approach without radiomics", _against_non_radiomic),
    (176, "Compared with a simple baseline", _against_simple),
    (375, "Tested on patients from the same source", _internal_test),
    (749, "Tested on patients from another institution", _external_test),
    (75, "Data are shared", OPEN),
    (75, "Code is shared", ("open", "Publishing study.toml lets others repeat the analysis.")),
    (75, "The model is shared", ("open", "Publish the model file or the calculator to meet this item.")),
)
