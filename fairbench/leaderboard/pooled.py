"""One ranking over tables whose settings differ in nothing but the data and the disparity."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from fairbench.core.data import Array
from fairbench.leaderboard.entries import Entry, contests
from fairbench.leaderboard.names import Attributes, Names, distinct_names
from fairbench.leaderboard.question import Question
from fairbench.leaderboard.ranking import people, rank
from fairbench.leaderboard.runs import Run
from fairbench.leaderboard.tables import Table, scenario_label

_FEWEST_FOR_FRIEDMAN = 3


class Place(NamedTuple):
    """Where a run of a pooled entry is from."""

    data: str
    scenario: str
    table: Table
    cell: Attributes


@dataclass(eq=False)
class Pool(Table):
    """Its entries have a run for each of the `places`."""

    places: Sequence[Place] = ()
    doubles: list[str] = field(default_factory=list)  # other tables of the same data and scenario
    elsewhere: list[str] = field(default_factory=list)  # tables that are ranked in another way

    @cached_property
    def tables(self) -> list[Table]:
        return list(dict.fromkeys(place.table for place in self.places))

    @cached_property
    def setting(self) -> dict[str, Any]:
        """What all its tables have in common."""
        first, *others = (table.setting for table in self.tables)
        return {n: v for n, v in first.items() if all(other.get(n) == v for other in others)}

    def parts(self, axis: str) -> dict[str, list[int]]:
        """The positions of the places, by `data` or by `scenario`."""
        found = defaultdict(list)
        for position, place in enumerate(self.places):
            found[getattr(place, axis)].append(position)
        return dict(found)

    @property
    def columns(self) -> list[str]:
        return list(self.parts("data"))

    def within(self, positions: Sequence[int]) -> list[Entry]:
        """The entries with only some of their runs."""
        weights = _weights([self.places[at] for at in positions])
        return [
            Entry(entry.name, [entry.runs[at] for at in positions], weights, barred=entry.barred)
            for entry in self.entries
        ]

    @cached_property
    def scores_by_data(self) -> Array:
        """By data set and entry. Those that cannot lead come last on each."""
        weighted = self.ranking.by_cell * self.entries[0].weights
        found = np.array([weighted[:, some].sum(axis=1) for some in self.parts("data").values()])
        last = [found.max() + (entry.rank or 0) for entry in self.entries]
        return np.where([bool(entry.barred) for entry in self.entries], last, found)

    @cached_property
    def friedman(self) -> float | None:
        """The p-value that all who may lead rank alike, if the data sets are independent."""
        scores = self.scores_by_data[:, [not entry.barred for entry in self.entries]]
        independent = len(set(map(people, self.entries[0].runs))) == len(scores) > 1
        if not independent or scores.shape[1] < _FEWEST_FOR_FRIEDMAN:
            return None
        if not np.ptp(scores, axis=1).any():
            return 1.0
        from scipy.stats import friedmanchisquare

        return float(friedmanchisquare(*scores.T).pvalue)


def pools(tables: Sequence[Table], question: Question) -> list[Pool]:
    """Each entry of a table that is pooled is told its place in the pool."""
    families: dict[Attributes, dict[tuple[Attributes, Attributes], list[Table]]] = {}
    for table in tables:
        if table.usable and "dataset" in table.setting and "disparity" in table.setting:
            data, scenario, rest = _divided(table)
            families.setdefault(rest, {}).setdefault((data, scenario), []).append(table)
    alike = defaultdict(list)
    for rest in families:
        alike[rest[:-2]].append(rest)
    several = [rest for rest, family in families.items() if len(family) > 1]
    found = []
    for rest, title in distinct_names(several, ["study"]).items():
        # The last two of `rest` say how a family is ranked.
        others = (families[each] for each in alike[rest[:-2]])
        elsewhere = [t.title for f in others for at in f if at not in families[rest] for t in f[at]]
        for pool in _pooled(title.removeprefix(dict(rest)["study"]), families[rest], question):
            pool.elsewhere = elsewhere
            found.append(pool)
    return found


def _divided(table: Table) -> tuple[Attributes, Attributes, Attributes]:
    """Its setting as the data, the scenario, and what must be equal within a pool."""
    run, setting = table.runs[0], table.setting

    def of(kind: str) -> set[str]:
        names = {name for part in run.record.parts_of(kind) for name in part.params}
        return {kind, f"{kind}_version", *names} - {"protocol"}

    # With its own missing values a table's control is a repair, so its gaps mean something else.
    asked = (
        ("disparity", "none" if setting["disparity"] == "none" else "added"),
        ("by", ",".join(table.by)),
        ("ranked_by", table.measure.name),
    )
    if label := scenario_label(table.runs):
        data = (("dataset", setting["dataset"]),)
        return data, (("scenario", label),), (("study", setting["study"]), *asked)
    of_data, of_scenario = of("dataset"), of("disparity")
    # The default repeats depend on a table's size.
    own = {*of_data, *of_scenario, "data_hash", "repeats"}
    return (
        tuple(pair for pair in run.setting if pair[0] in of_data),
        tuple(pair for pair in run.setting if pair[0] in of_scenario - of_data),
        (*(pair for pair in run.setting if pair[0] not in own), *asked),
    )


def _pooled(
    suffix: str, family: Mapping[tuple[Attributes, Attributes], list[Table]], question: Question
) -> Iterator[Pool]:
    data_names = _data_names({data: None for data, _ in family}, question.names)
    scenario_names = _scenario_names({scenario: None for _, scenario in family}, question.names)
    usable: dict[Attributes, dict[Place, Run]] = defaultdict(dict)
    doubles = []
    for (data, scenario), alike in family.items():
        *others, table = sorted(alike, key=_preference)
        doubles += [other.title for other in others]
        for entry, cells in table.usable.items():
            for cell, run in cells.items():
                usable[entry][Place(data_names[data], scenario_names[scenario], table, cell)] = run
    names = table.entry_names
    for number, (members, places) in enumerate(contests(usable)):
        tables = list(dict.fromkeys(place.table for place in places))
        if len(members) < 2 or len(tables) < 2:
            continue
        weights, first = _weights(places), tables[0]
        entries = [Entry(names[m], [usable[m][p] for p in places], weights) for m in members]
        pool = Pool(
            f"pooled{suffix}", first.measures, [run for entry in entries for run in entry.runs],
            names, first.cell_names, rank(entries, first.measure, question),
            left_out=_left_out({p: None for each in usable.values() for p in each}, places),
            places=places, doubles=doubles,
        )  # fmt: skip
        _put_mean_ranks(pool)
        if number:
            pool.title += f", on what {', '.join(_newcomers(usable, members, names))} ran"
        else:
            apart = (entry for table in tables for entry in table.apart if entry.status != "older")
            everyone = {**{e.attributes: e.name for e in apart}, **{e: names[e] for e in usable}}
            pool.incomplete = [name for entry, name in everyone.items() if entry not in members]
            pooled = {entry.attributes: entry for entry in entries}
            for own in (own for table in tables for own in table.entries):
                own.pooled = pooled.get(own.attributes)
        yield pool


def _newcomers(
    usable: Mapping[Attributes, Mapping[Place, Run]],
    members: Sequence[Attributes],
    names: Mapping[Attributes, str],
) -> list[str]:
    fewest = min(len(usable[member]) for member in members)
    return [names[member] for member in members if len(usable[member]) == fewest][:2]


def _preference(table: Table) -> tuple[int, int]:
    """Of an edited file, or of other repeats: the table with most methods, and then the latest."""
    return len(table.usable), max(run.record.finished_at for run in table.runs)


def _data_names(data: Mapping[Attributes, None], names: Names) -> dict[Attributes, str]:
    found = {}
    for each, name in distinct_names(data, ["dataset"]).items():
        dataset = str(dict(each)["dataset"])
        found[each] = names(names(dataset) + name.removeprefix(dataset))
    return found


def _scenario_names(scenarios: Mapping[Attributes, None], names: Names) -> dict[Attributes, str]:
    """By what tells them apart, as in `mechanism=mar`."""
    found = distinct_names(scenarios, ["scenario", "disparity"])
    if len({dict(each).get("disparity") for each in scenarios} - {None}) == 1 < len(found):
        found = {each: name.partition(" (")[2][:-1] or name for each, name in found.items()}
    return {each: names(name) for each, name in found.items()}


def _weights(places: Sequence[Place]) -> list[float]:
    """Equal for the data sets, within each for its scenarios, and within each for its cells."""
    cells = Counter((place.data, place.scenario) for place in places)
    scenarios = Counter(data for data, _ in cells)
    return [1 / (len(scenarios) * scenarios[p.data] * cells[p.data, p.scenario]) for p in places]


def _left_out(everywhere: Mapping[Place, None], places: Sequence[Place]) -> list[str]:
    kept, tables = set(places), {place.table for place in places}
    return [
        f"{p.table.title} with {p.table.cell_names[p.cell]}" if p.table in tables else p.table.title
        for p in everywhere
        if p not in kept
    ]


def _put_mean_ranks(pool: Pool) -> None:
    scores = pool.scores_by_data
    # Ties share the mean of their ranks, as in Friedman's test.
    ranks = (scores.shape[1] + 1 + np.sign(scores[:, :, None] - scores[:, None, :]).sum(axis=2)) / 2
    for entry, mean_rank in zip(pool.entries, ranks.mean(axis=0), strict=True):
        entry.mean_rank = float(mean_rank)
