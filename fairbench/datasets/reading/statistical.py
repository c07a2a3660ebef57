"""Stata, SPSS and SAS files, with their value labels."""

from pathlib import Path
from typing import Any

import pandas as pd

from fairbench.core.errors import InputError
from fairbench.datasets.reading.limits import MOST_CELLS, MOST_ROWS, check_size

READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
CATALOG = ".sas7bcat"  # SAS keeps value labels in a file of their own


def read_statistical(path: Path) -> pd.DataFrame:
    import pyreadstat

    read = getattr(pyreadstat, READERS[path.suffix.casefold()])
    try:
        about = read(path, metadataonly=True)[1]
        check_size(about.number_rows or 0, about.number_columns)
        most = min(MOST_ROWS, MOST_CELLS // max(about.number_columns, 1))
        frame, about = read(path, row_limit=most + 1, dates_as_pandas_datetime=True)
        labels = dict(about.value_labels)
        for catalog in (path.with_name(f"formats{CATALOG}"), path.with_suffix(CATALOG)):
            if path.suffix.casefold() == ".sas7bdat" and catalog.is_file():
                labels |= pyreadstat.read_sas7bcat(catalog)[1].value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"This is damaged, or no Stata, SPSS or SAS file ({error}).") from None
    for name, label_set in about.variable_to_label.items():
        frame[name] = _labelled(frame[name], labels.get(label_set, {}))
    return frame


def _labelled(values: pd.Series, labels: dict[Any, str]) -> pd.Series:
    """Categories if every value has a label. Else the others stay, as ages do beside 'refused'."""
    present = sorted(values.dropna().unique())
    named = [labels[value] for value in present if value in labels]
    if not named:
        return values
    if len(named) == len(present):
        return values.map(labels).astype(pd.CategoricalDtype(list(dict.fromkeys(named))))
    return values.astype(object).map(lambda value: labels.get(value, value))
