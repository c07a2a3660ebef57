import copy

import numpy as np
import pytest
import torch
from art.attacks import evasion
from art.estimators.classification import PyTorchClassifier
from sklearn.datasets import load_digits
from torch import nn

import fairbench
from fairbench import InputError
from fairbench.networks.devices import evaluating, pick_device
from fairbench.networks.victim import Victim

DEVICE = pick_device("auto")
BOUNDED = ["fgsm", "bim", "pgd", "autoattack", "art:ProjectedGradientDescent"]
QUICK = {"steps": 3, "square_queries": 10, "cw_rounds": 3}


@pytest.fixture(autouse=True)
def one_thread_and_seed():
    torch.set_num_threads(1)
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def trained():
    """A small network with batch norm, and 200 digits that it has not seen."""
    torch.manual_seed(0)
    digits = load_digits()
    x, y = torch.tensor(digits.images[:, None] / 16).float(), torch.tensor(digits.target)
    model = nn.Sequential(
        nn.Conv2d(1, 6, 3), nn.BatchNorm2d(6), nn.ReLU(), nn.Flatten(), nn.Dropout(0.1),
        nn.Linear(216, 10),
    )  # fmt: skip
    optimizer = torch.optim.Adam(model.parameters(), 0.02)
    for _ in range(40):
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(x[200:800]), y[200:800]).backward()
        optimizer.step()
    optimizer.zero_grad()
    return model.eval().to(DEVICE), x[:200].to(DEVICE), y[:200].to(DEVICE)


def accuracy(model, x, y):
    with torch.no_grad(), evaluating(model):
        return (model(x).argmax(1) == y).float().mean().item()


def linear_case(scale=1.0):
    model = nn.Linear(20, 2).double()
    x = 0.3 + 0.4 * torch.rand(300, 20, dtype=torch.float64)
    with torch.no_grad():
        model.bias -= model(x).mean(0)
        model.weight *= scale
        model.bias *= scale
        y = model(x).argmax(1)
        y[:30] = 1 - y[:30]
        margin = (model(x) @ torch.tensor([-1.0, 1.0]).double()) * (2 * y - 1)
    return model, x, y, margin, (model.weight[1] - model.weight[0]).detach()


@pytest.mark.parametrize("name", [*BOUNDED, "cw"])
def test_stays_in_range_and_leaves_the_model_alone(trained, name):
    model, x, y = copy.deepcopy(trained[0]).train(), trained[1][:3], trained[2][:3]
    model[4].eval()
    before, original = copy.deepcopy(model.state_dict()), x.clone()
    found = fairbench.attack(model, x, y, name, eps=0.3, **QUICK)
    assert found.shape == x.shape and not found.requires_grad and torch.equal(x, original)
    assert found.min() >= 0 and found.max() <= 1
    assert name == "cw" or (found - x).abs().max() <= 0.3 + 1e-6
    assert accuracy(model, found, y) < accuracy(model, x, y)
    assert [layer.training for layer in model] == [True] * 4 + [False, True]
    assert all(torch.equal(before[k], v) for k, v in model.state_dict().items())
    assert all(w.grad is None and w.requires_grad for w in model.parameters())


class Stateful(nn.Linear):
    """Has a weight that is no parameter, a buffer that counts, and a mode that does something."""

    def __init__(self):
        super().__init__(4, 3)
        self.scale, self.merged = torch.ones(1, requires_grad=True), False
        self.register_buffer("calls", torch.zeros(()))

    def train(self, mode=True):
        self.merged = not mode
        return super().train(mode)

    def forward(self, x):
        self.calls += 1
        return super().forward(x) * self.scale


@pytest.mark.parametrize("name", [*BOUNDED, "cw", "art:DeepFool"])
def test_rows_that_hold_out_leave_no_trace_in_the_model_or_in_torch(name, monkeypatch):
    model, x = Stateful(), torch.rand(4, 4)
    y = model(x).argmax(1)
    model.bias.grad = torch.ones(3)
    seeded_gpus, generator = [], torch.get_rng_state()
    monkeypatch.setattr(torch.cuda, "manual_seed_all", seeded_gpus.append)
    monkeypatch.setattr(torch.cuda.random, "manual_seed", seeded_gpus.append)
    fairbench.attack(model, x, y, name, eps=1e-4, seed=1, **QUICK)
    assert model.weight.grad is None and model.scale.grad is None
    assert model.bias.grad.tolist() == [1, 1, 1]
    assert model.calls == 1 and model.training and not model.merged
    assert torch.equal(generator, torch.get_rng_state()) and not seeded_gpus


@pytest.mark.parametrize("name", BOUNDED)
def test_zero_eps_changes_nothing(trained, name):
    model, x, y = trained
    assert torch.equal(fairbench.attack(model, x, y, name, eps=0, **QUICK), x)


@pytest.mark.parametrize("name", [*BOUNDED, "cw"])
def test_a_batch_of_one_without_gradient_mode(trained, name):
    model, x, y = trained
    with torch.inference_mode():
        found = fairbench.attack(model, x[:1] * 1, y[:1] * 1, name, eps=0.5, **QUICK)
    assert accuracy(model, x[:1], y[:1]) == 1 and accuracy(model, found, y[:1]) == 0


@pytest.mark.parametrize("scale", [1, 1e5])  # cross-entropy has no gradient left at the second
@pytest.mark.parametrize(
    ("name", "options"), [("fgsm", {}), ("bim", {}), ("pgd", {}), ("pgd", {"stop_early": False})]
)
def test_exact_robust_accuracy_of_a_linear_model(name, options, scale):
    model, x, y, margin, direction = linear_case(scale)
    robust = margin > 0.02 * direction.abs().sum()
    found = fairbench.attack(model, x, y, name, eps=0.02, **options)
    assert 0.2 < robust.float().mean() < 0.7
    assert torch.equal(model(found).argmax(1) == y, robust)


def test_autoattack_runs_on_two_classes():
    model, x, y, margin, direction = linear_case()
    found = fairbench.attack(model.float(), x.float(), y, "autoattack", eps=0.02, square_queries=5)
    assert torch.equal(model(found).argmax(1) == y, margin > 0.02 * direction.abs().sum())


def test_cw_finds_the_distance_to_a_linear_boundary():
    model, x, y, margin, direction = linear_case()
    distance = (fairbench.attack(model, x, y, "cw") - x).norm(dim=1)
    assert distance == pytest.approx((margin / direction.norm()).clamp(min=0), rel=0.02, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "theirs", "options"),
    [
        ("fgsm", evasion.FastGradientMethod, {"eps": 0.1}),
        ("bim", evasion.BasicIterativeMethod, {"eps": 0.1, "eps_step": 0.025, "max_iter": 10}),
        (
            "pgd",
            evasion.ProjectedGradientDescent,
            {"eps": 0.1, "eps_step": 0.025, "max_iter": 10, "num_random_init": 1},
        ),
        ("cw", evasion.CarliniL2Method, {"binary_search_steps": 6}),
    ],
)
def test_as_strong_as_art(trained, name, theirs, options):
    model, x, y = trained
    estimator = PyTorchClassifier(
        copy.deepcopy(model), nn.CrossEntropyLoss(), (1, 8, 8), 10, clip_values=(0, 1)
    )
    np.random.seed(0)
    quiet = {} if name == "fgsm" else {"verbose": False}
    made = theirs(estimator, batch_size=200, **options, **quiet).generate(
        x.cpu().numpy(), y.cpu().numpy()
    )
    ours = accuracy(model, fairbench.attack(model, x, y, name, eps=0.1), y)
    assert ours <= accuracy(model, torch.tensor(made).to(x), y) + 0.0101
    assert name == "cw" or 0.1 < ours < accuracy(model, x, y) - 0.1


def test_a_seed_fixes_the_random_start_and_spares_the_generator(trained):
    state = torch.get_rng_state()
    first, again, other = (fairbench.attack(*trained, eps=0.05, seed=seed) for seed in (1, 1, 2))
    assert torch.equal(first, again) and not torch.equal(first, other)
    assert torch.equal(state, torch.get_rng_state())


def test_reduced_precision_is_judged_in_full(trained, monkeypatch):
    model, x, y = trained
    full = accuracy(model, fairbench.attack(model, x, y, "bim", eps=0.1), y)
    monkeypatch.setattr("fairbench.networks.victim.gains_from_bfloat16", lambda device: True)
    victim = Victim(model, x, (0, 1))
    victim.try_mixed_precision(x)
    assert victim.mixed_precision
    assert accuracy(model, fairbench.attack(model, x, y, "bim", eps=0.1), y) <= full + 0.0101
    assert accuracy(model, fairbench.attack(model, x, y, "cw"), y) == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"x": torch.full((2, 1, 8, 8), 16.0)}, r"within \[0, 1\]"),
        ({"x": torch.zeros(2, 1, 8, 8, dtype=torch.uint8)}, "floating-point"),
        ({"x": torch.full((2, 1, 8, 8), torch.nan)}, "NaN"),
        ({"y": [0]}, "one class number for each of the 2 rows"),
        ({"y": [0, 10]}, "from 0 to 9"),
        ({"name": "pdg"}, "Did you mean 'pgd'"),
        ({"name": "art:DeepFol"}, "Did you mean 'DeepFool'"),
        ({"name": "art:DecisionTreeAttack"}, "does not fit"),
        ({"name": "art:DeepFool", "art_options": "max_itr=3"}, "Did you mean 'max_iter'"),
        ({"name": "art:DeepFool", "art_options": "max_iter=print(1)"}, "must read like"),
        ({"epsilon": 0.1}, "Unknown attack option"),
        ({"eps": -1}, "at least 0"),
    ],
)
def test_bad_input_names_its_cause(trained, change, message):
    arguments = {"x": torch.rand(2, 1, 8, 8), "y": [0, 1]} | change
    with pytest.raises(InputError, match=message):
        fairbench.attack(trained[0], **arguments)
