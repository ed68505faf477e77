"""Steps and learners against R's psych, sva, MASS, kernlab, class, coin and glm, on a synthetic cohort."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from radstudy.modelling.learners.kernels import Kernel, typical_sigma
from radstudy.modelling.learners.knn import Knn
from radstudy.modelling.learners.lda import Lda
from radstudy.modelling.learners.logistic import Logistic
from radstudy.modelling.learners.standardised import standardise
from radstudy.modelling.learners.svm import Svm
from radstudy.modelling.steps.association import correlations, profiles
from radstudy.modelling.steps.combat import Combat
from radstudy.modelling.steps.icc import Icc
from radstudy.modelling.steps.multivariable import Multivariable
from radstudy.modelling.steps.univariate import Univariate
from radstudy.modelling.table import Column, Table, Training

R = json.loads((Path(__file__).parents[1] / "references" / "steps.json").read_text(encoding="utf-8"))


def table(name):
    return Table.of(np.array(R[name], dtype=float))


def training(values):
    return Training.of(values, np.array(R["y"]))


def with_grade(values):
    return values.joined([Column("grade", "clinical", ("I", "II", "III"))], np.array(R["grade"], dtype=float))


def as_rows(rows):
    return [(row.coefficient, row.standard_error, row.low, row.high, row.p) for row in rows]


@pytest.mark.parametrize("form", R["icc"])
def test_icc_equals_psych_when_only_some_patients_were_outlined_twice(form):
    fitted = Icc(form=form).fit(replace(training(table("x")), repeats={"reader2": table("reread")}))
    (agreement,) = fitted.evidence
    assert agreement.patients == 25
    assert_allclose(agreement.icc, R["icc"][form], rtol=1e-8)
    assert fitted.apply(table("x")).names == tuple(f"x{j + 1}" for j, icc in enumerate(R["icc"][form]) if icc > 0.75)


@pytest.mark.parametrize("name", R["combat"])
def test_combat_equals_sva(name):
    given = replace(table(name), batch=np.array(R["batch"]))
    adjusted = Combat().fit(training(given)).apply(given)
    assert_allclose(adjusted.values, np.array(R["combat"][name], dtype=float), atol=1e-4)


def test_lda_equals_mass():
    assert_allclose(Lda().fit(training(table("x"))).scorer.score(table("new")), R["lda"], rtol=1e-7)


def test_lda_equals_mass_with_a_collinear_column():
    x, new = (t.joined([Column("x7", "features")], t["x1"] + t["x3"]) for t in (table("x"), table("new")))
    learned = Lda().fit(training(x))
    assert_allclose(learned.scorer.score(new), R["lda_collinear"], rtol=1e-7)
    assert "collinear" in learned.evidence[0].text


@pytest.mark.parametrize("name", R["kernels"])
@pytest.mark.parametrize(("key", "sigma", "degree"), [("kernels", 1, 1), ("other_kernels", 0.3, 2)])
def test_kernels_equal_kernlab(name, key, sigma, degree):
    scale, z = standardise(table("x"))
    found = Kernel(name=name, sigma=sigma, degree=degree).between(scale.apply(table("new")).values, z[:4])
    assert_allclose(found, R[key][name], rtol=1e-7)


def test_sigma_is_what_kernlab_estimates_on_average():
    assert typical_sigma(standardise(table("x"))[1]) == pytest.approx(R["sigma"], rel=0.02)


@pytest.mark.parametrize("name", R["svm"])
def test_svm_scores_rise_in_line_with_kernlab_decision_values(name):
    scores = Svm(kernels=[name], sigma=0.3).fit(training(table("x"))).scorer.score(table("new"))
    assert np.corrcoef(scores, R["svm"][name])[0, 1] > 0.99999


@pytest.mark.parametrize(("k", "shares"), list(zip([1, 7, 21], R["knn"], strict=True)))
def test_knn_counts_the_same_votes_as_class(k, shares):
    probability = expit(Knn(k=k).fit(training(table("x"))).scorer.score(table("new")))
    assert_allclose(probability, (k * np.array(shares) + np.mean(R["y"])) / (k + 1))


def test_logistic_equals_glm():
    learned = Logistic().fit(training(table("x")))
    (odds,) = learned.evidence
    assert_allclose(as_rows(odds.rows), R["logistic"], rtol=1e-5)
    assert_allclose([learned.scorer.intercept, *learned.scorer.weights.values()],
                    [R["intercept"], *(row[0] for row in R["logistic"])], rtol=1e-6)  # fmt: skip


def test_multivariable_selection_equals_the_same_loop_over_glm():
    given = with_grade(table("x"))
    fitted = Multivariable().fit(training(given))
    alone, together = fitted.evidence
    assert len(R["kept"]) < len(R["entered"]) < len(given.names)
    assert list(fitted.apply(given).names) == R["kept"]
    assert_allclose(as_rows(alone.rows), R["univariate"], rtol=1e-5)
    assert_allclose(as_rows(together.rows), R["multivariable"], rtol=1e-5)


@pytest.mark.parametrize("test", R["tests"])
def test_univariate_tests_of_numbers_equal_r(test):
    assert_allclose(list(Univariate(test=test).p_values(training(table("gappy"))).values()), R["tests"][test], 1e-6)


@pytest.mark.parametrize("test", R["category_tests"])
def test_univariate_tests_of_categories_equal_r(test):
    p = Univariate(categories=test).p_values(training(with_grade(table("x"))))
    assert p["grade"] == pytest.approx(R["category_tests"][test])


def test_correlations_use_the_patients_who_have_both_values():
    scores = profiles(table("gappy").values, "pearson")
    assert_allclose(correlations(scores, scores)[0], np.abs(R["correlations"]), rtol=1e-7)
