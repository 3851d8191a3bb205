"""PSNR, SSIM, JSON and the difference image of `tiletrace compare`."""

import json

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image


@pytest.fixture
def images(tmp_path):
    """Writes a.png and b.png, and returns their values."""
    random = np.random.default_rng(0)
    first = random.integers(40, 200, (17, 23, 3))
    second = first + random.integers(-20, 20, first.shape)
    second[3, 5] = first[3, 5] + 50
    for name, values in (("a.png", first), ("b.png", second)):
        Image.fromarray(values.astype(np.uint8)).save(tmp_path / name)
    return first / 255, second / 255


def compute_ssim(first, second):
    weights = np.exp(-0.5 * (np.arange(-5, 6) / 1.5) ** 2)
    window = np.outer(weights, weights) / weights.sum() ** 2

    def blur(values):
        return (sliding_window_view(values, (11, 11), (0, 1)) * window).sum(axis=(3, 4))

    a, b = blur(first), blur(second)
    variances = blur(first**2) - a**2 + blur(second**2) - b**2
    structure = (2 * (blur(first * second) - a * b) + 0.03**2) / (variances + 0.03**2)
    return np.mean((2 * a * b + 0.01**2) / (a**2 + b**2 + 0.01**2) * structure)


def test_metrics_follow_their_definitions(tiletrace, tmp_path, images):
    report = json.loads(tiletrace("compare", "a.png", "b.png", "--json", cwd=tmp_path).stdout)
    expected_psnr = -10 * np.log10(np.mean((images[0] - images[1]) ** 2))
    assert report["psnr"] == pytest.approx(expected_psnr, abs=1e-3)
    assert report["ssim"] == pytest.approx(compute_ssim(*images), abs=1e-5)
    assert report["max_srgb_difference"] == pytest.approx(50 / 255, abs=1e-5)
    assert (
        f"{expected_psnr:.2f}"[:-1] in tiletrace("compare", "a.png", "b.png", cwd=tmp_path).stdout
    )


def test_undefined_metrics_are_null(tiletrace, tmp_path):
    Image.new("RGB", (10, 30), "red").save(tmp_path / "a.png")
    report = json.loads(tiletrace("compare", "a.png", "a.png", "--json", cwd=tmp_path).stdout)
    assert (report["psnr"], report["ssim"], report["identical"]) == (None, None, True)


def test_difference_images(tiletrace, tmp_path, images, read_pfm):
    for name in ("d.png", "d.pfm"):
        tiletrace("compare", "a.png", "b.png", "--difference", name, cwd=tmp_path)
    brightness = np.asarray(Image.open(tmp_path / "d.png")).sum(axis=2)
    assert np.unravel_index(brightness.argmax(), brightness.shape) == (3, 5)
    first, second = (((values + 0.055) / 1.055) ** 2.4 for values in images)
    assert read_pfm(tmp_path / "d.pfm") == pytest.approx(np.abs(first - second), abs=1e-5)


@pytest.mark.usefixtures("images")
def test_difference_does_not_overwrite_an_input(tiletrace, tmp_path):
    original = (tmp_path / "b.png").read_bytes()
    assert (
        tiletrace("compare", "a.png", "b.png", "--difference=b.png", cwd=tmp_path).returncode != 0
    )
    assert (tmp_path / "b.png").read_bytes() == original
