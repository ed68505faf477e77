"""Random streams that depend only on the study's seed and on what a task is, never on when it runs."""

import hashlib

import numpy as np


def derive(seed: int, *identity: str | int | bytes) -> int:
    """A 31-bit seed for the task with this identity."""
    digest = hashlib.blake2b(repr((seed, *identity)).encode(), digest_size=4).digest()
    return int.from_bytes(digest, "big") >> 1


def stream(seed: int, *identity: str | int | bytes) -> np.random.Generator:
    return np.random.default_rng(derive(seed, *identity))
