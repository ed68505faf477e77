"""The seven SVM kernels, as R's kernlab defines them with an order, scale and offset of 1."""

from typing import Literal

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.special import j1

from radstudy.base.settings import Record
from radstudy.modelling.learners.standardised import dot_products
from radstudy.modelling.table import Floats

KernelName = Literal["rbf", "polynomial", "tanh", "linear", "laplace", "bessel", "anova"]


class Kernel(Record):
    name: KernelName
    sigma: PositiveFloat = 1.0
    degree: int = Field(1, ge=1, le=5)

    def between(self, a: Floats, b: Floats) -> Floats:
        """[row of a, row of b]."""
        match self.name:
            case "linear":
                return dot_products(a, b)
            case "polynomial":
                return (dot_products(a, b) + 1) ** self.degree
            case "tanh":
                return np.tanh(dot_products(a, b) + 1)
            case "rbf":
                return np.exp(-self.sigma * squared_distances(a, b))
            case "laplace":
                return np.exp(-self.sigma * np.sqrt(squared_distances(a, b)))
            case "bessel":
                distance = self.sigma * np.sqrt(squared_distances(a, b))
                return np.divide(2 * j1(distance), distance, np.ones_like(distance), where=distance > 0) ** self.degree
            case "anova":
                sums = [np.exp(-self.sigma * (b - row) ** 2).sum(axis=1) for row in a]
                return np.reshape(sums, (len(a), len(b))) ** self.degree


def squared_distances(a: Floats, b: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    return cdist(a, b, "sqeuclidean")


def typical_sigma(z: Floats) -> float:
    """kernlab's rule, over every pair of distinct rows where kernlab samples some."""
    distances = squared_distances(z, z)
    return float(np.mean(1 / np.quantile(distances[np.triu(distances > 0)], [0.1, 0.9])))
