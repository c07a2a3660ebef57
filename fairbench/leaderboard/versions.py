"""Which versions of a component are no longer current."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fairbench.catalog import built_in
from fairbench.core.draws import digest
from fairbench.core.parts import KINDS, Part
from fairbench.core.results import Record
from fairbench.core.task import Design

_COMPARED = ("accuracy", "auc", "privileged/", "unprivileged/")


def versions_of(record: Record) -> dict[str, str]:
    """By axis, as in `handler: knn@1+reweighing@1`."""
    return {k: "+".join(part.version for part in record.parts_of(k)) or "none" for k in KINDS}


@dataclass
class _Use:
    last_run: int = 0
    module: str = ""
    is_at_hand: bool = False  # this process has just planned a task with it

    def is_replaced_by(self, other: "_Use") -> bool:
        # Two modules may each have a class of this name.
        modules = {self.module, other.module} - {""}
        return not self.is_at_hand and len(modules) < 2 and other.last_run > self.last_run


def _code(part: Part) -> tuple[str, ...]:
    """What made its results. A built-in one's hash is that of a file which the user chose."""
    is_built_in = not part.family and built_in(part.kind, part.label)
    return "" if is_built_in else part.revision.rpartition("@")[2], *part.libraries


def _number(part: Part) -> int:
    return int(part.revision.rpartition("@")[2].partition(".")[0])


def older_parts(records: Sequence[Record]) -> set[Part]:
    """Built-in versions below the installed one, and what has run with other code since.

    Runs of an earlier design have tables of their own, which stay whole until they are rerun.
    """
    history: dict[tuple[str, ...], dict[tuple[str, ...], _Use]] = defaultdict(
        lambda: defaultdict(_Use)
    )
    parts: set[Part] = set()
    of_this_design: set[Part] = set()
    for record in records:
        if all(
            part.family or _number(part) == Design.version for part in record.parts_of("design")
        ):
            of_this_design.update(record.parts)
        for part in record.parts:
            if part.kind == "design":  # other libraries make another setting, not a rival
                continue
            parts.add(part)
            for name in (("label", part.label), ("family", part.family)):
                use = history[part.kind, *name][_code(part)]
                use.last_run = max(use.last_run, record.finished_at)
                use.module = part.import_path.partition(":")[0] or use.module
                use.is_at_hand |= record.task is not None

    def is_older(part: Part) -> bool:
        installed = None if part.family else built_in(part.kind, part.label)
        if installed and _number(part) < installed.version:
            same = (each for each in parts if (each.kind, each.label) == (part.kind, part.label))
            if part in of_this_design or max(map(_number, same)) > _number(part):
                return True
        name = ("family", part.family) if part.family else ("label", part.label)
        uses = history[part.kind, *name]
        return any(map(uses[_code(part)].is_replaced_by, uses.values()))

    return set(filter(is_older, parts))


def without_doubles(records: Sequence[Record], older: set[Part]) -> list[Record]:
    """Without the older runs whose results a current one repeats.

    An imported class counts with its whole file and a script's does not, so one class gets two
    versions. Only equal results show that they are the same.
    """

    def result(record: Record) -> str:
        rates = {n: v for n, v in record.metrics.items() if n.startswith(_COMPARED)}
        return digest(record.data_hash, dict(record.params), rates)

    old = {r.key for r in records if r.measured and not older.isdisjoint(r.parts)}
    if not old:
        return list(records)
    current = {result(record) for record in records if record.measured and record.key not in old}
    return [r for r in records if r.key not in old or result(r) not in current]
