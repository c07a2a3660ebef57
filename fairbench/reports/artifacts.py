"""The figures and files of a grid's parent run."""

from collections.abc import Sequence

from matplotlib.figure import Figure

from fairbench.core.results import Record
from fairbench.core.study import Conclusion, Study
from fairbench.core.wording import first_few
from fairbench.reports.overview import overview
from fairbench.reports.style import literal, render
from fairbench.reports.summary import groups_of, summary
from fairbench.reports.text import records_csv


def grid_files(
    study: Study, records: Sequence[Record], conclusion: Conclusion
) -> dict[str, bytes | str]:
    figures = grid_figures(study, records, conclusion)
    files: dict[str, bytes | str] = {
        "summary.txt": summary(study, records, conclusion) + "\n",
        "summary.csv": records_csv(records),
        **{f"figures/{name}.png": render(figure) for name, figure in figures.items()},
    }
    if "rate_sweep" in figures:  # the one that goes into papers
        files["figures/rate_sweep.pdf"] = render(figures["rate_sweep"], "pdf")
    return files


def grid_figures(
    study: Study, records: Sequence[Record], conclusion: Conclusion
) -> dict[str, Figure]:
    if not (measured := [record for record in records if record.measured]):
        return {}
    figures = {"induced_gaps": overview(measured, study.headline)}
    figures |= study.figures(measured, conclusion)
    return {name: captioned(figure, measured) for name, figure in figures.items()}


def captioned(figure: Figure, records: Sequence[Record]) -> Figure:
    """With the data and the groups under its title, since a figure travels alone."""
    lines = dict.fromkeys(f"{each.params['dataset']}. {groups_of(each)}" for each in records)
    caption = literal(first_few(list(lines), 3, " "))
    figure.suptitle(f"{figure.get_suptitle()}\n{caption}".strip(), fontsize=10, wrap=True)
    figure.set_figheight(figure.get_figheight() + 0.2 * min(len(lines), 3))
    return figure
