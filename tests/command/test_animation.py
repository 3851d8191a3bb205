"""Animation in `render`, `batch` and `info`."""

import json

import numpy as np
import pytest
from animated_scenes import write_animated_scene
from batches import read_log, read_statuses, write_model
from renders import read_json

SMALL = ("--size=32x24", "--spp=2")


@pytest.fixture
def scene(tmp_path):
    return write_animated_scene(tmp_path / "sheets.gltf")


@pytest.fixture
def run_checked(tiletrace):
    def run_command(*arguments):
        result = tiletrace(*arguments)
        assert result.returncode == 0, result.stderr
        return result

    return run_command


def test_info_lists_animations(run_checked, scene):
    assert json.loads(run_checked("info", scene, "--json").stdout)["animations"] == [
        {"index": 0, "name": "move", "duration": 1},
        {"index": 1, "name": "pan", "duration": 1},
    ]
    assert "1 'pan', 1 s" in run_checked("info", scene).stdout


def test_frames_equal_renders_at_their_times(
    run_checked, render, read_pfm, scene, tmp_path, device
):
    options = (*SMALL, "--env=1", f"--device={device}")
    run_checked("render", scene, *options, "--frames=1-3", "--fps=4", "-o", tmp_path / "a.pfm")
    frames = [read_pfm(tmp_path / f"a_000{i}.pfm") for i in (1, 2, 3)]
    assert len(list(tmp_path.glob("a*.pfm"))) == 3
    assert not np.array_equal(frames[0], frames[1])
    for number, frame in enumerate(frames, 1):
        assert np.array_equal(frame, render(scene, *options, f"--scene-time={number}/4"))


def test_moved_camera_ignores_its_animation(run_checked, scene, tmp_path):
    options = (*SMALL, "--animation=pan", "--frames=0-1", "--fps=1")
    run_checked("render", scene, *options, "-o", tmp_path / "free#.pfm")
    run_checked("render", scene, *options, "--eye=0,0,6", "-o", tmp_path / "fixed#.pfm")
    assert (tmp_path / "free0.pfm").read_bytes() != (tmp_path / "free1.pfm").read_bytes()
    assert (tmp_path / "fixed0.pfm").read_bytes() == (tmp_path / "fixed1.pfm").read_bytes()


def test_frames_do_not_overwrite_an_input(tiletrace, run_checked, scene, tmp_path):
    environment = tmp_path / "a_0002.pfm"
    run_checked("render", scene, *SMALL, "-o", environment)
    options = ("--env", environment, "--frames=0-2", "--overwrite")
    result = tiletrace("render", scene, *options, "-o", tmp_path / "a.pfm")
    assert result.returncode == 1 and "a_0002.pfm: the file is an input" in result.stderr
    assert not (tmp_path / "a_0000.pfm").exists()


@pytest.mark.parametrize(
    ("option", "status", "message"),
    [
        ("--animation=walk", 1, "sheets.gltf: --animation: the scene has no animation 'walk'; it"),
        ("--frames=3-1", 2, "--frames: "),
        ("--frames=-1", 2, "--frames: "),
        ("--frames=0-100000", 2, "B <= 99999"),
        ("--fps=0", 2, "--fps: "),
        ("--scene-time=1/0", 2, "--scene-time: "),
    ],
)
def test_invalid_options_are_rejected(tiletrace, scene, tmp_path, option, status, message):
    result = tiletrace("render", scene, option, "-o", tmp_path / "a.png")
    assert result.returncode == status and message in result.stderr


def test_checkpoint_has_one_time(tiletrace, run_checked, scene, tmp_path):
    command = ("render", scene, *SMALL, "--checkpoint", tmp_path / "c", "-o", tmp_path / "a.png")
    run_checked(*command, "--scene-time=0.5")
    assert "another --scene-time" in tiletrace(*command, "--scene-time=0.25").stderr
    assert "--frames cannot be combined" in tiletrace(*command, "--frames=0-1").stderr


def test_static_scene_accepts_a_time(run_checked, render, tmp_path):
    model = write_model(tmp_path / "model.obj")
    assert np.array_equal(render(model, *SMALL), render(model, *SMALL, "--scene-time=1"))
    result = run_checked("render", model, *SMALL, "--frames=0-1", "-o", tmp_path / "a.png")
    assert "the scene has no animation" in result.stderr


def test_batch_normalizes_all_frames_once(run_checked, scene, tmp_path, device):
    output = tmp_path / "out"
    command = ("batch", scene, "-o", output, *SMALL, "--normalize", "--views=2", "--frames=0-2")
    run_checked(*command, "--fps=2", f"--device={device}")
    transforms = read_json(output / "sheets/transforms.json")
    frames = transforms["frames"]
    assert [(f["frame"], f["view"], f["scene_time"], f["time"]) for f in frames] == [
        (number, view, number / 2, number / 2) for number in range(3) for view in range(2)
    ]
    assert frames[0]["transform_matrix"] == frames[4]["transform_matrix"]
    # The rigid sheet reaches y = 2 in the last frame, and the static one starts at y = -1.3.
    assert transforms["scale"] == pytest.approx(1 / 3.3, rel=1e-4)

    image = output / "sheets/005.png"
    modification_time = image.stat().st_mtime_ns
    run_checked(*command, "--fps=2", f"--device={device}")
    assert image.stat().st_mtime_ns == modification_time


def test_batch_refuses_to_mix_frame_rates(tiletrace, run_checked, scene, tmp_path):
    command = ("batch", scene, "-o", tmp_path / "out", *SMALL, "--frames=0-1")
    run_checked(*command)
    result = tiletrace(*command, "--fps=2")
    assert result.returncode == 1 and "--overwrite" in result.stderr


def test_batch_passes_have_the_pose_of_their_frame(run_checked, scene, tmp_path, device):
    options = (*SMALL, "--passes=depth", "--fps=8", f"--device={device}")
    run_checked("batch", scene, "-o", tmp_path / "out", *options, "--frames=0-7")
    run_checked("render", scene, "-o", tmp_path / "###.png", *options, "--frames=0-7")
    for name in (f"00{i}_depth.png" for i in range(8)):
        assert (tmp_path / "out/sheets" / name).read_bytes() == (tmp_path / name).read_bytes()


def test_moving_camera_has_one_view_for_each_frame(run_checked, scene, tmp_path):
    options = ("--views=3", "--layout=orbit", "--frames=1-4", "--moving-camera")
    run_checked("batch", scene, "-o", tmp_path / "out", *SMALL, *options)
    frames = read_json(tmp_path / "out/sheets/transforms.json")["frames"]
    assert [(f["frame"], f["view"]) for f in frames] == [(1, 1), (2, 2), (3, 0), (4, 1)]
    poses = [frame["transform_matrix"] for frame in frames]
    assert poses[0] == poses[3] != poses[1]


def test_invalid_pose_fails_only_its_scene(tiletrace, scene, tmp_path):
    invalid = write_animated_scene(tmp_path / "huge.gltf", morph_scale=1e16)
    options = (*SMALL, "--frames=0-1", "--fps=1", "--env=1")
    assert tiletrace("batch", invalid, scene, "-o", tmp_path / "out", *options).returncode == 1
    assert read_statuses(tmp_path / "out") == {"huge": "failed", "sheets": "rendered"}
    assert "at 1 s" in json.dumps(read_log(tmp_path / "out"))


# The bounds of the posed vertices in Blender 4.5, with +y up.
@pytest.mark.parametrize(
    ("name", "animation", "time", "expected"),
    [
        ("BoxAnimated", 0, 0.3, [-0.5, -0.5, -0.5, 0.5, 1.1048, 0.5]),
        ("CesiumMan", 0, 0.3, [-0.3031, 0.0151, -0.2174, 0.1894, 1.5198, 0.1984]),
        ("CesiumMan", 0, 1.63, [-0.2752, 0.0219, -0.3865, 0.1903, 1.4843, 0.424]),
        ("Fox", "Survey", 1.63, [-11.594, -0.1307, -84.47, 19.9468, 77.4383, 66.4029]),
        ("Fox", "Run", 0.3, [-13.3797, -0.1843, -90.5118, 13.6869, 72.8359, 75.1898]),
    ],
)
def test_poses_agree_with_blender(run_checked, test_data, name, animation, time, expected):
    model = test_data / f"samples/animation/{name}/glTF-Binary/{name}.glb"
    options = (f"--animation={animation}", f"--scene-time={time}", "--env=1", "--json")
    bounds = json.loads(run_checked("info", model, *options).stdout)["bounds"]
    tolerance = 1e-3 * np.ptp(expected)
    assert bounds["min"] + bounds["max"] == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    ("option", "name"), [("--frames=0-1", "a_0001.png"), ("--camera=all", "a_0.png")]
)
def test_numbered_images_replace_only_their_own_files(tiletrace, scene, tmp_path, option, name):
    (tmp_path / name).write_text("a photograph")
    arguments = ("render", scene, *SMALL, option, "-o", tmp_path / "a.png")
    result = tiletrace(*arguments)
    assert result.returncode == 1 and "without --overwrite" in result.stderr
    assert (tmp_path / name).read_text() == "a photograph"
    assert tiletrace(*arguments, "--overwrite").returncode == 0
    assert tiletrace(*arguments).returncode == 0
