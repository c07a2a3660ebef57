"""Rerun the thesis's Table 4.2, and ask whether unequal missing rates are really to blame.

`fairbench reproduce 4.2` sets the same gaps beside the printed ones.
"""

import fairbench

if __name__ == "__main__":
    results = fairbench.run(
        "missing_values",
        dataset="synthetic_correlated",
        protocol="thesis",
        control=["complete", "equal_rates"],  # the thesis has only the first
    )
    print(results)
