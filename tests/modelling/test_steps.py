"""What each step does, on synthetic tables."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from radstudy.base.errors import InputError
from radstudy.modelling.evidence import OddsTable
from radstudy.modelling.steps.categories import Categories
from radstudy.modelling.steps.clip import Clip
from radstudy.modelling.steps.combat import Combat
from radstudy.modelling.steps.correlation import Correlation
from radstudy.modelling.steps.icc import Icc
from radstudy.modelling.steps.impute import Impute
from radstudy.modelling.steps.mrmr import Mrmr
from radstudy.modelling.steps.multivariable import Multivariable
from radstudy.modelling.steps.outliers import Outliers
from radstudy.modelling.steps.rank_normal import RankNormal
from radstudy.modelling.steps.univariate import Univariate
from radstudy.modelling.steps.zscore import Zscore
from radstudy.modelling.table import Table, Training
from radstudy.stats.logistic import fit_logistic
from tests.modelling.part_cases import kept, notes, signal, training_of

Y, (A, B, C, D) = signal()
ROW = np.arange(len(Y))


def applied(step, training):
    return step.fit(training).apply(training.table)


def test_icc_needs_agreement_with_every_repeat():
    training = training_of(Y, a=A, b=B, c=C, age=D)
    inter, intra = training_of(Y, a=A + 0.1 * D, b=C, c=C).table, training_of(Y, a=A, b=B, c=C + 5).table
    assert kept(Icc(), replace(training, repeats={"reader2": inter, "reread": intra})) == {"a", "age"}
    assert kept(Icc(form="consistency"), replace(training, repeats={"reread": intra})) == {"a", "b", "c", "age"}
    assert Icc().lacks(training) == "repeated outlines"


def test_icc_leaves_a_block_with_too_few_repeats_untested_and_says_so():
    repeat = training_of(Y, ct=np.where(ROW < 30, C, np.nan), mr=np.where(ROW < 4, D, np.nan)).table
    training = replace(training_of(Y, ct=A, mr=B), repeats={"reader2": repeat})
    assert kept(Icc(), training) == {"mr"}
    assert "'reader2': that outline exists for 4 training patients" in notes(Icc().fit(training))


@pytest.mark.parametrize("normality", ["shapiro", "ks"])
def test_impute_by_type_and_normality_even_where_training_has_no_gap(normality):
    skewed = np.where(ROW < 3, np.nan, np.exp(2 * C))
    training = training_of(Y, normal=B, skewed=skewed, side=(ROW % 4 > 0, ["left", "right"]))
    (fill,) = Impute(normality=normality).fit(training).transforms
    assert fill.columns == pytest.approx({"normal": B.mean(), "skewed": np.nanmedian(skewed), "side": 1})


def test_impute_as_told():
    training = training_of([0, 1, 0, 1], a=[1, 2, 9, np.nan])
    assert [applied(Impute(numbers=how), training)["a"][3] for how in ("mean", "median")] == [4, 2]


def test_the_first_level_is_the_reference():
    training = training_of([0, 1, 0, 1], grade=([0, 1, 2, 2], ["I", "II", "III"]))
    table = applied(Categories(), training)
    assert (table.names, table.values.tolist()) == (("grade: II", "grade: III"), [[0, 0], [1, 0], [0, 1], [0, 1]])


def test_a_rare_level_missing_from_a_fold_is_scored_as_the_commonest():
    training = training_of([0, 1, 0, 1], grade=([0, 1, 2, 2], ["I", "II", "III"]))
    table = Categories().fit(training.rows(np.arange(1, 4))).apply(training.table)
    assert (table.names, table.values[:, 0].tolist()) == (("grade: II",), [0, 1, 0, 0])


def test_zscore_skips_gaps_and_categories():
    gappy = np.where(ROW == 0, np.nan, 5 + 3 * A)
    table = applied(Zscore(), training_of(Y, a=gappy, side=(Y, ["left", "right"])))
    assert_allclose(table["a"], stats.zscore(gappy, ddof=1, nan_policy="omit"))
    assert_array_equal(table["side"], Y)


@pytest.mark.parametrize(
    ("step", "expected"),
    [(Outliers(), np.mean), (Outliers(by="median"), np.median), (Clip(), lambda x: x.mean() + 3 * x.std(ddof=1))],
)
def test_only_the_extreme_value_changes_and_a_rare_flag_is_not_one(step, expected):
    wild = np.where(ROW == 0, 40, B)
    table = applied(step, training_of(Y, wild=wild, flag=ROW == 0))
    assert_allclose(table["wild"], [expected(wild), *wild[1:]])
    assert_array_equal(table["flag"], ROW == 0)


def test_rank_normal_is_close_to_exact_normal_scores():
    skewed = np.exp(2 * np.random.default_rng(0).normal(size=200))
    scores = applied(RankNormal(), training_of(np.arange(200) % 2, a=skewed))["a"]
    exact = stats.norm.ppf((stats.rankdata(skewed) - 0.5) / 200)
    assert np.corrcoef(scores, exact)[0, 1] > 0.99
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.1)


@given(st.lists(st.sampled_from([0.1, 0.2, 0.3, 7.0, -1e9, np.nan]), min_size=2, max_size=80), st.integers(2, 20))
def test_rank_normal_never_reverses_two_patients(values, knots):
    values = np.sort(values)
    scores = applied(RankNormal(knots=knots), training_of(np.arange(len(values)) % 2, a=values))["a"]
    assert_array_equal(np.isnan(scores), np.isnan(values))
    assert not (np.diff(scores) < -1e-12).any()


SITE = np.where(ROW < 40, "GE", "Siemens")
SHIFTED = {name: values + 2 * (SITE == "GE") for name, values in {"a": A, "b": B, "c": C}.items()}


def test_combat_removes_a_shift_and_passes_a_constant_feature_through():
    flat = np.where(SITE == "GE", 1, D)
    training = training_of(Y, SITE, **SHIFTED, flat=flat, constant=np.ones(80))
    table = applied(Combat(), training)
    assert abs(table["b"][:40].mean() - table["b"][40:].mean()) < 0.3
    assert_array_equal(table.select(["flat", "constant"]).values.T, [flat, np.ones(80)])
    assert "'flat'" in notes(Combat().fit(training))


def test_combat_names_a_one_patient_site_and_survives_the_fold_that_lacks_it():
    training = training_of(Y, np.where(ROW == 0, "Mobile", SITE), **SHIFTED)
    training = replace(training, batches=("GE", "Mobile", "Siemens"))
    for fitted in (Combat().fit(training), Combat().fit(training.rows(ROW[1:]))):
        assert "'Mobile'" in notes(fitted)
        assert_array_equal(fitted.apply(training.table).values[0], training.table.values[0])


def test_combat_still_adjusts_the_other_sites_when_a_bootstrap_copies_a_one_patient_site():
    training = training_of(Y, np.where(ROW == 0, "Mobile", SITE), **SHIFTED)
    once, twice = Combat().fit(training), Combat().fit(training.rows(np.append(0, ROW)))
    assert once.transforms and twice.transforms == once.transforms


def test_combat_adjusts_one_new_patient_as_in_a_batch():
    training = training_of(Y, SITE, **SHIFTED)
    fitted = Combat().fit(training.rows(ROW[1:]))
    alone = fitted.apply(training.table.rows(ROW[:1])).values[0]
    assert_array_equal(alone, fitted.apply(training.table).values[0])
    assert (alone != training.table.values[0]).all()


def test_combat_refuses_an_unseen_site_with_the_options_unless_told_otherwise():
    training = training_of(Y, SITE, **SHIFTED)
    new = replace(training.table.rows(ROW[:1]), batch=np.array(["Canon"]))
    with pytest.raises(InputError, match=r"'GE', 'Siemens' and cannot adjust 'Canon'.*unadjusted"):
        Combat().fit(training).apply(new)
    with pytest.raises(InputError, match="needs each patient's batch"):
        Combat().fit(training).apply(replace(new, batch=None))
    assert_array_equal(Combat(unseen="unadjusted").fit(training).apply(new).values, new.values)


def test_combat_ignores_the_outcome_and_needs_two_batches():
    assert Combat().fit(training_of(Y, SITE, **SHIFTED)) == Combat().fit(training_of(ROW < 9, SITE, **SHIFTED))
    assert Combat().lacks(training_of(Y, a=A))
    assert Combat().lacks(training_of(Y, ["GE"] * 80, a=A))


def test_univariate_chooses_each_test_by_type_and_normality():
    skewed, rare = np.exp(2 * A), ROW % 16 == 1
    training = training_of(Y, normal=B, skewed=skewed, common=(A > 1, ["no", "yes"]), rare=(rare, ["no", "yes"]))
    assert Univariate().p_values(training) == pytest.approx(
        {
            "normal": stats.ttest_ind(B[Y == 0], B[Y == 1]).pvalue,
            "skewed": stats.mannwhitneyu(skewed[Y == 0], skewed[Y == 1]).pvalue,
            "common": stats.chi2_contingency(stats.contingency.crosstab(A > 1, Y).count, correction=False).pvalue,
            "rare": stats.fisher_exact(stats.contingency.crosstab(rare, Y).count).pvalue,
        }
    )
    assert kept(Univariate(), training) == {"skewed", "common"}
    assert kept(Univariate(keep=1), training) == {"skewed"}


def test_correlation_keeps_the_better_of_a_pair_and_names_it():
    training = training_of(Y, a_blurred=-A - 0.3 * B + 0.2 * Y, b_sharp=A, other=C)
    assert Correlation().fit(training).transforms[0].columns == {"a_blurred": "correlated with 'b_sharp'"}


def test_correlation_uses_ranks_for_a_skewed_column_and_needs_significance():
    training = training_of(Y, a=B, b=np.exp(4 * B))
    assert (kept(Correlation(), training), kept(Correlation(method="pearson"), training)) == ({"a"}, {"a", "b"})
    few = training_of([0, 1, 0, 1], a=[1, 2, 3, 4], b=[1, 3, 3, 4])
    assert [len(kept(Correlation(p=p), few)) for p in (0.05, 1)] == [2, 1]


def related_columns(count):
    random = np.random.default_rng(3)
    values = random.normal(size=(80, 40))[:, random.integers(40, size=count)] + 0.4 * random.normal(size=(80, count))
    return Training.of(Table.of(values), Y), np.abs(np.corrcoef(values.T, Y))


def test_correlation_over_several_blocks_equals_a_walk_through_the_whole_matrix():
    training, r = related_columns(700)
    chosen = []
    for j in np.argsort(-r[-1, :-1]):
        if not (r[j, chosen] > 0.9).any():
            chosen.append(j)
    assert 256 < len(chosen) < 700
    assert kept(Correlation(method="pearson"), training) == {f"x{j + 1}" for j in chosen}


def test_mrmr_follows_its_definition():
    training, r = related_columns(60)
    information, chosen = -0.5 * np.log1p(-(r**2) + 1e-13), []
    for _ in range(8):
        rest = set(range(60)) - set(chosen)
        chosen.append(max(rest, key=lambda j: information[j, -1] - (information[j, chosen].mean() if chosen else 0)))
    assert kept(Mrmr(keep=8), training) == {f"x{j + 1}" for j in chosen}


def odds(fitted, kind):
    (table,) = (item for item in fitted.evidence if isinstance(item, OddsTable) and item.kind == kind)
    return {row.variable: row for row in table.rows}


def test_multivariable_removes_a_proxy_unless_it_is_always_kept():
    training = training_of(Y, proxy=A + B, cause=A, noise=C)
    fitted = Multivariable().fit(training)
    assert odds(fitted, "univariate")["proxy"].p < 0.05
    assert list(odds(fitted, "multivariable")) == ["cause"]
    assert kept(Multivariable(always=["noise"]), training) == {"cause", "noise"}
    assert kept(Multivariable(always=["features"]), training) == {"proxy", "cause", "noise"}
    assert "'Noise' was to be kept always, but" in notes(Multivariable(always=["Noise"]).fit(training))


def test_multivariable_judges_a_category_as_a_whole():
    grade = np.where(A > 1, 2, ROW // 2 % 2)
    fitted = Multivariable().fit(training_of(Y, grade=(grade, ["I", "II", "III"])))
    rows = odds(fitted, "multivariable")
    assert rows["grade: II"].p > 0.05 > rows["grade: III"].p


@pytest.mark.parametrize("perfect", [10 * Y + B, (Y, ["no", "yes"])], ids=["number", "category"])
def test_a_perfect_predictor_is_never_dropped_and_is_named(perfect):
    training = training_of(Y, marker=perfect, rival=8 * Y + C, noise=D)
    assert kept(Multivariable(), training) == {"marker", "rival"}
    assert "'marker', 'rival' alone told the classes apart" in notes(Multivariable().fit(training))


def test_a_nearly_perfect_predictor_is_not_dropped_for_its_wald_p():
    marker = np.concatenate([[0.01, 0], (2 * Y - 1)[2:] * (1 + np.abs(B[2:]))])
    assert fit_logistic(marker, Y).p[0] > 0.05
    assert kept(Multivariable(), training_of(Y, marker=marker, noise=C)) == {"marker"}


def test_multivariable_names_a_collinear_variable():
    training = training_of(Y, mmol=A, mg=39.1 * A)
    assert kept(Multivariable(), training) == {"mg"}
    assert "'mmol': collinear" in notes(Multivariable().fit(training))


def test_multivariable_on_a_wide_table_says_what_it_could_not_try():
    outcome, values = signal(40, 400)
    training = Training.of(Table.of(values.T), outcome)
    assert "x1" in kept(Multivariable(), training)
    assert "best 100" in notes(Multivariable().fit(training))
    assert "too few patients" in notes(Multivariable().fit(training))
