"""Automatic framing, and changes to a scene's own camera."""

import base64
import io
import json

import numpy as np
import pytest
from cases import CASES
from PIL import Image

STRAY = CASES / "stray_geometry"
CUBE = (STRAY / "control.obj").read_text()
CUBE_CORNERS = np.array([line.split()[1:] for line in CUBE.splitlines()[:8]], float)
CUBE_FACES = np.array([line.split()[1:] for line in CUBE.splitlines()[8:]], int) - 1


def make_box(center, size):
    """Returns the triangles' vertices."""
    return (CUBE_CORNERS * size + center)[CUBE_FACES]


def make_specks(centers, size):
    return np.array(centers)[:, np.newaxis] + size * np.eye(3)


def write_triangles(path, *parts):
    vertices = np.concatenate([np.reshape(part, (-1, 3)) for part in parts])
    lines = ["v {} {} {}".format(*vertex) for vertex in vertices]
    lines += [f"f {i} {i + 1} {i + 2}" for i in range(1, len(vertices), 3)]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture
def read_camera(tiletrace):
    def read_pose(scene, *options):
        result = tiletrace("info", scene, *options)
        assert result.returncode == 0, result.stderr
        rows = [line.replace(":", " ").split() for line in result.stdout.splitlines()]
        keys = ("eye", "target", "up")
        return {row[0]: [float(x) for x in row[1].split(",")] for row in rows if row[0] in keys}

    return read_pose


@pytest.mark.parametrize("name", ["zero_area.obj", "speck.obj"])
def test_stray_geometry_does_not_change_the_image(render, name):
    options = ("--size=24x24", "--spp=4")
    expected = render(STRAY / "control.obj", *options)
    assert expected.std() > 0.02
    assert render(STRAY / name, *options) == pytest.approx(expected, abs=1e-3)


STRAY_PARTS = {
    "collinear": np.outer([1, 2, 7], [100.1, -33.3, 71.7]),
    "nearby_line": [(0, 0, 0), (0, 2, 0), (0, 2, 0)],
    "spike": [(0, 0, 0), (0.1, 0, 0), (0, 0, -9e6)],
    "small_cube": make_box((0, -500, 40), 0.05),
    "nearby_speck": make_specks([(3, 0, 0)], 0.002),
    "nested_scales": make_specks([(20, 0, 0), (0, -3000, 0), (0, 0, 4e5)], 0.03),
    "dust": make_specks(np.random.default_rng(1).uniform(-100, 100, (900, 3)), 0.002),
}


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
@pytest.mark.parametrize("name", STRAY_PARTS)
def test_negligible_geometry_is_not_framed(read_camera, tmp_path, name, scale):
    cube = make_box(0, scale)
    expected = read_camera(write_triangles(tmp_path / "a.obj", cube))
    stray = np.multiply(STRAY_PARTS[name], scale)
    assert read_camera(write_triangles(tmp_path / "a.obj", stray, cube)) == expected


VISIBLE_PARTS = {
    "antenna": make_box((0, 2.5, 0), (1e-3, 4, 1e-3)),
    "segmented_wire": [make_box((0.55 + i / 10, 0, 0), (0.1, 1e-4, 1e-4)) for i in range(90)],
    "detached_wire": make_box((0, 3, 0), (4, 1e-3, 1e-3)),
    "satellite": make_box((4, 0, 0), 0.03),
    "distant_equal_objects": [make_box((x, x / 2, 0), 1) for x in (300, 900)],
}


@pytest.mark.parametrize("has_speck", [False, True])
@pytest.mark.parametrize("name", VISIBLE_PARTS)
def test_thin_and_separate_parts_are_framed(read_camera, tmp_path, name, has_speck):
    vertices = np.concatenate([make_box(0, 1), np.reshape(VISIBLE_PARTS[name], (-1, 3, 3))])
    low, high = vertices.min(axis=(0, 1)), vertices.max(axis=(0, 1))
    specks = make_specks([(0, 0, -1e4)], 0.01) if has_speck else []
    camera = read_camera(write_triangles(tmp_path / "a.obj", vertices, specks), "--framing=box")
    assert camera["target"] == pytest.approx((low + high) / 2, abs=1e-3)


def encode_uri(media_type, data):
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def write_two_cubes(path, material, vertex_alpha=1, texel_alphas=(255, 255)):
    """The first cube is opaque. The second, at x = 10, has `material` and a texture."""
    arrays = [make_box(0, 1), np.tile([1, 1, 1, vertex_alpha], 36), np.zeros((36, 2))]
    arrays = [array.astype("f4").tobytes() for array in arrays]
    png = io.BytesIO()
    Image.fromarray(np.array([[(255, 255, 255, a) for a in texel_alphas]], "u1")).save(png, "PNG")
    pbr = {"baseColorFactor": [1, 1, 1, material.get("alpha", 1)], "baseColorTexture": {"index": 0}}
    attributes = {"POSITION": 0, "COLOR_0": 1, "TEXCOORD_0": 2}
    document = {
        "asset": {"version": "2.0"},
        "buffers": [
            {"uri": encode_uri("application/octet-stream", data), "byteLength": len(data)}
            for data in arrays
        ],
        "bufferViews": [{"buffer": i, "byteLength": len(data)} for i, data in enumerate(arrays)],
        "accessors": [
            {"bufferView": i, "componentType": 5126, "count": 36, "type": kind}
            for i, kind in enumerate(("VEC3", "VEC4", "VEC2"))
        ],
        "images": [{"uri": encode_uri("image/png", png.getvalue())}],
        "textures": [{"source": 0}],
        "materials": [{"alphaMode": material["mode"], "pbrMetallicRoughness": pbr}],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0}}]},
            {"primitives": [{"attributes": attributes, "material": 0}]},
        ],
        "nodes": [{"mesh": 0}, {"mesh": 1, "translation": [10, 0, 0]}],
    }
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    ("material", "alphas", "expected_center"),
    [
        ({"mode": "BLEND", "alpha": 0}, {}, 0),
        ({"mode": "MASK", "alpha": 0.4}, {}, 0),
        ({"mode": "BLEND"}, {"vertex_alpha": 0}, 0),
        ({"mode": "BLEND"}, {"texel_alphas": (0, 0)}, 0),
        ({"mode": "BLEND"}, {"texel_alphas": (0, 255)}, 5),
        ({"mode": "BLEND", "alpha": 0.1}, {}, 5),
        ({"mode": "OPAQUE", "alpha": 0}, {}, 5),
    ],
)
def test_transparent_meshes_are_not_framed(
    read_camera, tmp_path, material, alphas, expected_center
):
    camera = read_camera(write_two_cubes(tmp_path / "a.gltf", material, **alphas), "--framing=box")
    assert camera["target"] == pytest.approx([expected_center, 0, 0], abs=1e-4)


@pytest.mark.parametrize("options", [(), ("--normalize",)])
def test_batch_views_ignore_stray_geometry(tiletrace, tmp_path, options):
    arguments = ("--views=3", "--size=4x4", "--spp=1", *options)
    assert tiletrace("batch", STRAY, "-o", tmp_path, *arguments).returncode == 0
    control, *others = (path.read_text() for path in sorted(tmp_path.glob("*/transforms.json")))
    assert others == [control, control]


@pytest.mark.parametrize(("width", "height"), [(96, 96), (48, 96), (96, 48), (144, 48)])
@pytest.mark.parametrize("is_orthographic", [False, True])
def test_another_aspect_ratio_shows_the_entire_view(
    render, tmp_path, width, height, is_orthographic
):
    document = json.loads((CASES / "gltf/aspect.gltf").read_text())
    half_height = 3.2 * np.tan(0.35)
    if is_orthographic:
        projection = {"xmag": 2 * half_height, "ymag": half_height, "znear": 0, "zfar": 9}
        document["cameras"] = [{"type": "orthographic", "orthographic": projection}]
    (tmp_path / "a.gltf").write_text(json.dumps(document))
    options = (f"--size={width}x{height}", "--spp=4", "--env=1", "--max-bounces=0")
    coverage = 1 - render(tmp_path / "a.gltf", *options)[..., 0]
    quad_height = min(width / 2, height) / half_height
    assert coverage[height // 2].sum() == pytest.approx(2 * quad_height, abs=0.6)
    assert coverage[:, width // 2].sum() == pytest.approx(quad_height, abs=0.6)


def test_explicit_fov_is_vertical_at_any_aspect_ratio(render):
    options = ("--size=48x48", "--spp=4", "--env=1", "--max-bounces=0", "--fov=90")
    coverage = 1 - render(CASES / "gltf/aspect.gltf", *options)[..., 0]
    assert coverage[:, 24].sum() == pytest.approx(48 / 3.2, abs=0.6)


def test_moved_camera_stays_upright(render):
    options = (CASES / "cameras/zup.xml", "--size=24x24", "--spp=16")
    assert np.abs(render(*options, "--eye=4,4,3.01") - render(*options)).mean() < 0.01


@pytest.mark.parametrize(
    ("origin", "up", "expected_axis"),
    [
        ("4,4,3", "0,0,1", (0, 0, 1)),
        ("0,-3,0", "0,0,1", (0, 0, 1)),
        ("0,-3,3", "0,0,1", (0, 0, 1)),
        ("0,3,1", "0,0,1", (0, 0, 1)),
        ("5,0,-1", "0,0,1", (0, 0, 1)),
        ("0,0,5", "0,1,0", (0, 1, 0)),
        ("0,5,2", "0,1,0", (0, 1, 0)),
        ("0,5,-3", "0,1,0", (0, 1, 0)),
        ("0,-2,5", "0,1,0", (0, 1, 0)),
        ("0,0,5", "0.3,1,0", (0, 1, 0)),
        ("0,5,0", "0,0,-1", (0, 1, 0)),
        ("2,3,4", "1,0,0", (1, 0, 0)),
        ("3,-1,4", "0,-1,0", (0, -1, 0)),
    ],
)
def test_moved_camera_keeps_the_up_axis(read_camera, tmp_path, origin, up, expected_axis):
    scene = tmp_path / "a.xml"
    scene.write_text(f"""<scene version="3.0.0"><shape type="sphere"/><sensor type="perspective">
      <transform name="to_world"><lookat origin="{origin}" target="0,0,0" up="{up}"/></transform>
      </sensor></scene>""")
    back = np.array([1, 2, 2]) / 3
    expected = expected_axis - back * (back @ expected_axis)
    camera = read_camera(scene, "--eye=1,2,2", "--target=0,0,0")
    assert camera["up"] == pytest.approx(expected / np.linalg.norm(expected), abs=1e-3)
    # A view along the up axis needs no --up.
    assert read_camera(scene, "--eye={},{},{}".format(*expected_axis), "--target=0,0,0")
