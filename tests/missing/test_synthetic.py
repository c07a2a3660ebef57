import numpy as np
import pytest

from fairbench import InputError
from fairbench.core.draws import Draw
from fairbench.datasets.synthetic import SyntheticCorrelated, SyntheticIndependent


def splits(dataset, repeats=3):
    return [dataset.split(dataset.load(), 0.2, Draw(7 + r, r)) for r in range(repeats)]


@pytest.mark.parametrize(
    ("kind", "second"), [(SyntheticIndependent, 10), (SyntheticCorrelated, 14)]
)
@pytest.mark.parametrize("correlation", [0, 0.6])
def test_rows_follow_the_stated_population(kind, second, correlation):
    rows = kind(2, 0.25, 0.4, 100_000, correlation).load().rows
    assert rows.privileged.mean() == 0.25
    for group, label in np.ndindex(2, 2):
        assert rows.y[rows.group == group].mean() == 0.4
        x = rows.x[(rows.group == group) & (rows.y == label)]
        assert x.mean(0) == pytest.approx(np.array([10, second]) * label + 2 * group, abs=0.2)
        assert x.std(0) == pytest.approx([5, 5], abs=0.15)
        assert np.corrcoef(x.T)[0, 1] == pytest.approx(correlation, abs=0.04)


def test_full_correlation_is_equation_4_20():
    rows = SyntheticCorrelated(feature_correlation=1, n_rows=100).load().rows
    assert rows.x[:, 1] == pytest.approx(rows.x[:, 0] + 4 * rows.y)


@pytest.mark.parametrize("row_stream", ["default", "thesis"])
@pytest.mark.parametrize("test_seed", [None, 3])
def test_an_id_recurs_exactly_when_its_person_does(row_stream, test_seed):
    drawn = splits(SyntheticCorrelated(n_rows=100, row_stream=row_stream, test_seed=test_seed))
    parts = [rows for split in drawn for rows in (split.train, split.test)]
    assert [len(rows) for rows in parts] == [80, 20] * 3
    ids, values = np.concatenate([p.row for p in parts]), np.concatenate([p.x[:, 0] for p in parts])
    people = 300 if test_seed is None else 260
    assert len(set(ids)) == len(set(values)) == len(set(zip(ids, values, strict=True))) == people


def test_training_rows_cannot_be_the_test_rows():
    with pytest.raises(InputError, match="also a repeat's seed"):
        splits(SyntheticCorrelated(n_rows=100, row_stream="thesis", test_seed=8))


def test_an_empty_cell_is_refused():
    with pytest.raises(InputError, match="without one of the labels"):
        SyntheticCorrelated(privileged_share=0.01, n_rows=100).load()
