"""Renders small scenes with tiletrace and with Mitsuba 3, and compares them statistically.

Needs `pip install mitsuba numpy pytest`. TILETRACE_BINARY names the program (build/tiletrace),
and TILETRACE_TEST_DEVICE its device (cpu).
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

mi = pytest.importorskip("mitsuba")

import numpy as np  # noqa: E402
from numpy.typing import NDArray  # noqa: E402
from peer_scenes import PERTURBED_PAIRS, SCENES, write_assets  # noqa: E402
from peer_variants import CASES, VARIANTS  # noqa: E402

Pixels = NDArray[np.float64]

BINARY = Path(os.environ.get("TILETRACE_BINARY", Path(__file__).parents[2] / "build/tiletrace"))
DEVICE = os.environ.get("TILETRACE_TEST_DEVICE", "cpu")

# The variance across Mitsuba's runs estimates the noise.
RUN_COUNT = 24
SAMPLES_PER_RUN = 20
TILETRACE_SAMPLE_COUNT = 512

# Block size in pixels (0 is the full image), then the allowed difference: in standard errors,
# plus a fraction of the value, plus a constant. Small blocks find shifts, and large ones bias.
TOLERANCES = ((1, 7, 0.02, 0.01), (4, 6, 0.01, 0.001), (0, 5, 0.003, 1e-9))

pytestmark = pytest.mark.skipif(not BINARY.exists(), reason=f"{BINARY} is not built")


@pytest.fixture(scope="module")
def directory(tmp_path_factory: pytest.TempPathFactory) -> Path:
    mi.set_variant("scalar_rgb")
    mi.set_log_level(mi.LogLevel.Error)
    path = tmp_path_factory.mktemp("peer")
    shutil.copytree(CASES, path / "cases")
    for name in ("aces.exr", "rgba.exr", "la.png"):
        shutil.copy(CASES / name, path)
    write_assets(path)
    return path


def render_with_tiletrace(directory: Path, xml: str) -> Pixels:
    scene, image = directory / "tiletrace.xml", directory / "tiletrace.pfm"
    scene.write_text(xml)
    options = ["--spp", str(TILETRACE_SAMPLE_COUNT), "--device", DEVICE, "--strict"]
    subprocess.run([BINARY, "render", scene, "-o", image, *options], check=True, timeout=120)
    return np.array(mi.Bitmap(str(image)), dtype=np.float64)


def render_with_mitsuba(directory: Path, xml: str) -> Pixels:
    (directory / "mitsuba.xml").write_text(xml)
    scene = mi.load_file(str(directory / "mitsuba.xml"))
    runs = [np.array(mi.render(scene, seed=seed, spp=SAMPLES_PER_RUN)) for seed in range(RUN_COUNT)]
    return np.array(runs, dtype=np.float64)[..., :3]  # any AOVs follow the color


def compute_block_means(images: Pixels, block_size: int) -> Pixels:
    *runs, height, width, _ = images.shape
    row_count, column_count = (block_size, block_size) if block_size else (height, width)
    blocks = images.reshape(
        *runs, height // row_count, row_count, width // column_count, column_count, 3
    )
    return np.asarray(blocks.mean(axis=(-4, -2)))


def compute_neighborhood_means(image: Pixels) -> Pixels:
    padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), mode="edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(0, 1))
    return np.asarray(windows.mean(axis=(-2, -1)))


def compute_normalized_error(actual: Pixels, runs: Pixels) -> float:
    """Returns the maximum difference between block means, divided by its tolerance."""
    assert actual.shape == runs.shape[1:]
    assert np.isfinite(actual).all()
    assert runs.mean() > 0.01, "the Mitsuba image is black, so the comparison is vacuous"
    max_error = 0.0
    for block_size, standard_error_count, fraction, constant in TOLERANCES:
        blocks = compute_block_means(runs, block_size)
        expected = blocks.mean(axis=0)
        variance = blocks.var(axis=0, ddof=1) * (
            1 / RUN_COUNT + SAMPLES_PER_RUN / TILETRACE_SAMPLE_COUNT
        )
        # A block that sampled no rare high-contribution path underestimates its variance.
        variance = np.maximum(variance, compute_neighborhood_means(variance))
        tolerance = standard_error_count * np.sqrt(variance) + fraction * expected + constant
        max_error = max(
            max_error,
            float((np.abs(compute_block_means(actual, block_size) - expected) / tolerance).max()),
        )
    return max_error


def assert_matches_mitsuba(directory: Path, xml: str) -> None:
    actual, runs = render_with_tiletrace(directory, xml), render_with_mitsuba(directory, xml)
    error = compute_normalized_error(actual, runs)
    assert error < 1, f"mean {actual.mean(axis=(0, 1))}, expected {runs.mean(axis=(0, 1, 2))}"


@pytest.mark.parametrize("name", SCENES)
def test_matches_mitsuba(directory: Path, name: str) -> None:
    assert_matches_mitsuba(directory, SCENES[name])


@pytest.mark.parametrize("name", sorted(path.stem for path in CASES.glob("*.xml")))
def test_case_matches_mitsuba(directory: Path, name: str) -> None:
    assert_matches_mitsuba(directory / "cases", (CASES / f"{name}.xml").read_text())


@pytest.mark.parametrize("name", VARIANTS)
def test_variant_matches_mitsuba(directory: Path, name: str) -> None:
    assert_matches_mitsuba(directory, VARIANTS[name])


@pytest.mark.parametrize("name", PERTURBED_PAIRS)
def test_perturbed_scene_does_not_match(directory: Path, name: str) -> None:
    tiletrace_xml, mitsuba_xml = PERTURBED_PAIRS[name]
    assert (
        compute_normalized_error(
            render_with_tiletrace(directory, tiletrace_xml),
            render_with_mitsuba(directory, mitsuba_xml),
        )
        > 1
    )
