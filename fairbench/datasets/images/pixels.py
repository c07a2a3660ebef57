"""Decode images once, into a memory-mapped cache."""

import hashlib
import io
import json
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from fairbench.core.cache import cache_folder
from fairbench.core.data import Array
from fairbench.core.draws import digest
from fairbench.core.errors import InputError
from fairbench.core.files import make_room, mark_used, replacing
from fairbench.datasets.images.files import Files

MOST_BYTES = 2**35
_VERSION = 2
_DEPTHS = (8, 10, 12, 14, 16)
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")  # none starts another program


class Decoded(NamedTuple):
    pixels: Array  # (images, 3, side, side)
    hashes: list[str]  # of each whole picture; "" if it is unreadable
    notes: list[str]


def decoded(files: Files, names: Sequence[str], side: int) -> Decoded:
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
        deep: dict[int, tuple[float, float]] = {}
        for index in sorted(range(len(names)), key=lambda index: files.position(names[index])):
            if (values := _decode(files, names[index])) is None:
                continue
            hashed = hashlib.blake2b(repr(values.shape).encode() + values.tobytes(), digest_size=12)
            hashes[index] = hashed.hexdigest()
            if values.dtype == np.uint8:
                pixels[index] = _square(values, side)
            else:
                deep[index] = float(values.min()), float(values.max())
        notes = []
        if deep:  # one range for all, so that a dark picture stays darker than a bright one
            low, high = _range(np.array(list(deep.values())))
            notes.append(f"Pixel values from {low:g} to {high:g} are scaled to [0, 1].")
            for index in deep:
                levels = np.rint(
                    (np.array(_decode(files, names[index]), float) - low) / (high - low) * 255
                )
                pixels[index] = _square(levels.astype(np.uint8), side)
        pixels.flush()
        checksum = _checksum(pixels, hashes)
        del pixels
    with replacing(path.with_suffix(".json")) as partial:
        partial.write_text(json.dumps([checksum, hashes, notes]))
    return Decoded(np.load(path, mmap_mode="r"), hashes, notes)


def _checksum(pixels: Array, hashes: Sequence[str]) -> int:
    return zlib.crc32(pixels.data, zlib.crc32(repr((pixels.shape, hashes)).encode()))


def _read(path: Path) -> Decoded | None:
    try:
        checksum, hashes, notes = json.loads(path.with_suffix(".json").read_text())
        pixels = np.load(path, mmap_mode="r")
    except (OSError, ValueError, TypeError, EOFError):
        return None
    mark_used(path)
    mark_used(path.with_suffix(".json"))
    return Decoded(pixels, hashes, notes) if checksum == _checksum(pixels, hashes) else None


def _range(extremes: Array) -> tuple[float, float]:
    """The narrowest usual range that holds these values, or else their own."""
    low, high = extremes.min(), extremes.max()
    tops = [top for bits in (1, *_DEPTHS) if (top := 2**bits - 1) >= high]
    if low >= 0 and tops and high > tops[0] / 4:
        return 0, tops[0]
    return min(low, 0), high if high > min(low, 0) else high + 1


def _decode(files: Files, name: str) -> Array | None:
    """The upright picture: 8-bit RGB, or else its values at their full depth."""
    try:
        content = files.read(name)
        with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
            has_16_bits = image.mode.startswith("RGB") and bool(
                re.search(r"RGB.?;16[BLN]", str(image.tile))
            )
            upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith(("I", "F")):
            return np.nan_to_num(np.asarray(upright, np.float32), posinf=0, neginf=0)
        values = np.asarray(upright.convert("RGB"))
        return values.astype(np.uint16) << 8 | _low_bytes(content) if has_16_bits else values
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return None


def _low_bytes(content: bytes) -> Array:
    """Of 16-bit color, Pillow keeps the high bytes. Told the other byte order, it keeps the low."""

    def swapped(mode: str) -> str:
        return mode[:-1] + ("L" if mode.endswith("B") else "B")

    with Image.open(io.BytesIO(content), formats=_FORMATS) as image:
        image.tile = [
            tile._replace(args=swapped(a) if isinstance(a, str) else (swapped(a[0]), *a[1:]))
            for tile in image.tile
            if (a := tile.args)
        ]
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))


def _square(values: Array, side: int) -> Array:
    """The central square, with channels first."""
    image = Image.fromarray(values).convert("RGB")
    return np.asarray(ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC)).transpose(
        2, 0, 1
    )
