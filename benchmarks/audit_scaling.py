"""Time and memory of a whole audit, from the CSV file to a new store and the report.

    python benchmarks/audit_scaling.py [--rows 1000000] [--only decisions scores stand_in]

Each runs in a new process with one worker, so CPU seconds are those of one core.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from audit_tables import simulate, with_many_groups
from speed.timing import process

LABELS = {"target": "outcome", "favorable": "good"}
AUDITS = {
    "decisions": {"decision": "hired", "selected": "yes", "require": "impact_ratio>=0.8"},
    "scores": {"decision": "key", "selected": ">0", **LABELS},
    "stand_in": {"ignore": "hired", **LABELS},
}


def command(interface: str, file: Path, options: dict[str, str]) -> list[str]:
    options = {"group": "race,sex", **options}
    if interface == "python":
        call = f"import fairbench; fairbench.audit.audit({str(file)!r}, jobs=1, **{options}).html()"
        return [sys.executable, "-c", call]
    options |= {"jobs": "1", "out": str(file.with_name("report.html"))}
    if interface == "cli":
        flags = (f"--{name}={value}" for name, value in options.items())
        return [sys.executable, "-m", "fairbench", "audit", str(file), *flags]
    project = [str(Path(__file__).parents[1]), "-e", "audit", "--env-manager=local"]
    flags = (f"-P{name}={value}" for name, value in {"file": file, **options}.items())
    return [sys.executable, "-m", "mlflow", "run", *project, *flags]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", nargs="+", choices=AUDITS, default=list(AUDITS))
    parser.add_argument(
        "--interfaces", nargs="+", choices=["cli", "python", "mlflow"], default=["cli"]
    )
    arguments = parser.parse_args()
    frame = with_many_groups(simulate(0, arguments.rows, columns=8), 0)
    frame["hired"] = np.where(frame["key"] + frame["x1"] > 0, "yes", "no")
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(file := Path(folder, "table.csv"), index=False)
        for name in arguments.only:
            for interface in arguments.interfaces:
                with tempfile.TemporaryDirectory() as store:
                    _, seconds, gigabytes = process(command(interface, file, AUDITS[name]), store)
                print(f"{name}, {interface}: {seconds:.1f} CPU s, {gigabytes:.1f} GB", flush=True)


if __name__ == "__main__":
    main()
