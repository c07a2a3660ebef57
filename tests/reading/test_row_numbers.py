import numpy as np
import pandas as pd
import pytest

from fairbench.datasets.reading.features import code_features

RNG = np.random.default_rng(0)


def learned(name, numbers):
    frame = pd.DataFrame({name: numbers, "x": np.sin(np.arange(len(numbers)))})
    return name in [c.name for c in code_features(frame, (), screen=True, flags=True).columns]


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("k", RNG.choice(7000, 2000, replace=False)),
        ("k", np.sort(RNG.choice(900_000, 200, replace=False))),
        ("Unnamed: 0", RNG.choice(900_000, 200, replace=False)),
        ("column 1", RNG.choice(1000, 1000)),
        ("index", np.r_[:600, :200]),
    ],
)
def test_a_row_number_stays_out_however_the_file_was_sampled(name, numbers):
    assert not learned(name, numbers)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("income", RNG.integers(20_000, 900_000, 300)),
        ("income", np.sort(RNG.lognormal(11, 1, 300).astype(int))),
        ("index", RNG.integers(100, size=1000)),
    ],
)
def test_amounts_are_no_row_numbers(name, numbers):
    assert learned(name, numbers)
