"""Outputs that cannot be written, and a cache that cannot."""

import resource
from contextlib import contextmanager
from pathlib import Path

import pytest
from commands import SMALL, finish, start, stored_runs, untracked

import fairbench


@pytest.fixture(scope="module")
def results():
    return untracked("missing_values", handler="mean,drop", classifier="nb", repeats=2)


@contextmanager
def files_limited_to(size):
    """As on a full disk, a write fails midway."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("option", "name"), [("out", "a.html"), ("figure", "a.png"), ("bundle", "a")]
)
def test_a_failed_write_keeps_what_was_there(results, tmp_path, option, name):
    output = {option: tmp_path / name}
    for _ in ("with nothing there", "over an earlier one"):
        before = contents(tmp_path)
        refusal = pytest.raises(fairbench.InputError, match=f"Cannot write {tmp_path / name}")
        with refusal, files_limited_to(6000):
            results.leaderboard(**output, metric="fpr")
        assert contents(tmp_path) == before
        results.leaderboard(**output)


def test_a_replaced_file_keeps_its_link_and_permissions(results, tmp_path):
    table, link = tmp_path / "table.md", tmp_path / "link.md"
    table.touch(0o640)
    link.symlink_to(table)
    results.leaderboard(out=link)
    assert link.is_symlink()
    assert "mean" in table.read_text()
    assert table.stat().st_mode & 0o777 == 0o640


def test_a_run_does_without_a_cache_that_cannot_be_written(store, tmp_path):
    Path("file").touch()  # permissions would not stop root
    Path("temporary").mkdir()
    folders = {"FAIRBENCH_CACHE": f"{tmp_path}/file/cache", "TMPDIR": f"{tmp_path}/temporary"}
    _, error = finish(start("run", *SMALL, "--repeats", 2, "--jobs", 1, env=folders))
    assert error.count("Working without the cache") == 1
    assert [status for _, status in stored_runs("mlflow.db")] == ["FINISHED"] * 3
    assert not list(Path("temporary").glob("fairbench-*"))
