"""Do the 95% intervals hold the truth 95% of the time, and how wide are they?

    FAIRBENCH_DATA=data python benchmarks/calibration.py [--samples 200] [--only heart,panel]

A real table stands for a population. Samples of its people, drawn with replacement, go through
`fairbench.run`. Estimates are unbiased, so the truth is their mean over the samples, and the true
width is 3.92 of their standard deviations.
"""

import argparse
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
import pandas as pd

import fairbench
from fairbench.core.components import Dataset
from fairbench.core.data import Column, Data, Rows
from fairbench.datasets.raw import raw_folder
from fairbench.datasets.synthetic import SyntheticCorrelated
from fairbench.engine.grid import expand

RATES = ("accuracy", "selection_rate", "fpr")
ADULT = "age,education_num,hours_per_week,capital_gain,relationship"


def rows_of(dataset, **options):
    rows = expand("custom", {"dataset": dataset, **options})[0].dataset.load().rows
    return rows if rows.is_images else rows.take(~np.isnan(rows.x).any(axis=1))


@cache
def heart():
    return rows_of("heart")


@cache
def heart_by_gender():
    """Height is a proxy for this group."""
    return rows_of("heart", group="gender")


@cache
def adult():
    return rows_of("adult", features=ADULT)


@cache
def minority():
    """Adult, with only so many of the unprivileged that they are 6%."""
    rows = adult()
    kept = 0.06 / 0.94 * rows.privileged.sum() / (~rows.privileged).sum()
    return rows.take(rows.privileged | (np.random.default_rng(0).random(len(rows)) < kept))


def with_proxy(rows):
    """Groups by coin toss, and a useless column that matches the group nine times in ten."""
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=len(rows))
    x = np.column_stack([rows.x, np.where(rng.random(len(rows)) < 0.9, group, 1 - group)])
    schema = replace(rows.schema, columns=(*rows.schema.columns, Column("proxy")))
    return replace(
        rows, x=x, group=group, schema=replace(schema, groups=("a", "b"), privileged=(1,))
    )


@cache
def proxy():
    return with_proxy(heart())


@cache
def panel():
    """The patients with three or more stays in 130 hospitals."""
    with zipfile.ZipFile(raw_folder() / "diabetes130/dataset_diabetes.zip") as archive:
        (name,) = (name for name in archive.namelist() if name.endswith("diabetic_data.csv"))
        stays = pd.read_csv(archive.open(name), low_memory=False)
    stays = stays[stays.groupby("patient_nbr")["age"].transform("size") >= 3]
    return rows_of(
        stays, target="diabetesMed", favorable="Yes", group="gender", privileged="Male",
        features="age,time_in_hospital,num_medications,number_inpatient,number_diagnoses,change",
        person="patient_nbr",
    )  # fmt: skip


def nhanes(target, favorable):
    return rows_of(
        pd.read_stata(raw_folder() / "nhanes/nhanes2.dta"), target=target, favorable=favorable,
        group="race", privileged="White", features="age,bmi,height,tcresult", weight="finalwgt",
    )  # fmt: skip


@cache
def survey():
    return nhanes("bpsystol", "<130")


@cache
def rare():
    """The label is so rare that the model gives nearly everyone one answer."""
    return nhanes("highbp", 0)


@cache
def faces():
    return rows_of("utkface", target="gender", group="race", image_size=16, max_images=10_000)


@cache
def gaussian():
    return SyntheticCorrelated(delta_s=-5.0).sample(500_000, np.random.default_rng(0))


@cache
def simulated_proxy():
    """For where the real tables are not at hand."""
    return with_proxy(gaussian())


@dataclass(frozen=True)
class Sample(Dataset):
    name = "sample"

    population: Callable[[], Rows] = field(compare=False)
    people: int
    number: int

    def load(self):
        rows = self.population()
        person = rows.people()[1]
        by_person, counts = np.argsort(person, kind="stable"), np.bincount(person)
        ends = counts.cumsum()
        drawn = np.random.default_rng(self.number).integers(len(counts), size=self.people)
        rows = rows.take(np.concatenate([by_person[ends[p] - counts[p] : ends[p]] for p in drawn]))
        person = None if rows.person is None else np.repeat(np.arange(self.people), counts[drawn])
        return Data(replace(rows, row=np.arange(len(rows)), person=person))


@dataclass(frozen=True)
class ImageSample(Sample):
    images = True


REWEIGHED = {"handler": "reweighing"}
REPAIRED = {"disparity": "missing", "handler": "mean"}
BOTH = {"classifier": "logistic,tree"}
NETWORK = {"classifier": "small_network:Small", "epochs": 4, "learning_rate": 0.01, "repeats": 3}
# The population, the people in a sample, and the options. The dear models are cut short.
SETTINGS = {
    "heart": (heart, 2000, REWEIGHED | {"repeats": 10}),
    "gender": (heart_by_gender, 2000, REWEIGHED | {"repeats": 10}),
    "proxy": (proxy, 1000, REWEIGHED | BOTH),
    "many": (proxy, 1000, REWEIGHED | {"repeats": 50}),
    "few": (adult, 2000, REPAIRED | BOTH | {"handler": "mean,drop", "repeats": 3}),
    "minority": (minority, 2000, REPAIRED),
    "weights": (survey, 2000, REPAIRED | {"repeats": 10}),
    "rare": (rare, 2000, REPAIRED | {"repeats": 10}),
    "panel": (panel, 300, REWEIGHED | {"classifier": "boosting(boosting_rounds=15)", "repeats": 5}),
    "nn": (heart, 500, REPAIRED | {"classifier": "nn(nn_max_iter=40)", "repeats": 3}),
    "reduction": (heart, 500, {"classifier": "reduction", "repeats": 3}),
    "tuning": (proxy, 2000, REWEIGHED | BOTH | {"split_seed": 0, "repeats": 3}),
    "faces": (faces, 1000, NETWORK | {"disparity": "label_noise", "noise_unprivileged": 0.3}),
    "power": (
        gaussian,
        768,
        REPAIRED | {"handler": "mean,drop", "classifier": "nb", "repeats": 50},
    ),
}


def intervals(population, people, options, number):
    sample = ImageSample if population().is_images else Sample
    results = fairbench.run(
        "custom", dataset=sample(population, people, number), seed=number, **options,
        consistency_neighbors=0, track=False, jobs=1, progress=False,
    )  # fmt: skip
    for record in results.records:
        handler = "control" if record.is_control else record.params["handler"]
        for kind in ("gap", "induced"):
            for rate in RATES:
                ends = [record.metrics.get(f"{kind}/{rate}{end}") for end in ("", "_low", "_high")]
                if None not in ends:
                    yield record.params["classifier"], kind, handler, rate, *ends


def calibrate(population, people, options, samples, seed=0):
    """For each classifier, kind of gap, handler and rate: how its intervals fare."""
    names = ["classifier", "kind", "handler", "rate"]
    numbers = range(seed * samples, (seed + 1) * samples)
    found = pd.DataFrame(
        (row for number in numbers for row in intervals(population, people, options, number)),
        columns=[*names, "value", "low", "high"],
    )
    values = found.groupby(names)["value"]
    truth, deviation = values.transform("mean"), values.transform("std")
    figures = {
        "truth": 100 * truth,
        "missed": 100 * ((found["low"] > truth) | (found["high"] < truth)),
        "width": (found["high"] - found["low"]) / (3.92 * deviation),
        "found": 100 * np.where(truth > 0, found["low"] > 0, found["high"] < 0),
    }
    return found.assign(**figures).groupby(names)[list(figures)].mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--samples", type=int, default=200, help="for each setting")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default=",".join(SETTINGS), help="some of the settings")
    options = parser.parse_args()
    tables = {}
    for name in options.only.split(","):
        tables[name] = calibrate(*SETTINGS[name], options.samples, options.seed)
        print(name, tables[name].round(2).to_string(), sep="\n", end="\n\n", flush=True)
    every = pd.concat(tables, names=["setting"])[["missed", "width"]]
    by_setting = every.groupby(["setting", "classifier", "kind"], sort=False).mean()
    print("Intervals that miss, in %, and their mean width over the true one:")
    print(by_setting.round(2).to_string(), by_setting.agg(["mean", "max"]).round(2), sep="\n\n")


if __name__ == "__main__":
    main()
