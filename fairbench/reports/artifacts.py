"""The files of a grid's parent run."""

import importlib
import importlib.util
from collections.abc import Sequence

from fairbench.core.results import Record
from fairbench.core.study import Conclusion, Study
from fairbench.reports.figures.overview import overview
from fairbench.reports.figures.style import render
from fairbench.reports.summary import summary
from fairbench.reports.text import csv_table


def grid_files(
    study: Study, records: Sequence[Record], conclusion: Conclusion
) -> dict[str, bytes | str]:
    files: dict[str, bytes | str] = {
        "summary.txt": summary(study, records, conclusion) + "\n",
        "summary.csv": csv_table([record.row() for record in records]),
    }
    measured = [record for record in records if record.measured]
    if measured:
        files["figures/induced_gaps.png"] = render(overview(measured, study.headline))
        module = f"fairbench.reports.figures.{study.name}"
        if importlib.util.find_spec(module):
            figures = importlib.import_module(module).draw(measured, conclusion)
            files |= {f"figures/{name}.png": render(figure) for name, figure in figures.items()}
    return files
