"""Camera models and depth units, as `tiletrace batch` reads and writes them."""

import json

import numpy as np
import pytest
from cases import CASES
from PIL import Image

CAMERAS = CASES / "cameras"
CARD = CAMERAS / "card.obj"


def read_cameras(name):
    return json.loads((CAMERAS / name).read_text())


@pytest.fixture
def run_batch(tiletrace, tmp_path):
    """Returns the process's result, and the written transforms.json or None."""

    def run_with_cameras(cameras, *options, model=CARD):
        (tmp_path / "views.json").write_text(json.dumps(cameras))
        arguments = ("--views=views.json", "--spp=1", *options)
        result = tiletrace("batch", model, "-o", "out", *arguments, cwd=tmp_path)
        path = tmp_path / "out" / model.stem / "transforms.json"
        return result, json.loads(path.read_text()) if path.exists() else None

    return run_with_cameras


def read_depth(path):
    """Returns the largest stored value, and the unit."""
    with Image.open(path) as image:
        return np.asarray(image).max(), float(image.text["depth_unit"])


def write_quads(path, *quads):
    """Each quad is a half size and a z coordinate."""
    path.write_text(
        "".join(
            f"v {-r} {-r} {z}\nv {r} {-r} {z}\nv {r} {r} {z}\nv {-r} {r} {z}\nf -4 -3 -2 -1\n"
            for r, z in quads
        )
    )
    return path


@pytest.mark.parametrize("has_large_bounds", [False, True])
def test_depth_is_in_millimeters(run_batch, tmp_path, device, has_large_bounds):
    model = write_quads(tmp_path / "card.obj", (500, 0)) if has_large_bounds else CARD
    options = ("--passes=depth", "--strict", "--device", device)
    result, transforms = run_batch(read_cameras("pinhole.json"), *options, model=model)
    assert result.returncode == 0 and "warning" not in result.stderr
    assert transforms["depth_unit"] == 0.001
    depth_file = tmp_path / "out/card" / transforms["frames"][0]["depth_file_path"]
    assert read_depth(depth_file) == (300, 0.001)


def test_depth_beyond_the_range_is_not_listed_as_millimeters(run_batch, tmp_path, device):
    cameras = read_cameras("pinhole.json")
    cameras["frames"] += read_cameras("pinhole.json")["frames"]
    cameras["frames"][1]["transform_matrix"][2][3] = 120
    model = write_quads(tmp_path / "card.obj", (50, 0))
    options = ("--passes=depth", "--device", device)
    result, transforms = run_batch(cameras, *options, "--strict", model=model)
    assert result.returncode == 1 and "--depth-unit" in result.stderr and transforms is None
    result, transforms = run_batch(cameras, *options, model=model)
    assert result.returncode == 0 and "--depth-unit" in result.stderr
    assert transforms["depth_unit"] == 0.01
    for frame, expected in zip(transforms["frames"], (30, 12000), strict=True):
        assert "depth_file_path" not in frame
        depth_file = tmp_path / "out/card" / frame["scaled_depth_file_path"]
        assert read_depth(depth_file) == (expected, 0.01)


def test_explicit_depth_unit_names_the_loader_setting(run_batch):
    options = ("--passes=depth", "--depth-unit=1e-4")
    result, transforms = run_batch(read_cameras("pinhole.json"), *options)
    assert "depth_unit_scale_factor to 0.0001" in result.stderr
    assert transforms["depth_unit"] == 1e-4 and "depth_file_path" in transforms["frames"][0]


@pytest.mark.parametrize(
    ("distance", "options", "expected_depth", "expected_warning"),
    [
        (0.3, (), (300, 0.001), None),
        (65, (), (65000, 0.001), None),
        (0.003, (), (3, 0.001), "smaller --depth-unit"),
        (0.003, ("--depth-unit=1e-6",), (3000, 1e-6), None),
        (3e4, (), (30000, 1), "the unit is 1 instead"),
        (70, ("--depth-unit=0.001",), (65535, 0.001), "clamped"),
    ],
)
def test_depth_unit_of_one_frame(
    tiletrace, tmp_path, distance, options, expected_depth, expected_warning
):
    model = write_quads(tmp_path / "a.obj", (distance, 0))
    view = (f"--eye=0,0,{distance}", "--target=0,0,0", "--size=3x3", "--spp=1", "--passes=depth")
    result = tiletrace("render", model, "-o", tmp_path / "a.jpg", *view, *options)
    assert read_depth(tmp_path / "a_depth.png") == expected_depth
    assert (expected_warning in result.stderr) if expected_warning else "depth" not in result.stderr
    result = tiletrace("render", model, "-o", tmp_path / "a.exr", *view, *options, "--strict")
    assert result.returncode == 0


@pytest.mark.parametrize(
    ("file_values", "frame_values", "expected"),
    [
        ({"fl_x": 32, "fl_y": 32}, {"camera_angle_x": 0.4}, (78.93, 78.93)),
        ({"fl_x": 32, "fl_y": 32}, {"camera_angle_y": 0.4}, (78.93, 78.93)),
        ({"fl_x": 32, "fl_y": 32}, {"x_fov": 90}, (16, 16)),
        ({"fl_x": 32, "fl_y": 40}, {"fl_x": 64}, (64, 80)),
        ({"camera_angle_x": 1, "camera_angle_y": 1}, {"fl_x": 50, "fl_y": 60}, (50, 60)),
        ({"fl_y": 40}, {"fl_x": 64}, (64, 40)),
        ({"fl_x": 32, "camera_angle_x": 0.4}, {}, (32, 32)),
    ],
)
def test_frame_focal_length_overrides_the_file(run_batch, file_values, frame_values, expected):
    pose = read_cameras("frame_angle.json")["frames"][0]["transform_matrix"]
    frames = [{"transform_matrix": pose} | frame_values]
    _, transforms = run_batch({"w": 32, "h": 32, "frames": frames} | file_values)
    assert (transforms["fl_x"], transforms["fl_y"]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("name", "key"), [("ngp_latlong.json", "latlong"), ("ngp_fisheye.json", "is_fisheye")]
)
def test_instant_ngp_projections_are_rejected(run_batch, name, key):
    result, transforms = run_batch(read_cameras(name))
    assert result.returncode == 1 and key in result.stderr and transforms is None


@pytest.mark.parametrize("is_in_frame", [False, True])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("camera_model", "opencv_fisheye"),
        ("camera_model", "FOV"),
        ("camera_type", "equirectangular"),
        ("equirectangular", True),
        ("ftheta_p1", 0.5),
    ],
)
def test_unsupported_cameras_are_rejected_by_name(run_batch, key, value, is_in_frame):
    cameras = read_cameras("pinhole.json")
    (cameras["frames"][0] if is_in_frame else cameras)[key] = value
    result, _ = run_batch(cameras)
    assert result.returncode == 1 and key in result.stderr and "views.json" in result.stderr


@pytest.mark.parametrize(
    ("values", "is_distorted"),
    [
        ({"camera_model": "PINHOLE", "is_fisheye": False, "k1": 0.0, "p1": 0}, False),
        ({"camera_model": "OPENCV", "k1": 0.1}, True),
        ({"distortion_params": [0, 0.1, 0, 0, 0, 0]}, True),
    ],
)
def test_distortion_is_reported_and_not_recorded(run_batch, values, is_distorted):
    result, transforms = run_batch(read_cameras("pinhole.json") | values)
    assert ("lens distortion is ignored" in result.stderr) == is_distorted
    assert transforms["camera_model"] == "OPENCV" and "k1" not in transforms


@pytest.mark.parametrize(
    ("second_model", "expected"), [("ORTHOPHOTO", "ORTHOPHOTO"), ("OPENCV", "MIXED")]
)
def test_camera_model_is_always_at_the_top_level(run_batch, second_model, expected):
    cameras = read_cameras("ortho_two.json")
    cameras["frames"][1]["camera_model"] = second_model
    _, transforms = run_batch(cameras)
    assert transforms["camera_model"] == expected and "fl_x" not in transforms
    _, second_transforms = run_batch(transforms, "--overwrite")
    models = [frame["camera_model"] for frame in second_transforms["frames"]]
    assert models == ["ORTHOPHOTO", second_model]


def test_source_file_path_is_recorded(run_batch):
    _, transforms = run_batch(read_cameras("named_views.json"), "--size=4x4")
    frame = transforms["frames"][0]
    assert (frame["file_path"], frame["source_file_path"]) == ("000.png", "./test/r_17")
