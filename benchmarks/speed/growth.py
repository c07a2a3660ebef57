"""How each handler's and classifier's time grows with ten times the rows.

    python benchmarks/speed/growth.py [NAME ...] [--rows 4000] [--shapes wide]

CPU seconds on one thread for one fit, with the default job's blanks for a repair. Linear growth is
10x, and quadratic 100x.
"""

import argparse
import math
from dataclasses import replace

from shapes import ROLES, table
from threadpoolctl import threadpool_limits
from timing import cpu_seconds

from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import FitContext, Handler, Stage
from fairbench.core.draws import Draw
from fairbench.engine.plan import make_plan
from fairbench.handlers import HANDLERS

SHAPES = {"usual": (10, 2), "wide": (120, 0), "categorical": (2, 18)}
DRAW = Draw(0, 0)


def splits(rows, shape):
    """Complete, and with blanks."""
    plan = make_plan("missing_values", {"dataset": table(rows, *SHAPES[shape]), **ROLES})
    task = next(run.task for run in plan.runs.values() if run.control)
    split = task.dataset.split(plan.data[task.dataset], task.design.test_share, DRAW)
    return split, task.disparity.apply(split, DRAW)


def seconds(component, complete, hidden):
    def work():
        if not isinstance(component, Handler):
            return component.fit(complete.train, FitContext(DRAW)).predict(complete.test)
        split = hidden if component.stage is Stage.REPAIR else complete
        return component.fit(split.train, DRAW).transform(split.test)

    with threadpool_limits(1):
        return cpu_seconds(work)[1]


def components():
    handlers = [HANDLERS.get(name) for name in HANDLERS]
    classifiers = [CLASSIFIERS.get(name) for name in CLASSIFIERS]
    found = [each for each in handlers if each.stage is not Stage.TRAINING]
    found += [each for each in classifiers if each.accepts_tables]
    # Time is linear in a forest's trees and rounds, so few will do.
    few = {"missforest": {"missforest_trees": 4, "missforest_rounds": 1}}
    few["miceforest"] = {"miceforest_rounds": 1}
    few["knn"] = {"knn_neighbors": 1}
    few["miwae"] = {"miwae_steps": 100, "miwae_samples": 2}
    return {each.name: replace(each, **few.get(each.name, {})) for each in found}


def main():
    known = components()
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    usual = [name for name in known if name != "miceforest"]  # it takes minutes
    parser.add_argument("names", nargs="*", default=usual)
    parser.add_argument("--rows", type=int, default=4000)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    tables = {
        shape: [splits(rows, shape) for rows in (options.rows, 10 * options.rows)]
        for shape in options.shapes
    }
    warm_up = splits(2000, "usual")
    print(f"| Component | {' | '.join(tables)} |\n" + "|---" * (1 + len(tables)) + "|")
    for name in options.names:
        seconds(known[name], *warm_up)  # imports and compilation
        times = [[seconds(known[name], *each) for each in sizes] for sizes in tables.values()]
        cells = [f"{a:.2f} → {b:.2f} ({b / a if a else math.nan:.0f}x)" for a, b in times]
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
