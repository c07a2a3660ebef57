"""A leaderboard on a large store.

    python benchmarks/leaderboard_speed.py --runs 10000

One real grid is run, and its rows in the database are copied, each copy under another seed. Times
are CPU seconds.
"""

import argparse
import math
import os
import sqlite3
import tempfile
from contextlib import closing
from functools import partial

from speed.timing import cpu_seconds

import fairbench
from fairbench.leaderboard import leaderboard

_COPIED = ("runs", "params", "metrics", "latest_metrics", "tags")


def multiply(database, copies):
    """Add `copies` of every task to an SQLite store, as runs of the seeds 1, 2, …"""
    with closing(sqlite3.connect(database)) as store, store:
        store.execute(
            "CREATE TEMP TABLE tasks AS SELECT run_uuid FROM tags "
            "WHERE key = 'fairbench.kind' AND value = 'task'"
        )
        store.execute("CREATE TEMP TABLE seeds (seed)")
        store.executemany("INSERT INTO seeds VALUES (?)", [(n + 1,) for n in range(copies)])
        new_values = {
            "params": "CASE key WHEN 'seed' THEN seed ELSE value END",
            "tags": "CASE WHEN key IN ('fairbench.key', 'fairbench.control_key') "
            "THEN value || '-' || seed ELSE value END",
        }
        for table in _COPIED:
            changed = {
                "run_uuid": "printf('%08x', seed) || substr(run_uuid, 9)",
                "start_time": "start_time + seed",
                "value": new_values.get(table, "value"),
            }
            columns = [row[1] for row in store.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changed.get(column, column) for column in columns)
            store.execute(
                f"INSERT INTO {table} SELECT {values} FROM seeds CROSS JOIN {table} "
                "WHERE run_uuid IN tasks"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--runs", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{folder}/mlflow.db"
        grid = fairbench.run(
            "missing_values", dataset=["pima", "german"], classifier=["nb", "logistic"],
            handler=["drop", "mean", "median", "mode", "hot_deck", "indicator", "group_mean"],
            jobs=1, progress=False,
        )  # fmt: skip
        copies = math.ceil(options.runs / len(grid.records))
        multiply(f"{folder}/mlflow.db", copies - 1)
        board, ranking = cpu_seconds(leaderboard)

    tables = f"{len(board.tables)} tables and {len(board.summaries)} pooled ones"
    print(f"{copies * len(grid.records):,} runs in {tables}")
    for format in ("markdown", "json", "csv", "latex", "html"):
        vars(board).pop("rows", None)  # each format pays for what it shares with another
        vars(board).pop("_views", None)
        _, writing = cpu_seconds(partial(board.render, format))
        print(f"Searching, ranking and writing {format}: {ranking + writing:.1f} s")


if __name__ == "__main__":
    main()
