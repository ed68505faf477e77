"""The compile policy for every hot loop."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from radstudy.base import progress

F = TypeVar("F", bound=Callable[..., Any])

COMPILING = "Compiling the fast routines (only once)"


def kernel_with(**options: Any) -> Callable[[F], F]:
    """Like `kernel`, with more of Numba's options."""

    def compile_lazily(function: F) -> F:
        compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
        with suppress(RuntimeError):  # no folder is writable: compile in each process instead
            compiled.enable_caching()
        return cast(F, compiled)

    return compile_lazily


def kernel(function: F) -> F:
    """Compile on first use and cache on disk.

    A kernel may only call kernels of its own file: the cache would keep a stale copy of one from another file.
    """
    return kernel_with()(function)


class _Announcer(event.Listener):
    def on_start(self, _: event.Event) -> None:
        progress.report(COMPILING)

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
