"""Do 50 tuned trials on adult reach the hypervolume of 100 random ones?

    python benchmarks/tuning_hypervolume.py [name=value ...]

Both searches of a seed share its split and start with the untuned default, and neither counts a
setting twice. The reference point is the worst accuracy and gap among the feasible random trials.
"""

import sys

import numpy as np

from fairbench.engine.session import Session
from fairbench.metrics.pareto import pareto_front
from fairbench.tuning.problem import Problem
from fairbench.tuning.search import explore
from fairbench.tuning.settings import Settings

OPTIONS = {
    "tuner": "reweighting",
    "dataset": "adult",
    "group": "sex",
    "metric": "selection_rate",
    "sampler": Settings.sampler,
    "seeds": 5,
}


def hypervolume(accuracy, gap, least_accuracy, largest_gap):
    """The area that the points dominate, up to the given corner."""
    front = pareto_front(accuracy, gap)
    ceilings = np.minimum(np.r_[largest_gap, gap[front]], largest_gap)
    return (accuracy[front] - least_accuracy).clip(min=0) @ -np.diff(ceilings)


def points(problem, settings):
    """Accuracy and gap of each trial. An infeasible one is put where it adds no area."""
    with Session(track=False, jobs=1, progress=False) as session:
        trials, *_ = explore(problem, settings, lambda r: session.measure(problem.plan, None, r))
    return np.array([(0, 1) if trial.flaw else (trial.accuracy, trial.gap) for trial in trials])


def compare(problem, metric, sampler):
    """Areas at 50 trials as shares of the goal, and the trials that the tuner needed for it."""
    random = points(problem, Settings(trials=100, metric=metric, sampler="random"))
    tuned = points(problem, Settings(trials=50, metric=metric, sampler=sampler))
    feasible = random[random[:, 0] > 0]
    corner = feasible[:, 0].min(), feasible[:, 1].max()
    goal = hypervolume(*random.T, *corner)
    shares = [hypervolume(*tuned[:count].T, *corner) / goal for count in range(1, 51)]
    needed = next((count for count, share in enumerate(shares, 1) if share >= 1 - 1e-9), None)
    return hypervolume(*random[:50].T, *corner) / goal, shares[-1], needed


def main(*given):
    options = OPTIONS | dict(each.split("=", 1) for each in given)
    tuner, metric, sampler, seeds = map(options.pop, ("tuner", "metric", "sampler", "seeds"))
    rows = []
    for seed in range(int(seeds)):
        problem = Problem(tuner, options | {"seed": seed}, None)
        random, tuned, needed = compare(problem, metric, sampler)
        rows.append((random, tuned))
        reached = f"reached at trial {needed}" if needed else "not reached"
        print(f"seed {seed}: 50 random {random:.3f}, 50 tuned {tuned:.3f}, {reached}", flush=True)
    print("mean: 50 random {:.3f}, 50 tuned {:.3f}".format(*np.mean(rows, axis=0)))


if __name__ == "__main__":
    main(*sys.argv[1:])
