"""Tasks that workers can import."""

import os
import time
from pathlib import Path


def square(number):
    return number * number


def die_on_three(number):
    if number == 3:
        os._exit(9)
    return number


def die_once_on_three(marker, number):
    if number == 3 and not Path(marker).exists():
        Path(marker).touch()
        os._exit(9)
    return number


def linger(folder):
    (Path(folder) / str(os.getpid())).touch()
    time.sleep(60)


def library_threads(_):
    import numpy  # noqa: F401
    from threadpoolctl import threadpool_info

    return {library["num_threads"] for library in threadpool_info()}
