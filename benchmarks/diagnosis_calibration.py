"""False alarms and speed of the diagnosis of single features.

Every simulated feature is alike in both groups given the label, so each finding is a false one.
"""

import argparse
import time

import numpy as np
from scipy.special import ndtr
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB

from fairbench.core.data import Column, Rows, Schema
from fairbench.core.draws import Draw
from fairbench.studies.feature_disparity.diagnosis import feature_powers

# Categories (0 for a skewed number), and the distance between the labels in deviations.
FEATURES = [(levels, shift) for levels in (0, 2, 5, 60) for shift in (0, 0.2, 0.6, 1.5)]
# The sizes of the two groups, and their base rates.
POPULATIONS = [((190, 810), (0.58, 0.73)), ((2000, 2000), (0.5, 0.5)), ((400, 8000), (0.3, 0.1))]


def simulate(rng, sizes, base_rates, features):
    group = np.repeat([0, 1], sizes)
    y = (rng.random(len(group)) < np.take(base_rates, group)).astype(int)
    columns, values = [], []
    for levels, shift in features:
        hidden = rng.normal(shift * (y - 0.5))
        values.append(np.floor(ndtr(hidden) * levels) if levels else np.exp(hidden))
        columns.append(Column(f"x{len(values)}", tuple(map(str, range(levels))) or None))
    schema = Schema(tuple(columns), ("no", "yes"), (1,), ("u", "p"), (1,))
    return Rows(np.column_stack(values), y, group, np.arange(len(y)), schema)


def speed(rng):
    rows = simulate(rng, (200_000, 300_000), (0.3, 0.5), (FEATURES * 2)[:30])
    start = time.process_time()
    ours = feature_powers(rows, Draw(0, 0), shuffle=False)
    middle = time.process_time()
    plain = []
    for column, values in zip(rows.schema.columns, rows.x.T, strict=True):
        model = CategoricalNB() if column.categorical else GaussianNB()
        privileged, unprivileged = (
            cross_val_score(model, values[members, None], rows.y[members], cv=10).mean()
            for members in (rows.privileged, ~rows.privileged)
        )
        plain.append(privileged - unprivileged)
    distance = np.abs(np.subtract(plain, [power.accuracy.value for power in ours])).max()
    print(
        f"500,000 rows of 30 features: {middle - start:.1f} CPU seconds; scikit-learn takes "
        f"{time.process_time() - middle:.1f} for the accuracies alone, within {distance:.0e}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=150, help="tables for each population")
    tables, rng = parser.parse_args().tables, np.random.default_rng(1)
    print("| Group sizes | Base rates | Accuracy | AUC | Any AUC in a table, after Holm |")
    for sizes, base_rates in POPULATIONS:
        found = [
            feature_powers(simulate(rng, sizes, base_rates, FEATURES), Draw(number, 0))
            for number in range(tables)
        ]
        accuracy, auc = (
            np.array([[getattr(power, name).p for power in powers] for powers in found])
            for name in ("accuracy", "auc")
        )
        alarms = (accuracy < 0.05, auc < 0.05, auc.min(axis=1) < 0.05 / len(FEATURES))
        print(f"| {sizes} | {base_rates} |", *(f"{each.mean():.1%} |" for each in alarms))
    speed(rng)


if __name__ == "__main__":
    main()
