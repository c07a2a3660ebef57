"""The width sweep on UTKFace: the table and figures of docs/label-noise.md.

    python benchmarks/label_noise_utkface.py OUT_FOLDER [name=value ...]

It is `fairbench run label_noise --dataset utkface` without MLflow. The joint models' results are
written before each group's own models start, and a stopped run resumes from its last epochs.
"""

import json
import sys
import time
from dataclasses import asdict
from pathlib import Path

import fairbench
from fairbench.reports.artifacts import grid_files


def main(folder, *given):
    options = {"dataset": "utkface", "jobs": 2} | dict(each.split("=", 1) for each in given)
    options["jobs"] = int(options["jobs"])
    for part, per_group in (("joint", False), ("per_group", True)):
        started = time.monotonic()
        results = fairbench.run("label_noise", track=False, per_group=per_group, **options)
        print(results, f"\n{part}: {time.monotonic() - started:.0f} s", flush=True)
        records = [
            {"params": r.params, "metrics": dict(r.metrics), "details": r.details(), "key": r.key}
            for r in results.records
        ]
        files = grid_files(results.study, results.records, results.conclusion)
        files["results.json"] = json.dumps([records, asdict(results.conclusion)], default=str)
        for name, content in files.items():
            path = Path(folder, part, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)


if __name__ == "__main__":
    main(*sys.argv[1:])
