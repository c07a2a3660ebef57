"""The thesis's image classifier."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairbench.classifiers.torch_trained import TorchTrained
from fairbench.core.cache import file_sha256
from fairbench.core.data import Data
from fairbench.core.errors import InputError
from fairbench.core.parameters import Range, param

if TYPE_CHECKING:
    from torch import nn

    from fairbench.core.task import Task

STANDARD_WIDTH = 64


@dataclass(frozen=True)
class ResNet18(TorchTrained):
    """ResNet-18 of any width, from ImageNet weights or from scratch."""

    name = "resnet18"
    accepts_tables = False

    width: int = param(
        STANDARD_WIDTH, "k in ResNet-18's layer widths k, 2k, 4k, 8k; 64 is the standard one.",
        low=1, high=256, search={"complexity": Range(1, 64, log=True)},
    )  # fmt: skip
    weights: str = param(
        "auto",
        "Starting weights: imagenet, none or a file. auto is imagenet at width 64, else none.",
    )

    @property
    def source(self) -> str | Path:
        """`imagenet`, `none` or a file."""
        word = self.weights.casefold()
        if word == "auto":
            return "imagenet" if self.width == STANDARD_WIDTH else "none"
        return word if word in ("imagenet", "none") else Path(self.weights).expanduser()

    @property
    def _weights_hash(self) -> str | None:
        if not isinstance(source := self.source, Path):
            return None
        if not source.is_file():
            raise InputError(
                f"weights must be auto, imagenet, none or a file; there is no {str(source)!r}."
            )
        return _content_hash(source, source.stat().st_mtime_ns, source.stat().st_size)

    @property
    def revision(self) -> str:
        content = self._weights_hash
        return f"{super().revision}.{content[:8]}" if content else super().revision

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"weights": Path(self.weights).name}  # never its folder

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"weights": self._weights_hash or self.source}

    def skip_reason(self, task: Task, data: Data) -> str | None:
        if self.source == "imagenet" and self.width != STANDARD_WIDTH:
            return f"ImageNet weights fit width {STANDARD_WIDTH} only; give weights=none."
        return super().skip_reason(task, data)

    def build(self, shape: tuple[int, ...], classes: int) -> nn.Module:
        from fairbench.networks.resnet import resnet18

        return resnet18(shape, classes, self.width, self.source)


@lru_cache(maxsize=8)
def _content_hash(path: Path, *_changes: int) -> str:
    return file_sha256(path)
