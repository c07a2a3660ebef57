"""Time every study and tool with its defaults, through each interface, on five kinds of data.

    python benchmarks/speed/interfaces.py [--jobs audit] [--shapes wide] [--interfaces cli]

Each is a whole process with one worker and a new store and cache, from the data file to the printed
result. The leaderboard ranks the store that `missing_values` left. Exits with 1 if the
interfaces print different results.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from shapes import ROLES, table
from timing import process

SHAPES = {  # rows, numeric columns, categorical columns
    "default": None,  # each job's own data set; for the audit, `german`
    "usual": (1000, 10, 2),
    "10x": (10_000, 10, 2),
    "wide": (1000, 120, 0),
    "categorical": (1000, 2, 18),
}
JOBS = {  # the command's words, the MLproject entry, and the call in Python
    **{
        study: (["run", study], study, f"fairbench.run({study!r}, ")
        for study in ("missing_values", "feature_disparity", "adversarial", "label_noise")
    },
    **{
        f"tune_{tuner}": (["tune", tuner], f"tune_{tuner}", f"fairbench.tuning.tune({tuner!r}, ")
        for tuner in ("reweighting", "complexity")
    },
    "audit": (["audit"], "audit", "fairbench.audit.audit("),
    "leaderboard": (["leaderboard"], "leaderboard", "fairbench.leaderboard.leaderboard("),
}
INTERFACES = ("cli", "python", "mlflow")
PROJECT = Path(__file__).resolve().parents[2]


def command(job, interface, file):
    words, entry, call = JOBS[job]
    options = {} if job == "leaderboard" else {**(ROLES if file else {}), "jobs": 1}
    file = file or ("german" if job == "audit" else None)
    data = (
        {} if job == "leaderboard" or not file else {"file" if job == "audit" else "dataset": file}
    )
    if interface == "python":
        module = call.partition("(")[0].rpartition(".")[0]
        first = "" if not data else f"{file!r}, " if job == "audit" else f"dataset={file!r}, "
        return [sys.executable, "-c", f"import {module}; print({call}{first}**{options!r}))"]
    if interface == "mlflow":
        given = [
            word for pair in (data | options).items() for word in ("-P", "{}={}".format(*pair))
        ]
        launch = ["run", str(PROJECT), "-e", entry, "--env-manager=local"]
        return [sys.executable, "-m", "mlflow", *launch, *given]
    given = [file if name == "file" else f"--{name}={v}" for name, v in (data | options).items()]
    return [sys.executable, "-m", "fairbench", *words, *given]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name, choices in {"jobs": JOBS, "shapes": SHAPES, "interfaces": INTERFACES}.items():
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=list(choices))
    options = parser.parse_args()
    print(f"| Job | Table | {' | '.join(options.interfaces)} | Peak GB | Same output |")
    print("|---" * (4 + len(options.interfaces)) + "|")
    all_agree = True
    for shape in options.shapes:
        with tempfile.TemporaryDirectory() as root:
            if file := SHAPES[shape] and f"{root}/table.csv":
                table(*SHAPES[shape]).to_csv(file, index=False)
            for job in options.jobs:
                results = []
                for interface in options.interfaces:
                    owner = "missing_values" if job == "leaderboard" else job
                    (folder := Path(root, owner, interface)).mkdir(parents=True, exist_ok=True)
                    results.append(process(command(job, interface, file), str(folder)))
                outputs, seconds, memory = zip(*results, strict=True)
                all_agree &= (agree := len({output.strip() for output in outputs}) == 1)
                times = " | ".join(f"{each:.1f}" for each in seconds)
                print(f"| {job} | {shape} | {times} | {max(memory):.2f} | {agree} |", flush=True)
    sys.exit(not all_agree)


if __name__ == "__main__":
    main()
