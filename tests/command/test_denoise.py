"""Denoising with Open Image Denoise: --denoise."""

import os
from pathlib import Path

import pytest
from cases import CASES
from renders import SMALL_OPTIONS, Render, Run, compute_relative_mse, read_json

requires_denoiser = pytest.mark.skipif(
    "TILETRACE_OIDN_LIBRARY" not in os.environ, reason="TILETRACE_OIDN_LIBRARY is not set"
)


@requires_denoiser
def test_denoising_has_less_error_than_four_times_the_samples(
    render: Render, cornell_box: Path, device: str
) -> None:
    options = (cornell_box, "--size=96x96", "--crop=8,32,80,60", "--device", device)
    reference = render(*options, "--spp=512", "--seed=1")
    denoised = render(*options, "--spp=8", "--denoise")
    assert compute_relative_mse(denoised, reference) < compute_relative_mse(
        render(*options, "--spp=32"), reference
    )


@requires_denoiser
def test_small_image_is_denoised_in_subpixels(
    render: Render, cornell_box: Path, tmp_path: Path
) -> None:
    options = (cornell_box, "--size=64x64", "--crop=4,20,56,40", "--device=cpu")
    reference = render(*options, "--spp=4096", "--seed=1")
    options += ("--spp=64", "--denoise")
    supersampled = render(*options, "--stats", tmp_path / "stats.json")
    # A checkpoint stores full pixels, so it disables subpixel denoising.
    full_pixel = render(*options, "--checkpoint", tmp_path / "a.ckpt")
    assert compute_relative_mse(supersampled, reference) < 0.8 * compute_relative_mse(
        full_pixel, reference
    )
    assert read_json(tmp_path / "stats.json")["spp"] == 64


@requires_denoiser
def test_denoising_leaves_a_transparent_background_empty(render: Render, cornell_box: Path) -> None:
    image = render(cornell_box, "--size=64x48", "--fov=90", "--spp=4", "--transparent", "--denoise")
    assert image.any() and not image[:, :8].any()


@requires_denoiser
@pytest.mark.parametrize("sample_count", [3, 16, 64])
def test_denoising_keeps_the_color_of_a_translucent_surface(
    render: Render, device: str, sample_count: int
) -> None:
    scene = CASES / "gltf/blend_a10.gltf"
    options = (scene, "--size=64x64", "--spp", sample_count, "--transparent", "--device", device)
    expected = render(*options).mean(axis=(0, 1))
    # At four samples per subpixel, the network itself shifts a mean by several percent.
    assert render(*options, "--denoise").mean(axis=(0, 1)) == pytest.approx(expected, rel=0.12)


def test_missing_denoiser_library_is_reported(
    tiletrace: Run, cornell_box: Path, tmp_path: Path
) -> None:
    options = ("render", cornell_box, *SMALL_OPTIONS, "--spp=1", "-o", tmp_path / "a.png")
    missing = {"TILETRACE_OIDN_LIBRARY": tmp_path / "missing.so"}
    result = tiletrace(*options, "--denoise", env=missing)
    assert result.returncode == 1 and "conda-forge openimagedenoise" in result.stderr
    assert tiletrace(*options, env=missing).returncode == 0


@requires_denoiser
def test_denoising_smooths_a_caught_shadow(render: Render, device: str) -> None:
    options = (CASES / "staging/variants.gltf", "--floor=shadow", "--background=1", "--env=1")
    options += ("--size=64x64", "--crop=0,52,64,12", "--zoom=0.8", "--device", device)
    reference = render(*options, "--spp=256", "--seed=1")
    errors = [
        compute_relative_mse(render(*options, "--spp=6", *denoise), reference)
        for denoise in ((), ("--denoise",))
    ]
    assert errors[1] < errors[0] / 3
