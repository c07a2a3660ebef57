import itertools
import os
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
import torchvision
from commands import untracked
from safetensors.torch import load_file, save_file
from torch import nn

from fairbench import InputError
from fairbench.classifiers import CLASSIFIERS
from fairbench.classifiers.resnet18 import ResNet18
from fairbench.core.components import FitContext
from fairbench.core.draws import Draw
from fairbench.datasets.images.digits import Digits
from fairbench.handlers.defenses import Goodfellow, Madry, Trades
from fairbench.networks.adversary import Adversary
from fairbench.networks.devices import pick_device
from fairbench.networks.models import Inputs
from fairbench.networks.resnet import resnet18
from fairbench.networks.reweighting import DRO_STEP, GroupWeights
from fairbench.networks.trainer import Trainer

ROWS = Digits(max_images=65, contrast_levels=3).load().rows
SMALL = ResNet18(width=2, epochs=2, batch_size=32)
FAST = {"train_steps": 2, "train_eps": 0.1}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FAIRBENCH_CACHE", str(tmp_path))
    return tmp_path / "checkpoints"


def fit(training=None, key="", classifier=SMALL, rows=ROWS, observe=None):
    return classifier.fit(rows, FitContext(Draw(0, 0), key, training, observe))


def same(one, other):
    first, second = one.network.state_dict(), other.network.state_dict()
    return all(torch.equal(first[name], second[name]) for name in first)


def weights(scheme, losses, groups, strength=1.0, weigh=None):
    weigh = weigh or GroupWeights(scheme, strength, 3, torch.device("cpu"))
    member = nn.functional.one_hot(torch.tensor(groups), 3).float()
    return weigh(torch.tensor(losses, requires_grad=True), member, torch.ones(len(groups)))


def test_weights_follow_equations_5_17_and_5_18():
    losses, groups = [1.0, 2.0, 3.0, 0.5], [0, 0, 0, 2]  # group means 2 and 0.5; one is absent
    assert weights("linear", losses, groups) == pytest.approx(np.array([2, 2, 2, 0.5]) / 6.5)
    tilted = np.exp([2, 2, 2, 0.5])
    assert weights("exp", losses, groups) == pytest.approx(tilted / tilted.sum())
    assert weights("linear", losses, groups, 2) == pytest.approx(np.array([16, 16, 16, 1]) / 49)


@pytest.mark.parametrize("scheme", ["none", "linear", "exp", "dro"])
def test_weights_sum_to_one_without_gradient(scheme):
    rng = np.random.default_rng(0)
    for size, strength, scale in itertools.product([1, 7], [0, 1, 500], [0, 1, 1e4]):
        losses = (scale * rng.random(size)).tolist()
        found = weights(scheme, losses, rng.integers(3, size=size).tolist(), strength)
        assert float(found.sum()) == pytest.approx(1) and not found.requires_grad
        assert strength or found == pytest.approx(np.full(size, 1 / size))


def test_dro_remembers_and_leaves_an_absent_group_alone():
    weigh = GroupWeights("dro", 1.0, 3, torch.device("cpu"))
    for _ in range(50):
        weights("dro", [3.0, 1.0], [0, 1], weigh=weigh)
    expected = np.exp(50 * DRO_STEP * np.array([1, -1, 0]))
    found = weights("dro", [1.0, 1.0, 1.0], [0, 1, 2], weigh=weigh)
    assert found == pytest.approx(expected / expected.sum(), rel=1e-4)


@pytest.mark.parametrize("defense", [Goodfellow(clean_weight=0.3), Madry(), Trades(trades_beta=4)])
def test_objectives_of_a_linear_model_have_their_closed_form(defense):
    """Within an L∞ ball the worst logit of a linear model is ε‖w‖₁ away."""
    torch.manual_seed(0)
    network = nn.Sequential(nn.Flatten(), nn.Linear(64, 1))
    x = np.random.default_rng(0).integers(64, 192, (len(ROWS), 1, 8, 8), dtype=np.uint8)
    rows = replace(ROWS, x=x, y=ROWS.y % 2)
    schedule = replace(SMALL, learning_rate=0).schedule_of_training()
    recipe = replace(defense, train_eps=0.1).recipe()
    trainer = Trainer(network, Inputs(None, torch.device("cpu")), rows, schedule, recipe)
    trainer.inputs.mixed_precision = trainer.adversary.victim.mixed_precision = False
    x, y = trainer.inputs.ready(trainer.x), trainer.y
    member = nn.functional.one_hot(trainer.group).float()
    objective = trainer.objective(x, y, member, trainer.base)[0].item()
    with torch.no_grad():
        margin, reach = network(x)[:, 0] * (2 * y - 1), 0.1 * network[1].weight.abs().sum()
    clean, attacked = (nn.functional.softplus(-m).mean() for m in (margin, margin - reach))
    if isinstance(defense, Trades):
        own = torch.distributions.Bernoulli(logits=margin)
        moved = [torch.distributions.Bernoulli(logits=margin + d) for d in (-reach, reach)]
        either = torch.stack([torch.distributions.kl_divergence(own, each) for each in moved])
        assert either.amin(0).mean() <= (objective - clean) / 4 <= either.amax(0).mean()
    else:
        alpha = recipe.clean_weight
        assert objective == pytest.approx(float(alpha * clean + (1 - alpha) * attacked), rel=1e-4)


@pytest.mark.parametrize("attack", ["fgsm", "bim", "pgd", "cw"])
def test_the_training_attack_follows_the_network_and_leaves_no_trace(attack):
    torch.manual_seed(0)
    inputs = Inputs(None, pick_device("auto"))
    network = resnet18((1, 8, 8), 10, 4, "none").to(inputs.device)
    x = inputs.ready(inputs.stored(ROWS.x))
    adversary = Adversary(network, Madry(train_attack=attack, train_eps=0.1).recipe(), inputs, x)
    adversary(x, torch.zeros(len(x), dtype=torch.long, device=x.device))
    model = fit(classifier=ResNet18(width=4, epochs=6, batch_size=16, learning_rate=0.01))
    network.load_state_dict(model.network.state_dict())
    y = model.network(x).argmax(1)
    found = adversary(x, y)
    assert (model.network(found).argmax(1) != y).float().mean() > (0.05 if attack == "cw" else 0.5)
    assert network.training and same(model, replace_network(model, network))


def replace_network(model, network):
    return type(model)(network, model.inputs)


def test_strength_zero_is_no_reweighting_and_one_is_not():
    plain = fit(Madry(**FAST))
    assert same(plain, fit(Madry(**FAST, reweighting="exp", strength=0)))
    assert not same(plain, fit(Madry(**FAST, reweighting="exp")))
    assert {"privileged/loss", "unprivileged/accuracy", "group/medium/loss"} <= {*plain.history[1]}


def test_a_resumed_training_equals_an_undisturbed_one(cache, monkeypatch):
    defense, classifier = Trades(**FAST, reweighting="dro", strength=50), replace(SMALL, epochs=3)
    whole, epoch, begun = fit(defense, classifier=classifier), Trainer.epoch, []

    def interrupted(trainer, number, draw):
        begun.append(number)
        if begun == [0, 1, 2]:
            raise KeyboardInterrupt
        return epoch(trainer, number, draw)

    monkeypatch.setattr(Trainer, "epoch", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit(defense, "key", classifier)
    (path,) = cache.iterdir()
    with_optimizer = path.stat().st_size
    resumed, loaded = fit(defense, "key", classifier), fit(defense, "key", classifier)
    assert begun == [0, 1, 2, 2] and path.stat().st_size < with_optimizer / 2
    assert same(whole, resumed) and same(whole, loaded)
    assert whole.history == resumed.history == loaded.history


@pytest.mark.parametrize("damage", [lambda b: b[:99], lambda b: b[:-9000] + bytes(9000)])
def test_a_damaged_checkpoint_is_trained_again(cache, damage):
    first = fit(key="key")
    (path,) = cache.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert same(first, fit(key="key"))


def test_old_checkpoints_make_room(cache, monkeypatch):
    quick = replace(SMALL, epochs=1)
    fit(key="old", classifier=quick)
    (old,) = cache.iterdir()
    (cache / "left.partial").touch()
    os.utime(cache / "left.partial", (0, 0))
    monkeypatch.setenv("FAIRBENCH_CACHE_GB", "0")
    fit(key="new", classifier=quick)
    assert not old.exists() and len(list(cache.iterdir())) == 1


def test_curves_do_not_disturb_the_training():
    def observe(model):
        return {"test/accuracy": float(np.mean(model.predict(ROWS).label == ROWS.y))}

    classifier = replace(SMALL, epochs=3)
    watched = fit(classifier=replace(classifier, curve_every=2), observe=observe)
    assert ["test/accuracy" in epoch for epoch in watched.history] == [False, True, True]
    assert same(watched, fit(classifier=classifier))


def test_the_network_is_torchvisions_with_normalization_inside(tmp_path):
    theirs = torchvision.models.resnet18(num_classes=3)
    theirs(torch.rand(4, 3, 32, 32))
    save_file(theirs.state_dict(), tmp_path / "w.safetensors")
    ours = resnet18((3, 32, 32), 3, 64, tmp_path / "w.safetensors").eval()
    ours.fc = theirs.fc
    x = torch.rand(2, 3, 32, 32)
    normalize = torchvision.transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    assert torch.allclose(ours(x), theirs.eval()(normalize(x)), atol=1e-4)
    assert load_file(tmp_path / "w.safetensors")["layer4.1.conv2.weight"].shape[0] == 512
    with pytest.raises(InputError, match="width 8"):
        resnet18((3, 32, 32), 3, 8, tmp_path / "w.safetensors")


def test_a_weights_file_runs_no_code_and_counts_by_content(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    path = tmp_path / "w.pt"
    torch.save(resnet18((1, 8, 8), 2, 2, "none").state_dict(), path)
    classifier = replace(SMALL, weights=str(path))
    before = classifier.identity()
    assert len(fit(classifier=classifier).history) == 2
    path.write_bytes(pickle.dumps(Touch(), protocol=2))
    with pytest.raises(InputError, match="not a file of plain weights"):
        fit(classifier=classifier)
    assert not (tmp_path / "ran").exists() and classifier.identity() != before


class Perceptron(nn.Sequential):
    def __init__(self, in_features, num_classes):
        super().__init__(nn.Flatten(), nn.Linear(in_features, num_classes))


@pytest.mark.parametrize("dataset", ["digits", "german"])
def test_a_users_class_is_trained_defended_and_attacked(dataset):
    results = untracked(
        "adversarial", dataset=dataset, classifier=Perceptron, handler="madry", attack="pgd",
        epochs=5, learning_rate=0.02, train_steps=2, repeats=1,
    )  # fmt: skip
    ordinary, defended = (record.metrics for record in results.records)
    assert ordinary["accuracy"] < ordinary["clean/accuracy"] > 0.7
    assert dataset == "german" or defended["accuracy"] > ordinary["accuracy"]
    assert results.records[0].params["classifier"] == "Perceptron"


def test_a_users_object_is_left_untrained_and_a_misfit_says_why():
    module = Perceptron(64, 3)
    before = module[1].weight.clone()
    options = {"classifier": module, "epochs": 1}
    (record,) = untracked("custom", dataset="digits", **options).records
    assert "gives 3 logits, but there are 10 classes" in record.reason
    (record,) = untracked("custom", dataset="german", repeats=1, **options).records
    assert "cannot take encoded rows of shape" in record.reason
    module.append(nn.Linear(3, 10))
    assert untracked("custom", dataset="digits", **options).records[0].measured
    assert torch.equal(before, module[1].weight)


def test_a_users_module_keeps_the_path_that_names_it(monkeypatch):
    monkeypatch.setattr(nn, "my_network", nn.Linear(3, 2), raising=False)
    assert CLASSIFIERS.get("torch.nn:my_network").own_code.import_path == "torch.nn:my_network"
    assert CLASSIFIERS.get(nn.my_network).own_code.import_path == ""
    assert CLASSIFIERS.get(nn.Flatten).own_code.import_path == "torch.nn:Flatten"
