"""The files of a grid's parent run."""

from collections.abc import Sequence

from fairbench.core.results import Record
from fairbench.core.study import Conclusion, Study
from fairbench.reports.overview import overview
from fairbench.reports.style import render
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
        figures = {"induced_gaps": overview(measured, study.headline)}
        figures |= study.figures(measured, conclusion)
        files |= {f"figures/{name}.png": render(figure) for name, figure in figures.items()}
        if "rate_sweep" in figures:  # the one that goes into papers
            files["figures/rate_sweep.pdf"] = render(figures["rate_sweep"], "pdf")
    return files
