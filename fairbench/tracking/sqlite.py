"""Reading the runs of an SQLite store in bulk.

MLflow's client makes an object for every metric, which takes most of a leaderboard's time. These
are its own tables, so they are read only at the schema revisions where a test holds both ways to
the same runs.
"""

import json
import math
import sqlite3
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairbench.tracking.runs import Query, StoredRun

_LOCK_SECONDS = 120  # to wait for another process
_TESTED_REVISIONS = {"f4a9b2c7d1e6", "a8f7c2d654e9"}  # of MLflow 3.18 and 3.19


class SqliteRuns:
    def __init__(self, path: Path) -> None:
        # The garbage collector, which closes it, may run in any thread.
        self._database = sqlite3.connect(path, timeout=_LOCK_SECONDS, check_same_thread=False)
        weakref.finalize(self, self._database.close)

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        return self._database.execute(sql, values).fetchall()

    def has_tested_schema(self) -> bool:
        if not self._rows("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'"):
            return False
        revisions = self._rows("SELECT version_num FROM alembic_version")
        return any(revision in _TESTED_REVISIONS for (revision,) in revisions)

    def artifact_uris(self, tag: str) -> list[Any]:
        """The id and artifact URI of each run that has this tag."""
        tagged = "SELECT run_uuid FROM tags WHERE key = ?"
        return self._rows(
            f"SELECT run_uuid, artifact_uri FROM runs WHERE run_uuid IN ({tagged})", tag
        )

    def set_artifact_uris(self, by_run: Mapping[str, str]) -> None:
        """MLflow's client cannot change one. Every revision has these columns."""
        with self._database as database:
            database.executemany(
                "UPDATE runs SET artifact_uri = ? WHERE run_uuid = ?",
                [(uri, run_id) for run_id, uri in by_run.items()],
            )

    def find(self, query: Query) -> list[Any]:
        """In the order in which they ended, each as the arguments of `read`."""
        conditions = ["lifecycle_stage = 'active'"]
        values: list[Any] = []
        for table, wanted in (("tags", query.tags), ("params", query.params)):
            for name, choices in wanted.items():
                conditions.append(
                    f"run_uuid IN (SELECT run_uuid FROM {table} WHERE key = ? "
                    "AND value IN (SELECT value FROM json_each(?)))"
                )
                values += [name, json.dumps([choices] if isinstance(choices, str) else choices)]
        tests = {"start_time =": query.started_at, "end_time >": query.ended_after}
        for test, value in {**tests, "experiment_id =": query.experiment_id}.items():
            if value is not None:
                conditions.append(f"{test} ?")
                values.append(value)
        return self._rows(
            "SELECT run_uuid, CAST(experiment_id AS TEXT), status, start_time, end_time, "
            "artifact_uri FROM runs "
            f"WHERE {' AND '.join(conditions)} ORDER BY end_time NULLS LAST, rowid",
            *values,
        )

    def read(self, run_id: str, *attributes: Any) -> StoredRun:
        def pairs(table: str, value: str = "value") -> list[Any]:
            return self._rows(f"SELECT key, {value} FROM {table} WHERE run_uuid = ?", run_id)

        metrics = dict(pairs("latest_metrics", "CASE WHEN NOT is_nan THEN value END"))
        if None in metrics.values():
            metrics = {name: math.nan if v is None else v for name, v in metrics.items()}
        tags, params = dict(pairs("tags")), dict(pairs("params"))
        return StoredRun(run_id, *attributes, tags=tags, params=params, metrics=metrics)  # type: ignore[misc]
