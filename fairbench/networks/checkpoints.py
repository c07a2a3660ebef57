"""A training's state on disk, as safetensors: reading it runs no code."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from fairbench.core.cache import cache_folder
from fairbench.core.files import make_room, mark_used, replacing

_HISTORY, _CHECKSUM = "history", "checksum"


def _checksum(tensors: Mapping[str, Tensor]) -> int:
    value = 0
    for name in sorted(tensors):
        value = zlib.crc32(f"{name}{tensors[name].shape}".encode(), value)
        value = zlib.crc32(tensors[name].reshape(-1).view(torch.uint8).numpy().data, value)
    return value


class Checkpoint:
    """One file for each fit. Racing processes compute the same states, so either may win."""

    def __init__(self, key: str) -> None:
        self.path = cache_folder("checkpoints") / f"{key}.safetensors"
        make_room(self.path)

    def read(self) -> tuple[dict[str, Tensor], Any] | None:
        """The tensors and the training history, or None if the file is absent or damaged."""
        try:
            tensors = load(self.path.read_bytes())
            if tensors.pop(_CHECKSUM).item() != _checksum(tensors):
                return None
        except (OSError, SafetensorError, KeyError):
            return None
        mark_used(self.path)
        return tensors, json.loads(tensors.pop(_HISTORY).numpy().tobytes())

    def write(self, tensors: Mapping[str, Tensor], history: Any) -> None:
        layout = torch.contiguous_format
        plain = {
            k: v.detach().to("cpu", memory_format=layout, copy=True) for k, v in tensors.items()
        }
        text = bytearray(json.dumps(history).encode())
        plain[_HISTORY] = torch.frombuffer(text, dtype=torch.uint8)
        plain[_CHECKSUM] = torch.tensor(_checksum(plain))
        with replacing(self.path) as partial:
            partial.write_bytes(save(plain))
