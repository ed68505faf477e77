"""What evaluation is told besides the models and their patients' predictors."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from numpy.typing import NDArray

from radstudy.evaluation.holdout import HeldOut
from radstudy.evaluation.resample import Resample
from radstudy.evaluation.results import TRAINING
from radstudy.evaluation.volume import counted_sizes
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import CLINICAL, Floats, Rows, Table, Training
from radstudy.modelling.trained import Trained
from radstudy.stats.normality import NormalityTest
from radstudy.study.checked import Checked, Labels, ReaderPair

Method = Literal["cv", "splits", "bootstrap", "none"]
HoldoutKind = Literal["random", "temporal", "column"]

CENTRE = "Centre"


@dataclass(frozen=True, eq=False)
class Patients:
    """Every patient who was analysed. Arrays have a row for each, as `HeldOut.rows` counts them."""

    ids: Sequence[str]
    groups: NDArray | None = None
    """Rows with one value come from one patient."""
    centre: Labels | None = None
    subgroups: Mapping[str, Labels] = field(default_factory=dict)
    """Results are also given for each centre and each level of these. An empty label is a gap."""
    readers: Mapping[str, Floats] = field(default_factory=dict)
    """Each reader's own diagnosis: 1 for a case, 0 for a control, NaN for none."""
    agreement: Mapping[str, ReaderPair] = field(default_factory=dict)
    exclusions: Mapping[str, int] = field(default_factory=dict)
    """How many other patients were left out, for each reason."""
    holdout_kinds: Mapping[str, HoldoutKind] = field(default_factory=dict)
    images: tuple[str, ...] = ()
    """The [images] blocks: those whose features were extracted here."""
    sizes: Floats | None = None
    """Of the lesions, for a study with no shape feature."""
    clinical: Table | None = None
    """The clinical columns as given. A hold-out's own table has a gap for any level that training lacks."""

    @classmethod
    def of(cls, checked: Checked) -> Self:
        data = checked.require()
        kinds: dict[str, HoldoutKind] = {
            name: "random" if rule.fraction else "column" if rule.values else "temporal"
            for name, rule in checked.study.holdout.items()
        }
        return cls(
            ids=data.ids,
            groups=data.groups,
            centre=data.centre,
            subgroups=data.subgroups,
            readers=data.readers,
            agreement=data.agreement,
            exclusions=Counter(exclusion.reason for exclusion in checked.exclusions),
            holdout_kinds=kinds,
            images=tuple(checked.study.images),
            sizes=counted_sizes(data),
            clinical=data.table.from_sources([CLINICAL]),
        )

    @property
    def strata(self) -> dict[str, Labels]:
        return ({} if self.centre is None else {CENTRE: self.centre}) | dict(self.subgroups)


@dataclass(frozen=True, eq=False)
class Development:
    """How the models came about. A saved model has none."""

    training: Training
    rows: Rows  # of the training patients, in the whole cohort
    plans: Mapping[str, Plan]
    trained: Mapping[str, Trained]
    method: Method = "none"
    resamples: Sequence[Resample] = ()

    @property
    def cohort(self) -> HeldOut:
        """The training patients, in the form in which any cohort is scored."""
        return HeldOut(TRAINING, self.training.table, self.training.outcome, self.rows)

    @property
    def folds(self) -> int:
        """Of cross-validation; 0 for the other methods."""
        return sum(resample.repeat == 0 for resample in self.resamples) if self.method == "cv" else 0

    @property
    def normality(self) -> NormalityTest:
        """The test that the recipe's steps use, so that the baseline tables agree with them."""
        steps = (step for plan in self.plans.values() for step in plan.steps)
        return "ks" if any(getattr(step, "normality", None) == "ks" for step in steps) else "shapiro"
