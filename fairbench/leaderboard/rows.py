"""A leaderboard as flat rows, for JSON, CSV and data frames."""

from collections.abc import Iterator, Sequence
from typing import Any

from fairbench.core.parts import qualified
from fairbench.leaderboard.names import METHODS
from fairbench.leaderboard.tables import Entry, Table
from fairbench.metrics.rates import RATES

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
    for part in ("entries", "apart"):
        for table in tables:
            for entry in getattr(table, part):
                yield _row(table, entry)


def _row(table: Table, entry: Entry) -> dict[str, Any]:
    attributes = dict(entry.attributes)
    if entry.runs[0].older:  # so that no reader takes it for the current one
        attributes |= {
            name: attributes.get(f"{name}_version", attributes[name]) for name in table.by
        }
    params = [run.record.params for run in entry.runs]
    size, reach = entry.size, entry.reach
    row = {
        "rank": entry.rank,
        **{name: attributes[name] for name in table.by},
        "name": entry.name,
        "table": table.title,
        "status": entry.status,
        "ranked_by": table.measure.name,
        "size": size,
        "size_low": None if size is None or reach is None else max(size - reach, 0.0),
        "size_high": None if size is None or reach is None else size + reach,
        "mean_rank": entry.mean_rank,
        "repeats": entry.repeats,
    }
    names = [table.measure.prefix + name for name in _METRICS]
    names += [table.measure.name + end for end in ("", "_low", "_high")]  # a user's own metric
    means = ((name, entry.mean(name)) for name in names)
    row |= {name: value for name, value in means if value is not None}
    others = {
        kind: ", ".join(dict.fromkeys(str(each[kind]) for each in params)) for kind in METHODS
    }
    rest = {
        "reason": entry.reason,
        "beaten_by": entry.beaten_by,
        "paired": table.is_paired,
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
