"""Random draws and content keys, the same in every process."""

import hashlib
import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np


def digest(*parts: object) -> str:
    """A key for values that JSON can write."""
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Draw:
    """The randomness of one repeat.

    Each stage has its own stream, so no stage's draws depend on another's. `seed` is the seed
    of this repeat: one of `repeat_seeds`, or else derived from the task's seed.
    """

    seed: int
    repeat: int

    def rng(self, stage: str) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.repeat, int(digest(stage), 16)])

    def integer(self, stage: str) -> int:
        """A seed for libraries that take no generator."""
        return int(self.rng(stage).integers(2**31 - 1))


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """For code that draws from `numpy.random` or `random` directly."""
    numpy_state, python_state = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(seed)
    try:
        yield
    finally:
        np.random.set_state(numpy_state)
        random.setstate(python_state)
