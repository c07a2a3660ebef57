"""What the generated data sets share: fresh rows in each repeat, and ids that tell them apart."""

from typing import Any, ClassVar

import numpy as np

from fairbench.core.components import Dataset
from fairbench.core.data import Column, Data, Rows, Schema, Split
from fairbench.core.draws import Draw
from fairbench.core.errors import InputError
from fairbench.core.parameters import param

CITATION = "Haider, Identifying Induced Bias in Machine Learning, 2024."

Stream = np.random.Generator | np.random.RandomState


def row_stream_param() -> Any:
    return param(
        "default", "Draw generated rows as the thesis's author did.",
        thesis="thesis", choices=("default", "thesis"),
    )  # fmt: skip


def test_seed_param() -> Any:
    return param(
        None, "Seed of one generated test set that all repeats share.",
        thesis=41, low=0, high=2**32 - 1,
    )  # fmt: skip


def generated_schema(features: int) -> Schema:
    columns = tuple(Column(f"x{number + 1}") for number in range(features))
    return Schema(columns, ("negative", "positive"), (1,), ("unprivileged", "privileged"), (1,))


class Generated(Dataset):
    fresh = True
    rows_per_count: ClassVar[int] = 1  # 2 where a count is of each group's rows

    # Parameters, which each subclass declares among its own.
    n_rows: int
    row_stream: str
    test_seed: int | None

    def counts(self, test_share: float) -> tuple[int, int]:
        """What to `sample` for training, and for testing."""
        raise NotImplementedError

    def sample(self, count: int, rng: Stream, first_id: int = 0) -> Rows:
        raise NotImplementedError

    def load(self) -> Data:
        return Data(self.sample(self.n_rows, np.random.default_rng(0)))

    def split(self, data: Data, test_share: float, draw: Draw) -> Split:
        legacy = self.row_stream == "thesis"
        if legacy and self.test_seed == draw.seed:  # both parts would hold the same numbers
            raise InputError(f"test_seed {self.test_seed} is also a repeat's seed; change one.")
        n_train, n_test = self.counts(test_share)
        first_id = (draw.repeat + 1) * self.rows_per_count * (n_train + n_test)
        rng = np.random.RandomState(draw.seed) if legacy else draw.rng("rows")
        train = self.sample(n_train, rng, first_id + self.rows_per_count * n_test)
        if self.test_seed is None:
            return Split(train, self.sample(n_test, draw.rng("test rows"), first_id))
        seeded = np.random.RandomState if legacy else np.random.default_rng
        return Split(train, self.sample(n_test, seeded(self.test_seed)))
