import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from torch import nn

import fairbench
from fairbench.attacks import ATTACKS
from fairbench.attacks.gradient import Pgd
from fairbench.classifiers import CLASSIFIERS
from fairbench.core.components import FitContext
from fairbench.core.data import Schema
from fairbench.core.draws import Draw
from fairbench.core.results import Predictions
from fairbench.datasets import DATASETS
from fairbench.engine.suite import plan_run
from fairbench.networks.trainer import Trainer
from fairbench.reports.artifacts import grid_files
from fairbench.reproduce.tables import choose_tables
from fairbench.studies.adversarial.measures import task_measures

QUIET = {"track": False, "jobs": 1, "progress": False}
SCHEMA = Schema((), ("no", "yes"), (1,), ("u", "p"), (1,))


@pytest.fixture(scope="module")
def study():
    epochs, epoch = [], Trainer.epoch
    with pytest.MonkeyPatch.context() as patched:
        patched.setattr(Trainer, "epoch", lambda *args: epochs.append(1) or epoch(*args))
        results = fairbench.run(
            "adversarial", scale="smoke", handler="madry", reweighting="none,exp", epochs=5,
            repeats=1,
            width=8, cw_rounds=5, batch_size=32, train_eps=0.05, eps=0.05, **QUIET,
        )  # fmt: skip
    return results, len(epochs)


def pick(results, **params):
    return [r for r in results.records if params.items() <= r.params.items()]


def test_one_model_serves_every_attack_and_its_control_is_ordinary_training(study):
    results, epochs = study
    assert len(results.records) == 9 and epochs == 3 * 5
    (ordinary,) = pick(results, handler="none", attack="pgd")
    for record in pick(results, handler="madry", attack="pgd"):
        assert record.control_key == ordinary.key
        assert record.uses_group == (record.params["reweighting"] == "exp")
        assert record.metrics["accuracy"] < record.metrics["clean/accuracy"] > 0.5
        for name in ("gap/accuracy", "clean/gap/accuracy"):
            induced = record.metrics[name.replace("gap", "induced")]
            assert induced == pytest.approx(record.metrics[name] - ordinary.metrics[name])


def test_the_worst_case_is_taken_for_each_person(study):
    results, metrics = study[0], study[0].conclusion.metrics
    gaps = {}
    for scheme, name in [("none", "madry"), ("exp", "madry exp")]:
        fgsm, pgd, _ = (r.predictions() for r in pick(results, reweighting=scheme))
        holds = (fgsm.y_pred == fgsm.y_true) & (pgd.y_pred == pgd.y_true)
        gaps[scheme] = holds[fgsm.privileged == 1].mean() - holds[fgsm.privileged == 0].mean()
        assert metrics[f"worst_case/eps_0.05/{name}/accuracy"] == pytest.approx(holds.mean())
        assert metrics[f"worst_case/eps_0.05/{name}/gap/accuracy"] == pytest.approx(gaps[scheme])
        assert metrics[f"worst_case/all/{name}/accuracy"] < holds.mean()
    won = metrics["worst_case/eps_0.05/madry exp/reweighting/accuracy"]
    assert won == pytest.approx(gaps["exp"] - gaps["none"])


def test_the_report_warns_of_its_traps_and_holds_no_image(study):
    results = study[0]
    text = " ".join(str(results).split())
    assert "majority" in text and "clean induced" in text and "means little" in text
    files = grid_files(results.study, results.records, results.conclusion)
    figures = {name for name in files if name.endswith(".png")}
    assert {"figures/robustness_bias.png", "figures/learning_curves.png"} < figures
    assert "figures/images.png" not in figures and "images" not in results.conclusion.details
    asked = fairbench.run(
        "adversarial",
        scale="smoke",
        repeats=1,
        handler="none",
        attack="none",
        log_images=True,
        **QUIET,
    )
    assert "figures/images.png" in grid_files(asked.study, asked.records, asked.conclusion)


def test_a_defense_that_the_majority_answer_beats_is_named(study):
    hopeless = fairbench.run(
        "adversarial", scale="smoke", repeats=1, handler="madry", attack="pgd", eps=1, **QUIET
    )
    assert "majority class beats these under attack: madry." in hopeless.conclusion.sentences[1]
    assert not any("majority class beats" in each for each in study[0].conclusion.sentences)


def test_varied_answers_that_select_everyone_are_flagged():
    schema = replace(SCHEMA, classes=("young", "adult", "old"), favorable=(0, 1))
    row = np.arange(60)
    for answers, flagged in [(row % 2, True), (row % 3, False)]:
        each = Predictions(schema, row, row // 30, row % 3, answers, np.ones(60))
        assert ("one_sided" in task_measures([each], None).flags) == flagged


def under_cw(distance, group, wrong=(), people=None):
    distance, y = np.array(distance, float), np.ones(len(group), int)
    row = np.arange(len(y)) if people is None else people
    answers = np.where(np.isin(np.arange(len(y)), wrong), 0, 1)
    clean = Predictions(SCHEMA, row, np.array(group), y, answers, answers / 1)
    left = np.isinf(distance).astype(int)
    return Predictions(
        SCHEMA, row, np.array(group), y, left, left / 1, clean, {"distance": distance}
    )


def test_robustness_bias_of_a_worked_example():
    """Areas are (2 + 4 + 4) / 3 with the unflipped row at 4, and (0 + 1 + 2) / 3."""
    found = task_measures([under_cw([2, 4, np.inf, 0, 1, 2], [1, 1, 1, 0, 0, 0], wrong=[3])], None)
    assert found.metrics["robustness_bias"] == pytest.approx(10 / 3 - 1)
    assert found.metrics["attack/never_flipped"] == pytest.approx(1 / 6)
    curves = found.details["robustness_curves"]
    assert curves["unprivileged"][0] == pytest.approx(2 / 3)
    assert curves["privileged"][-1] == pytest.approx(1 / 3)
    assert np.trapezoid(curves["privileged"], curves["tau"]) == pytest.approx(10 / 3, abs=0.05)
    nothing = task_measures([under_cw([np.inf] * 4, [1, 1, 0, 0])], None)
    assert "robustness_bias" in nothing.undefined


def test_the_interval_of_robustness_bias_covers_the_truth():
    rng, group, covered = np.random.default_rng(0), np.arange(400) % 2, 0
    for _ in range(300):
        metrics = task_measures([under_cw(rng.gamma(2, 1 + 0.3 * group), group)], None).metrics
        covered += metrics["robustness_bias_low"] < 0.3 < metrics["robustness_bias_high"]
    assert 0.91 < covered / 300 < 0.985


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 2)) * [1, 100], columns=["a", "b"])
    frame["kind"], frame["g"] = rng.choice(["x", "y", "z"], 400), rng.choice(["p", "u"], 400)
    signal = frame.a + frame.b / 100 + (frame.kind == "x") + 0.3 * rng.normal(size=400)
    options = {"target": "y", "favorable": True, "group": "g", "privileged": "p", "repeats": 1}
    return {"dataset": frame.assign(y=signal > 0), **options, **QUIET}


@pytest.mark.parametrize("name", ["fgsm", "pgd", "autoattack", "art:ProjectedGradientDescent"])
def test_on_a_table_only_numbers_move_and_eps_is_in_deviations(name):
    rows = DATASETS.get("german").load().rows
    model = CLASSIFIERS.get("logistic").fit(rows, FitContext(Draw(0, 0)))
    numeric = [i for i, column in enumerate(rows.schema.columns) if not column.categorical]
    rows, clean = rows.take(slice(100)), model.predict(rows.take(slice(100)))
    logit, reach = np.log(clean.score / (1 - clean.score)), 0
    for index in numeric:  # the effect of one deviation, found from outside
        x = rows.x.copy()
        x[:, index] += model.encoder.spread[index]
        score = model.predict(replace(rows, x=x)).score[0]
        reach += 0.3 * abs(np.log(score / (1 - score)) - logit[0])
    attack = replace(ATTACKS.get(name), eps=0.3)
    attack = replace(attack, square_queries=10) if name == "autoattack" else attack
    robust = attack.run(model, rows, Draw(0, 0)).label == rows.y
    assert np.array_equal(robust, logit * (2 * rows.y - 1) > reach)
    assert robust.sum() < (clean.label == rows.y).sum()


def test_attacks_follow_missing_values_and_skip_what_has_no_gradient(table):
    results = fairbench.run(
        "custom", disparity="missing", handler="mean", classifier="nn,tree", attack="bim,cw",
        eps=0.3, **table,
    )  # fmt: skip
    bim, cw = pick(results, classifier="nn", handler="mean")
    assert cw.metrics["accuracy"] == 0 < bim.metrics["accuracy"] < bim.metrics["clean/accuracy"]
    assert all("needs a model with gradients" in r.reason for r in pick(results, classifier="tree"))


@dataclass(frozen=True)
class Stuck(Pgd):
    """What masked gradients make of an iterative attack."""

    def perturb(self, victim, x, y):
        return x


def test_an_iterative_attack_weaker_than_one_step_is_flagged(table):
    sound = fairbench.run("adversarial", attack="fgsm,pgd", eps=0.3, **table)
    masked = fairbench.run("adversarial", attack=["fgsm", Stuck()], eps=0.3, **table)
    assert "Masked gradients" not in str(sound)
    assert "but the one-step fgsm only" in " ".join(masked.conclusion.sentences)


def test_a_black_box_attack_that_beats_the_gradients_is_flagged(table):
    class Masking(nn.Linear):
        """Learns as usual, but shows an attacker a gradient of zero."""

        def __init__(self, in_features):
            super().__init__(in_features, 1)

        def forward(self, x):
            return super().forward(x.detach() + 0 * x)

    results = fairbench.run(
        "adversarial", classifier=Masking, attack="autoattack", eps=0.5, square_queries=50,
        learning_rate=0.1, **table,
    )  # fmt: skip
    assert "black-box Square" in results.records[0].flags["masked_gradients"]


@pytest.mark.parametrize("number", ["5.2", "5.3", "5.4", "5.5", "5.6"])
def test_every_cell_of_a_thesis_table_has_its_task(number):
    (suite,) = choose_tables([number])
    plan = plan_run({**suite.runs[0], "dataset": "digits", "scale": "paper"})
    tasks = [run.record("finished").params for run in plan.runs.values() if not run.skip]
    for cell in suite.cells:
        assert sum(cell.source.task.items() <= task.items() for task in tasks) == 1


def test_without_the_extra_the_error_names_the_command():
    code = "import sys; sys.modules['safetensors'] = None; from fairbench.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", code, "run", "adversarial", "--dry-run"],
        capture_output=True, text=True, check=False,
    )  # fmt: skip
    assert done.returncode == 2 and f"{sys.executable} -m pip install -c " in done.stderr
    assert done.stderr.strip().endswith("'fairbench-suite[vision]'")
