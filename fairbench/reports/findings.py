"""What a grid shows, once the number of comparisons is allowed for."""

from collections.abc import Sequence
from statistics import median

from scipy.special import ndtri

from fairbench.core.naming import RATE_NAMES, task_names
from fairbench.core.results import Record
from fairbench.core.study import Study
from fairbench.core.wording import counted, points, with_interval
from fairbench.metrics.multiplicity import ALPHA, standing_out, tested

_POWER = 0.8


def sentence(records: Sequence[Record], rates: Sequence[str]) -> str:
    """About the tasks asked for. A control's own induced gap counts only as a comparison."""
    compared = tested(records, rates)
    candidates = [each for each in compared if not each[0].is_control]
    if all(record.params["repeats"] == 1 for record in records):
        return "One repeat cannot tell an induced gap from the luck of training; run three or more."
    if not candidates:
        return "No induced gap was tested: no task has both a usable model and a usable control."
    found = [each for each in standing_out(compared) if not each[0].is_control]
    record, name = max(found or candidates, key=lambda each: abs(each[0].metrics[each[1]]))
    largest = f"{_size(record, name)}, with {task_names(records)[record.key]}"
    apart = " outside the controls" if len(candidates) < len(compared) else ""
    among = (
        f"of the {counted(len(candidates), 'induced gap')}{apart} can be told from noise, "
        "allowing for their number"
    )
    if not found:
        return (
            f"None {among}; the largest is {largest}. This grid would find a true one of about "
            f"{points(_detectable(candidates, len(compared)), signed=False)} points four times in "
            "five, so smaller ones may well be there."
        )
    return f"{len(found)} {among}; the largest is {largest}, where {_direction(record, name)}."


def of_task(record: Record, rates: Sequence[str]) -> str:
    """What one task shows by itself."""
    if not record.measured:
        return f"This task failed: {record.reason}"
    if "collapsed" in record.flags:
        return f"This model has collapsed, so its gaps mean little: {record.flags['collapsed']}."
    accuracy = f"Its accuracy is {points(record.metrics['accuracy'], signed=False)}%."
    if not record.control_key:
        lead = "This is a control, which other tasks are compared with. "
        return lead + accuracy if record.is_control else accuracy
    if not (compared := tested([record], rates)):
        return f"No induced gap could be tested here. {accuracy}"
    found = standing_out(compared)
    _, name = max(found or compared, key=lambda each: abs(record.metrics[each[1]]))
    if not found:
        return (
            f"No induced gap can be told from noise; the largest is {_size(record, name)}. "
            f"{accuracy}"
        )
    return (
        f"Its largest clear induced gap is {_size(record, name)}, where "
        f"{_direction(record, name)}. {accuracy} Only the grid's summary allows for the number of "
        "tasks."
    )


def _size(record: Record, name: str) -> str:
    value, low, high = map(points, with_interval(record.metrics, name))
    rate = ("clean " if name.startswith("clean/") else "") + RATE_NAMES[name.rpartition("/")[2]]
    return f"{value} points of {rate} (95% interval {low} to {high})"


def _direction(record: Record, name: str) -> str:
    grew = record.metrics[name.replace("induced/", "amplification/")] > 0
    return f"the gap between the groups {'grew' if grew else 'did not grow'}"


def _detectable(candidates: Sequence[tuple[Record, str]], comparisons: int) -> float:
    """The size at which a comparison of the median width stands out, with chance `_POWER`."""
    ends = (with_interval(record.metrics, name) for record, name in candidates)
    error = median(high - low for _, low, high in ends) / 2 / ndtri(1 - ALPHA / 2)
    return float(error * (ndtri(1 - ALPHA / 2 / comparisons) + ndtri(_POWER)))


def example(study: Study, records: Sequence[Record]) -> list[str]:
    """If nothing was found, the lines that point to an effect that can be."""
    compared = tested(records, study.headline)
    if not compared or any(not record.is_control for record, _ in standing_out(compared)):
        return []
    return ["This shows an effect, on a built-in table that is large enough:", study.example]
