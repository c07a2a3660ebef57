"""A study: a default grid, a control, and extra measures. It is not a second pipeline."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from fairbench.core.components import Component, Dataset, Model
from fairbench.core.data import Array, Data, Rows, Split
from fairbench.core.draws import Draw
from fairbench.core.results import Measures, Predictions, Record
from fairbench.core.task import Task


@dataclass(frozen=True, eq=False)
class Fitted:
    """One repeat of a task at each stage, for a study's own measures."""

    task: Task
    draw: Draw
    loaded: Split  # with the data's own missing values
    original: Split  # after the reference repair, before the disparity
    disturbed: Split
    handled: Split
    model: Model
    # Fits the task's classifier on other rows. The name tells that fit from others in caches.
    refit: Callable[[Rows, str], Model]


@dataclass
class Conclusion:
    """What a whole grid shows. The parent run holds it, so all of it must be fit for JSON."""

    sentences: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=dict)
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # printed, by title
    details: dict[str, Any] = field(default_factory=dict)  # not printed; for figures


@dataclass(frozen=True)
class Metric(Component):
    """A number from some rows' labels, decisions and scores, where 1 is favorable."""

    @property
    def key(self) -> str:
        """Its name among a run's metrics, as in `gap/KEY`."""
        raise NotImplementedError

    @property
    def reads_scores(self) -> bool:
        raise NotImplementedError

    def value(self, y_true: Array, y_pred: Array, score: Array, weight: Array | None) -> float:
        """NaN where it is undefined."""
        raise NotImplementedError

    def __str__(self) -> str:
        """As a study's key holds it."""
        return f"{self.key} {self.identity()}"


@dataclass(frozen=True)
class Study(Component):
    default_dataset: ClassVar[str]
    main_options: ClassVar[tuple[str, ...]] = ()  # those that its `--help` explains
    # The rates whose gaps the summary shows and tests.
    headline: ClassVar[tuple[str, ...]] = ("accuracy", "selection_rate", "fpr")
    # More columns of the summary: heading to metric. They are printed in percentage points.
    columns: ClassVar[Mapping[str, str]] = {}
    # A quick command with a clear effect, which the summary offers when a grid finds none.
    example: ClassVar[str] = (
        "fairbench run missing_values --dataset adult --handler mean --classifier nb"
    )

    own_metrics: tuple[Metric, ...] = field(default=(), kw_only=True)

    def defaults(self, dataset: Dataset, given: Mapping[str, Any]) -> Mapping[str, Any]:
        """Values for axes and parameters that the user left open; a list is a grid axis.

        `given` holds the user's options. The axes are asked for once, and the parameters again
        for each point of the user's grid, with single values. A parameter's default goes to one
        component: the first built-in one that has it, or the one named as in `missing.test_seed`.
        It wins over the data set's default and the component's own, but never changes an object
        that the user made.
        """
        return {}

    def control_for(self, task: Task) -> Task | None:
        """The task to compare with. A task that is its own control is listed as a control."""
        return None

    def needs_intervals(self, task: Task) -> bool:
        """If not, the task is spared the fits that measure the luck of its training rows."""
        return True

    def side_tasks(self, tasks: Sequence[Task], data: Mapping[Dataset, Data]) -> Sequence[Task]:
        """More fits that the conclusion needs, as tasks of another, unlisted study."""
        return ()

    def probe(self, fitted: Fitted) -> Mapping[str, float]:
        """Measures of one repeat that need the model or the features. Runs on a worker."""
        return {}

    def probe_rows(self, fitted: Fitted) -> Mapping[str, Predictions]:
        """As `probe`, for each row, so that `measure` can find an interval from `probed`."""
        return {}

    def measure(
        self, task: Task, repeats: Sequence[Predictions], control: Sequence[Predictions] | None
    ) -> Measures:
        """Measures that need all repeats, or the control's."""
        return Measures()

    def conclude(self, records: Sequence[Record], data: Mapping[Dataset, Data]) -> Conclusion:
        """Measures across tasks. `records` holds the measured ones, controls and side tasks too."""
        return Conclusion()

    def figures(self, records: Sequence[Record], conclusion: Conclusion) -> Mapping[str, Any]:
        """The study's own Matplotlib figures, by name."""
        return {}
