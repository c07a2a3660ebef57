import subprocess
from html.parser import HTMLParser

import numpy as np
import pytest

ODD = "<img src=x onerror=alert(1)>'\"{{7*7}}"
CUT_OFF = """() => [...document.querySelectorAll('body *')]
    .filter(each => each.getBoundingClientRect().right > innerWidth
        || (each.matches('td, th') && each.scrollWidth > each.clientWidth + 1))
    .map(each => each.outerHTML.slice(0, 80))"""


def test_names_stay_text_in_the_page_and_the_store(unfair, audited, store):
    frame = unfair(600)
    frame["sex"] = frame.sex.replace("f", ODD).mask(frame.index < 60, "=1+1")
    frame = frame.rename(columns={"score": f"<b>{ODD}", "sex": "<script>"})
    result = audited(frame, group="<script>", track=True, alternatives=True, require="fnr_gap<0.1")
    tags, text = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), text.append
    parser.feed(result.html())
    assert not tags & {"img", "script", "link"}
    assert f"<b>{ODD}" in "".join(text)
    assert result.run_id
    assert "<img src=x" not in result._repr_html_() and "&lt;img src=x" in result._repr_html_()


def test_the_page_fits_a_phone_a_desk_and_paper(unfair, audited, program, tmp_path):
    sync_playwright = pytest.importorskip("playwright.sync_api").sync_playwright
    frame = unfair(1500)
    regions = [f"Region_with_a_very_long_name_and_no_space_{at}" for at in range(12)]
    frame["town"] = np.resize(regions, len(frame))
    frame["appeal"] = np.where((frame.approved == "no") & (frame.index % 4 == 0), 1, np.nan)
    result = audited(
        frame, group="sex,town", alternatives=True, require="impact_ratio>=0.8", handler="mode"
    )
    assert result.warnings and len(result.groups) == 38
    (tmp_path / "r.html").write_text(result.html())
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_context(offline=True).new_page()
        page.goto((tmp_path / "r.html").as_uri())
        for width in (390, 900, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            assert page.evaluate(CUT_OFF) == [], width
            assert page.locator(".verdict").bounding_box()["y"] < 150
        assert page.locator(".chart circle").count() == 38
        women, men = (
            page.locator(".groups tbody tr").nth(at).locator("td").nth(1) for at in (0, 1)
        )
        shade = "each => getComputedStyle(each).backgroundColor"
        assert women.evaluate(shade) != men.evaluate(shade)
        page.pdf(path=tmp_path / "r.pdf", format="A4")
    command = [program("pdftotext"), tmp_path / "r.pdf", "-"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    first_page = printed.split("\f")[0]
    for expected in ("gate fails", result.subject["date"], "Calibration"):
        assert expected in first_page
    assert "no legal claim" in " ".join(printed.split())
