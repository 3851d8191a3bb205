"""The color behind the subject: --background, and --transparent in formats without alpha."""

import numpy as np
import pytest
from cases import CASES
from PIL import Image

BOX = CASES / "staging/white_box.gltf"
OPTIONS = ("--size=96x48", "--spp=16")


@pytest.fixture
def write_image(tiletrace, tmp_path):
    """Returns a function that runs a command and returns the 8-bit pixels of its output."""

    def run_and_read(name, *arguments):
        result = tiletrace(*arguments, "-o", tmp_path / name)
        assert result.returncode == 0, result.stderr
        return np.array(Image.open(tmp_path / name))

    return run_and_read


@pytest.mark.parametrize(
    ("options", "expected"), [((), (255, 255, 255)), (("--background=0,0,1",), (0, 0, 255))]
)
def test_transparent_jpeg_is_composited(write_image, options, expected):
    image = write_image("a.jpg", "render", BOX, *OPTIONS, "--transparent", *options)
    assert image[0, 0] == pytest.approx(expected, abs=1 if options else 0)


@pytest.mark.parametrize("name", ["a.png", "a.jpg"])
@pytest.mark.parametrize("tonemap", ["none", "neutral", "aces", "agx"])
def test_white_ignores_exposure_and_tone_map(write_image, name, tonemap):
    options = ("--background=1,1,1", "--exposure=-2", "--tonemap", tonemap)
    image = write_image(name, "render", BOX, *OPTIONS, *options)
    assert image.shape[2] == 3 and (image[:, :8] == 255).all() and image[24, 48].max() < 200


def test_saturated_subject_on_white_has_no_fringe(write_image):
    options = ("--env=1,1,1", "--exposure=3", "--background=1")
    assert (write_image("a.png", "render", BOX, *OPTIONS, *options) == 255).all()


def test_transparent_png_keeps_its_alpha(write_image):
    arguments = ("render", BOX, *OPTIONS, "--transparent")
    expected = write_image("a.png", *arguments)
    assert (write_image("b.png", *arguments, "--background=1,0,0") == expected).all()


def test_environment_still_lights_the_subject(render, device):
    options = (BOX, *OPTIONS, "--device", device, "--exposure=1")
    composited = render(*options, "--background=0.25,0.5,1")
    assert tuple(composited[0, 0]) == (0.25, 0.5, 1)
    assert (composited[22:26, 46:50] == render(*options)[22:26, 46:50]).all()
    assert not render(*options, "--transparent")[0, 0].any()


def test_merge_and_resume_keep_or_replace_the_background(tiletrace, write_image, tmp_path):
    arguments = ("render", BOX, *OPTIONS)
    red, green = "--background=1,0,0", "--background=0,1,0"
    parts = [tmp_path / f"{i}.ckpt" for i in range(2)]
    for i, part in enumerate(parts):
        assert tiletrace(*arguments, red, f"--part={i}/2", "--checkpoint", part).returncode == 0
    merged = ("--checkpoint", tmp_path / "merged.ckpt")
    expected = write_image("a.png", *arguments, red)
    assert (write_image("a.png", "merge", *parts, *merged) == expected).all()
    expected = write_image("a.png", *arguments, green)
    assert (write_image("a.png", "merge", *parts, green) == expected).all()
    assert (write_image("a.png", *arguments, green, *merged) == expected).all()
    opaque = tiletrace(*arguments, *merged, "-o", tmp_path / "a.png")
    assert opaque.returncode == 1 and "another --transparent" in opaque.stderr


def test_merge_rejects_a_background_for_opaque_parts(tiletrace, tmp_path):
    part = tmp_path / "a.ckpt"
    assert tiletrace("render", BOX, *OPTIONS, "--part=0/1", "--checkpoint", part).returncode == 0
    result = tiletrace("merge", part, "--background=1", "-o", tmp_path / "a.png")
    assert result.returncode == 2 and "--background needs parts" in result.stderr


def test_batch_reads_the_background_from_a_config_file(tiletrace, tmp_path):
    config = tmp_path / "box.toml"
    config.write_text(f'scene = "{BOX}"\nbackground = [0, 1, 0]\n')
    result = tiletrace(
        "batch", config, *OPTIONS, "--views=2", "--allow-read", CASES, "-o", tmp_path / "out"
    )
    assert result.returncode == 0, result.stderr
    corners = [
        Image.open(path).getpixel((0, 0)) for path in (tmp_path / "out").glob("box*/**/*.png")
    ]
    assert corners == [(0, 255, 0)] * 2


@pytest.mark.parametrize("value", ["255,255,255", "1,1", "white", "-1"])
def test_invalid_background_is_a_usage_error(tiletrace, tmp_path, value):
    result = tiletrace("render", BOX, f"--background={value}", "-o", tmp_path / "a.png")
    assert result.returncode == 2 and "--background" in result.stderr
