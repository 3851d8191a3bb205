"""The optical flow passes."""

import numpy as np
import pytest
from animated_scenes import write_animated_scene
from renders import read_json
from test_views import read_exr, read_png

OPTIONS = ("--size=96x72", "--spp=1", "--env=1", "--passes=flow,albedo,object")


@pytest.fixture
def scene(tmp_path):
    return write_animated_scene(tmp_path / "sheets.gltf")


def get_flow(layers, direction):
    return np.dstack([layers[f"{direction}_flow.{axis}"] for axis in "XY"])


def measure_warp_error(source, target, flow):
    """The mean albedo difference of each object, between `source` and `target` at `flow`."""
    height, width = flow.shape[:2]
    y, x = np.mgrid[:height, :width]
    x, y = x + flow[..., 0], y + flow[..., 1]
    is_valid = (source["object.Y"] > 0) & (x >= 0) & (x < width - 1) & (y >= 0) & (y < height - 1)
    left, top = np.where(is_valid, x, 0).astype(int), np.where(is_valid, y, 0).astype(int)
    source_albedo, target_albedo = (
        np.dstack([layers[f"albedo.{channel}"] for channel in "RGB"]) for layers in (source, target)
    )
    warped = np.zeros_like(source_albedo)
    for row, column in ((top, left), (top, left + 1), (top + 1, left), (top + 1, left + 1)):
        is_valid &= target["object.Y"][row, column] == source["object.Y"]
        weight = (1 - abs(x - column)) * (1 - abs(y - row))
        warped += target_albedo[row, column] * weight[..., None]
    errors = np.abs(warped - source_albedo).max(axis=2)
    masks = [is_valid & (source["object.Y"] == index) for index in (1, 2, 3)]
    assert min(mask.sum() for mask in masks) > 30
    return np.array([errors[mask].mean() for mask in masks])


def assert_flow_warps_frames(first_path, second_path):
    first, second = read_exr(first_path), read_exr(second_path)
    for source, target, direction in ((first, second, "forward"), (second, first, "backward")):
        flow = get_flow(source, direction)
        assert measure_warp_error(source, target, flow).max() < 0.003
        assert measure_warp_error(source, target, 0 * flow).min() > 0.02


@pytest.mark.parametrize("camera", [(), ("--ortho=4",), ("--crop=10,4,80,64",)])
def test_flow_warps_a_frame_onto_the_next(tiletrace, scene, tmp_path, device, camera):
    options = (*OPTIONS, *camera, "--frames=1-2", "--fps=3", f"--device={device}")
    result = tiletrace("render", scene, *options, "-o", tmp_path / "#.exr")
    assert result.returncode == 0, result.stderr
    assert_flow_warps_frames(tmp_path / "1.exr", tmp_path / "2.exr")


@pytest.mark.parametrize("motion", [(), ("--frames=0-1", "--fps=3", "--moving-camera")])
def test_flow_includes_the_cameras_of_a_batch(tiletrace, scene, tmp_path, device, motion):
    views = ("--views=8", "--layout=orbit", "--normalize", "--distance=2", "--format=exr")
    options = (*OPTIONS, *views, *motion, f"--device={device}")
    result = tiletrace("batch", scene, *options, "-o", tmp_path / "out")
    assert result.returncode == 0, result.stderr
    assert_flow_warps_frames(tmp_path / "out/sheets/000.exr", tmp_path / "out/sheets/001.exr")


def test_objects_at_rest_have_zero_flow(tiletrace, scene, tmp_path):
    options = (*OPTIONS, "--scene-time=0.5", "--eye=0,0,5")
    assert tiletrace("render", scene, *options, "-o", tmp_path / "a.exr").returncode == 0
    layers = read_exr(tmp_path / "a.exr")
    is_moving = get_flow(layers, "forward").any(axis=2)
    assert set(np.unique(layers["object.Y"][is_moving])) == {1, 2}


def test_environment_follows_the_cameras_rotation(tiletrace, scene, tmp_path):
    options = (*OPTIONS, "--animation=pan", "--fps=1")
    assert tiletrace("render", scene, *options, "-o", tmp_path / "a.exr").returncode == 0
    flow = get_flow(read_exr(tmp_path / "a.exr"), "forward")
    focal_length = 36 / np.tan(0.4)
    start = 0.5 / focal_length
    expected = focal_length * (np.tan(np.arctan(start) + 2 * np.arctan(0.1 / 0.995)) - start)
    assert flow[0, 48, 0] == pytest.approx(expected, abs=1e-3)


def test_png_has_the_encoding_of_kitti(tiletrace, scene, tmp_path):
    for name in ("exr", "png"):
        options = (*OPTIONS, "--frames=1", "--fps=3", f"--format={name}")
        assert tiletrace("batch", scene, *options, "-o", tmp_path / name).returncode == 0
    frame = read_json(tmp_path / "png/sheets/transforms.json")["frames"][0]
    samples, _ = read_png(tmp_path / "png/sheets" / frame["backward_flow_file_path"])
    expected = get_flow(read_exr(tmp_path / "exr/sheets/000.exr"), "backward")
    assert np.abs(expected).max() > 1
    assert np.abs((samples[..., :2] - 32768) / 64 - expected).max() <= 1 / 128 + 1e-4
    assert (samples[..., 2] == 1).all()
