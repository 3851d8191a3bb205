"""glTF light units, cameras, tolerated errors, tangents and coplanar decals."""

import numpy as np
import pytest
from cases import CASES, DARK, FLAT, SMALL, get_center_color
from test_views import read_exr

GLTF = CASES / "gltf"


def test_light_units_are_continuous(render, device):
    colors = [
        get_center_color(render(GLTF / name, *DARK, *SMALL, "--device", device))
        for name in ("light500.gltf", "light501.gltf")
    ]
    assert colors[0] == pytest.approx([500 / 12**2 / np.pi] * 3, rel=0.05)
    assert colors[1] == pytest.approx(colors[0], rel=0.02)


def test_photometric_lights_and_emission_keep_their_ratio(render, device):
    image = render(GLTF / "physical_emission.glb", *DARK, *SMALL, "--device", device)
    wall = image[8:12, 8:12].mean()
    assert 0.2 < wall < 1
    assert get_center_color(image).mean() / wall == pytest.approx(7.85, rel=0.01)


def test_a_hidden_node_keeps_its_camera(render):
    image = render(GLTF / "hidden_camera.gltf", "--env=1,1,1", "--size=48x48", "--spp=4")
    # The square covers 91% of the first camera's width, and 27% of the second's.
    assert image[4:8, 4:8].mean() < 0.9


@pytest.mark.parametrize(
    ("name", "warning"),
    [
        ("camera_null.glb", "cameras[0].perspective.yfov"),
        ("json_nan.glb", "NaN"),
        ("chunk_length.glb", "binary chunk's length is 64"),
    ],
)
def test_an_unneeded_invalid_field_is_a_warning(tiletrace, read_pfm, tmp_path, name, warning):
    output = tmp_path / "a.pfm"
    arguments = ("render", GLTF / name, *FLAT, *SMALL, "-o", output)
    result = tiletrace(*arguments)
    assert result.returncode == 0, result.stderr
    assert warning in result.stderr
    assert get_center_color(read_pfm(output)) == pytest.approx([0.8, 0.1, 0.1], rel=0.02)
    assert tiletrace(*arguments, "--strict").returncode == 1


def test_min_version_is_an_error(tiletrace, tmp_path):
    result = tiletrace("render", GLTF / "minversion.gltf", "-o", tmp_path / "a.pfm")
    assert result.returncode == 1
    assert "asset.minVersion" in result.stderr


def test_missing_tangents_follow_mikktspace(tiletrace, tmp_path, device):
    normals = []
    for name in ("tan0", "tan1"):
        options = ("--size=48x48", "--spp=1", "--passes=normal", "--device", device)
        result = tiletrace("render", GLTF / f"{name}.gltf", "-o", tmp_path / "a.exr", *options)
        assert result.returncode == 0, result.stderr
        channels = read_exr(tmp_path / "a.exr")
        normals.append(np.stack([channels[f"normal.{axis}"] for axis in "XYZ"], axis=2))
    assert np.count_nonzero(normals[1].any(axis=2)) > 500
    assert np.linalg.norm(normals[0] - normals[1], axis=2).max() < np.radians(1)


def test_a_coplanar_decal_renders_like_a_raised_one(render, device):
    options = ("--env=1,1,1", "--eye=1,1,4", "--target=0,0,0", *SMALL, "--device", device)
    image = render(CASES / "coplanar_decal" / "tilted_blend.glb", *options)
    expected = render(CASES / "coplanar_decal" / "control.glb", *options)
    assert np.abs(image - expected).mean() < 0.002


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0)])
def test_stacked_obj_decals_with_six_digits_are_visible(render, tmp_path, device, order):
    layers = [("gray", 2), ("red", 0.7), ("gray", 0.25)]
    lines = ["mtllib a.mtl"]
    for material, size in (layers[i] for i in order):
        for x, y in size * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]):
            lines.append(f"v {x:.6f} {y:.6f} {0.31234567 * x + 0.17654321 * y:.6f}")
        lines += [f"usemtl {material}", "f -4 -3 -2 -1"]
    (tmp_path / "a.obj").write_text("\n".join(lines))
    (tmp_path / "a.mtl").write_text("newmtl gray\nKd 0.5 0.5 0.5\nnewmtl red\nKd 0.8 0.1 0.1\n")
    green = render(tmp_path / "a.obj", *FLAT, *SMALL, "--device", device)[..., 1]
    assert green[21:27, 21:27] == pytest.approx(np.full((6, 6), 0.5), abs=0.02)
    assert green[12:16, 12:36] == pytest.approx(np.full((4, 24), 0.1), abs=0.02)
