"""Running methods on the suite's tables that are at hand."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fairbench.benchmark.pairing import UnpairedError, paired
from fairbench.benchmark.shipped import as_shipped
from fairbench.benchmark.suites import Suite
from fairbench.core.components import Stage
from fairbench.core.errors import InputError
from fairbench.core.results import Record
from fairbench.datasets.raw import MissingFileError
from fairbench.engine.plan import Plan, Planned
from fairbench.engine.session import Command
from fairbench.studies import STUDIES

log = logging.getLogger(__name__)
_RECOMPUTE = "With recompute, the reference methods are run here too."


@dataclass
class Entrants:
    """Methods that are planned on a suite. Without `references` they meet only each other."""

    suite: Suite
    handlers: Sequence[object]
    references: Mapping[str, Sequence[Record]]  # by table
    plan: Plan = field(default_factory=lambda: Plan(STUDIES.get("missing_values"), {}))
    runs: dict[str, dict[str, list[Planned]]] = field(default_factory=dict)  # by table, scenario
    left_out: dict[str, str] = field(default_factory=dict)  # tables, each with its reason

    def __post_init__(self) -> None:
        for table in self.suite.tables:
            try:
                self._add(table)
            except MissingFileError as error:
                log.warning("%s", error)  # it names a folder, which no stored note may
                self.left_out[table] = "its file is not at hand."
        self._require_tables()
        runs = [run for each in self.runs.values() for cell in each.values() for run in cell]
        if skipped := next((run for run in runs if run.skip), None):
            raise InputError(f"{skipped.task.handlers[0].label} cannot run: {skipped.skip}.")

    def _add(self, table: str) -> None:
        scenarios = self.suite.scenarios_of(table)
        tasks = {each: self.suite.tasks(table, each, list(self.handlers)) for each in scenarios}
        for task in tasks[scenarios[0]]:
            if [handler.stage for handler in task.handlers] != [Stage.REPAIR]:
                name = "+".join(handler.label for handler in task.handlers) or "none"
                raise InputError(
                    f"The benchmark ranks single repairs of missing values, not {name}."
                )
        runs = {scenario: self.plan.add(each) for scenario, each in tasks.items()}
        if (
            self.references
            and runs[scenarios[0]][0].data_hash != self.references[table][0].data_hash
        ):
            self.left_out[table] = f"its rows are not those of the reference results. {_RECOMPUTE}"
        else:
            self.runs[table] = runs

    def _require_tables(self) -> None:
        if self.left_out.keys() >= set(self.suite.tables):
            raise InputError(" ".join(["No table can be compared.", *self.notes]))

    @property
    def notes(self) -> list[str]:
        return [f"{table} is left out: {reason}" for table, reason in self.left_out.items()]

    def measure(self, command: Command) -> list[Record]:
        """Their records and the references', of the tables on which the two are paired."""
        scenarios = {
            each.key: scenario
            for cells in self.runs.values()
            for scenario, runs in cells.items()
            for run in runs
            for each in run.lineage()
        }
        measured = command.measure(self.plan, [self.plan.runs[key] for key in scenarios])
        fresh = [as_shipped(record, scenarios[record.key]) for record in measured]
        if not self.references:
            return fresh
        records: list[Record] = []
        for table in self.runs:
            own = [record for record in fresh if record.params["dataset"] == table]
            references = self.references[table]
            try:
                records += [*references, *paired(own, references)]
            except UnpairedError as error:
                theirs, ours = (_libraries(each[0]) for each in (references, own))
                self.left_out[table] = (
                    f"here {error} than for the reference results, which used {theirs}; this is "
                    f"{ours}. {_RECOMPUTE}"
                )
        self._require_tables()
        return records


def _libraries(record: Record) -> str:
    return ", ".join(record.parts_of("design")[0].libraries)
