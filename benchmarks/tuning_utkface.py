"""Can tuned re-weighting halve UTKFace's robust accuracy gap for one point of robust accuracy?

    python benchmarks/tuning_utkface.py OUT_FOLDER [name=value ...]

For each seed it tunes (Goodfellow, PGD) for the plain gap, and then chooses among the same trials
for the class-balanced gap. A seed that the folder holds is not run again, so use a new folder for
other options.

By default a small network learns from all the images at 16 px, which takes seconds on a processor.
On a GPU, give `classifier=resnet18 image_size=64 learning_rate=0.0001 epochs=30`.
"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from torch import nn

from fairbench.classifiers.torch_trained import TorchTrained
from fairbench.core.parameters import parameters_of
from fairbench.core.wording import points
from fairbench.engine.session import Session
from fairbench.reports.text import aligned
from fairbench.tuning import tune
from fairbench.tuning.problem import Problem
from fairbench.tuning.settings import Settings


@dataclass(frozen=True)
class Perceptron(TorchTrained):
    """One hidden layer of 64 units on the pixels."""

    name = "perceptron"

    def build(self, shape, classes):
        pixels = math.prod(shape)
        layers = [nn.BatchNorm1d(pixels, affine=False), nn.Linear(pixels, 64), nn.ReLU()]
        return nn.Sequential(nn.Flatten(), *layers, nn.Linear(64, classes))


OPTIONS = {
    "dataset": "utkface",
    "classifier": Perceptron(),
    "max_images": "none",
    "image_size": 16,
    "epochs": 6,
    "batch_size": 256,
    "learning_rate": 0.003,
    "train_steps": 3,
    "seeds": "0,1,2",
    "trials": 13,
    "loss_from": "default",
    "max_accuracy_loss": 0.01,
    "jobs": 1,
}
METRICS = ("accuracy", "balanced_accuracy")


def search(seed, options):
    tuning = tune("reweighting", seed=seed, track=False, progress=False, **options)
    print(tuning, flush=True)
    shown = {"default": tuning.default, "recommended": tuning.recommended}
    tests = {name: dict(trial.test.metrics) for name, trial in shown.items() if trial}
    validation = [dict(trial.validation.metrics) for trial in tuning.trials]
    return tuning.as_json() | {"test_metrics": tests, "validation_metrics": validation}


def choose_for_balance(found, options):
    """The same trials and least accuracy, chosen by their class-balanced validation gap."""
    allowed = [
        (abs(metrics["gap/balanced_accuracy"]), trial["number"])
        for trial, metrics in zip(found["trials"], found["validation_metrics"], strict=True)
        if trial["feasible"] and trial["accuracy"] >= found["least_accuracy"]
    ]
    if not allowed:
        return found
    chosen = found["trials"][min(allowed)[1]]
    task = {k: v for k, v in options.items() if k not in {*parameters_of(Settings), "jobs"}}
    problem = Problem("reweighting", task | {"seed": found["task"]["seed"]}, None)
    with Session(track=False, jobs=1, progress=False) as session:
        (test,) = session.measure(problem.plan, None, [problem.final(chosen["params"])])
    tests = found["test_metrics"] | {"recommended": dict(test.metrics)}
    return found | {"recommended": chosen, "test_metrics": tests}


def table(folder, metric):
    """Test scores, in points, of the unweighted default and of the recommendation."""
    rows, numbers = [], []
    for path in sorted(folder.glob(f"{metric}-*.json")):
        found = json.loads(path.read_text())
        if found["recommended"]:
            tests = found["test_metrics"].values()
            numbers.append([t[name] for name in ("accuracy", f"gap/{metric}") for t in tests])
            rows.append([str(found["task"]["seed"]), str(found["recommended"]["params"])])
    if not rows:
        return []
    rows.append(["mean", "of accuracies and absolute gaps"])
    numbers.append(np.abs(numbers).mean(axis=0))
    head = ["seed", "setting", "accuracy", "tuned", f"gap/{metric}", "tuned"]
    cells = [[points(value, signed=False) for value in each] for each in numbers]
    return aligned([head, *(row + more for row, more in zip(rows, cells, strict=True))], left=2)


def main(folder, *given):
    folder, options = Path(folder), OPTIONS | dict(each.split("=", 1) for each in given)
    folder.mkdir(parents=True, exist_ok=True)
    seeds = [int(seed) for seed in options.pop("seeds").split(",") if seed]
    options["jobs"] = int(options["jobs"])
    for seed in seeds:
        plain, balanced = (folder / f"{metric}-{seed}.json" for metric in METRICS)
        if not plain.exists():
            plain.write_text(json.dumps(search(seed, options)))
        if not balanced.exists():
            balanced.write_text(
                json.dumps(choose_for_balance(json.loads(plain.read_text()), options))
            )
    for metric in METRICS:
        print("\n".join(table(folder, metric)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
