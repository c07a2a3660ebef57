"""Mean ranks over data sets, among tables whose settings differ in nothing else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean

from fairbench.leaderboard.names import Attributes, distinct_names
from fairbench.leaderboard.paired import ranks
from fairbench.leaderboard.tables import Entry, Table


@dataclass(frozen=True, eq=False)
class Standing:
    """A method over the data sets."""

    entries: Sequence[Entry]
    ranks: Sequence[int]  # among the methods that have a standing

    @property
    def name(self) -> str:
        return self.entries[0].name

    @property
    def uses_group(self) -> bool:
        return any(entry.uses_group for entry in self.entries)

    @property
    def marked_name(self) -> str:
        return f"{self.name}†" if self.uses_group else self.name

    @property
    def mean_rank(self) -> float:
        return fmean(self.ranks)

    @property
    def size(self) -> float:
        return fmean(entry.size or 0.0 for entry in self.entries)

    def mean(self, metric: str) -> float:
        return fmean(entry.mean(metric) or 0.0 for entry in self.entries)


@dataclass(frozen=True, eq=False)
class Across:
    title: str
    tables: Sequence[Table]
    columns: Sequence[str]  # a name for each table's data
    standings: Sequence[Standing]  # best first
    missing_methods: Sequence[str]  # not ranked on every data set
    missing_data: Sequence[str]  # lack too many of the methods


def across(tables: Sequence[Table]) -> list[Across]:
    """The summaries. Each entry that is in one is told its mean rank."""
    families: dict[Attributes, dict[Attributes, Table]] = defaultdict(dict)
    # Of an edited file, or a setting with several tables, the latest and largest one counts.
    for table in sorted(tables, key=lambda table: (_latest(table), len(table.entries))):
        if len(table.entries) > 1 and "dataset" in table.setting:
            (dataset,) = table.runs[0].record.parts_of("dataset")
            # The default repeats depend on a table's size.
            own = {"dataset", "dataset_version", "repeats", *dataset.params} - {"protocol"}
            setting = [pair for pair in table.runs[0].setting if pair[0] != "data_hash"]
            data = tuple(pair for pair in setting if pair[0] in own)
            rest = tuple(pair for pair in setting if pair[0] not in own)
            asked = ("by", ",".join(table.by)), ("ranked_by", table.measure.name)
            families[*rest, *asked][data] = table
    position = {table: number for number, table in enumerate(tables)}
    several = sorted(
        (rest for rest, family in families.items() if len(family) > 1),
        key=lambda rest: min(map(position.__getitem__, families[rest].values())),
    )
    return [
        summary
        for rest, title in distinct_names(several, ["study"]).items()
        for summary in _summary(
            title, dict(sorted(families[rest].items(), key=lambda item: position[item[1]]))
        )
    ]


def _latest(table: Table) -> int:
    return max(run.record.finished_at for run in table.runs)


def _summary(title: str, family: dict[Attributes, Table]) -> Iterator[Across]:
    """Over the largest full block of methods by data sets: a rank depends on who else competes."""
    fields = {
        data: frozenset(entry.attributes for entry in table.entries)
        for data, table in family.items()
    }
    candidates = [frozenset.intersection(*fields.values()), *dict.fromkeys(fields.values())]
    blocks = [(some, [data for data in family if some <= fields[data]]) for some in candidates]
    blocks = [(methods, data) for methods, data in blocks if len(methods) > 1 and len(data) > 1]
    if not blocks:
        return
    methods, kept = max(blocks, key=lambda block: len(block[0]) * len(block[1]))
    places: dict[Attributes, list[tuple[Entry, int]]] = defaultdict(list)
    for table in map(family.__getitem__, kept):
        rows = [row for row, entry in enumerate(table.entries) if entry.attributes in methods]
        for row, rank in zip(rows, ranks(table.beats[rows][:, rows]), strict=True):
            places[table.entries[row].attributes].append((table.entries[row], rank))
    standings = [Standing(*zip(*each, strict=True)) for each in places.values()]
    for standing in standings:
        for entry in standing.entries:
            entry.mean_rank = standing.mean_rank
    names = distinct_names(family, ["dataset"])
    others = {
        entry.name
        for table in family.values()
        for entry in (*table.entries, *table.apart)
        if entry.attributes not in methods and entry.status != "older"
    }
    yield Across(
        title,
        [family[data] for data in kept],
        [names[data] for data in kept],
        sorted(standings, key=lambda standing: (standing.mean_rank, standing.size)),
        sorted(others),
        [names[data] for data in family if data not in kept],
    )
