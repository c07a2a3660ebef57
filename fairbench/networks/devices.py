"""Where torch runs, in what precision, and from which seed."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from torch import nn

from fairbench.core.errors import InputError


def pick_device(choice: str) -> torch.device:
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if choice == "auto":
        choice = next(name for name in present if present[name])
    if not present[choice]:
        raise InputError(f"device={choice} was asked for, but torch finds no such device here.")
    return torch.device(choice)


def gains_from_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    return device.type == "cpu" and bool(native())


def bfloat16(device: torch.device, enabled: bool) -> AbstractContextManager:
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


@contextmanager
def setting(owner: object, name: str, value: object) -> Iterator[None]:
    before = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)


def true_float32() -> AbstractContextManager:
    """cuDNN rounds float32 to ten bits unless it is told not to."""
    return setting(torch.backends.cudnn, "allow_tf32", False)


@contextmanager
def reproducible() -> Iterator[None]:
    """One thread and fixed algorithms, so that a result does not depend on the worker."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with (
            setting(torch.backends.cudnn, "deterministic", True),
            setting(torch.backends.cudnn, "benchmark", False),
        ):
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's generators, and put them back afterwards."""
    others = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(others, device_type=device.type if others else "cuda"):
        torch.default_generator.manual_seed(seed)
        if others:
            torch.get_device_module(device).manual_seed(seed)
        yield


@contextmanager
def evaluating(network: nn.Module) -> Iterator[None]:
    """Evaluation mode. Each layer gets its own mode back, since some may have been frozen."""
    modes = [(layer, layer.training) for layer in network.modules()]
    network.eval()
    try:
        yield
    finally:
        for layer, mode in modes:
            layer.training = mode
