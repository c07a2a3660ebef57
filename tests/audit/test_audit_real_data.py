import pytest

QUIET = {"target": None, "favorable": None}
COMPAS = {"target": "two_year_recid", "favorable": 0, "group": "race", "privileged": "Caucasian"}


def by_label(result, name):
    return {each["label"]: each[name] for each in result.groups}


def test_propublicas_error_rates(shared_data, audited):
    file = shared_data / "compas" / "compas-scores-two-years.csv"
    result = audited(file, **COMPAS, decision="decile_score", selected="<5")
    refused = by_label(result, "fnr")
    assert (refused["African-American"], refused["Caucasian"]) == (805 / 1795, 349 / 1488)
    assert {each.harmed for each in result.findings} == {"race = African-American"}


def test_the_raw_compas_file_leaks_beyond_single_columns(shared_data, audited):
    file = shared_data / "compas" / "compas-scores-two-years.csv"
    ignore = "is_recid,r_charge_degree,r_charge_desc,r_offense_date,c_charge_desc"
    (warning,) = audited(file, **COMPAS, ignore=ignore).warnings
    assert "through end" in warning and "r_jail_in" in warning


def test_hmda_leads_with_black_applicants(shared_data, decided):
    result = decided(
        shared_data / "hmda" / "hmda_sample.csv.gz", group="applicant_race-1", privileged=5,
        decision="approved", selected=1, group_labels={3: "Black", 5: "White"},
    )  # fmt: skip
    first = result.findings[0]
    assert (first.harmed, round(first.size, 3)) == ("applicant_race-1 = Black", 0.112)
    assert len(result.groups) == 16


def test_law_school_leads_with_the_black_selection_gap(shared_data, audited):
    result = audited("law_school", **QUIET, group="race1", privileged="white")
    first = result.findings[0]
    assert (first.harmed, first.rate, first.cause) == ("race1 = black", "selection_rate", "model")
    assert not [f for f in result.findings if f.cause == "feature" or "white" in f.harmed]


def test_the_survey_weight_of_nhanes(shared_data, decided):
    options = {"decision": "highbp", "selected": 0, "privileged": "White"}
    result = decided(shared_data / "nhanes" / "nhanes2.dta", **options, weight="finalwgt")
    assert result.pipeline["rates"]["selection_rate"]["gap"]["value"] == pytest.approx(
        0.0299, abs=5e-5
    )
