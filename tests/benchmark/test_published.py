"""The shipped results are what today's code gives.

After a failure here, run `python -m fairbench.benchmark lite full`, with `--force` if no
component's version has changed.
"""

from dataclasses import replace

import numpy as np
import pytest
from commands import ROOT

from fairbench.benchmark import benchmark, shipped
from fairbench.benchmark.pairing import RATE_TOLERANCE, cell_of
from fairbench.benchmark.running import Entrants
from fairbench.benchmark.suites import SUITES
from fairbench.core.parts import describe
from fairbench.engine.session import Session
from fairbench.metrics.sketch import Sketch

SIZES = pytest.mark.parametrize("size", SUITES)


def identity(params, parts):
    """A parameter that is newer than the file has its default, and so is not `changed`."""
    return tuple(
        (part.revision, *((name, part.settings(params)[name]) for name in part.changed))
        for part in parts
    )


@SIZES
def test_the_file_holds_the_whole_suite_in_its_current_versions(size):
    suite = SUITES[size]
    wanted = {
        identity(*describe(task))
        for table in suite.tables
        for scenario in suite.scenarios_of(table)
        for task in suite.tasks(table, scenario, list(suite.methods))
    }
    records = shipped.read(shipped.path_of(size))
    assert {identity(r.params, r.parts) for r in records if r.labels} == wanted


def assert_no_drift(size, table, scenario, methods, classifier=0):
    suite = SUITES[size].part(table, scenario)
    suite = replace(suite, classifiers=[suite.classifiers[classifier]])
    session = Session(track=False, jobs=1, progress=False)
    with session, session.command("benchmark", "", "", {}) as command:
        fresh = Entrants(suite, methods, {}).measure(command)
    published = {identity(r.params, r.parts): r for r in shipped.published(suite)[table]}
    assert len(fresh) == len(methods) + 1
    for record in fresh:
        old = published[identity(record.params, record.parts)]
        assert (cell_of(record), record.data_hash) == (cell_of(old), old.data_hash)
        for name, value in old.metrics.items():
            # No score is cut for these, so another processor changes only their last digits.
            is_smooth = name.startswith("missing/") or name.endswith(("auc", "/rmse"))
            tolerance = RATE_TOLERANCE / 10 if is_smooth else RATE_TOLERANCE
            assert record.metrics[name] == pytest.approx(value, abs=tolerance), name
        now, then = (Sketch.read(each.sketches["gap/selection_rate"]) for each in (record, old))
        assert now.rows == then.rows
        assert np.linalg.norm(now.numbers - then.numbers) < 0.15 * np.linalg.norm(then.numbers)


@pytest.mark.oldest
def test_no_drift_on_a_table_that_ships():
    assert_no_drift("lite", "adult", "shift", ["hot_deck", "mice"])


def test_no_drift_in_any_method_of_the_full_suite(shared_data):
    # Another processor breaks ties otherwise: knn's in a coarse table, and at boosting's bins.
    assert_no_drift("full", "credit_default", "mixture", SUITES["full"].methods)
    assert_no_drift("full", "compas", "one_column", ["median"], classifier=1)


def test_every_table_is_read_as_it_was(shared_data):
    suite = SUITES["full"].part(None, "mcar")
    assert not Entrants(suite, ["mean"], shipped.published(suite)).left_out


def test_lite_ranks_fifteen_methods_and_tells_half_of_the_pairs_apart():
    (pooled,) = benchmark().summaries
    assert len(pooled.entries) >= 15 and pooled.ranking.is_paired
    assert pooled.told_apart >= pooled.pairs / 2


def test_the_readme_shows_the_published_table():
    table = next(block for block in repr(benchmark()).split("\n\n") if block.startswith("|"))
    assert table in (ROOT / "README.md").read_text()
