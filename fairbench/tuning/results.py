"""What a tuner returns."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from fairbench.core.results import Record
from fairbench.reports.text import csv_table
from fairbench.tuning.settings import Settings
from fairbench.tuning.text import describe, for_notebook


@dataclass(frozen=True)
class Trial:
    """One setting. Trial 0 is the untuned default. Gaps are absolute unless named signed."""

    number: int
    params: Mapping[str, Any]
    metric: str
    validation: Record = field(repr=False)
    test: Record | None = field(default=None, repr=False)
    aim: str = "gap"

    @property
    def _name(self) -> str:
        return f"{self.aim}/{self.metric}"

    @property
    def accuracy(self) -> float | None:
        return self.validation.metrics.get("accuracy")

    @property
    def signed_gap(self) -> float | None:
        return self.validation.metrics.get(self._name)

    @property
    def gap(self) -> float | None:
        return None if self.signed_gap is None else abs(self.signed_gap)

    @property
    def flaw(self) -> str | None:
        """Why it is infeasible: it can be neither on the front nor recommended."""
        return flaw_of(self.validation, self._name)

    def as_json(self) -> dict[str, Any]:
        found = {
            "number": self.number,
            "run_id": self.validation.run_id,
            "status": self.validation.status,
            "params": dict(self.params),
            "accuracy": self.accuracy,
            "gap": self.gap,
            "signed_gap": self.signed_gap,
            "feasible": self.flaw is None,
            "reason": self.flaw,
        }
        if self.test is None:
            return found
        metrics, name = self.test.metrics, self._name
        return found | {
            "test_run_id": self.test.run_id,
            "test_accuracy": metrics.get("accuracy"),
            "test_gap": abs(metrics[name]) if name in metrics else None,
            **{f"test_signed_gap{end}": metrics.get(name + end) for end in ("", "_low", "_high")},
            "test_reason": flaw_of(self.test, self._name),
        }


def flaw_of(record: Record, metric: str) -> str | None:
    if not record.measured:
        return f"{record.status}: {record.reason}"
    if "collapsed" in record.flags:
        return f"collapsed: {record.flags['collapsed']}"
    if "control_collapsed" in record.flags:
        return f"its control collapsed: {record.flags['control_collapsed']}"
    if reason := record.undefined.get(metric):
        return f"no gap: {reason}"
    return None


@dataclass(frozen=True, repr=False)
class Tuning:
    """Printing it gives the front and the recommendation."""

    tuner: str
    settings: Settings
    space: Mapping[str, str]
    trials: Sequence[Trial]
    front: Sequence[Trial]  # chosen on validation rows, most accurate first
    default: Trial  # with its test scores, whether or not it is on the front
    recommended: Trial | None
    least_accuracy: float | None  # what `max_accuracy_loss` comes to
    options: Mapping[str, Any] | None  # `fairbench.run("custom", **options)` reruns it
    command: str | None
    importances: Mapping[str, Mapping[str, float]]  # for `accuracy` and for `gap`
    stopped: str  # by "trials", "timeout", or a "space" that holds no new setting
    run_id: str | None = None

    @property
    def records(self) -> list[Record]:
        tested = (trial.test for trial in (*self.front, self.default) if trial.test)
        return [*(trial.validation for trial in self.trials), *tested]

    @property
    def failed(self) -> bool:
        return any(record.status == "failed" for record in self.records)

    def as_json(self) -> dict[str, Any]:
        task = self.default.validation
        recommended = self.recommended and self.recommended.as_json() | {"command": self.command}
        return {
            "tuner": self.tuner,
            "run_id": self.run_id,
            "metric": f"{self.settings.aim}/{self.settings.metric}",
            "task": {name: value for name, value in task.params.items() if name not in self.space},
            "settings": asdict(self.settings),
            "space": dict(self.space),
            "stopped": self.stopped,
            "trials": [trial.as_json() for trial in self.trials],
            "front": [trial.as_json() for trial in self.front],
            "default": self.default.as_json(),
            "recommended": recommended,
            "least_accuracy": self.least_accuracy,
            "importances": self.importances,
        }

    def as_csv(self) -> str:
        front = {trial.number for trial in self.front}
        rows = [{"number": each.number, **each.params, **each.as_json()} for each in self.trials]
        for row in rows:
            del row["params"]
            row["on_front"] = row["number"] in front
        return csv_table(rows)

    def __repr__(self) -> str:
        return describe(self.as_json(), (self.recommended or self.default).validation)

    def figures(self) -> dict[str, Any]:
        """Matplotlib figures of the front and of the parameters' importances, by name."""
        from fairbench.reports.artifacts import captioned
        from fairbench.tuning.figures import front_figure, importance_figure

        found = self.as_json()
        figures = {"front": front_figure(found)}
        if self.importances:
            figures["importances"] = importance_figure(found)
        return {name: captioned(each, [self.default.validation]) for name, each in figures.items()}

    def _repr_html_(self) -> str:
        from fairbench.reports.notebook import as_html

        blocks = for_notebook(self.as_json(), (self.recommended or self.default).validation)
        return as_html([*blocks, *self.figures().values()])
