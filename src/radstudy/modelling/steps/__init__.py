"""Steps: whatever looks across patients before a learner does. A new step joins `AnyStep`."""

from typing import Annotated

from pydantic import Field

from radstudy.modelling.steps.categories import Categories
from radstudy.modelling.steps.clip import Clip
from radstudy.modelling.steps.combat import Combat
from radstudy.modelling.steps.correlation import Correlation
from radstudy.modelling.steps.icc import Icc
from radstudy.modelling.steps.impute import Impute
from radstudy.modelling.steps.lasso import LassoSelection
from radstudy.modelling.steps.mrmr import Mrmr
from radstudy.modelling.steps.multivariable import Multivariable
from radstudy.modelling.steps.outliers import Outliers
from radstudy.modelling.steps.rank_normal import RankNormal
from radstudy.modelling.steps.stability import StabilitySelection
from radstudy.modelling.steps.univariate import Univariate
from radstudy.modelling.steps.zscore import Zscore

AnyStep = Annotated[
    Icc
    | Impute
    | Categories
    | Outliers
    | Zscore
    | Clip
    | RankNormal
    | Combat
    | Univariate
    | Correlation
    | Mrmr
    | Multivariable
    | LassoSelection
    | StabilitySelection,
    Field(discriminator="use"),
]
