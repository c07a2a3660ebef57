import pytest
from commands import untracked


@pytest.fixture(scope="session")
def run():
    """Untracked records of a small study, computed once for each set of options."""
    done = {}

    def records(study="missing_values", **options):
        usual = {"dataset": "pima", "classifier": "nb", "repeats": 4, "consistency_neighbors": 0}
        key = repr((study, options))
        if key not in done:
            done[key] = untracked(study, **usual | options)
        return list(done[key].records)

    return records


@pytest.fixture(scope="session")
def clear_case(run):
    """Two data sets on which a random donor's value hurts far more than the mean or median."""
    return run(
        dataset=["synthetic_correlated", "synthetic_independent"], n_rows=5000, delta_s=0,
        test_missing=True, rate_privileged=0, rate_unprivileged=0.8, repeats=8,
        handler=["hot_deck", "mean", "median"],
    )  # fmt: skip
