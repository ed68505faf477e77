"""A short run of the coverage benchmark."""

import pytest

from benchmarks.coverage import Scenario, simulate


def width(scenario):
    _, low, high, _ = simulate(scenario, 10)
    return (high - low)[0].mean()


@pytest.mark.parametrize(
    "scenario",
    [Scenario("cv", 1, 0.0), Scenario("cv", 2, 0.8, patients=60, lesions=3), Scenario("bootstrap", 8, 0.5)],
    ids=["noise", "groups", "bootstrap"],
)
def test_intervals_cover_the_truth(scenario):
    _, low, high, truth = simulate(scenario, 100)
    assert ((low <= truth) & (truth <= high)).mean(1).min() >= 0.89


def test_the_width_follows_the_patients_not_the_repeats_or_their_lesions():
    usual = width(Scenario("cv", 2, 0.5))
    assert width(Scenario("cv", 20, 0.5)) > 0.9 * usual
    assert width(Scenario("cv", 2, 0.5, lesions=4)) > 0.8 * usual
    assert width(Scenario("cv", 2, 0.5, patients=480)) == pytest.approx(usual / 2, rel=0.15)
