"""Runs a command as a user would, and measures it together with its workers."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from typing import NamedTuple

import psutil

RADSTUDY = (sys.executable, "-m", "radstudy")


class Cost(NamedTuple):
    seconds: float
    peak: float  # GiB, summed over the processes
    largest: float  # GiB, of any one process

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.peak:.2f} GiB (largest process {self.largest:.2f})"


def cost(*command, **environment):
    """The feature cache starts empty unless RADSTUDY_CACHE is given."""
    with tempfile.TemporaryDirectory() as cache, tempfile.TemporaryFile() as output:
        start, peak, largest = time.perf_counter(), 0, 0
        variables = os.environ | {"RADSTUDY_CACHE": cache} | {key: str(value) for key, value in environment.items()}
        process = psutil.Popen([*map(str, command)], env=variables, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                sizes = [each.memory_info().rss for each in (process, *process.children(recursive=True))]
                peak, largest = max(peak, sum(sizes)), max(largest, *sizes)
            with suppress(psutil.TimeoutExpired):
                process.wait(0.1)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read().decode(errors="replace"))
        return Cost(time.perf_counter() - start, peak / 2**30, largest / 2**30)
