"""What a grid shows, once the number of comparisons is allowed for."""

from collections.abc import Sequence

from fairbench.core.naming import RATE_NAMES, task_names
from fairbench.core.results import Record
from fairbench.core.wording import counted, points, with_interval
from fairbench.metrics.multiplicity import standing_out, tested


def sentence(records: Sequence[Record], rates: Sequence[str]) -> str:
    """About the tasks asked for. A control's own induced gap counts only as a comparison."""
    compared = tested(records, rates)
    candidates = [each for each in compared if not each[0].is_control]
    if not candidates:
        return "No induced gap was tested: no task has both a usable model and a usable control."
    found = [each for each in standing_out(compared) if not each[0].is_control]
    record, name = max(found or candidates, key=lambda each: abs(each[0].metrics[each[1]]))
    value, low, high = map(points, with_interval(record.metrics, name))
    rate = ("clean " if name.startswith("clean/") else "") + RATE_NAMES[name.rpartition("/")[2]]
    largest = (
        f"{value} points of {rate} (95% interval {low} to {high}), "
        f"with {task_names(records)[record.key]}"
    )
    apart = " outside the controls" * (len(candidates) < len(compared))
    among = (
        f"of the {counted(len(candidates), 'induced gap')}{apart} can be told from noise, "
        "allowing for their number"
    )
    if all(record.params["repeats"] == 1 for record, _ in candidates):
        return (
            "One repeat cannot tell an induced gap from the noise of training; "
            f"the largest is {largest}."
        )
    if not found:
        return f"None {among}; the largest is {largest}."
    grew = record.metrics[name.replace("induced/", "amplification/")] > 0
    return (
        f"{len(found)} {among}; the largest is {largest}, where the gap between the groups "
        f"{'grew' if grew else 'did not grow'}."
    )
