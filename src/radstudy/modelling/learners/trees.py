"""Decision trees as plain lists, and the scorer that averages them."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import logit

from radstudy.base.settings import Record
from radstudy.modelling.evidence import Importance
from radstudy.modelling.learners.learner import Learned
from radstudy.modelling.learners.platt import Recalibrated
from radstudy.modelling.table import Floats, Table
from radstudy.modelling.transforms import Scale

LEAF = -1


class Tree(Record):
    """One entry for each node, the root first. A row goes left if its value is at most the threshold."""

    column: tuple[int, ...] = Field(min_length=1)  # a position in `Trees.columns`, or LEAF
    threshold: tuple[float, ...]
    left: tuple[int, ...]
    right: tuple[int, ...]
    value: tuple[float, ...]

    @model_validator(mode="after")
    def _ends_in_leaves(self) -> Self:
        count = len(self.column)
        if any(len(entries) != count for entries in (self.threshold, self.left, self.right, self.value)):
            raise ValueError("the lists that describe a tree differ in length.")
        for node, (column, left, right) in enumerate(zip(self.column, self.left, self.right, strict=True)):
            if column != LEAF and not (column >= 0 and node < left < count and node < right < count):
                raise ValueError(f"node {node} of a tree must name a column and lead to two later nodes.")
        return self

    def values(self, x: Floats) -> Floats:
        column, threshold, left, right = map(np.array, (self.column, self.threshold, self.left, self.right))
        nodes = np.zeros(len(x), dtype=np.intp)
        while len(rows := np.flatnonzero(column[nodes] != LEAF)):
            at = nodes[rows]
            nodes[rows] = np.where(x[rows, column[at]] <= threshold[at], left[at], right[at])
        return np.array(self.value)[nodes]


class Trees(Recalibrated):
    """The mean of the trees' values, which are log-odds or shares of cases."""

    kind: Literal["trees"] = "trees"
    columns: tuple[str, ...]
    leaves: Literal["log_odds", "share"]
    trees: tuple[Tree, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if any(max(tree.column) >= len(self.columns) for tree in self.trees):
            raise ValueError("a tree reads a column that is not listed.")
        if self.leaves == "share" and not all(0 <= min(tree.value) <= max(tree.value) <= 1 for tree in self.trees):
            raise ValueError("a tree's share of cases must lie between 0 and 1.")
        return self

    @property
    def features(self) -> tuple[str, ...]:
        return self.columns

    def own_score(self, table: Table) -> Floats:
        x = table.select(self.columns).values
        total = sum((tree.values(x) for tree in self.trees), np.zeros(len(x)))
        if self.leaves == "share":
            return logit((total + 0.5) / (len(self.trees) + 1))  # one undecided tree keeps a unanimous vote finite
        return total / len(self.trees)


def from_ensemble(
    ensemble: Any, scale: Scale, leaves: Literal["log_odds", "share"], values: Sequence[Floats]
) -> Learned:
    """Save a scikit-learn ensemble that was fitted on standard scores, given the value of each node of each tree.

    Scikit-learn works in single precision and cannot split values under 1e-7 apart, hence the standard scores.
    The thresholds are saved in the columns' own units.
    """
    grown = [estimator.tree_ for estimator in ensemble.estimators_]
    used = np.unique(np.concatenate([tree.feature[tree.children_left != LEAF] for tree in grown]))
    centre, spread = np.array(list(scale.columns.values())).T
    trees = []
    for tree, value in zip(grown, values, strict=True):
        splits = tree.children_left != LEAF
        feature = np.where(splits, tree.feature, 0)
        trees.append(
            Tree(
                column=np.where(splits, np.searchsorted(used, feature), LEAF).tolist(),
                threshold=np.where(splits, centre[feature] + spread[feature] * tree.threshold, 0).tolist(),
                left=tree.children_left.tolist(),
                right=tree.children_right.tolist(),
                value=value.tolist(),
            )
        )
    names = list(scale.columns)
    scorer = Trees(columns=tuple(names[j] for j in used), leaves=leaves, trees=tuple(trees))
    shares = ensemble.feature_importances_[used].tolist()
    return Learned(scorer, (Importance("decrease in Gini impurity", dict(zip(scorer.columns, shares, strict=True))),))


def case_shares(estimator: Any) -> Floats:
    """The share of cases at each node of a scikit-learn tree."""
    weights = estimator.tree_.value[:, 0]
    return weights[:, 1] / weights.sum(axis=1)
