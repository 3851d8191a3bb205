"""Ordinary and corrupt mesh files, and variants of the image formats."""

import shutil

import numpy as np
import pytest
from cases import CASES, FLAT, FRONT_VIEW, SMALL, get_center_color
from PIL import Image

IMAGE_COLORS = [
    ("blender_layers.exr", (0.25, 0.25, 0.25)),
    ("max15.ppm", (1, 1, 1)),
    ("oldrle.hdr", (1, 1, 1)),
    ("s1x4.jpg", (0.578, 0.021, 0.021)),
]


@pytest.fixture
def render_center(render, device):
    def render_center_color(scene, *options):
        return get_center_color(render(scene, *SMALL, "--device", device, *options), radius=8)

    return render_center_color


def test_gray_kd_does_not_darken_a_texture(render_center):
    color = render_center(CASES / "furniture_mtl/kd02.obj", *FLAT)
    assert color[0] == pytest.approx(0.587, abs=0.015)


def test_meshlab_default_specular_is_ignored(render_center):
    color = render_center(CASES / "specular_highlight/scan.obj", *FLAT)
    assert color[0] == pytest.approx(0.007, abs=0.001)
    assert (color == render_center(CASES / "specular_highlight/control.obj", *FLAT)).all()


def test_mtl_without_newmtl_is_used(render_center):
    color = render_center(CASES / "ambient_map_only/bare_kd.obj", *FLAT, "--strict")
    texel = np.array(Image.open(CASES / "ambient_map_only/t.png").convert("RGB"))[0, 0] / 255
    assert color == pytest.approx(((texel + 0.055) / 1.055) ** 2.4, abs=0.01)


def test_obj_objects_have_ids_in_file_order(tiletrace, tmp_path, device):
    options = (*FLAT, *SMALL, "--passes=object", "--device", device, "-o", tmp_path / "a.png")
    assert tiletrace("render", CASES / "passes/three_objects.obj", *options).returncode == 0
    (ids,) = tmp_path.glob("*object*.png")
    assert list(np.array(Image.open(ids))[24, [8, 24, 40]]) == [1, 2, 3]


@pytest.mark.parametrize("name", ["unused.obj", "tip.stl"])
def test_non_finite_vertex_leaves_the_square(render, tmp_path, device, name):
    square = tmp_path / "square.obj"
    square.write_text("v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n")
    options = (*FLAT, *SMALL, "--device", device)
    expected = render(square, *options)
    assert render(CASES / "non_finite_vertex" / name, *options) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("non_finite_vertex/unused.obj", "unused.obj:9: the position of vertex 5 is not finite"),
        ("non_finite_vertex/tip.stl", "dropped 1 of 3 triangles"),
        ("damaged/obj_nultail.obj", "obj:12: the text contains 4000 NUL bytes"),
        ("damaged/ply_undercount.ply", "an element count in the header is too low"),
        ("damaged/degenerate.obj", "no face has any area"),
    ],
)
def test_data_loss_warns_and_fails_under_strict(tiletrace, tmp_path, name, cause):
    arguments = ("render", CASES / name, *FLAT, "--size=8x8", "--spp=1", "-o", tmp_path / "a.png")
    for options, status in (((), 0), (("--strict",), 1)):
        result = tiletrace(*arguments, *options)
        assert result.returncode == status and cause in result.stderr


def test_infinite_sun_equals_the_largest_half_float(render, device):
    options = (CASES / "extreme_sun/floor.obj", *SMALL, "--eye=0,2,1", "--target=0,0,0")
    infinite, finite = (
        render(*options, "--device", device, "--env", CASES / "extreme_sun" / name)
        for name in ("sun_inf.exr", "sun_65504.exr")
    )
    assert (infinite == finite).all()
    assert get_center_color(infinite) == pytest.approx(50, rel=0.2)


@pytest.mark.parametrize(("name", "expected"), IMAGE_COLORS)
def test_image_variant_as_environment(render_center, name, expected):
    color = render_center(CASES / "images/far.obj", *FRONT_VIEW, "--env", CASES / "images" / name)
    assert color == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("name", "expected"), IMAGE_COLORS)
def test_image_variant_as_texture(render_center, tmp_path, name, expected):
    shutil.copy(CASES / "images" / name, tmp_path)
    scene = shutil.copy(CASES / "ambient_map_only/bare_kd.obj", tmp_path)
    (tmp_path / "bare_kd.mtl").write_text(f"newmtl a\nmap_Kd {name}\n")
    assert render_center(scene, *FLAT, "--strict") == pytest.approx(expected, abs=0.01)


# The expected values are the image means of Mitsuba 3.9.1.
@pytest.mark.parametrize(
    ("name", "expected"),
    [("env-aces.xml", (0.672, 0.0885, 0.0247)), ("env-rgba.xml", (0.264, 0.180, 0.144))],
)
def test_exr_primaries_and_alpha_match_mitsuba(render, device, name, expected):
    image = render(CASES / "mitsuba" / name, "--spp=64", "--device", device)
    assert image.mean(axis=(0, 1)) == pytest.approx(expected, rel=0.015)
