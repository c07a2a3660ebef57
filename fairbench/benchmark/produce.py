"""Computing the reference results that ship with the package."""

import json
import logging
import time
from dataclasses import replace
from pathlib import Path

from fairbench.benchmark import shipped
from fairbench.benchmark.suites import Suite
from fairbench.core.errors import RunError
from fairbench.core.results import Record
from fairbench.engine.plan import Plan, Planned
from fairbench.engine.session import Session
from fairbench.studies import STUDIES
from fairbench.tracking.provenance import library_versions

log = logging.getLogger(__name__)
_SECONDS_BETWEEN_SAVES = 60


def produce(suite: Suite, path: Path, session: Session) -> None:
    """Bring the file up to date. A run that it holds under the same key is not computed again."""
    plan = Plan(STUDIES.get("missing_values"), {})
    cells = {
        (table, scenario): plan.add(suite.tasks(table, scenario, list(suite.methods)))
        for table in suite.tables
        for scenario in suite.scenarios_of(table)
    }
    if reasons := {run.skip for run in plan.runs.values() if run.skip}:
        raise RunError(f"Not every reference can run here: {'; '.join(sorted(reasons))}.")
    done = {each.key: each for each in shipped.read(path)} if path.exists() else {}
    done = {} if session.force else done

    def save() -> None:
        shipped.write(path, [done[key] for key in plan.runs if key in done])

    saved = time.monotonic()
    try:
        for (table, scenario), runs in cells.items():
            needed = {each.key: each for run in runs for each in run.lineage()}
            if wanted := [run for key, run in needed.items() if key not in done]:
                log.info("%s, %s: %d runs", table, scenario, len(wanted))
                done |= _measured(plan, wanted, scenario, session)
            if time.monotonic() - saved > _SECONDS_BETWEEN_SAVES:
                save()
                saved = time.monotonic()
    finally:
        save()
    if failed := len(plan.runs.keys() - done.keys()):
        raise RunError(f"{failed} runs failed, so {path} is not complete.")


def _measured(
    plan: Plan, runs: list[Planned], scenario: str, session: Session
) -> dict[str, Record]:
    with session.command("benchmark", scenario, plan.key, {}) as command:
        records = command.measure(plan, runs)
    libraries = json.dumps(library_versions())
    return {
        record.key: replace(shipped.as_shipped(record, scenario), libraries=libraries)
        for record in records
        if record.measured
    }
