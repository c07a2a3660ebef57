"""The adversarial study on all of UTKFace: the table and figures of docs/adversarial.md.

    python benchmarks/utkface.py OUT_FOLDER [name=value ...]

It needs a GPU and no MLflow. If it is stopped, running it again resumes from the last epochs.
"""

import json
import sys
import zipfile
from dataclasses import asdict
from pathlib import Path

from fairbench.api import run_plan
from fairbench.planning.plan import make_plan
from fairbench.reports.artifacts import grid_files
from fairbench.session import Session

OPTIONS = {
    "dataset": "utkface",
    "scale": "paper",
    "attack": "fgsm,bim,pgd,cw",
    "jobs": 3,
}
DEFENSES = [
    {"handler": "madry", "reweighting": "none,linear,exp,dro", "extra_epochs": 0},
    {"handler": "trades"},
]


def main(folder: str, *given: str) -> None:
    options = OPTIONS | dict(each.split("=", 1) for each in given)
    jobs = int(options.pop("jobs"))
    plan, other = (make_plan("adversarial", options | each) for each in DEFENSES)
    plan.add(run.task for run in other.runs.values())
    with Session(track=False, jobs=jobs) as session:
        results = run_plan(plan, session)
    print(results)
    records = [
        {**record.row(), "key": record.key, "details": record.details()}
        for record in results.records
    ]
    files = grid_files(results.study, results.records, results.conclusion)
    files["results.json"] = json.dumps([records, asdict(results.conclusion)], default=str)
    for record in results.records:
        if record.measured:
            files[f"predictions/{record.key}.parquet"] = record.predictions().to_parquet()
    Path(folder).mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(Path(folder, "utkface.zip"), "w", zipfile.ZIP_DEFLATED) as bundle:
        for name, content in files.items():
            bundle.writestr(name, content)


if __name__ == "__main__":
    main(*sys.argv[1:])
