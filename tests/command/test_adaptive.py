"""Adaptive sampling: --noise-threshold and --time-limit."""

from pathlib import Path

import numpy as np
import pytest
from cases import CASES
from renders import SMALL_OPTIONS, Render, compute_relative_mse, read_json


def test_a_noise_threshold_is_reached_with_fewer_samples(
    render: Render, cornell_box: Path, device: str, tmp_path: Path
) -> None:
    # With this field of view, most of the image is constant background.
    options = (cornell_box, "--size=64x48", "--fov=90", "--device", device)
    reference = render(*options, "--spp=4096", "--seed=1")
    image = render(*options, "--noise-threshold=0.007", "--stats", tmp_path / "stats.json")
    stats = read_json(tmp_path / "stats.json")
    assert 0.006 < stats["noise"] <= 0.007
    assert 0.005 < np.sqrt(compute_relative_mse(image, reference)) < 0.009
    assert image.mean() == pytest.approx(reference.mean(), rel=0.02)
    uniform = render(*options, "--spp", round(3 * stats["spp"]))
    assert compute_relative_mse(image, reference) < compute_relative_mse(uniform, reference)
    assert np.array_equal(image, render(*options, "--noise-threshold=0.007"))


def test_time_limit_ends_the_render_and_samples_every_pixel(
    render: Render, cornell_box: Path, device: str, tmp_path: Path
) -> None:
    options = (cornell_box, "--size=700x400", "--device", device, "--env=1,1,1", "--max-bounces=0")
    image = render(*options, "--fov=120", "--time-limit=0.001 ms")
    assert (image[:, :20] == 1).all()
    options = (cornell_box, *SMALL_OPTIONS, "--device", device)
    render(*options, "--time-limit=0.3s", "--stats", tmp_path / "stats.json")
    assert read_json(tmp_path / "stats.json")["seconds"]["render"] >= 0.3


def test_spp_limits_an_adaptive_render(render: Render, cornell_box: Path, device: str) -> None:
    for sample_count in (1, 3, 100):
        options = (cornell_box, *SMALL_OPTIONS, "--spp", sample_count, "--device", device)
        assert np.array_equal(render(*options, "--time-limit=1h"), render(*options))


def test_noise_free_image_stops_at_the_minimum_sample_count(
    render: Render, cornell_box: Path, tmp_path: Path
) -> None:
    background_view = ("--eye=0,100,0", "--target=0,200,1", "--env=0.5")
    image = render(
        cornell_box,
        *SMALL_OPTIONS,
        *background_view,
        "--time-limit=1h",
        "--stats",
        tmp_path / "stats.json",
    )
    assert (image == 0.5).all() and read_json(tmp_path / "stats.json")["spp"] == 32


BULB = (CASES / "small_emitter/bulb.xml").read_text()
VISIBLE_EMITTER = """<shape type="sphere"><point name="center" value="0,0,-1.2"/>
  <float name="radius" value="0.3"/><emitter type="area"/></shape></scene>"""


@pytest.mark.parametrize("text", [BULB, BULB.replace("</scene>", VISIBLE_EMITTER)])
@pytest.mark.parametrize("options", [(), ("--noise-threshold=0.02",)])
def test_finding_no_light_is_not_convergence(tiletrace, tmp_path, device, text, options):
    (tmp_path / "a.xml").write_text(text)
    arguments = ("--size=24x24", "--time-limit=1", "--device", device, "--stats=stats.json")
    result = tiletrace("render", "a.xml", "-o", "a.pfm", *arguments, *options, cwd=tmp_path)
    stats = read_json(tmp_path / "stats.json")
    assert stats["seconds"]["render"] >= 1
    # A GPU may find the light within the time limit.
    assert stats["noise"] is None or stats["noise"] > 0.02
    assert "noise 0," not in result.stdout


def test_search_for_light_ends_without_a_time_limit(tiletrace, tmp_path):
    # The emitter is below the floor, so the image really is black.
    (tmp_path / "a.xml").write_text(BULB.replace("0,0,4", "0,0,-40"))
    arguments = ("--size=512x512", "--fov=120", "--noise-threshold=0.02", "--stats=stats.json")
    result = tiletrace("render", "a.xml", "-o", "a.pfm", *arguments, cwd=tmp_path)
    assert result.returncode == 0 and "--noise-threshold was not reached" in result.stderr
    stats = read_json(tmp_path / "stats.json")
    assert (stats["spp"], stats["noise"]) == (128, None)


@pytest.mark.parametrize(
    ("scene", "options"),
    [
        ("stray_geometry/control.obj", ("--env=0,0,0",)),
        ("small_emitter/bulb.xml", ("--target=0,-9,1",)),
        ("small_emitter/bulb.xml", ("--max-bounces=0",)),
    ],
)
def test_provably_black_image_converges(render, tmp_path, scene, options):
    stats_file = tmp_path / "stats.json"
    render(CASES / scene, *SMALL_OPTIONS, *options, "--time-limit=1h", "--stats", stats_file)
    stats = read_json(stats_file)
    assert (stats["spp"], stats["noise"]) == (32, 0)
