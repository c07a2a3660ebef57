import pandas as pd
import pytest
from folktables import ACSPublicCoverage

from fairbench.datasets.census import FolkCoverage


@pytest.mark.parametrize(("year", "state_column"), [(2022, "ST"), (2023, "STATE")])
def test_coverage_reads_the_state_under_either_name(tmp_path, monkeypatch, year, state_column):
    survey = pd.DataFrame(dict.fromkeys(ACSPublicCoverage.features, 1) | {"PUBCOV": [1, 2, 1]})
    folder = tmp_path / "acs" / str(year) / "1-Year"
    folder.mkdir(parents=True)
    survey.rename(columns={"ST": state_column}).to_csv(folder / "psam_p06.csv", index=False)
    monkeypatch.setenv("FAIRBENCH_DATA", str(tmp_path))
    table = FolkCoverage(census_year=year).table()
    assert table["PUBCOV"].tolist() == [1, 0, 1]
    assert state_column not in table
