"""Lasso, ridge and elastic-net paths with cross-validation, under glmnet's conventions.

`path` is the way in, and `tuning` its settings for steps and learners. `solver` runs the kernels of `fits` (the memory)
and `newton` (the method), after `ridge` has shrunk a wide ridge problem. `screen` prepares stability selection's fits,
and `projection` shortens a formula.
"""

import numpy as np


def compile_kernels() -> None:
    """Compile in this process, so that workers find everything in the cache."""
    from radstudy.modelling.penalised.path import cross_validate
    from radstudy.modelling.penalised.screen import Screen

    rows = np.arange(12)
    x = np.cos(np.outer(rows, np.arange(200)))
    cross_validate(x, rows % 2, rows % 3, mixing=0, patience=1)
    Screen(x, rows % 2, p=1, max_correlation=0.9, correlation_p=1).passed(np.ones((1, len(rows)), dtype=bool))
