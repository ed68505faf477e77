"""What evaluation is told besides the models and their patients' predictors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from numpy.typing import NDArray

from radstudy.evaluation.resample import Resample
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import Floats, Rows, Table, Training
from radstudy.modelling.trained import Trained

Method = Literal["cv", "splits", "bootstrap", "none"]
HoldoutKind = Literal["random", "temporal", "column"]


@dataclass(frozen=True, eq=False)
class Patients:
    """Every patient who was analysed. Arrays and tables have a row for each, as `HeldOut.rows` counts them."""

    ids: Sequence[str]
    groups: NDArray | None = None
    """Rows with one value come from one patient."""
    described: Table | None = None
    """The columns of the baseline tables. Without it, they show the clinical predictors."""
    subgroups: Table | None = None
    """Categories, such as the centre, by whose levels results are also given."""
    centre: str | None = None
    """Which of `subgroups` is the hospital."""
    readers: Mapping[str, Floats] = field(default_factory=dict)
    """Each reader's own diagnosis: 1 for a case, 0 for a control, NaN for none."""
    readings: Mapping[str, Table] = field(default_factory=dict)
    """Clinical measurements that were read twice: a table with a column for each reading."""
    exclusions: Mapping[str, int] = field(default_factory=dict)
    """How many other patients were left out, for each reason."""
    holdout_kinds: Mapping[str, HoldoutKind] = field(default_factory=dict)
    images: Mapping[str, str] = field(default_factory=dict)
    """For each [images] block, how its features were extracted."""


@dataclass(frozen=True, eq=False)
class Development:
    """How the models came about. A saved model has none."""

    training: Training
    rows: Rows  # of the training patients, in the whole cohort
    plans: Mapping[str, Plan]
    trained: Mapping[str, Trained]
    method: Method = "none"
    resamples: Sequence[Resample] = ()
