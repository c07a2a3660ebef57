"""Reading and adding whole runs of an SQLite store in bulk.

MLflow's client makes an object for every metric, which costs more than a quick task does. These
are its own tables, and a test holds both ways to the same rows. MLflow alone creates, checks and
migrates them.
"""

import json
import math
import sqlite3
import sys
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairbench.tracking.runs import NewRun, Query, StoredRun

_LOCK_SECONDS = 120  # to wait for another process
_METRIC_COLUMNS = "(key, value, is_nan, step, timestamp, run_uuid) VALUES (?, ?, ?, ?, ?, ?)"


class SqliteRuns:
    def __init__(self, path: Path) -> None:
        # The garbage collector, which closes it, may run in any thread.
        self._database = sqlite3.connect(path, timeout=_LOCK_SECONDS, check_same_thread=False)
        weakref.finalize(self, self._database.close)
        # A run touches two pages for each metric. If they spill, it is synced to disk twice.
        self._database.execute("PRAGMA cache_size = -16000")

    def _rows(self, sql: str, *values: Any) -> list[Any]:
        return self._database.execute(sql, values).fetchall()

    def has_tables(self) -> bool:
        return bool(self._rows("SELECT 1 FROM sqlite_master WHERE name = 'latest_metrics'"))

    def revision(self) -> int:
        """It changes whenever another connection writes."""
        return int(self._rows("PRAGMA data_version")[0][0])

    def find(self, query: Query) -> list[Any]:
        """Oldest first, each as the arguments of `read`."""
        conditions = ["lifecycle_stage = 'active'"]
        values: list[Any] = []
        for table, wanted in (("tags", query.tags), ("params", query.params)):
            for name, choices in wanted.items():
                conditions.append(
                    f"run_uuid IN (SELECT run_uuid FROM {table} WHERE key = ? "
                    "AND value IN (SELECT value FROM json_each(?)))"
                )
                values += [name, json.dumps([choices] if isinstance(choices, str) else choices)]
        for test, moment in (("start_time =", query.started_at), ("end_time >", query.ended_after)):
            if moment is not None:
                conditions.append(f"{test} ?")
                values.append(moment)
        return self._rows(
            "SELECT run_uuid, status, end_time, artifact_uri FROM runs "
            f"WHERE {' AND '.join(conditions)} ORDER BY start_time, rowid",
            *values,
        )

    def read(self, run_id: str, status: str, end_time: int | None, artifact_uri: str) -> StoredRun:
        def pairs(table: str, value: str = "value") -> list[Any]:
            return self._rows(f"SELECT key, {value} FROM {table} WHERE run_uuid = ?", run_id)

        metrics = dict(pairs("latest_metrics", "CASE WHEN NOT is_nan THEN value END"))
        if None in metrics.values():
            metrics = {name: math.nan if v is None else v for name, v in metrics.items()}
        tags, params = dict(pairs("tags")), dict(pairs("params"))
        return StoredRun(run_id, status, end_time, artifact_uri, tags, params, metrics)

    def add(
        self, run: NewRun, run_id: str, experiment_id: str, artifact_uri: str, moment: int
    ) -> None:
        """One transaction, so that the run is there whole or not at all."""
        steps = list(_metric_rows(run, run_id, moment))
        tags = {**run.tags, "mlflow.runName": run.name}
        with self._database as database:
            database.execute(
                "INSERT INTO runs (run_uuid, name, status, experiment_id, artifact_uri, start_time,"
                " end_time, lifecycle_stage, user_id, source_type, source_name, source_version,"
                " entry_point_name) VALUES (?, ?, ?, ?, ?, ?, ?, 'active', 'unknown', 'UNKNOWN',"
                " '', '', '')",
                (run_id, run.name, run.status, experiment_id, artifact_uri, moment, moment),
            )
            for table, pairs in (("tags", tags), ("params", run.params)):
                database.executemany(
                    f"INSERT INTO {table} (key, value, run_uuid) VALUES (?, ?, ?)",
                    [(name, value, run_id) for name, value in pairs.items()],
                )
            database.executemany(f"INSERT INTO metrics {_METRIC_COLUMNS}", steps)
            database.executemany(f"INSERT OR REPLACE INTO latest_metrics {_METRIC_COLUMNS}", steps)


def _metric_rows(run: NewRun, run_id: str, moment: int) -> Iterator[tuple[Any, ...]]:
    for name, value, step in run.metrics:
        is_nan = math.isnan(value)
        finite = 0.0 if is_nan else math.copysign(min(abs(value), sys.float_info.max), value)
        yield name, finite, is_nan, step, moment, run_id
