"""Models and pictures on other scales than ours."""

import struct
import zlib

import numpy as np
import pandas as pd
import pytest
import torch
from panels import load
from PIL import Image
from torch import nn

import fairbench
from fairbench.core.errors import InputError


class Then(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def confident(outputs=1):
    """A linear model whose probabilities round to 0 and 1, with rows that it gets right."""
    generator = torch.Generator().manual_seed(0)
    model = nn.Linear(20, outputs)
    model.weight.data = 50 * torch.randn(outputs, 20, generator=generator)
    model.bias.data = -model.weight.data.sum(1) / 2
    x = torch.rand(100, 20, generator=generator)
    return model, x, (model(x)[:, 0] > 0).long() if outputs == 1 else model(x).argmax(1)


@pytest.mark.parametrize("name", ["fgsm", "pgd", "cw"])
@pytest.mark.parametrize(
    ("outputs", "last"),
    [(1, nn.Sigmoid()), (1, Then(lambda z: z.sigmoid().squeeze(1))), (3, nn.Softmax(1))],
)
def test_probabilities_are_attacked_as_their_logits_are(name, outputs, last):
    model, x, y = confident(outputs)
    expected = fairbench.attack(model, x, y, name, seed=0)
    assert not torch.equal(expected, x)
    assert torch.equal(fairbench.attack(nn.Sequential(model, last), x, y, name, seed=0), expected)


@pytest.mark.parametrize("name", ["pgd", "cw"])
def test_defaults_follow_the_bounds(name):
    model, x, y = confident()
    on_255 = nn.Sequential(Then(lambda x: x / 255), model)
    found = fairbench.attack(on_255, 255 * x, y, name, bounds=(0, 255), seed=0) / 255
    expected = fairbench.attack(model, x, y, name, seed=0)
    assert float((found - x).norm() / (expected - x).norm()) == pytest.approx(1, rel=0.02)


def test_arguments_that_disagree_are_refused():
    model, x, y = confident()
    by_hand = nn.Sequential(model, Then(lambda z: 1 / (1 + (-z).exp())))
    for cause, changes in {
        "returns probabilities": {"model": by_hand},
        "far fewer than by chance": {"y": 1 - y},
        "class numbers from 0 to 1": {"y": y + 1},
        "8/255": {"eps": 8},
        "x lies within": {"bounds": (0, 255)},
        "must lie within": {"x": 255 * x},
        "cannot take x of shape": {"x": x.reshape(100, 4, 5)},
    }.items():
        with pytest.raises(InputError, match=cause):
            fairbench.attack(**{"model": model, "x": x, "y": y} | changes)


def color_png(path, values):
    """Pillow writes no 16-bit color."""
    rows = b"".join(b"\0" + row.repeat(3).astype(">u2").tobytes() for row in values)
    header = struct.pack(">IIBBBBB", *values.shape, 16, 2, 0, 0, 0)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = [struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks]
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@pytest.mark.parametrize(
    ("top", "form"),
    [(1023, "png"), (4095, "tif"), (65535, "png"), (1, "tif"), (4095, "color.png")],
)
def test_deep_pictures_keep_their_contrast(tmp_path, top, form):
    levels = np.random.default_rng(0).integers(256, size=(8, 8, 8))
    levels[0] //= 8  # a dark picture stays dark
    names = [f"{at}.{form}" for at in range(8)]
    for name, picture in zip(names, levels / 255 * top, strict=True):
        values = picture.astype(np.float32) if top == 1 else np.rint(picture).astype(np.uint16)
        if form == "color.png":
            color_png(tmp_path / name, values)
        else:
            Image.fromarray(values).save(tmp_path / name)
    labels = pd.DataFrame({"file": names, "y": [0, 1] * 4, "g": list("aabbaabb")})
    labels.to_csv(tmp_path / "labels.csv", index=False)
    for _ in ("decoded", "cached"):
        data = load(tmp_path, image_size=8)
        np.testing.assert_array_equal(data.rows.x, levels[:, None].repeat(3, 1))
        assert f"Pixel values from 0 to {top} are scaled to [0, 1]." in data.notes
