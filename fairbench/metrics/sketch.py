"""A gap's errors in about a hundred numbers, so that stored runs can be paired without their rows.

A sketch is linear in the errors: the sketch of a difference is the difference of the sketches.
It holds the deviations of the repeats, and the rows' influences summed into buckets with random
signs, which keeps sums of squares in expectation (a count sketch). The same goes for its `Halves`.
"""

import base64
import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fairbench.core.data import Array
from fairbench.core.draws import Draw
from fairbench.metrics.halves import Halves, training_variance
from fairbench.metrics.intervals import Contrast, error_and_freedom
from fairbench.metrics.rates import Tally

_MOST_BLOCKS = 20
_MOST_BUCKETS = 50
_NOISE_BUCKETS = 25
_FEWEST_BUCKETS = 8
_PEOPLE_IN_PRIVATE_BUCKET = 50  # so that a sum tells nothing of any one person
_SCALE = 1000  # keeps errors inside the range in which float16 is precise


@dataclass(frozen=True, eq=False)
class Sketch:
    rows: str  # sketches can be paired if this is equal
    blocks: int  # repeats, or sets of them where there are many
    overlapping: int  # the repeats, if they test the same people again, and else 0
    pairs: int  # of models on half the training rows
    # The root of `Contrast.unseen_change`, the blocks, buckets of people, buckets of answers and,
    # with pairs, their differences, their means and buckets of their answers.
    numbers: Array

    @classmethod
    def read(cls, text: str) -> "Sketch":
        head, _, packed = text.rpartition(" ")
        blocks, overlapping, pairs = map(int, head.split(" ")[1:])
        numbers = np.frombuffer(base64.b64decode(packed), "<f2").astype(float) / _SCALE
        return cls(f"{head} {len(numbers)}", blocks, overlapping, pairs, numbers)

    def __neg__(self) -> "Sketch":
        return Sketch(self.rows, self.blocks, self.overlapping, self.pairs, -self.numbers)

    def __sub__(self, other: "Sketch") -> "Sketch":
        numbers = self.numbers - other.numbers
        numbers[0] = self.numbers[0]
        return Sketch(self.rows, self.blocks, self.overlapping, self.pairs, numbers)


def sketches(
    tally: Tally, contrasts: Mapping[str, Contrast], *, private: bool = False
) -> dict[str, str]:
    """The sketch of each contrast over the tally's rows, as text."""
    person = tally.person
    people = int(person.max()) + 1
    units = int(tally.unit.max()) + 1
    reused = people < units
    buckets = min(_MOST_BUCKETS, people // _PEOPLE_IN_PRIVATE_BUCKET) if private else _MOST_BUCKETS
    if buckets < _FEWEST_BUCKETS:
        return {}
    rng = Draw(0, 0).rng("sketch")
    bucket = (rng.permutation(people) % buckets)[person]
    by_person, by_answer = (rng.choice([-1.0, 1.0], size) for size in (people, units))
    by_person, by_answer = by_person[person], by_answer[tally.unit]
    rows = hashlib.sha256(person.astype("<i4").tobytes()).hexdigest()[:8]

    found = {}
    for name, contrast in contrasts.items():
        if repeats := int(np.isfinite(contrast.values).sum()):
            blocks = _blocks(contrast)
            influence = contrast.influence_on_mean
            sums = [np.bincount(bucket, influence * s, buckets) for s in (by_person, by_answer)]
            pairs = len(contrast.halves.means) if contrast.halves else 0
            sums += _of_halves(contrast.halves) if contrast.halves else []
            numbers = _SCALE * np.concatenate([[np.sqrt(contrast.unseen_change)], blocks, *sums])
            if np.abs(numbers).max() > np.finfo(np.float16).max:  # a user's metric in large units
                continue
            packed = base64.b64encode(numbers.astype("<f2").tobytes()).decode()
            found[name] = f"{rows} {len(blocks)} {repeats if reused else 0} {pairs} {packed}"
    return found


def _of_halves(halves: Halves) -> list[Array]:
    """Three sets of numbers whose squares add up to the arguments of `training_variance`."""
    pairs, rng = len(halves.means), Draw(0, 0).rng("sketch of halves")
    signed = halves.influence.ravel() * rng.choice([-1.0, 1.0], halves.influence.size)
    bucket = rng.integers(_NOISE_BUCKETS, size=len(signed))
    return [
        halves.differences / np.sqrt(pairs),
        (halves.means - halves.means.mean()) / np.sqrt(pairs - 1),
        np.bincount(bucket, signed, _NOISE_BUCKETS) / np.sqrt(pairs),
    ]


def _blocks(contrast: Contrast) -> Array:
    """Numbers whose squares add up to the variance of the mean over independent repeats."""
    values = contrast.values[np.isfinite(contrast.values)]
    if len(values) == 1:
        return np.zeros(1)
    block = np.arange(len(values)) % _MOST_BLOCKS
    lost_by_centering = ((np.bincount(block) / len(values)) ** 2).sum()
    return np.bincount(block, values - values.mean()) / len(values) / np.sqrt(1 - lost_by_centering)


def combined_errors(like: Sketch, numbers: Array) -> tuple[Array, Array]:
    """What `Contrast.estimate` gives for sums and differences of sketches that pair with `like`.

    A standard error and its degrees of freedom for each row of `numbers`. The bond between
    training and test rows is left out, which errs on the wide side for fair classifiers.
    """
    blocks, overlapping, pairs = like.blocks, like.overlapping, like.pairs
    buckets = (len(like.numbers) - 1 - blocks - (2 * pairs + _NOISE_BUCKETS if pairs else 0)) // 2
    sizes = [1, blocks, buckets, buckets, pairs, pairs]
    parts = np.split(numbers**2, np.cumsum(sizes), axis=-1)
    unseen, between, by_person, by_answer, *halves = (part.sum(axis=-1) for part in parts)
    # Buckets only estimate the sums of squares, which costs degrees of freedom too.
    satterthwaite_term = np.maximum(by_person, by_answer) ** 2 / buckets
    return error_and_freedom(
        between, by_person - by_answer if overlapping > 1 else 0, by_answer,
        pairs=pairs, training=training_variance(*halves), parts=blocks,
        overlapping=overlapping, unseen=unseen, satterthwaite_term=satterthwaite_term,
    )  # fmt: skip
