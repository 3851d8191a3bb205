"""--turntable and WebP output."""

import numpy as np
import pytest
from cases import CASES
from PIL import Image, ImageSequence

POINTS = CASES / "staging/points.ply"


def test_camera_circles_the_target(tiletrace, tmp_path, device):
    (tmp_path / "a.obj").write_text("v 1 0.5 0\n")
    view = ("--eye=0,0,9", "--target=0,0,0", "--ortho=4", "--size=64x64", "--point-radius=0.3")
    options = ("--turntable=4", "--transparent", "--spp=4", f"--device={device}")
    result = tiletrace("render", "a.obj", "-o", "a.webp", *view, *options, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    centers, milliseconds = [], 0
    with Image.open(tmp_path / "a.webp") as animation:
        assert animation.info["loop"] == 0
        for frame in ImageSequence.Iterator(animation):
            centers.append(np.argwhere(np.asarray(frame)[..., 3] > 127).mean(axis=0) + 0.5)
            milliseconds += frame.info["duration"]
    assert centers == pytest.approx(np.array([(24, 48), (24, 32), (24, 16), (24, 32)]), abs=0.5)
    assert milliseconds == round(4 * 1000 / 24)


def test_automatic_camera_fits_every_frame(tiletrace, tmp_path):
    options = ("--turntable=8", "--transparent", "--spp=2", "--size=40x64", "--point-radius=0.2")
    assert tiletrace("render", POINTS, "-o", tmp_path / "a.webp", *options).returncode == 0
    with Image.open(tmp_path / "a.webp") as animation:
        alpha = np.array([np.asarray(frame)[..., 3] for frame in ImageSequence.Iterator(animation)])
    assert len(alpha) == 8
    assert alpha.max(axis=(1, 2)).min() == 255
    assert alpha[:, 1:-1, 1:-1].sum() == alpha.sum()


def test_still_webp_matches_png(tiletrace, tmp_path, cornell_box):
    images = []
    for name in ("a.png", "a.webp"):
        tiletrace("render", cornell_box, "-o", tmp_path / name, "--size=48x48", "--spp=16")
        images.append(np.asarray(Image.open(tmp_path / name), float))
    assert np.abs(images[0] - images[1]).mean() < 8


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (("-o", "a.png", "--turntable=4"), "needs a .webp file"),
        (("-o", "a.webp", "--turntable=4", "--passes=depth"), "cannot be combined"),
        (("-o", "a.webp", "--size=16384x1"), "WebP's limit"),
    ],
)
def test_unsupported_outputs_are_usage_errors(tiletrace, tmp_path, options, expected_message):
    result = tiletrace("render", POINTS, *options, cwd=tmp_path)
    assert result.returncode == 2
    assert expected_message in result.stderr
