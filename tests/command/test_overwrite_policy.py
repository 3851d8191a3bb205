"""No command overwrites an input, a file that a scene references, or a file of another type."""

import json
import os
import signal
import subprocess

import pytest
from batches import wait_until, write_model
from PIL import Image

SMALL_OPTIONS = "--size=8x8 --spp=2 --device=cpu"


@pytest.fixture
def run_command(tiletrace, tmp_path):
    write_model(tmp_path / "model.obj")

    def run(command, expected_status=0):
        result = tiletrace(*command.split(), cwd=tmp_path)
        assert result.returncode == expected_status, result.stderr
        return result

    return run


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


@pytest.mark.parametrize("overwrite", ["", "--overwrite"])
@pytest.mark.parametrize(
    "command",
    [
        f"render model.obj -o a.png {SMALL_OPTIONS} --stats other.obj",
        f"render model.obj -o a.png {SMALL_OPTIONS} --stats a.ckpt",
        f"render model.obj -o a.png {SMALL_OPTIONS} --checkpoint other.obj",
        f"render model.obj -o wall.png {SMALL_OPTIONS} --passes normal",
        "probe --device=cpu --json other.obj",
        "probe --device=cpu --html Makefile",
        f"batch model.obj -o o {SMALL_OPTIONS} --stats Makefile",
        f"batch model.obj -o o {SMALL_OPTIONS} --stats o/model/transforms.json",
        f"batch model.obj -o o {SMALL_OPTIONS} --stats o/log.jsonl",
        f"bench model.obj {SMALL_OPTIONS} --csv Makefile",
        f"sweep model.obj {SMALL_OPTIONS} --json other.obj",
        "merge a.ckpt --checkpoint other.obj",
    ],
)
def test_rejects_a_file_of_another_type(run_command, tmp_path, command, overwrite):
    write_model(tmp_path / "other.obj")
    (tmp_path / "Makefile").write_text("all:\n")
    Image.new("RGB", (4, 4)).save(tmp_path / "wall_normal.png")
    run_command(f"render model.obj {SMALL_OPTIONS} --part 0/1 --checkpoint a.ckpt")
    run_command(f"batch model.obj -o o {SMALL_OPTIONS}")
    before = read_files(tmp_path)
    run_command(f"{command} {overwrite}", expected_status=1)
    assert read_files(tmp_path) == before


def test_a_report_replaces_only_a_report_by_default(run_command, tmp_path):
    command = f"render model.obj -o a.png {SMALL_OPTIONS} --stats"
    for _ in range(2):
        run_command(f"{command} stats.txt")
    (tmp_path / "cameras.json").write_text('{"frames": []}')
    assert "--overwrite" in run_command(f"{command} cameras.json", expected_status=1).stderr
    assert (tmp_path / "cameras.json").read_text() == '{"frames": []}'
    run_command(f"{command} cameras.json --overwrite")
    assert json.loads((tmp_path / "cameras.json").read_text())["paths"] == 128


@pytest.mark.parametrize(
    "command",
    [
        f"bench model.obj {SMALL_OPTIONS} --repeats=1 --warm-up=0 --json a --csv b --html c",
        f"probe --tests=scene --scene=model.obj {SMALL_OPTIONS} --json a --html b",
        f"batch model.obj -o o {SMALL_OPTIONS} --stats a",
    ],
)
def test_every_report_replaces_its_earlier_version(run_command, tmp_path, command):
    run_command(command)
    inode = (tmp_path / "a").stat().st_ino
    run_command(command)
    assert (tmp_path / "a").stat().st_ino != inode


def test_a_report_does_not_replace_its_baseline(run_command, tmp_path):
    command = f"bench model.obj {SMALL_OPTIONS} --repeats=1 --warm-up=0 --json b.json"
    run_command(command)
    before = read_files(tmp_path)
    result = run_command(f"{command} --baseline ./b.json --overwrite", expected_status=1)
    assert "is an input" in result.stderr and read_files(tmp_path) == before


def test_a_pass_replaces_only_an_unedited_pass(run_command, tmp_path):
    command = f"render model.obj -o a.png {SMALL_OPTIONS} --passes all"
    run_command(command)
    run_command(f"{command} --size=4x4")
    assert Image.open(tmp_path / "a_depth.png").size == (4, 4)
    edited = bytearray((tmp_path / "a_normal.png").read_bytes())
    edited[-20] ^= 1
    (tmp_path / "a_normal.png").write_bytes(edited)
    assert "a_normal.png" in run_command(command, expected_status=1).stderr
    assert (tmp_path / "a_normal.png").read_bytes() == edited


UNREAD_REFERENCES = {
    "scene.xml": '<scene version="3.0.0"><bsdf type="diffuse" id="unused">'
    '<texture type="bitmap" name="reflectance"><string name="filename" value="m.png"/></texture>'
    '</bsdf><shape type="cube"/></scene>',
    "scene.ply": "ply\nformat ascii 1.0\ncomment TextureFile m.png\nelement vertex 3\n"
    "property float x\nproperty float y\nproperty float z\nelement face 1\n"
    "property list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n",
    "scene.toml": 'scene = "model.obj"\nenv = "m.png"\n',
}


@pytest.mark.parametrize("name", UNREAD_REFERENCES)
def test_rejects_a_file_that_the_scene_references_but_does_not_read(run_command, tmp_path, name):
    (tmp_path / name).write_text(UNREAD_REFERENCES[name])
    Image.new("RGB", (4, 4)).save(tmp_path / "m.png")
    before = read_files(tmp_path)
    result = run_command(
        f"render {name} -o m.png --env 1 {SMALL_OPTIONS} --overwrite", expected_status=1
    )
    assert "is an input" in result.stderr and read_files(tmp_path) == before


@pytest.mark.parametrize("target_exists", [True, False])
def test_a_link_is_not_written_through(run_command, tmp_path, target_exists):
    target = tmp_path / "private"
    if target_exists:
        target.write_text("user data")
    (tmp_path / "m.png").symlink_to(target)
    run_command(f"render model.obj -o m.png {SMALL_OPTIONS}")
    assert Image.open(tmp_path / "m.png").size == (8, 8)
    assert target.read_text() == "user data" if target_exists else not target.exists()


def start_long_render(binary, directory, output_name):
    """Returns once the render has saved its checkpoint."""
    (directory / "a.ckpt").unlink(missing_ok=True)
    options = f"{SMALL_OPTIONS} --size=64x64 --spp=16000000"
    options += " --checkpoint a.ckpt --checkpoint-interval=10ms"
    command = [binary, "render", "model.obj", "-o", output_name, *options.split()]
    process = subprocess.Popen(command, cwd=directory, stderr=subprocess.DEVNULL)
    wait_until((directory / "a.ckpt").exists)
    return process


def test_a_checkpoint_is_locked_while_in_use(run_command, binary, tmp_path):
    run_command(f"render model.obj {SMALL_OPTIONS} --part 0/1 --checkpoint part.ckpt")
    command = f"render model.obj -o b.png {SMALL_OPTIONS} --size=64x64 --checkpoint a.ckpt"
    with start_long_render(binary, tmp_path, "a.png") as process:
        try:
            for concurrent_command in (command, "merge part.ckpt --checkpoint a.ckpt --overwrite"):
                assert "locked" in run_command(concurrent_command, expected_status=1).stderr
        finally:
            process.kill()
    run_command(command)
    assert not list(tmp_path.glob(".*.lock"))


def test_overwrite_restarts_a_checkpoint_with_other_settings(run_command, tmp_path):
    command = f"render model.obj -o a.pfm {SMALL_OPTIONS} --checkpoint a.ckpt"
    run_command(command)
    assert "--overwrite" in run_command(f"{command} --seed=1", expected_status=1).stderr
    run_command(f"{command} --seed=1 --overwrite")
    run_command(f"render model.obj -o b.pfm {SMALL_OPTIONS} --seed=1")
    assert (tmp_path / "a.pfm").read_bytes() == (tmp_path / "b.pfm").read_bytes()


def test_a_config_file_cannot_enable_overwrite(run_command, tmp_path):
    (tmp_path / "a.toml").write_text('scene = "model.obj"\noverwrite = true\n')
    assert (
        "a.toml:2"
        in run_command(f"render a.toml -o a.png {SMALL_OPTIONS}", expected_status=1).stderr
    )


def test_a_partial_image_does_not_replace_a_user_file(run_command, binary, tmp_path):
    (tmp_path / "a.partial.pfm").write_text("user data")
    try:
        os.setxattr(tmp_path / "model.obj", "user.test", b"1")
        run_count = 2
    except OSError:
        run_count = 1  # without extended attributes, each run takes a new name
    for _ in range(run_count):
        with start_long_render(binary, tmp_path, "a.pfm") as process:
            process.send_signal(signal.SIGINT)
    assert (tmp_path / "a.partial.pfm").read_text() == "user data"
    assert [path.name for path in tmp_path.glob("a.partial-*")] == ["a.partial-2.pfm"]


def test_repeated_passes_accumulate(run_command, tmp_path):
    run_command(f"render model.obj -o a.png {SMALL_OPTIONS} --passes depth --passes normal")
    run_command(f"render model.obj -o b.png {SMALL_OPTIONS} --passes depth --passes none")
    names = {path.name for path in tmp_path.glob("*.png")}
    assert names == {"a.png", "a_depth.png", "a_normal.png", "b.png"}


@pytest.mark.parametrize("options", ["-o a.png --stats --transparent", "--checkpoint -o a.png"])
def test_an_option_is_not_taken_as_a_value(run_command, tmp_path, options):
    result = run_command(f"render model.obj {SMALL_OPTIONS} {options}", expected_status=2)
    assert "needs a value" in result.stderr and os.listdir(tmp_path) == ["model.obj"]


@pytest.mark.parametrize("command", ["render -o a.png", "batch -o o"])
def test_threads_sets_the_thread_count(run_command, tmp_path, command):
    run_command(f"{command} model.obj {SMALL_OPTIONS} --exposure -1 --threads 1 --stats a.json")
    assert json.loads((tmp_path / "a.json").read_text())["device"] == "CPU (1 threads)"
