"""Each format, as its reader meets it."""

import base64
import csv
import html
import io
import json
import re
import subprocess
from dataclasses import replace

import pytest

from fairbench import InputError
from fairbench.leaderboard import leaderboard

ODD_NAME = r"=a_b|50% & <img src=x onerror=alert(1)> \input{x} $é数"


@pytest.fixture(scope="module")
def odd_case(clear_case):
    """The worst handler has a name that means something in every format."""
    return [
        replace(
            each,
            params={**each.params, "handler": ODD_NAME},
            parts=[replace(p, label=ODD_NAME) if p.kind == "handler" else p for p in each.parts],
        )
        if each.params["handler"] == "hot_deck"
        else each
        for each in clear_case
    ]


def test_json_and_csv_hold_the_same_rows(odd_case):
    board = leaderboard(odd_case)
    rows, lines = json.loads(board.render("json")), csv.DictReader(io.StringIO(board.render("csv")))
    assert len(rows) == len(board.frame) == 6
    for row, line in zip(rows, lines, strict=True):
        assert (int(line["rank"]), float(line["size"])) == (row["rank"], row["size"])
        assert line["handler"] == "'" * (row["handler"] == ODD_NAME) + row["handler"]


def test_markdown_keeps_its_columns_and_marks_the_best(odd_case):
    board = leaderboard(odd_case, dataset="synthetic_correlated")
    lines = [line for line in repr(board).splitlines() if line.startswith("|")]
    cells = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in lines]
    assert [row[0] for row in cells[2:]] == ["**1**", "2", "3"]
    worst, row = dict(zip(cells[0], cells[-1], strict=True)), board.rows[-1]
    assert re.sub(r"\\(.)", r"\1", worst["Handler"]) == ODD_NAME + "§"
    for heading, name in {"Induced": "induced/accuracy", "Accuracy": "accuracy"}.items():
        assert float(worst[heading]) == pytest.approx(100 * row[name], abs=0.005)


@pytest.mark.filterwarnings("ignore:Glyph .* missing from font")
def test_a_notebook_gets_the_result_the_table_and_a_figure(odd_case):
    shown = leaderboard(odd_case, dataset="synthetic_correlated")._repr_html_()
    assert "has the smallest induced accuracy gap" in shown
    assert f"<td>{html.escape(ODD_NAME)}§</td>" in shown
    assert shown.count("<img") == 1


def test_latex_compiles_with_booktabs_alone_and_fits_the_page(odd_case, program, tmp_path):
    many = [
        replace(
            each, key=f"{each.key}{n}", control_key=f"{each.control_key}{n}",
            params={**each.params, "dataset": f"{each.params['dataset']}_{n}.csv"},
        )
        for n in range(4)
        for each in odd_case
    ]  # fmt: skip
    board = leaderboard(many, out=tmp_path / "tables.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
    )
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|Float too large", done.stdout), done.stdout
    command = [program("pdftotext"), "-bbox", "paper.pdf", "-"]
    page = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    words = re.findall(r'xMax="([\d.]+)" yMax="[\d.]+">([^<]*)<', page)
    text = " ".join(word for _, word in words)
    for stated in ("default protocol", "8 repeats", "minus the unprivileged", "50%", "U+6570"):
        assert stated in text
    # The sizes of one table, bold or not, end at one edge, so that their decimals align.
    sizes = [f"{100 * entry.size:.2f}" for entry in board.tables[0].entries]
    edges = [{round(float(x), 1) for x, word in words if word == size} for size in sizes]
    assert set.intersection(*edges)
    bold = [
        line
        for line in board.render("latex").splitlines()
        if line.startswith(r"{\fontseries{b}\selectfont 1}")
    ]
    assert len(bold) == len(board.tables) + len(board.summaries)


def test_the_page_sorts_and_filters_offline(odd_case, program, tmp_path):
    from playwright.sync_api import sync_playwright

    path = tmp_path / "board.html"
    board = leaderboard(odd_case, out=path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"))
        page = browser.new_context(offline=True).new_page()
        events = []
        page.on("request", lambda request: events.append(request.url))
        for name in ("dialog", "pageerror"):
            page.on(name, lambda event: events.append(event))
        page.goto(path.as_uri())
        table = page.locator("#table-3")

        def names(within=table):
            return within.locator("td.name:visible").all_inner_texts()

        entries = board.tables[0].entries
        assert names() == [entry.marked_name for entry in entries]
        rising = [entry.marked_name for entry in sorted(entries, key=lambda entry: entry.size)]
        table.get_by_role("button", name="Size").click()
        assert names() == rising
        table.get_by_role("button", name="Size").click()
        assert names() == rising[::-1]
        assert (
            page.locator("img").evaluate_all("all => all.map(x => x.naturalWidth > 0)")
            == [True] * 3
        )

        page.fill("#filter", "MEDIAN independent")
        assert names(page) == ["median"]
        page.fill("#filter", "no such method")
        assert page.locator("#nothing").is_visible()
        page.fill("#filter", "")
        page.select_option("#shown", "table-1")
        assert len(names(page)) == 3
        assert events == [path.as_uri()]

        page.select_option("#shown", "table-3")
        page.fill("#filter", "median")
        (tmp_path / "other.html").write_text("Another page")
        page.goto((tmp_path / "other.html").as_uri())
        page.go_back()
        assert (page.input_value("#filter"), names(page)) == ("median", ["median"])
        assert table.locator(".result").inner_text().startswith(f"Here, {entries[0].name} has")

        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        figure = page.locator("img:visible")
        svg = base64.b64decode(figure.get_attribute("src").partition(",")[2]).decode()
        scale = figure.bounding_box()["width"] / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
        assert scale * min(map(float, re.findall(r"font(?:-size)?: ([\d.]+)px", svg))) >= 11
        browser.close()


@pytest.mark.filterwarnings("ignore:Glyph .* missing from font")
def test_the_figure_shows_each_method_with_a_marker_of_its_own(odd_case, tmp_path):
    board = leaderboard(odd_case, dataset="synthetic_correlated", figure=tmp_path / "plot.pdf")
    assert (tmp_path / "plot.pdf").read_bytes().startswith(b"%PDF")
    ((_, figure),) = board.figures()
    drawn = figure.axes[0].lines[:3]
    assert len({line.get_marker() for line in drawn}) == 3
    assert [tuple(line.get_xydata()[0]) for line in drawn] == [
        (100 * row["size"], 100 * row["accuracy"]) for row in board.rows
    ]


def test_a_bundle_never_overwrites_other_files(clear_case, tmp_path):
    (tmp_path / "README.md").write_text("My paper")
    with pytest.raises(InputError, match="holds other files"):
        leaderboard(clear_case, bundle=tmp_path)
    assert (tmp_path / "README.md").read_text() == "My paper"
