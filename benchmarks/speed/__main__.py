"""Time fairbench side by side with the stock libraries, and check that the answers agree.

    FAIRBENCH_DATA=data python benchmarks/speed [ROW ...] [--quick]

Times are CPU seconds, with one thread on both sides. Exits with 1 if any answers disagree.
"""

import argparse
import os
import pkgutil
import sys

ROWS = {
    "pima": "grids:pima",
    "census": "grids:census",
    "knn": "stages:knn",
    "prejudice_remover": "stages:prejudice_remover",
    "missforest": "stages:missforest",
    "intervals": "group_rates:intervals",
}


def main():
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("rows", nargs="*", help=f"Any of {', '.join(ROWS)}; by default all.")
    parser.add_argument("--quick", action="store_true", help="Small sizes, to try the script.")
    options = parser.parse_args()
    names = options.rows or list(ROWS)
    if strange := set(names) - set(ROWS):
        parser.error(f"no such row: {', '.join(strange)}")
    if "census" in names and "FAIRBENCH_DATA" not in os.environ:
        parser.error("census needs FAIRBENCH_DATA, a folder with acs/income_sample.parquet")

    print("| Work | Baseline | Its time | Ours | Ratio | Target | Answers |\n" + "|---" * 7 + "|")
    agree = True
    for name in names:
        found = pkgutil.resolve_name(ROWS[name])(options.quick)
        for row in [found] if isinstance(found, dict) else found:
            agree &= row["agrees"]
            print(
                "| {work} | {baseline} | {baseline_seconds:.3g} s | {seconds:.3g} s | ".format(
                    **row
                )
                + f"{row['baseline_seconds'] / row['seconds']:,.1f}x | {row['target']}x | "
                + f"{'' if row['agrees'] else 'DISAGREE: '}{row['agreement']} |",
                flush=True,
            )
    sys.exit(not agree)


main()
