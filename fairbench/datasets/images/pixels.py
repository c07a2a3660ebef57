"""Decode images once, into a memory-mapped cache."""

import hashlib
import io
import json
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from fairbench.core.cache import cache_folder
from fairbench.core.data import Array
from fairbench.core.draws import digest
from fairbench.core.errors import InputError
from fairbench.core.files import make_room, mark_used, replacing
from fairbench.datasets.images.files import Files

MOST_BYTES = 2**35
_VERSION = 1
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")  # none starts another program


def decoded(files: Files, names: Sequence[str], side: int) -> tuple[Array, list[str]]:
    """Pixels as (images, 3, side, side), and a hash of each whole picture; "" if unreadable."""
    if (size := len(names) * 3 * side**2) > MOST_BYTES:
        raise InputError(
            f"{len(names):,} images of {side} px take {size / 2**30:.0f} GiB, and the limit is "
            f"{MOST_BYTES >> 30} GiB. Lower image_size or max_images."
        )
    key = digest(_VERSION, str(files.path.resolve()), files.stamps(names), side)
    path = cache_folder("images") / f"{key}.npy"
    if held := _read(path):
        return held
    make_room(path)
    hashes = [""] * len(names)
    with replacing(path) as partial:
        pixels = np.lib.format.open_memmap(partial, "w+", np.uint8, (len(names), 3, side, side))
        for index in sorted(range(len(names)), key=lambda index: files.position(names[index])):
            if picture := _decode(files, names[index], side):
                pixels[index], hashes[index] = picture
        pixels.flush()
        checksum = _checksum(pixels, hashes)
        del pixels
    with replacing(path.with_suffix(".json")) as partial:
        partial.write_text(json.dumps([checksum, hashes]))
    return np.load(path, mmap_mode="r"), hashes


def _checksum(pixels: Array, hashes: Sequence[str]) -> int:
    return zlib.crc32(pixels.data, zlib.crc32(repr((pixels.shape, hashes)).encode()))


def _read(path: Path) -> tuple[Array, list[str]] | None:
    try:
        checksum, hashes = json.loads(path.with_suffix(".json").read_text())
        pixels = np.load(path, mmap_mode="r")
    except (OSError, ValueError, TypeError, EOFError):
        return None
    mark_used(path)
    mark_used(path.with_suffix(".json"))
    return (pixels, hashes) if checksum == _checksum(pixels, hashes) else None


def _decode(files: Files, name: str, side: int) -> tuple[Array, str] | None:
    """The upright picture's central square."""
    try:
        with Image.open(io.BytesIO(files.read(name)), formats=_FORMATS) as opened:
            image = ImageOps.exif_transpose(opened)
            if image.mode.startswith("I"):  # 16 bits, which `convert` would clip to white
                image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
            image = image.convert("RGB")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None
    hashed = hashlib.blake2b(repr(image.size).encode() + image.tobytes(), digest_size=12)
    square = ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC)
    return np.asarray(square).transpose(2, 0, 1), hashed.hexdigest()
