"""A leaderboard as flat rows, for JSON, CSV and data frames."""

from collections.abc import Iterator, Sequence
from typing import Any

from fairbench.core.parts import qualified
from fairbench.leaderboard.entries import LESS_ACCURATE, LEVELS_DOWN, Entry, Estimate
from fairbench.leaderboard.names import METHODS
from fairbench.leaderboard.pooled import Pool
from fairbench.leaderboard.tables import Table
from fairbench.metrics.rates import RATES, SIDES

_METRICS = (
    "accuracy",
    "balanced_accuracy",
    "auc",
    *(
        name
        for rate in RATES
        for name in (
            *(
                f"{kind}/{rate}{end}"
                for kind in ("gap", "induced")
                for end in ("", "_low", "_high")
            ),
            f"amplification/{rate}",
        )
    ),
)


def rows_of(tables: Sequence[Table]) -> Iterator[dict[str, Any]]:
    """Each table's entries, best first; then, with no rank, all that are listed apart."""
    for table in tables:
        for at, entry in enumerate(table.entries):
            others = {
                name: value
                for measure, found in table.other_estimates.items()
                for name, value in _ends(f"size/{measure.name}", found[at]).items()
            }
            yield _row(table, entry) | others
    yield from (_row(table, entry) for table in tables for entry in table.apart)


def _ends(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    names = name, f"{name}_low", f"{name}_high"
    return dict(zip(names, estimate or [None] * 3, strict=True))


def _row(table: Table, entry: Entry) -> dict[str, Any]:
    attributes = dict(entry.attributes)
    if entry.runs[0].older:  # so that no reader takes it for the current one
        attributes |= {
            name: attributes.get(f"{name}_version", attributes[name]) for name in table.by
        }
    params = [run.record.params for run in entry.runs]
    pooled = entry if isinstance(table, Pool) else entry.pooled
    row: dict[str, Any] = {
        "rank": entry.rank,
        **{name: attributes[name] for name in table.by},
        "name": entry.name,
        "table": table.title,
        "status": entry.status,
        "ranked_by": table.measure.name,
        **_ends("size", entry.estimate),
        "rank_low": entry.rank_low,
        "rank_high": entry.rank_high,
        "levels_down": LEVELS_DOWN in entry.barred,
        "less_accurate": LESS_ACCURATE in entry.barred,
        "pooled_rank": pooled and pooled.rank,
        "mean_rank": pooled and pooled.mean_rank,
        "repeats": min(each["repeats"] for each in params),
    }
    if against := table.ranking.against:
        found = entry.comparison
        row |= {"against": against.name, **_ends("difference", found.difference if found else None)}
        row |= {"p": found and found.p, "verdict": found and found.verdict}
    if isinstance(table, Pool):
        row |= {"tables": table.columns, "scenarios": list(table.parts("scenario"))}
        row["friedman_p"] = table.friedman
    names = [table.measure.clean + name for name in _METRICS]
    names += [table.measure.name + end for end in ("", "_low", "_high")]
    names += [table.measure.of(side) for side in SIDES]
    means = ((name, entry.mean(name)) for name in names)
    row |= {name: value for name, value in means if value is not None}
    others = {
        kind: ", ".join(dict.fromkeys(str(each[kind]) for each in params)) for kind in METHODS
    }
    rest = {
        "reason": entry.reason,
        "beaten_by": entry.beaten_by,
        "paired": table.ranking.is_paired,
        "uses_group": entry.uses_group,
        "flags": sorted({flag for run in entry.runs for flag in run.record.flags}),
        "run_ids": [run.record.run_id for run in entry.runs if run.record.run_id],
    }
    setting = table.setting
    # A method's parameter may have the name of one of the setting's.
    own = {
        qualified(str(attributes[table.by[0]]), n) if n in setting else n: v
        for n, v in attributes.items()
    }
    described = setting | others | own | rest
    return row | {name: value for name, value in described.items() if name not in row}
