"""What each learner does, on synthetic tables."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from radstudy.base import seeds
from radstudy.base.errors import InputError
from radstudy.base.settings import parse
from radstudy.modelling.learners.adaboost import AdaBoost
from radstudy.modelling.learners.knn import Knn
from radstudy.modelling.learners.lda import Lda
from radstudy.modelling.learners.logistic import Logistic
from radstudy.modelling.learners.neural_network import NeuralNetwork
from radstudy.modelling.learners.random_forest import RandomForest
from radstudy.modelling.learners.standardised import standardise
from radstudy.modelling.learners.svm import Svm
from radstudy.modelling.learners.trees import Tree
from radstudy.modelling.learners.tuning import tuning_folds
from radstudy.modelling.table import Table, Training
from radstudy.stats.roc import auc
from tests.modelling.part_cases import notes, signal, training_of

Y, X = signal()
A, B, C, _ = X
UNITS = [1e-12, 1, 1e45, 1]
TRAINING = Training.of(Table.of(X.T * UNITS), Y)
NEW_Y, NEW_X = signal(1000, seed=1)
NEW = Table.of(NEW_X.T * UNITS)
SCALE, Z = standardise(TRAINING.table)


def test_logistic_uses_firth_under_separation_and_names_the_variable():
    learned = Logistic().fit(training_of(Y, marker=Y, other=B))
    marker, _ = learned.evidence[-1].rows
    assert learned.evidence[-1].firth
    assert "from 'marker', so Firth's fit" in notes(learned)
    assert 1 < marker.low < marker.odds_ratio < 1e5
    assert marker.p < 1e-10


def test_logistic_names_a_collinear_column_and_fits_as_without_it():
    learned = Logistic().fit(training_of(Y, a=A, b=B, total=A + B))
    assert "'total': collinear" in notes(learned)
    assert learned.scorer.weights == pytest.approx(Logistic().fit(training_of(Y, a=A, b=B)).scorer.weights)


def test_logistic_with_more_columns_than_patients_says_that_it_was_penalised():
    outcome, values = signal(20, 30)
    assert "ridge" in notes(Logistic().fit(Training.of(Table.of(values.T), outcome)))


def test_lda_does_not_ignore_a_perfect_predictor():
    training = training_of(Y, marker=Y, other=B)
    learned = Lda().fit(training)
    assert ((learned.scorer.score(training.table) > 0) == Y).all()
    assert "'marker'" in notes(learned)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("learner", "peer", "tolerance"),
    [
        (NeuralNetwork(), MLPClassifier(), 1e-9),
        (AdaBoost(rounds=20), AdaBoostClassifier(n_estimators=20), 1e-9),
        (RandomForest(trees=30), RandomForestClassifier(30, max_depth=10), 0.5 / 31 + 1e-9),
    ],
    ids=["network", "adaboost", "forest"],
)
def test_saved_numbers_give_scikit_learns_probabilities_in_any_units(learner, peer, tolerance):
    learned = learner.fit(TRAINING)
    peer.set_params(random_state=seeds.derive(TRAINING.seed, learner.use)).fit(Z, Y)
    assert_allclose(expit(learned.scorer.score(NEW)), peer.predict_proba(SCALE.apply(NEW).values)[:, 1], atol=tolerance)
    (importance,) = learned.evidence
    assert max(importance.features, key=importance.features.get) == "x1"


def test_knn_tuning_equals_a_search_over_the_same_folds():
    learned = Knn().fit(TRAINING)
    (tuning,) = learned.evidence
    folds = PredefinedSplit(tuning_folds(TRAINING, 10))
    assert tuning.settings == tuple(range(1, 51))
    assert tuning.values[learned.scorer.k - 1] == tuning.values.max()
    for k in (1, 12, 50):
        expected = cross_val_score(KNeighborsClassifier(k), Z, Y, cv=folds, scoring="roc_auc").mean()
        assert tuning.values[k - 1] == pytest.approx(expected)


def test_every_neighbour_at_the_kth_distance_votes():
    training = training_of([1, 1, 0, 0, 0, 1], a=[0, 0, 0, 1, 1, 1])
    assert_allclose(expit(Knn(k=1).fit(training).scorer.score(training.table))[[0, 3]], [2.5 / 4, 1.5 / 4])


def test_svm_tuning_equals_a_search_over_the_same_folds():
    (tuning,) = Svm(kernels=["linear", "rbf"], costs=[0.1, 1], sigma="scale", measure="accuracy").fit(TRAINING).evidence
    folds = PredefinedSplit(tuning_folds(TRAINING, 10))
    peers = [SVC(kernel=kernel, C=cost, gamma=0.25) for kernel in ("linear", "rbf") for cost in (0.1, 1)]
    assert_allclose(tuning.values, [cross_val_score(peer, Z, Y, cv=folds).mean() for peer in peers])
    assert tuning.settings[2] == "rbf, C = 0.1"


def test_svm_finds_a_kernel_for_a_ring():
    scorer = Svm().fit(training_of(B**2 + C**2 > 1.4, x2=B, x4=C)).scorer
    assert auc(scorer.score(NEW), NEW["x2"] ** 2 + NEW["x4"] ** 2 > 1.4) > 0.95


def test_svm_probabilities_are_calibrated_on_new_patients():
    probability = expit(Svm().fit(TRAINING).scorer.score(NEW))
    for side in (probability < 0.5, probability >= 0.5):
        assert probability[side].mean() == pytest.approx(NEW_Y[side].mean(), abs=0.07)


def test_svm_on_noise_stays_near_the_prevalence():
    training = training_of(np.arange(80) % 4 == 0, x2=B, x4=C)
    assert_allclose(expit(Svm(kernels=["linear"]).fit(training).scorer.score(NEW)), 0.25, atol=0.02)


def test_too_few_events_for_the_folds_means_fewer_folds_and_copies_stay_together():
    training = training_of(np.arange(80) < 3, a=A).rows(np.tile(np.arange(80), 2))
    folds = tuning_folds(training, 10)
    assert sorted(folds[:3]) == [0, 1, 2]
    assert (folds[:80] == folds[80:]).all()


@pytest.mark.parametrize("learner", [Knn(), Svm()], ids=["knn", "svm"])
def test_one_event_is_too_few_to_tune_and_that_is_said(learner):
    assert "too few to tune" in notes(learner.fit(training_of(np.arange(80) == 0, a=A)))


def test_a_tree_that_loops_is_refused_on_loading():
    tree = {"column": [0, -1], "threshold": [0, 0], "left": [0, -1], "right": [1, -1], "value": [0, 1]}
    with pytest.raises(InputError, match=r"model\.json: node 0 of a tree"):
        parse(Tree, tree, "model.json")
