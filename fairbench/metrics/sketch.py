"""A gap's errors in about a hundred numbers, so that stored runs can be paired without their rows.

A sketch is linear in the errors: the sketch of a difference is the difference of the sketches.
It holds the deviations of the repeats, and the rows' influences summed into buckets with random
signs, which keeps sums of squares in expectation (a count sketch).
"""

import base64
import hashlib
from dataclasses import dataclass

import numpy as np

from fairbench.core.data import Array
from fairbench.core.draws import Draw
from fairbench.metrics.intervals import Contrast
from fairbench.metrics.rates import RATES, Tally

_MOST_BLOCKS = 25
_MOST_BUCKETS = 64
_FEWEST_BUCKETS = 4
_PEOPLE_IN_PRIVATE_BUCKET = 50  # so that a sum tells nothing of any one person
_SCALE = 1000  # keeps errors inside the range in which float16 is precise


@dataclass(frozen=True, eq=False)
class Sketch:
    rows: str  # sketches can be paired if this is equal
    blocks: int  # repeats, or runs of them where there are many
    # The root of `Contrast.one_answer`, then the blocks, buckets of people, buckets of answers.
    numbers: Array

    @classmethod
    def read(cls, text: str) -> "Sketch":
        rows, blocks, packed = text.split(" ")
        numbers = np.frombuffer(base64.b64decode(packed), "<f2")
        return cls(f"{rows} {blocks} {len(numbers)}", int(blocks), numbers.astype(float) / _SCALE)


def sketches(tally: Tally, *, private: bool = False) -> dict[str, str]:
    """The sketch of each gap, as text. That of `fnr` would be the mirror of `tpr`'s."""
    person = tally.person
    # Someone tested once adds nothing that the repeats' own spread does not show.
    counted = np.bincount(person) >= min(tally.repeats, 2)
    buckets = _MOST_BUCKETS
    if private:
        buckets = min(buckets, int(counted.sum()) // _PEOPLE_IN_PRIVATE_BUCKET)
        if buckets < _FEWEST_BUCKETS:
            return {}
    rng = Draw(0, 0).rng("sketch")
    bucket = np.zeros(len(counted), np.intp)
    bucket[counted] = rng.permutation(counted.sum()) % buckets
    bucket = bucket[person]
    by_person = ((2.0 * rng.integers(2, size=len(counted)) - 1) * counted)[person]
    by_answer = by_person * (2 * rng.integers(2, size=len(person)) - 1) * (tally.repeats > 1)
    rows = hashlib.sha256(person.astype("<i4").tobytes()).hexdigest()[:8]

    found = {}
    for rate in (rate for rate in RATES if rate != "fnr"):
        contrast = tally.contrast(rate)
        if repeats := np.isfinite(contrast.values).sum():
            blocks = _blocks(contrast)
            sums = [
                np.bincount(bucket, contrast.influence * signs, buckets) / repeats
                for signs in (by_person, by_answer)
            ]
            numbers = _SCALE * np.concatenate([[np.sqrt(contrast.one_answer)], blocks, *sums])
            packed = base64.b64encode(numbers.astype("<f2").tobytes()).decode()
            found[f"gap/{rate}"] = f"{rows} {len(blocks)} {packed}"
    return found


def _blocks(contrast: Contrast) -> Array:
    """Numbers whose squares add up to the variance of the mean over independent repeats."""
    values = contrast.values[np.isfinite(contrast.values)]
    if len(values) == 1:
        return np.zeros(1)
    block = np.arange(len(values)) % _MOST_BLOCKS
    lost_by_centering = ((np.bincount(block) / len(values)) ** 2).sum()
    return np.bincount(block, values - values.mean()) / len(values) / np.sqrt(1 - lost_by_centering)
