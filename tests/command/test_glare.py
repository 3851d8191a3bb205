"""End-to-end tests of --glare."""

import numpy as np
import pytest

SMALL_OPTIONS = ("--size", "96x72", "--spp", "4")
# The kernel's origin is its middle pixel, so it shifts the image one pixel to the right.
SHIFT_RIGHT = b"P5 3 1 255\n\x00\x00\xff"


def test_built_in_glare_lowers_the_peak_and_conserves_energy(render, scenes, device):
    original = render(scenes / "cornell.toml", *SMALL_OPTIONS, "--device", device)
    with_glare = render(scenes / "cornell.toml", *SMALL_OPTIONS, "--device", device, "--glare")
    assert with_glare.max() < original.max()
    assert with_glare.sum((0, 1), float) == pytest.approx(original.sum((0, 1), float), rel=1e-6)


def test_config_file_sets_the_glare_image(render, scenes, device, tmp_path):
    (tmp_path / "Shift.pgm").write_bytes(SHIFT_RIGHT)
    config_file = tmp_path / "config.toml"
    config_file.write_text(
        f"scene = '{scenes}/lamps.xml'\nglare_image = 'shift.pgm'\nglare_strength = 1"
    )
    original = render(scenes / "lamps.xml", *SMALL_OPTIONS, "--device", device)
    shifted = render(config_file, *SMALL_OPTIONS, "--device", device)
    np.testing.assert_allclose(shifted[:, 1:-1], original[:, :-2], rtol=1e-4, atol=1e-5)
    np.testing.assert_allclose(
        shifted[:, -1], original[:, -2] + original[:, -1], rtol=1e-4, atol=1e-5
    )


def test_a_missing_image_fails_and_writes_nothing(tiletrace, scenes, tmp_path):
    output = tmp_path / "a.png"
    result = tiletrace("render", scenes / "cornell.toml", "-o", output, "--glare-image", "no.exr")
    assert result.returncode == 1
    assert "no.exr" in result.stderr
    assert not output.exists()
