from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import fit_handler as fit
from tables import hide, people, rows_of

from fairbench.core.errors import InputError


def for_aif360(rows):
    from aif360.datasets import BinaryLabelDataset

    frame = pd.DataFrame(rows.x).add_prefix("x").assign(group=rows.group, y=rows.y)
    return BinaryLabelDataset(df=frame, label_names=["y"], protected_attribute_names=["group"])


def base_rates(rows):
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    return np.bincount(rows.group, weight * rows.y) / np.bincount(rows.group, weight)


def test_reweighing_equals_aif360():
    from aif360.algorithms.preprocessing import Reweighing

    rows = people()
    expected = Reweighing([{"group": 0}], [{"group": 1}]).fit_transform(for_aif360(rows))
    np.testing.assert_allclose(fit("reweighing", rows).train.weight, expected.instance_weights)


def test_reweighing_serves_many_groups_and_has_two_dials():
    rows = people(groups=3)
    np.testing.assert_allclose(base_rates(fit("reweighing", rows).train), rows.y.mean())
    weight = fit("reweighing", rows, reweighing_strength=0, unprivileged_weight=3).train.weight
    np.testing.assert_allclose(weight / weight.min(), np.where(rows.privileged, 1, 3))
    assert weight.mean() == pytest.approx(1)


@pytest.mark.parametrize("level", [0.0, 0.3, 0.5, 1.0])
@pytest.mark.parametrize("groups", [2, 3])
def test_disparate_impact_remover_equals_aif360(level, groups):
    pytest.importorskip("BlackBoxAuditing")
    from aif360.algorithms.preprocessing import DisparateImpactRemover

    rows = people(150, mixed=False, groups=groups)
    rows = replace(rows, x=np.c_[rows.x[:, :3], rows.x[:, 3:].round()])
    expected = DisparateImpactRemover(level, "group").fit_transform(for_aif360(rows)).features
    ours = fit("disparate_impact_remover", rows, repair_level=level).train.x
    np.testing.assert_allclose(ours, expected[:, :-1])


def test_disparate_impact_remover_carries_over_to_new_rows():
    test = hide(people(2000, seed=1), 0.05)
    moved = fit("disparate_impact_remover", hide(people(2000), 0.05)).transform(test).x

    def difference(x):
        return np.nanmean(x[test.privileged, 0]) - np.nanmean(x[~test.privileged, 0])

    assert difference(test.x) > 0.9 and abs(difference(moved)) < 0.15
    np.testing.assert_array_equal(moved[:, 3:], test.x[:, 3:])
    np.testing.assert_array_equal(np.isnan(moved), np.isnan(test.x))


@pytest.mark.parametrize("method", ["smote", "adasyn"])
@pytest.mark.parametrize(("add", "label", "pick"), [("favorable", 1, max), ("unfavorable", 0, min)])
def test_smote_equalizes_base_rates_in_training_rows_only(method, add, label, pick):
    rows = people(600, groups=3)
    handled = fit("smote", rows, smote_add=add, smote_method=method)
    tolerance = 0.005 if method == "smote" else 0.02  # ADASYN rounds each row's share
    np.testing.assert_allclose(base_rates(handled.train), pick(base_rates(rows)), atol=tolerance)
    np.testing.assert_array_equal(handled.train.x[:600], rows.x)
    added = handled.train.take(slice(600, None))
    assert set(added.y) == {label} and set(added.row) == {-1}
    assert set(added.x[:, 3]) <= {0, 1, 2}
    assert handled.transform(rows) is rows
    np.testing.assert_array_equal(
        fit("smote", rows, smote_add=add, smote_method=method).train.x, handled.train.x
    )


def test_smote_draws_between_rows_of_the_same_group_and_label():
    x = [[0], [1], [50], [60], [70], [80], [100], [101], [102], [200]]
    rows = rows_of(x, y=[1, 1, 0, 0, 0, 0, 1, 1, 1, 0], group=[0] * 6 + [1] * 4)
    added = fit("smote", rows).train.x[10:]
    assert len(added) == 10 and added.min() >= 0 and added.max() <= 1


def test_smote_says_what_it_cannot_do():
    x = np.arange(8)[:, None]
    group = [0] * 4 + [1] * 4
    handled = fit("smote", rows_of(x, [1, 0, 0, 0, 1, 1, 1, 0], group))
    assert len(handled.train) == 8 and "'g0'" in handled.notes[0]
    with pytest.raises(InputError, match="only favorable rows"):
        fit("smote", rows_of(x, [1, 1, 0, 0, 1, 1, 1, 1], group))
    with pytest.raises(InputError, match="complete rows"):
        fit("smote", hide(people()))
