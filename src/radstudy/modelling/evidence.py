"""What fitting found along the way. The report draws it; model files leave it out."""

from collections.abc import Mapping
from dataclasses import dataclass

from numpy.typing import NDArray

from radstudy.modelling.table import Floats


@dataclass(frozen=True)
class Note:
    """Something that the reader should know, as a whole sentence. It names no patient."""

    text: str


@dataclass(frozen=True)
class StepCount:
    """How many columns went into a step and came out."""

    step: str
    before: int
    after: int


@dataclass(frozen=True, eq=False)
class Agreement:
    """Each feature's ICC between the main outline and one repeat."""

    repeat: str
    patients: int
    features: tuple[str, ...]
    icc: Floats
    threshold: float


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    """A lasso, ridge or elastic-net path with its cross-validation curve."""

    method: str
    features: tuple[str, ...]
    lambdas: Floats
    coefficients: Floats  # [lambda, feature], for standardised features
    measure: str
    error: Floats
    standard_error: Floats
    chosen: int


@dataclass(frozen=True, eq=False)
class Stability:
    """The fits of stability selection; a p-value is NaN where the fit selected nothing."""

    features: tuple[str, ...]
    counts: NDArray  # accepted fits that selected each feature
    threshold: float
    selected_per_fit: NDArray
    accepted: NDArray
    delong_p: Floats
    training_score_p: Floats
    test_score_p: Floats


@dataclass(frozen=True, eq=False)
class Tuning:
    """A cross-validated measure for each setting tried."""

    learner: str
    parameter: str
    settings: tuple[float | str, ...]
    measure: str
    values: Floats
    chosen: int


@dataclass(frozen=True)
class OddsRatio:
    variable: str
    coefficient: float
    standard_error: float
    odds_ratio: float
    low: float
    high: float
    p: float


@dataclass(frozen=True)
class OddsTable:
    """Logistic regressions, for each unit of the columns as the step or learner received them."""

    kind: str  # "univariate" or "multivariable"
    rows: tuple[OddsRatio, ...]
    firth: bool = False


@dataclass(frozen=True, eq=False)
class Importance:
    """How much a learner with no formula leans on each feature."""

    measure: str
    features: Mapping[str, float]


Evidence = Note | StepCount | Agreement | PenaltyPath | Stability | Tuning | OddsTable | Importance
