"""The MLflow UI, in Chromium, as a new user meets it."""

import re
import socket
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from commands import SMALL, free_port, invoke, start, stop, studied
from mlflow import MlflowClient
from playwright.sync_api import expect, sync_playwright
from troublemakers import Raises

import fairbench

ODD = "<img src=x> *b* [c](http://d) `e` | :smile: @f www.g.org __h__"


def people():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 2))
    y = x.sum(axis=1) + rng.normal(size=600) > 0
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": y, "g": rng.choice([ODD, "plain"], 600)})


@contextmanager
def ui():
    """The address that `fairbench ui` prints."""
    process = start("ui", "--port", free_port())
    try:
        yield process.stdout.readline().removeprefix("Runs: ").strip()
    finally:
        stop(process)
        process.communicate()


@pytest.fixture
def browser(program):
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program("chromium"))
        context = launched.new_context(viewport={"width": 2400, "height": 1200})
        context.set_default_timeout(90_000)
        expect.set_options(timeout=90_000)
        # Nothing leaves for another host, and MLflow's assistant looks for no model.
        context.route(re.compile(r"^(?!http://127\.0\.0\.1:)|/assistant/"), lambda r: r.abort())
        yield context


def description(page):
    return page.get_by_test_id("note-view-outer-container").first


def follow(page, link):
    with page.context.expect_page() as opened:
        description(page).get_by_role("link", name=link, exact=True).click()
    return opened.value


def test_a_task_says_what_it_found_and_leads_to_its_control(store, browser, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "final")
    monkeypatch.setenv("TROUBLE", str(tmp_path))
    options = {"dataset": people(), "target": "y", "favorable": True, "group": "g"}
    options |= {"privileged": "plain", "handler": "mean", "repeats": 3, "jobs": 1}
    fairbench.run("missing_values", classifier="nb", **options)
    results = fairbench.run("missing_values", classifier=["nb", Raises()], **options)
    task = studied(results)[0]
    assert task.status == "cached"

    with ui() as address:
        page = browser.new_page()
        page.goto(address)  # at once: the server has answered already
        expect(page.get_by_text("4 matching runs")).to_be_visible()
        induced = f"{100 * task.metrics['induced/fpr']:.1f}"
        expect(page.get_by_role("columnheader", name="Induced fpr in points").first).to_be_visible()
        expect(page.get_by_role("gridcell", name=induced.removesuffix(".0")).first).to_be_visible()
        expect(page.get_by_role("gridcell", name="dataframe (").first).to_be_visible()

        page.get_by_role("link", name="mean / nb / dataframe").click()
        expect(description(page)).to_contain_text(f"Unprivileged: {ODD}. Favorable")
        expect(description(page).get_by_role("row").last).to_contain_text(f"{induced} ±")
        assert description(page).locator("a, img, code, em").count() == 2
        expect(page.get_by_text("Accuracy in percent")).to_be_visible()
        assert "sketches" not in page.inner_text("body")
        control = follow(page, "Open its control")
        expect(description(control)).to_contain_text("This is a control")
        assert results.records[0].run_id in control.url

        # The same server, as a team's remote store.
        server = address.partition("/#")[0]
        monkeypatch.setenv("MLFLOW_TRACKING_URI", server)
        assert invoke("ui").stdout == f"Runs: {address}\n"
        remote = fairbench.run("missing_values", classifier=["nb", Raises()], seed=1, **options)
        page = control
        page.goto(invoke("ui").stdout.split()[1])
        page.reload()
        page.get_by_role("link", name="mean / raises").click()
        expect(description(page)).to_contain_text("This task failed: ArithmeticError")
        grid = follow(page, "The whole grid")
        expect(description(grid)).to_contain_text("of the 3 induced gaps can be told from noise")
        assert remote.run_id in grid.url
        expect(description(grid).get_by_role("row")).to_have_count(3)


def test_a_busy_port_is_refused_with_no_address(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = invoke("ui", "--port", taken.getsockname()[1], code=2)
    assert "is taken" in done.stderr and not done.stdout


def test_runs_have_their_times_data_and_results_first(store):
    invoke("run", *SMALL, "--per-group", "false,true", "--repeats", 3, "--jobs", 1)
    client = MlflowClient(store)
    runs = {run.info.run_name: run for run in client.search_runs(["0"])}
    task = runs["mean / nb / pima"]
    assert "per_group=True / mean / nb / pima" in runs
    assert task.info.end_time > task.info.start_time
    (used,) = client.get_run(task.info.run_id).inputs.dataset_inputs
    assert (used.dataset.name, used.dataset.digest) == (
        "pima",
        task.data.tags["fairbench.data_hash"],
    )
    metrics = task.data.metrics
    assert "Induced fpr in points" in sorted(metrics)[:7]
    assert metrics["Induced fpr in points"] == round(100 * metrics["induced/fpr"], 1)
    summary = client.download_artifacts(runs["missing_values on pima"].info.run_id, "summary.csv")
    columns = list(pd.read_csv(summary).columns)
    assert columns.index("induced/fpr") < 20 < columns.index("seed")
