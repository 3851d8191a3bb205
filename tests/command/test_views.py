"""The cameras of `tiletrace batch`, and the passes."""

import itertools
import json
import struct
import subprocess
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from batches import write_model
from numpy.typing import NDArray

Array = NDArray[Any]
Run = Callable[..., subprocess.CompletedProcess[str]]
CORNERS = np.array(list(itertools.product((10, 14), (-3, -1), (5, 6))), float)
BOX = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS) + "".join(
    f"f {face}\n" for face in ("1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4")
)


def read_png(path: Path) -> tuple[Array, dict[str, str]]:
    """Returns the samples, at 8 or 16 bits, and the text chunks."""
    data, rows, text_chunks = path.read_bytes()[8:], b"", {}
    width, height, depth = struct.unpack(">IIB", data[8:17])
    while data:
        size, type_code = struct.unpack(">I4s", data[:8])
        body = data[8 : 8 + size]
        assert data[8 + size : 12 + size] == struct.pack(">I", zlib.crc32(type_code + body))
        rows += body if type_code == b"IDAT" else b""
        if type_code == b"tEXt":
            text_chunks.update([body.decode().split("\0")])
        data = data[12 + size :]
    filtered = np.frombuffer(zlib.decompress(rows), np.uint8).reshape(height, -1)
    assert (filtered[:, 0] == 2).all()
    samples = filtered[:, 1:].cumsum(axis=0, dtype=np.uint8).view(f">u{depth // 8}")
    return samples.reshape(height, width, -1).astype(float), text_chunks


def read_exr(path: Path) -> dict[str, Array]:
    """Reads run-length coded scan lines of 32-bit channels."""
    data, header = path.read_bytes()[8:], {}
    while data[0]:
        name, _, data = data.split(b"\0", 2)
        (size,) = struct.unpack("<I", data[:4])
        header[name], data = data[4 : 4 + size], data[4 + size :]
    types, channel_list = {}, header[b"channels"]
    while channel_list[0]:
        name, channel_list = channel_list.split(b"\0", 1)
        types[name.decode()], channel_list = "<f4" if channel_list[0] else "<u4", channel_list[16:]
    width, height = (edge + 1 for edge in struct.unpack("<4i", header[b"dataWindow"])[2:])
    data, lines = data[1 + 8 * height :], []
    while data:
        (size,) = struct.unpack("<I", data[4:8])
        line, data = data[8 : 8 + size], data[8 + size :]
        lines.append(line if size == 4 * width * len(types) else decode_rle(line))
    words = np.frombuffer(b"".join(lines), "<u4").reshape(height, len(types), width)
    return {name: words[:, i].view(type_code) for i, (name, type_code) in enumerate(types.items())}


def decode_rle(packed: bytes) -> bytes:
    decoded = b""
    while packed:
        count = 256 - packed[0] if packed[0] > 127 else 1
        decoded += packed[1 : 1 + count] * (1 if packed[0] > 127 else packed[0] + 1)
        packed = packed[1 + count :]
    deltas = np.frombuffer(decoded, np.uint8) + np.uint8(128)
    return (deltas.cumsum(dtype=np.uint8) + np.uint8(128)).reshape(2, -1).T.tobytes()


@pytest.fixture
def render_views(tiletrace: Run, tmp_path: Path) -> Callable[..., tuple[Path, dict[str, Any]]]:
    """Renders the box into a new directory; returns the directory and its transforms.json."""
    (tmp_path / "box.obj").write_text(BOX)
    run_indices = itertools.count()

    def run(*options: object) -> tuple[Path, dict[str, Any]]:
        output = tmp_path / f"out{next(run_indices)}"
        result = tiletrace("batch", tmp_path / "box.obj", "-o", output, "--spp=1", *options)
        assert result.returncode == 0, result.stderr
        return output / "box", json.loads((output / "box/transforms.json").read_text())

    return run


def get_poses(transforms: dict[str, Any]) -> Array:
    return np.array([frame["transform_matrix"] for frame in transforms["frames"]])


def project_points(frame: dict[str, Any], points: Array) -> tuple[Array, Array]:
    pose = np.array(frame["transform_matrix"])
    local = (points - pose[:3, 3]) @ pose[:3, :3]
    depth = -local[:, 2]
    projected = local[:, :2] / (
        1 if frame["camera_model"] == "ORTHOPHOTO" else depth[:, np.newaxis]
    )
    return projected * [frame["fl_x"], -frame["fl_y"]] + [frame["cx"], frame["cy"]], depth


def assert_box_matches_cameras(directory: Path, transforms: dict[str, Any], corners: Array) -> None:
    """Asserts that the projected `corners` bound the covered pixels of each view, and that points
    on visible faces project to pixels with the expected depth and normal."""
    checked_count = 0
    for frame in transforms["frames"]:
        alpha = read_png(directory / frame["file_path"])[0][..., 3]
        depths = (
            read_png(directory / frame["depth_file_path"])[0][..., 0] * transforms["depth_unit"]
        )
        normals = read_png(directory / frame["normal_file_path"])[0] / 65535 * 2 - 1
        pixels, _ = project_points(frame, corners)
        for covered in (alpha > 0, depths > 0):
            covered_pixels = np.argwhere(covered)[:, ::-1] + 0.5
            assert np.abs(covered_pixels.min(axis=0) - pixels.min(axis=0)).max() < 2.5
            assert np.abs(covered_pixels.max(axis=0) - pixels.max(axis=0)).max() < 2.5
        pose = np.array(frame["transform_matrix"])
        for normal in np.vstack([np.eye(3), -np.eye(3)]):
            face = corners[corners @ normal > (corners @ normal).mean()]
            to_eye = pose[:3, 3] - face.mean(axis=0)
            if to_eye @ normal < 0.5 * np.linalg.norm(to_eye):
                continue
            pixels, expected = project_points(frame, 0.6 * face + 0.4 * face.mean(axis=0))
            # Inverse depth is linear across a plane's pixels; an orthographic depth nearly so.
            for (x, y), depth in zip(pixels - 0.5, expected, strict=True):
                neighborhood = np.s_[int(y) : int(y) + 2, int(x) : int(x) + 2]
                inverse = [1 - y % 1, y % 1] @ (1 / depths[neighborhood]) @ [1 - x % 1, x % 1]
                assert abs(1 / inverse - depth) < 0.6 * transforms["depth_unit"]
                assert np.abs(normals[neighborhood] - normal).max() < 1e-4
                checked_count += 1
    assert checked_count >= 4 * len(transforms["frames"])


PASS_OPTIONS = ("--transparent", "--passes=depth,normal")


@pytest.mark.parametrize(
    "options",
    [
        "--size=120x90",
        "--size=90x120 --normalize --distance=2,3 --vary-cameras",
        "--size=100x100 --normalize --z-up --layout=orbit",
        "--size=200x100 --crop=40,2,130,96 --normalize --ortho=1.5",
    ],
)
def test_vertices_project_onto_their_pixels(
    render_views: Callable, device: str, options: str
) -> None:
    directory, transforms = render_views(
        "--views=6", "--device", device, *PASS_OPTIONS, *options.split()
    )
    corners = CORNERS * transforms["scale"] + transforms["offset"]
    if "--normalize" in options:
        assert np.allclose(corners.max(axis=0), [0.5, 0.25, 0.125])
    assert_box_matches_cameras(directory, transforms, corners)


def test_world_up_z_has_blenders_axes(render_views: Callable) -> None:
    directory, transforms = render_views(
        "--views=4", "--size=99x99", "--normalize", "--world-up=z", *PASS_OPTIONS
    )
    corners = CORNERS[:, [0, 2, 1]] * [1, -1, 1] * transforms["scale"] + transforms["offset"]
    matrix = np.array(transforms["file_to_world"])
    assert np.allclose(CORNERS @ matrix[:3, :3].T + matrix[:3, 3], corners)
    assert (
        np.allclose(get_poses(transforms)[:, 2, 0], 0)
        and (get_poses(transforms)[:, 2, 1] > 0).all()
    )
    assert_box_matches_cameras(directory, transforms, corners)


def test_layouts(render_views: Callable) -> None:
    _, sphere = render_views("--views=150", "--size=2x2", "--normalize", "--distance=2", "--fov=40")
    eyes = get_poses(sphere)[:, :3, 3]
    assert np.allclose(eyes, 2 * get_poses(sphere)[:, :3, 2])
    assert sphere["frames"][149]["camera_angle_x"] == pytest.approx(np.radians(40))
    neighbor_distances = np.sort(np.linalg.norm(eyes - eyes[:, np.newaxis], axis=2))[:, 1]
    assert neighbor_distances.min() > 0.45 and np.abs(eyes.mean(axis=0)).max() < 0.01
    options = ("--size=2x2", "--layout=orbit", "--distance=2", "--elevation=30", "--target=0,0,0")
    root = 3**0.5
    circle = [[0, 1, root], [root, 1, 0], [0, 1, -root], [-root, 1, 0]]
    assert np.allclose(
        get_poses(render_views("--views=4", *options)[1])[:, :3, 3], circle, atol=1e-6
    )


def test_variation_depends_on_the_seed(render_views: Callable) -> None:
    options = ("--views=3", "--size=8x8", "--vary-cameras")
    directory, first = render_views(*options, "--vary-env")
    assert render_views(*options, "--vary-env")[1] == first
    other = render_views(*options, "--vary-env", "--seed=1")[1]
    assert other["env_rotation"] != first["env_rotation"]
    assert not np.allclose(get_poses(other), get_poses(first), atol=0.1)
    image = (directory / "001.png").read_bytes()
    rotated = render_views(*options, f"--env-rotation={first['env_rotation']}")[0]
    assert (
        (rotated / "001.png").read_bytes()
        == image
        != (render_views(*options)[0] / "001.png").read_bytes()
    )


def test_reads_cameras(render_views: Callable, tmp_path: Path) -> None:
    pose = get_poses(render_views("--views=3", "--size=2x2", "--normalize")[1]).tolist()
    intrinsics = {"w": 120, "h": 100, "fl_x": 150, "fl_y": 170, "cx": 70, "cy": 45}
    frames = [{"transform_matrix": matrix} for matrix in pose]
    frames[1] |= {"w": 140, "cx": 64}
    file = tmp_path / "cameras.json"
    file.write_text("\ufeff" + json.dumps(intrinsics | {"frames": frames}))
    directory, transforms = render_views("--views", file, "--normalize", *PASS_OPTIONS)
    assert "w" not in transforms and np.allclose(get_poses(transforms), pose, atol=1e-6)
    for input_frame, output_frame in zip(frames, transforms["frames"], strict=True):
        assert [output_frame[key] for key in intrinsics] == pytest.approx(
            [(intrinsics | input_frame)[k] for k in intrinsics]
        )
    assert_box_matches_cameras(
        directory, transforms, CORNERS * transforms["scale"] + transforms["offset"]
    )

    file.write_text(json.dumps({"camera_angle_x": 0.7, "frames": frames[:1]}))
    _, transforms = render_views("--views", file, "--size=30x20")
    assert transforms["camera_angle_x"] == pytest.approx(0.7) and transforms["cy"] == 10
    assert transforms["fl_x"] == pytest.approx(transforms["fl_y"])


@pytest.mark.parametrize(
    ("cameras", "message"),
    [
        ([], "frames"),
        ({"frames": [{"transform_matrix": np.eye(4).tolist()}]}, "frame 0: neither camera"),
        ({"camera_angle_x": 40, "frames": [{"transform_matrix": np.eye(4).tolist()}]}, "3.14"),
        (
            {"camera_angle_x": 1, "frames": [{"transform_matrix": [[1] * 4] * 4}]},
            "not a rigid transform",
        ),
        ({"camera_angle_x": 1, "frames": [{}]}, "transform_matrix"),
    ],
)
def test_invalid_cameras_are_rejected(
    tiletrace: Run, tmp_path: Path, cameras: object, message: str
) -> None:
    file = tmp_path / "cameras.json"
    file.write_text(json.dumps(cameras))
    result = tiletrace("batch", write_model(tmp_path / "a.obj"), "-o", tmp_path, "--views", file)
    assert result.returncode == 1 and message in result.stderr and file.name in result.stderr


# From the camera at z = 5: a 4% opaque quad, a metal quad over the left half, and a wall.
LAYERED_QUADS = """<scene version="3.0.0">
<shape type="rectangle"><transform name="to_world"><scale value="9"/><translate z="3"/></transform>
  <bsdf type="mask"><float name="opacity" value="0.04"/><bsdf type="diffuse"/></bsdf></shape>
<shape type="rectangle"><transform name="to_world"><scale value="9"/><translate x="-8.95" z="1"/>
  </transform><bsdf type="principled"><rgb name="base_color" value="0.2,0.4,0.6"/>
  <float name="roughness" value="0.2"/><float name="metallic" value="1"/></bsdf></shape>
<shape type="rectangle"><bsdf type="diffuse"><rgb name="reflectance" value="0.5"/></bsdf></shape>
</scene>"""


def test_passes(tiletrace: Run, tmp_path: Path, device: str) -> None:
    (tmp_path / "quads.xml").write_text(LAYERED_QUADS)
    view = ("--eye=0,0,5", "--target=0,0,0", "--fov=40", "--size=32x16", "--filter=gaussian")
    for name in ("a.exr", "a.png"):
        options = ("-o", tmp_path / name, "--passes=all", "--spp=2", "--device", device, *view)
        assert tiletrace("render", tmp_path / "quads.xml", *options).returncode == 0
    layers = read_exr(tmp_path / "a.exr")
    slopes = (np.mgrid[:16, :32] + 0.5 - [[[8]], [[16]]]) * np.tan(np.radians(20)) / 8
    metal_quad = 4 * slopes[1] < 0.05
    wall = ~metal_quad & (5 * np.abs(slopes).max(axis=0) < 1)
    expected = {
        "depth.Z": 4 * metal_quad + 5 * wall,
        "distance.Y": (4 * metal_quad + 5 * wall) * np.sqrt(1 + (slopes**2).sum(axis=0)),
        "normal.X": 0 * metal_quad,
        "normal.Z": metal_quad | wall,
        "albedo.B": 0.6 * metal_quad + 0.5 * wall,
        "roughness.Y": 0.2 * metal_quad + wall,
        "metallic.Y": metal_quad,
        "object.Y": 2 * metal_quad + 3 * wall,
    }
    for name, values in expected.items():
        assert np.allclose(layers[name], values, atol=1e-4), name
    assert len(set(zip(layers["object.Y"].flat, layers["material.Y"].flat, strict=True))) == 3
    assert len(set(layers["material.Y"].flat)) == 3

    depth, text_chunks = read_png(tmp_path / "a_depth.png")
    assert text_chunks.pop("Software").startswith("tiletrace ")
    assert text_chunks == {"depth_unit": "0.001"}
    assert (depth[..., 0] == 1000 * expected["depth.Z"]).all()
    for name, scale in (("object", 1), ("material", 1), ("roughness", 255), ("metallic", 255)):
        stored = read_png(tmp_path / f"a_{name}.png")[0][..., 0]
        assert (stored == np.rint(layers[f"{name}.Y"] * scale)).all(), name
    assert (read_png(tmp_path / "a_albedo.png")[0][wall] == 188).all()
