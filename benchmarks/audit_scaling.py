"""Time and memory of a whole audit, from the CSV file to the stored runs and the report.

    python benchmarks/audit_scaling.py 12000 120000

Each runs in a new process with one worker, so CPU seconds are those of one core.
"""

import sys
import tempfile

from audit_tables import ROLES, simulate
from speed.timing import process


def measure(rows: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        simulate(0, rows, columns=30, blanks=0.1).to_csv(f"{folder}/table.csv", index=False)
        command = [sys.executable, "-m", "fairbench", "audit", "table.csv", "--out", "report.html"]
        command += ["--jobs=1", *(f"--{name}={value}" for name, value in ROLES.items())]
        _, seconds, gigabytes = process(command, folder)
    return seconds, 1000 * gigabytes


if __name__ == "__main__":
    first = None
    for rows in [int(size) for size in sys.argv[1:]] or [12_000, 120_000]:
        seconds, megabytes = measure(rows)
        first = first or (seconds, megabytes)
        print(
            f"{rows:,} rows: {seconds:.0f} CPU seconds ({seconds / first[0]:.1f}x), "
            f"{megabytes:,.0f} MB ({megabytes / first[1]:.1f}x)",
            flush=True,
        )
