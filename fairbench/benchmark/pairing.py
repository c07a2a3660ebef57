"""Joining fresh runs with the shipped ones, once they are shown to be of the same experiment.

Equal library versions would not prove that, and other versions do not rule it out. So each fresh
run is checked: the same test rows, as many hidden cells, and the same answers on complete data.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fairbench.core.results import Record
from fairbench.metrics.rates import GROUP_RATES, SIDES
from fairbench.metrics.sketch import Sketch

# Another processor or library may round a few scores to the other side of the cutoff.
RATE_TOLERANCE = 0.002
_RATES = [f"{side}/{rate}" for side in SIDES for rate in GROUP_RATES]


class UnpairedError(Exception):
    """Says what differs from the reference."""


def cell_of(record: Record) -> tuple[str, ...]:
    params = record.params
    return params["dataset"], record.labels.get("scenario", ""), params["classifier"]


def paired(fresh: Sequence[Record], references: Sequence[Record]) -> list[Record]:
    """The tasks among `fresh`, under the references' controls. Both lists hold their controls."""
    own, theirs = ({record.key: record for record in each} for each in (fresh, references))
    peers = {cell_of(record): record for record in references if not record.is_control}
    joined = []
    for record in (each for each in fresh if not each.is_control):
        peer = peers[cell_of(record)]
        if record.measured:
            _check_control(own[record.control_key or ""], theirs[peer.control_key or ""])
            if _hidden(record.metrics) != _hidden(peer.metrics):
                raise UnpairedError("other values were hidden")
        # A leaderboard keeps other library versions apart, which the checks have made needless.
        (design,) = peer.parts_of("design")
        parts = tuple(design if part.kind == "design" else part for part in record.parts)
        joined.append(replace(record, parts=parts, control_key=peer.control_key))
    return joined


def _check_control(fresh: Record, shipped: Record) -> None:
    rows = (Sketch.read(each.sketches["gap/accuracy"]).rows for each in (fresh, shipped))
    if len(set(rows)) > 1:
        raise UnpairedError("the rows were split in another way")
    if any(abs(fresh.metrics[name] - shipped.metrics[name]) > RATE_TOLERANCE for name in _RATES):
        raise UnpairedError("the classifier gives other answers")


def _hidden(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: value for name, value in metrics.items() if name.startswith("missing/")}
