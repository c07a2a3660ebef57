"""ResNet-18 of any width, for inputs in [0, 1]."""

from functools import cache
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from fairbench.core.errors import InputError

IMAGENET = "timm/resnet18.a1_in1k"
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_SMALLEST_SIDE_FOR_POOLING = 32
# On a CPU, torch 2.14 corrupts memory in the backward pass of a strided 1×1 convolution with fewer
# channels than a vector register holds, in channels-last layout. Skipping pixels first is the same.
_FEWEST_CHANNELS_FOR_A_STRIDE = 16


class Block(nn.Module):
    def __init__(self, narrow: int, wide: int, stride: int) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(narrow, wide, 3, stride, 1, bias=False)
        self.bn1 = nn.BatchNorm2d(wide)
        self.conv2 = nn.Conv2d(wide, wide, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(wide)
        self.downsample = None
        self.subsampling = stride if narrow < _FEWEST_CHANNELS_FOR_A_STRIDE else 1
        if stride > 1:
            self.downsample = nn.Sequential(
                nn.Conv2d(narrow, wide, 1, stride // self.subsampling, bias=False),
                nn.BatchNorm2d(wide),
            )

    def forward(self, x: Tensor) -> Tensor:
        change = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        if self.subsampling > 1:
            x = x[:, :, :: self.subsampling, :: self.subsampling]
        return (change + (x if self.downsample is None else self.downsample(x))).relu_()


class ResNet(nn.Module):
    """Layers are named as in torchvision, whose own class cannot be made narrower.

    With `pooled=False` the stem is one 3×3 convolution, so that tiny images keep their detail.
    """

    def __init__(self, classes: int, width: int, pooled: bool) -> None:
        super().__init__()
        # Broadcasting against these also turns a grey image into three channels.
        self.register_buffer("mean", torch.tensor(_MEAN).view(1, 3, 1, 1), persistent=False)
        self.register_buffer("spread", torch.tensor(_DEVIATION).view(1, 3, 1, 1), persistent=False)
        self.pooled = pooled
        self.conv1 = nn.Conv2d(3, width, *((7, 2, 3) if pooled else (3, 1, 1)), bias=False)
        self.bn1 = nn.BatchNorm2d(width)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.Sequential(
                Block(narrow * width, wide * width, stride), Block(wide * width, wide * width, 1)
            )
            for narrow, wide, stride in [(1, 1, 1), (1, 2, 2), (2, 4, 2), (4, 8, 2)]
        )
        self.fc = nn.Linear(8 * width, classes)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, mode="fan_out", nonlinearity="relu")

    def forward(self, x: Tensor) -> Tensor:
        x = self.bn1(self.conv1((x - self.mean) / self.spread))
        if self.pooled:  # pooling commutes with the ReLU, which then has a quarter of the work
            x = functional.max_pool2d(x, 3, 2, 1)
        x = self.layer4(self.layer3(self.layer2(self.layer1(x.relu()))))
        return self.fc(x.mean((2, 3)))


def resnet18(shape: tuple[int, ...], classes: int, width: int, source: str | Path) -> nn.Module:
    """`source` is `none`, `imagenet` or a file. The last layer always starts afresh."""
    if source == "none":
        network = ResNet(classes, width, min(shape[1:]) >= _SMALLEST_SIDE_FOR_POOLING)
    else:
        path = _download() if source == "imagenet" else Path(source)
        weights = {k: v for k, v in read_weights(path).items() if not k.startswith("fc.")}
        stem = weights.get("conv1.weight")
        network = ResNet(classes, width, stem is None or stem.shape[-1] == 7)
        for name, own in network.state_dict().items():
            optional = name.startswith("fc.") or name.endswith("num_batches_tracked")
            if not optional and (name not in weights or weights[name].shape != own.shape):
                raise InputError(
                    f"{str(path)!r} does not hold a ResNet-18 of width {width}: "
                    f"{name} is missing or has another shape."
                )
        if extra := weights.keys() - network.state_dict().keys():
            raise InputError(f"{str(path)!r} is not a ResNet-18: it also has {min(extra)}.")
        network.load_state_dict(weights, strict=False)
    return network.to(memory_format=torch.channels_last)


def read_weights(path: Path) -> dict[str, Tensor]:
    """Tensors from a safetensors or `torch.save` file. No code in it is ever run."""
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        weights = torch.load(path, map_location="cpu", weights_only=True)
    except Exception as error:
        raise InputError(
            f"{str(path)!r} is not a file of plain weights ({type(error).__name__}). "
            "Save the state dict alone, as safetensors or with torch.save."
        ) from error
    if not isinstance(weights, dict) or not all(isinstance(v, Tensor) for v in weights.values()):
        raise InputError(f"{str(path)!r} must hold a state dict: names and tensors only.")
    return weights


@cache
def _download() -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    held = try_to_load_from_cache(IMAGENET, "model.safetensors")
    try:
        return Path(
            held if isinstance(held, str) else hf_hub_download(IMAGENET, "model.safetensors")
        )
    except Exception as error:
        raise InputError(
            f"Could not download the ImageNet weights {IMAGENET} ({type(error).__name__}). "
            "Give weights=FILE, or weights=none to train from scratch."
        ) from error
