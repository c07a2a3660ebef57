"""PGD-10 and a Madry epoch against ART and torchattacks, on the same model and batches.

    pip install --no-deps torchattacks
    python benchmarks/speed/attacks.py

On a CPU it reports CPU seconds on one thread; on a GPU, wall seconds.
"""

import copy
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
import torchattacks
import torchvision
from art.attacks.evasion import ProjectedGradientDescent
from art.defences.trainer import AdversarialTrainerMadryPGD
from art.estimators.classification import PyTorchClassifier
from timing import cpu_seconds
from torch import Tensor, nn

import fairbench
from fairbench.core.data import Rows, Schema
from fairbench.core.draws import Draw
from fairbench.handlers.defenses import Madry
from fairbench.networks.devices import gains_from_bfloat16, pick_device, reproducible
from fairbench.networks.models import Inputs
from fairbench.networks.recipes import Schedule
from fairbench.networks.trainer import Trainer

DEVICE = pick_device("auto")
GPU = DEVICE.type == "cuda"
SIDE, CLASSES, STEPS, EPS = 64, 6, 10, 8 / 255
EVALUATED, EVALUATION_BATCH = (4096, 1024) if GPU else (64, 64)
TRAINED, TRAINING_BATCH = (4096, 128) if GPU else (64, 64)


def seconds(work: Callable[[], Any]) -> tuple[Any, float]:
    """The better of two tries, so that neither side pays for warming up."""

    def on_gpu() -> tuple[Any, float]:
        start = time.perf_counter()
        result = work()
        torch.cuda.synchronize()
        return result, time.perf_counter() - start

    return min((on_gpu() if GPU else cpu_seconds(work) for _ in range(2)), key=lambda t: t[1])


def as_art(model: nn.Module) -> PyTorchClassifier:
    optimizer = torch.optim.Adam(model.parameters(), 1e-4)
    return PyTorchClassifier(
        model, nn.CrossEntropyLoss(), (3, SIDE, SIDE), CLASSES, optimizer, clip_values=(0, 1)
    )


def eps_that_most_survive(model: nn.Module, x: Tensor) -> float:
    """The median first-order distance. An untrained model then stands for a robust one."""
    x = x[:64].clone().requires_grad_()
    top = model(x).topk(2).values
    margin = top[:, 0] - top[:, 1]
    (gradient,) = torch.autograd.grad(margin.sum(), x)
    return float((margin.detach() / gradient.abs().flatten(1).sum(1)).median())


def evaluation(model: nn.Module, x: Tensor) -> None:
    with torch.no_grad():
        y = model(x).argmax(1)
    small = eps_that_most_survive(model, x)
    art = ProjectedGradientDescent(
        as_art(copy.deepcopy(model)), eps=small, eps_step=small / 4, max_iter=STEPS,
        num_random_init=1, batch_size=EVALUATION_BATCH, verbose=False,
    )  # fmt: skip
    peer = torchattacks.PGD(model, small, small / 4, STEPS)
    ours = partial(fairbench.attack, model, x, y, "pgd", steps=STEPS)
    batches = x.split(EVALUATION_BATCH), y.split(EVALUATION_BATCH)
    arrays = x.cpu().numpy(), y.cpu().numpy()
    ways = {
        "ART": lambda: torch.from_numpy(art.generate(*arrays)),
        "torchattacks": lambda: torch.cat(list(map(peer, *batches))),
        "fairbench": partial(ours, eps=small),
        "fairbench, stop_early=False": partial(ours, eps=small, stop_early=False),
        "fairbench, every row flips": partial(ours, eps=EPS),
    }
    print(f"PGD-{STEPS} on {len(x)} images: seconds, times ART, times torchattacks, accuracy left")
    times = {}
    for name, way in ways.items():
        found, times[name] = seconds(way)
        with torch.no_grad():
            accuracy = float((model(found.to(DEVICE)).argmax(1) == y).float().mean())
        ratios = [times.get(other, np.nan) / times[name] for other in ("ART", "torchattacks")]
        print(f"  {name:28}{times[name]:8.3f}{ratios[0]:7.2f}{ratios[1]:7.2f}{accuracy:8.1%}")


def training(model: nn.Module, pixels: np.ndarray) -> None:
    y = np.arange(len(pixels)) % CLASSES
    art = AdversarialTrainerMadryPGD(
        as_art(copy.deepcopy(model)), 1, TRAINING_BATCH, EPS, EPS / 4, STEPS, num_random_init=1
    )
    _, theirs = seconds(partial(art.fit, pixels.astype(np.float32) / 255, np.eye(CLASSES)[y]))
    schema = Schema((), tuple(map(str, range(CLASSES))), (0,), ("a", "b"), (0,))
    rows = Rows(pixels, y, y % 2, np.arange(len(y)), schema)
    schedule = Schedule(1, 1e-4, 0, TRAINING_BATCH, cosine=False, curve_every=0)
    with reproducible():
        network = copy.deepcopy(model).to(memory_format=torch.channels_last)
        trainer = Trainer(network, Inputs(None, DEVICE), rows, schedule, Madry().recipe())
        _, ours = seconds(partial(trainer.epoch, 0, Draw(0, 0)))
    print(f"Madry epoch on {len(y)} images: ART {theirs:.2f} s, fairbench {ours:.2f} s", end="")
    print(f", {theirs / ours:.2f} times")


def main() -> None:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    name = torch.cuda.get_device_name() if GPU else "CPU"
    print(f"{name}, torch {torch.__version__}, bfloat16: {gains_from_bfloat16(DEVICE)}")
    model = torchvision.models.resnet18(num_classes=CLASSES).to(DEVICE).eval()
    shape = (max(EVALUATED, TRAINED), 3, SIDE, SIDE)
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    evaluation(model, torch.from_numpy(pixels[:EVALUATED]).to(DEVICE) / 255)
    training(model, pixels[:TRAINED])


if __name__ == "__main__":
    main()
