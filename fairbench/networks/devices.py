"""Where torch runs, in what precision, and from which seed."""

import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache

import torch
from torch import nn

from fairbench.core.errors import InputError
from fairbench.core.hardware import processor


@cache
def missing_kernels() -> str | None:
    """Why the CUDA GPU that torch finds cannot be used, if it cannot."""
    if not torch.cuda.is_available():
        return None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch would say the same at length
        major, minor = torch.cuda.get_device_capability()
    built = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))  # none on ROCm
    # A binary (sm) serves later GPUs of its major version, and PTX (compute) all later ones.
    if not built or any(
        int(number) <= 10 * major + minor and (kind == "compute" or int(number) // 10 == major)
        for kind, number in built
    ):
        return None
    return (
        f"torch {torch.__version__} has no kernels for the {torch.cuda.get_device_name()} "
        f"(sm_{major}{minor}), only for {', '.join(map('_'.join, built))}"
    )


def pick_device(choice: str) -> torch.device:
    if choice in ("auto", "cuda") and torch.cuda.is_available() and not missing_kernels():
        return torch.device("cuda")
    if choice in ("auto", "mps") and torch.backends.mps.is_available():
        return torch.device("mps")
    if choice in ("auto", "cpu"):
        return torch.device("cpu")
    reason = missing_kernels() or "torch finds no such device here"
    raise InputError(f"device={choice} was asked for, but {reason}.")


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{processor()} (mps)" if device.type == "mps" else processor()


def explain_auto() -> str:
    device = pick_device("auto")
    found = "no GPU" if device.type == "cpu" else "this GPU"
    reason = missing_kernels() or f"torch finds {found}"
    return f"Networks run on {device.type} ({device_name(device)}), since {reason}."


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


@contextmanager
def true_float32() -> Iterator[None]:
    """No TF32 or bfloat16 in place of float32, which is cuDNN's default and a user's option."""
    cudnn, mkldnn = torch.backends.cudnn, torch.backends.mkldnn
    operations = [cudnn.conv, cudnn.rnn, mkldnn.conv, mkldnn.rnn, mkldnn.matmul]
    with ExitStack() as stack:
        # From the top down, so that a level which only inherits its value is never set.
        for level in (torch.backends, cudnn, mkldnn, torch.backends.cuda.matmul, *operations):
            if level.fp32_precision != "ieee":
                stack.enter_context(setting(level, "fp32_precision", "ieee"))
        yield


def guard_batch_norm(network: nn.Module, device: torch.device) -> ExitStack:
    """On mps, batch norm's gradients are wrong unless its input is contiguous (pytorch 175189).

    The guard stays until the result is closed.
    """
    hooks = ExitStack()
    for layer in network.modules():
        if device.type == "mps" and isinstance(layer, nn.modules.batchnorm._BatchNorm):
            hooks.enter_context(layer.register_forward_pre_hook(_contiguous))
    return hooks


def _contiguous(layer: nn.Module, inputs: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, ...]:
    return tuple(x.contiguous() for x in inputs)


@contextmanager
def reproducible() -> Iterator[None]:
    """One thread, fixed algorithms and precision, so that no result depends on the worker."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with (
            true_float32(),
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
            with torch.accelerator.device_index(device.index):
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
        for layer, mode in modes:  # parents first; a layer may override `train`
            if layer.training != mode:
                layer.train(mode)
            layer.training = mode
