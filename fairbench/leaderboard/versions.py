"""Which versions of a component are no longer current."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from fairbench.core.draws import digest
from fairbench.core.results import Record
from fairbench.leaderboard.facts import METHODS, built_in, links

_COMPARED = ("accuracy", "auc", "privileged/", "unprivileged/")


@dataclass
class _Use:
    last_run: int = 0
    import_path: str = ""
    is_at_hand: bool = False  # this process has just planned a task with it

    def is_replaced_by(self, other: "_Use") -> bool:
        # Two modules may each have a class of this name.
        paths = {self.import_path, other.import_path} - {""}
        return not self.is_at_hand and len(paths) < 2 and other.last_run > self.last_run


def older_versions(records: Sequence[Record]) -> set[tuple[str, str]]:
    """Built-in versions below the installed one, and users' methods run with other code since."""
    history: dict[tuple[str, str], dict[str, _Use]] = defaultdict(lambda: defaultdict(_Use))
    for record in records:
        for kind, chain in record.versions.items():
            for version in links(kind, chain):
                label = version.rpartition("@")[0]
                use = history[kind, label][version]
                use.last_run = max(use.last_run, record.finished_at)
                use.import_path = record.import_paths.get(label, use.import_path)
                use.is_at_hand |= record.task is not None
    older = set()
    for (kind, label), uses in history.items():
        installed = built_in(kind, label)
        for version, use in uses.items():
            if installed:
                is_older = int(version.rpartition("@")[2].partition(".")[0]) < installed.version
            else:
                is_older = kind in METHODS and any(map(use.is_replaced_by, uses.values()))
            if is_older:
                older.add((kind, version))
    return older


def without_doubles(records: Sequence[Record], older: set[tuple[str, str]]) -> list[Record]:
    """Without the older runs that a current one repeats, once in a script and once imported.

    An imported class counts with its whole file and a script's does not, so one class gets two
    versions. Only equal results show that they are the same.
    """

    def is_older(record: Record) -> bool:
        chains = record.versions.items()
        return any((kind, link) in older for kind, chain in chains for link in links(kind, chain))

    def result(record: Record) -> str:
        rates = {n: v for n, v in record.metrics.items() if n.startswith(_COMPARED)}
        return digest(record.data_hash, *(sorted(each.items()) for each in (record.params, rates)))

    doubtful = {record.key: record for record in records if record.measured and is_older(record)}
    if not doubtful:
        return list(records)
    imported: dict[str, set[str]] = {
        result(record): set(record.import_paths)
        for record in records
        if record.measured and record.key not in doubtful
    }
    doubles = {
        key
        for key, record in doubtful.items()
        if imported.get(result(record)) not in (None, set(record.import_paths))
    }
    return [record for record in records if record.key not in doubles]
