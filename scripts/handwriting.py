"""Measures `labtool predict` on MNIST's test digits, saved as people's pictures are."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageFilter

from commands import run
from numpy_labs import Array, load

STYLES = ("paper", "photograph", "chalk", "transparent", "fine pen", "turned")
PER_STYLE = 400


def save(digit: Array, style: str, path: Path, random: np.random.Generator) -> Path:
    side = int(random.integers(140 if style == "fine pen" else 40, 400))
    ink = Image.fromarray(digit).resize((side, side), Image.Resampling.BICUBIC)
    if style == "fine pen":
        ink = ink.filter(ImageFilter.MinFilter(side // 56 * 2 + 1)).point(lambda grey: min(255, 2 * grey))
    width, height = (int(side * random.uniform(1, 2.5)) for _ in range(2))
    field = Image.new("L", (width, height))
    field.paste(ink, (int(random.integers(width - side + 1)), int(random.integers(height - side + 1))))
    cover = np.asarray(field)[..., None] / 255

    light, dark = random.uniform(170, 255) - random.uniform(0, 20, 3), random.uniform(0, 130, 3) * random.random(3)
    paper, pen = (dark, light) if style == "chalk" else (light, dark)
    pixels = paper * (1 - cover) + pen * cover
    if style == "photograph":
        pixels = pixels * np.linspace(1, 0.75, width)[:, None] + random.normal(0, 5, pixels.shape)
    if style == "transparent":
        pixels = np.dstack([np.broadcast_to(pen, pixels.shape), 255 * cover])
    picture, exif = Image.fromarray(pixels.clip(0, 255).astype(np.uint8)), Image.Exif()
    if style == "turned":
        picture, exif[ExifTags.Base.Orientation] = picture.transpose(Image.Transpose.ROTATE_90), 6
    is_png = style == "transparent" or (style != "photograph" and random.random() < 0.5)
    path = path.with_suffix(".png" if is_png else ".jpg")
    picture.save(path, exif=exif, quality=int(random.integers(60, 95)))
    return path


def main() -> int:
    data, random = load(), np.random.default_rng(int(sys.argv[1]) if sys.argv[1:] else 0)
    with tempfile.TemporaryDirectory() as scratch:
        trained = run("lab3-softmax", "--deskew", "--epochs=30", "--out", Path(scratch) / "out")["runs"][0]
        shares = []
        for style in STYLES:
            chosen = random.choice(len(data.y_test), PER_STYLE, replace=False)
            files = [save(data.x_test[i], style, Path(scratch) / f"{style}-{i}", random) for i in chosen]
            answers = run("labtool", "predict", Path(trained["folder"]) / "model.json", *files)["predictions"]
            shares.append(np.mean([answer["class"] for answer in answers] == data.y_test[chosen]))
            print(f"{style}: {shares[-1]:.1%}", flush=True)
    print(f"all: {np.mean(shares):.1%}, against {trained['test_accuracy']:.1%} on the test set itself")
    return int(np.mean(shares) < 0.92)


if __name__ == "__main__":
    sys.exit(main())
