"""Ordering work so that stages are shared and memory stays flat, and surviving dead workers."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Future
from dataclasses import dataclass, replace

from fairbench.core.components import Dataset, Stage
from fairbench.core.data import Data
from fairbench.core.draws import Draw
from fairbench.core.results import Predictions
from fairbench.engine.backends import Backend, Outcomes
from fairbench.engine.failures import Failure
from fairbench.engine.plan import Planned

# A batch is written when it is whole, so this also bounds what a crash can cost.
_MOST_FITS_IN_BATCH = 12
_DIED = Failure.saying("Its worker died while running it alone, perhaps for lack of memory.")


@dataclass(frozen=True)
class Computed:
    planned: Planned
    repeats: Sequence[Predictions] | Failure
    control: Sequence[Predictions] | None


@dataclass(frozen=True)
class _Item:
    runs: tuple[Planned, ...]
    draw: Draw
    alone: bool = False


def _batches(runs: Sequence[Planned]) -> Iterator[tuple[Planned, ...]]:
    """Runs that share their training rows, with each control just ahead of those it serves."""
    by_rows: dict[Hashable, dict[str, list[Planned]]] = {}
    families: dict[Hashable, dict[Hashable, None]] = {}

    def rows_of(run: Planned) -> Hashable:
        # Two tables with equal rows may differ in columns that only a user's object sees.
        return run.stages.rows, run.task.design.repeats, run.task.dataset

    for run in runs:
        rows = rows_of(run)
        family = rows_of(run.lineage()[0])
        families.setdefault(family, {family: None})[rows] = None
        fits = by_rows.setdefault(rows, {})
        fits.setdefault(run.stages.fit, []).append(run)
    for family_rows in families.values():
        for rows in family_rows:
            quick = []
            for sharing in by_rows.pop(rows, {}).values():
                if sharing[0].task.classifier.can_use_gpu:
                    yield tuple(sharing)
                else:
                    quick.append(sharing)
            if not quick:
                continue
            # With no repeats to spread over the workers and no repair to share, spread the fits.
            task = quick[0][0].task
            spread = task.design.repeats == 1 and not task.handlers_at(Stage.REPAIR)
            size = 1 if spread else _MOST_FITS_IN_BATCH
            for start in range(0, len(quick), size):
                yield tuple(run for fit in quick[start : start + size] for run in fit)


class Schedule:
    """Computes `wanted`. A stored control is computed again for its rows, but not handed back."""

    def __init__(
        self, wanted: Sequence[Planned], data: Mapping[Dataset, Data], *, force: bool = False
    ) -> None:
        self._data = data
        self._force = force
        self._wanted = {run.key for run in wanted}
        self._readers = Counter(run.control.key for run in wanted if run.control)
        needed = {each.key: each for run in wanted for each in (run.control, run) if each}
        self._batches = list(_batches(list(needed.values())))
        self.steps = sum(run.task.design.repeats for run in needed.values())
        self.items = sum(batch[0].task.design.repeats for batch in self._batches)
        self._partial: dict[str, dict[int, Predictions]] = {}
        self._failed: set[str] = set()
        self._controls: dict[str, Sequence[Predictions] | Failure] = {}
        self._waiting: dict[str, list[Computed]] = {}

    def run(self, backend: Backend, advance: Callable[[int], object]) -> Iterator[list[Computed]]:
        """Yield runs as they finish; a control comes before those that it serves."""
        fresh = (
            _Item(batch, draw) for batch in self._batches for draw in batch[0].task.design.draws()
        )
        suspects: deque[_Item] = deque()
        running: dict[Future[Outcomes], _Item] = {}

        def submit(item: _Item) -> None:
            runs = tuple(run for run in item.runs if run.key not in self._failed)
            advance(len(item.runs) - len(runs))
            if runs:
                data = self._data[runs[0].task.dataset]
                tasks = [replace(run.task, resume=not self._force) for run in runs]
                future = backend.submit(tasks, data, item.draw)
                running[future] = replace(item, runs=runs)

        while True:
            # A death fails innocent work too, so each suspect runs with nothing beside it.
            while suspects and not running:
                submit(suspects.popleft())
            while not suspects and len(running) < backend.window:
                if any(each.alone for each in running.values()) or not (item := next(fresh, None)):
                    break
                submit(item)
            if not running:
                return
            finished: list[Computed] = []
            for future in backend.wait(running):
                item = running.pop(future)
                error = future.exception()
                if isinstance(error, BrokenExecutor) and not (item.alone and len(item.runs) == 1):
                    parts = [(run,) for run in item.runs] if item.alone else [item.runs]
                    suspects += [_Item(runs, item.draw, alone=True) for runs in parts]
                    continue
                if error:
                    failure = _DIED if isinstance(error, BrokenExecutor) else Failure.of(error)
                    outcomes: Outcomes = [failure] * len(item.runs)
                else:
                    outcomes = future.result()
                advance(len(item.runs))
                for run, outcome in zip(item.runs, outcomes, strict=True):
                    finished += self._collect(run, item.draw.repeat, outcome)
            if finished:
                yield finished

    def _collect(
        self, run: Planned, repeat: int, outcome: Predictions | Failure
    ) -> Iterator[Computed]:
        if run.key in self._failed:
            return
        whole: Sequence[Predictions] | Failure
        if isinstance(outcome, Failure):
            self._failed.add(run.key)
            self._partial.pop(run.key, None)
            whole = outcome
        else:
            partial = self._partial.setdefault(run.key, {})
            partial[repeat] = outcome
            if len(partial) < run.task.design.repeats:
                return
            whole = [each for _, each in sorted(self._partial.pop(run.key).items())]
        if run.key not in self._wanted:
            yield from self._serve(run.key, whole)
        elif run.control and run.control.key not in self._controls:
            self._waiting.setdefault(run.control.key, []).append(Computed(run, whole, None))
        else:
            yield from self._release(Computed(run, whole, None))

    def _release(self, computed: Computed) -> Iterator[Computed]:
        run = computed.planned
        yield self._paired(computed, run.control.key) if run.control else computed
        yield from self._serve(run.key, computed.repeats)

    def _serve(self, key: str, repeats: Sequence[Predictions] | Failure) -> Iterator[Computed]:
        """Hold a control's rows until the last run that it serves has had them."""
        if self._readers[key]:
            self._controls[key] = repeats
            for computed in self._waiting.pop(key, []):
                yield from self._release(computed)

    def _paired(self, computed: Computed, key: str) -> Computed:
        self._readers[key] -= 1
        control = self._controls[key] if self._readers[key] else self._controls.pop(key)
        if not isinstance(control, Failure):
            return replace(computed, control=control)
        if isinstance(computed.repeats, Failure):
            return computed
        return replace(computed, repeats=control.of_control())
