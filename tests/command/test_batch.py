"""Inputs, names, records and options of `tiletrace batch`."""

import json
import os
import random
import struct
import subprocess
from collections.abc import Callable
from pathlib import Path

import pytest
from batches import (
    read_contents,
    read_log,
    read_statuses,
    write_config,
    write_configs,
    write_model,
)

Run = Callable[..., subprocess.CompletedProcess[str]]
SMALL_OPTIONS = ("--size=24x16", "--spp=4", "--device=cpu")


@pytest.fixture
def output_directory(tmp_path: Path) -> Path:
    return tmp_path / "out"


@pytest.fixture
def run_batch(tiletrace: Run, output_directory: Path) -> Callable[..., dict[str, str]]:
    """Runs a batch that should succeed, and returns the statuses of only that run."""

    def run(*arguments: object, cwd: Path | None = None) -> dict[str, str]:
        (output_directory / "log.jsonl").unlink(missing_ok=True)
        result = tiletrace("batch", "-o", output_directory, *SMALL_OPTIONS, *arguments, cwd=cwd)
        assert result.returncode == 0, result.stderr
        return read_statuses(output_directory)

    return run


def test_batch_matches_render(
    tiletrace: Run, scenes: Path, output_directory: Path, device: str
) -> None:
    options = ("--size=40x24", "--spp=2", f"--device={device}", "--passes=depth,normal", "--glare")
    assert tiletrace("batch", scenes, "-o", output_directory, *options).returncode == 0
    entries = read_log(output_directory)
    assert {"cornell", "materials"} <= {entry["name"] for entry in entries}
    for entry in entries:
        assert (
            tiletrace(
                "render", entry["input"], "-o", output_directory / "a.png", *options
            ).returncode
            == 0
        )
        for suffix in (".png", "_depth.png", "_normal.png"):
            batch_image = output_directory / entry["name"] / f"000{suffix}"
            assert batch_image.read_bytes() == (output_directory / f"a{suffix}").read_bytes(), (
                batch_image
            )


@pytest.mark.parametrize(
    ("extension", "output_options"),
    [
        ("png", ["--exposure=1.5"]),
        ("png", ["--transparent", "--tonemap=aces", "--crop=5,3,70,67"]),
        ("png", ["--background=0.2,0.4,0.9", "--tonemap=neutral"]),
        ("png", ["--tonemap=agx"]),
        ("jpg", ["--transparent", "--passes=depth"]),
    ],
)
def test_images_that_the_device_converts_match_render(
    tiletrace, tmp_path, output_directory, device, extension, output_options
):
    model = write_model(tmp_path / "in" / "model.obj")
    options = ("--size=80x70", "--spp=2", f"--device={device}", *output_options)
    result = tiletrace("batch", model, "-o", output_directory, f"--format={extension}", *options)
    assert result.returncode == 0, result.stderr
    expected = tmp_path / f"expected.{extension}"
    assert tiletrace("render", model, "-o", expected, *options).returncode == 0
    assert (output_directory / "model" / f"000.{extension}").read_bytes() == expected.read_bytes()


def test_batch_with_a_shared_environment_matches_render(
    tiletrace: Run, scenes: Path, tmp_path: Path, output_directory: Path, device: str
) -> None:
    environment = tmp_path / "environment.pfm"
    texels = [random.Random(i).random() ** 8 * 9 for i in range(3 * 16 * 8)]
    environment.write_bytes(b"PF\n16 8\n-1\n" + struct.pack(f"<{len(texels)}f", *texels))
    inputs = [*write_configs(tmp_path / "in", 6), scenes / "materials.xml"]
    options = (
        "--spp=2",
        "--size=24x16",
        "--device",
        device,
        "--env",
        environment,
        "--env-strength=2",
    )
    assert (
        tiletrace("batch", *inputs, "-o", output_directory, "--format=pfm", *options).returncode
        == 0
    )
    for scene in inputs:
        assert (
            tiletrace("render", scene, "-o", output_directory / "a.pfm", *options).returncode == 0
        )
        assert (output_directory / scene.stem / "000.pfm").read_bytes() == (
            output_directory / "a.pfm"
        ).read_bytes()


@pytest.mark.parametrize("option", ["--denoise", "--noise-threshold=0.1"])
def test_denoised_and_adaptive_batches_match_render(
    tiletrace: Run, tmp_path: Path, output_directory: Path, device: str, option: str
) -> None:
    if option == "--denoise" and "TILETRACE_OIDN_LIBRARY" not in os.environ:
        pytest.skip("TILETRACE_OIDN_LIBRARY is not set")
    config_files = write_configs(tmp_path / "in", 3)
    options = (option, "--spp=64", "--device", device)
    assert tiletrace("batch", *config_files, "-o", output_directory, *options).returncode == 0
    for config_file in config_files:
        assert (
            tiletrace("render", config_file, "-o", output_directory / "a.png", *options).returncode
            == 0
        )
        assert (output_directory / config_file.stem / "000.png").read_bytes() == (
            output_directory / "a.png"
        ).read_bytes()


def test_batch_matches_render_on_benchmark_scenes(
    tiletrace: Run, test_data: Path, output_directory: Path, device: str
) -> None:
    options = ("--size=32x20", "--spp=2", f"--device={device}")
    result = tiletrace(
        "batch", test_data / "benchmark", "-o", output_directory, "--format=pfm", *options
    )
    assert result.returncode == 0, result.stderr
    assert len(read_log(output_directory)) == 8
    for entry in read_log(output_directory):
        assert (
            tiletrace(
                "render", entry["input"], "-o", output_directory / "a.pfm", *options
            ).returncode
            == 0
        )
        assert (output_directory / entry["name"] / "000.pfm").read_bytes() == (
            output_directory / "a.pfm"
        ).read_bytes()


def test_directory_scan_excludes_referenced_files(run_batch: Callable, tmp_path: Path) -> None:
    directory = tmp_path / "in"
    write_configs(directory, 1)
    for name in ("deep/er/LOOSE.OBJ", "room/part.obj", "._junk.obj", ".git/a.obj"):
        write_model(directory / name)
    (directory / "room/room.xml").write_text(
        '<scene version="3.0.0"><shape type="obj">'
        '<string name="filename" value="part.obj"/></shape></scene>'
    )
    (directory / "notes.xml").write_text("<notes/>")
    (directory / "tool.toml").write_text("width = 3")
    (directory / "deep/loop").symlink_to(directory)
    assert set(run_batch(directory)) == {"scene00", "LOOSE", "room"}


def test_list_file_accepts_bom_crlf_comments_and_quotes(
    run_batch: Callable, tmp_path: Path
) -> None:
    for name in ("lists/a.obj", "lists/sub/b c.obj", "lists/more/d.obj", "top/e.obj", "f.obj"):
        write_model(tmp_path / name)
    lines = ["\ufeff a.obj ", "", "# note", '"sub\\b c.obj"', "more", "./top/e.obj", "./a.obj"]
    text = "\r\n".join([*lines, "all.TXT", str(tmp_path / "f.obj")])
    (tmp_path / "lists/all.TXT").write_bytes(text.encode())
    assert set(run_batch("lists/all.TXT", cwd=tmp_path)) == {"a", "b c", "d", "e", "f"}


def test_equal_base_names_get_distinct_directories(
    run_batch: Callable, tmp_path: Path, output_directory: Path
) -> None:
    names = ["x/m/a.obj", "y/m/a.obj", "b.obj", "B.obj", "x_a.obj", "c.obj", "...obj"]
    files = [write_model(tmp_path / "in" / name, 1 + i) for i, name in enumerate(names)]
    files.append(tmp_path / "in/c.toml")
    write_config(files[-1], "fov = 20")
    result = run_batch(*files)
    assert {"y_a", "c_obj", "c_toml", "_.."} <= set(result)
    assert len({name.lower() for name in result}) == len(files)
    assert len({(output_directory / name / "000.png").read_bytes() for name in result}) == len(
        files
    )
    assert set(run_batch(*reversed(files)).values()) == {"skipped"}


def test_later_batch_preserves_the_directory_of_another_scene(
    run_batch: Callable, tmp_path: Path, output_directory: Path
) -> None:
    run_batch(write_model(tmp_path / "a/model.obj", 1))
    before = read_contents(output_directory)
    ((name, status),) = run_batch(write_model(tmp_path / "b/model.obj", 2)).items()
    assert name.startswith("model-") and status == "rendered"
    assert before.items() < read_contents(output_directory).items()
    assert run_batch(tmp_path / "b/model.obj") == {name: "skipped"}
    assert run_batch((tmp_path / "a").rename(tmp_path / "moved")) == {"model": "skipped"}
    write_model(tmp_path / "moved/model.obj", 3)
    assert run_batch(tmp_path / "moved") == {"model": "rendered"}


def test_scene_keeps_its_directory_after_a_name_collision(
    run_batch: Callable, tmp_path: Path
) -> None:
    write_model(tmp_path / "in/a/model.obj", 1)
    assert run_batch(tmp_path / "in") == {"model": "rendered"}
    write_model(tmp_path / "in/b/model.obj", 2)
    assert run_batch(tmp_path / "in") == {"model": "skipped", "b_model": "rendered"}


def test_options_that_do_not_affect_pixels_skip_the_scene(
    run_batch: Callable, tmp_path: Path
) -> None:
    model = write_model(tmp_path / "a.obj")
    run_batch(model, "--exposure=1")
    assert run_batch(model, "--exposure=1.0", "--strict", "--format=PNG", "--timeout=5m") == {
        "a": "skipped"
    }


def test_batch_with_a_rotated_environment_matches_render(
    run_batch: Callable, tiletrace: Run, tmp_path: Path, output_directory: Path
) -> None:
    environment = tmp_path / "environment.pfm"
    environment.write_bytes(b"PF\n8 4\n-1\n" + struct.pack("<96f", *range(96)))
    options = ("--env", environment, "--env-strength=0.03", "--env-rotation=40", "--format=pfm")
    models = [write_model(tmp_path / f"{i}.obj", 1 + i) for i in range(2)]
    run_batch(*models, *options)
    for model in models:
        expected_image = tmp_path / "expected.pfm"
        assert (
            tiletrace(
                "render", model, "-o", expected_image, *SMALL_OPTIONS, *options[:-1]
            ).returncode
            == 0
        )
        assert (
            expected_image.read_bytes() == (output_directory / model.stem / "000.pfm").read_bytes()
        )


def test_directory_scan_resolves_mitsuba_variables(run_batch: Callable, tmp_path: Path) -> None:
    write_model(tmp_path / "in/meshes/part.obj")
    (tmp_path / "in/pyproject.toml").write_text('[project]\nname = "scene tools"\n')
    (tmp_path / "in/room.xml").write_text(
        '<scene version="3.0.0"><path value="meshes"/>'
        '<shape type="obj"><string name="filename" value="$name.obj"/></shape></scene>'
    )
    assert run_batch(tmp_path / "in", "-D", "name=part") == {"room": "rendered"}


@pytest.mark.parametrize("name", ["000.png", "transforms.json", "record.json"])
def test_foreign_directory_is_not_overwritten(
    tiletrace: Run, tmp_path: Path, output_directory: Path, name: str
) -> None:
    (output_directory / "a").mkdir(parents=True)
    (output_directory / "a" / name).write_text('{"user data": 1}')
    result = tiletrace(
        "batch", write_model(tmp_path / "a.obj"), "-o", output_directory, *SMALL_OPTIONS
    )
    assert result.returncode == 1 and "does not overwrite" in result.stderr
    assert read_contents(output_directory) == {f"a/{name}": b'{"user data": 1}'}


@pytest.mark.parametrize(
    "command",
    [
        "batch -o out --views=a.json --stats=a.json",
        "bench --csv=a.mtl",
        "batch -o out --stats=a.mtl",
    ],
)
def test_report_never_overwrites_an_input(tiletrace: Run, tmp_path: Path, command: str) -> None:
    pose = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 3]]
    cameras = json.dumps({"camera_angle_x": 1, "frames": [{"transform_matrix": pose}]})
    inputs = {"a.json": cameras, "a.mtl": "newmtl a\n"}
    for name, text in inputs.items():
        (tmp_path / name).write_text(text)
    result = tiletrace(
        *command.split(), write_model(tmp_path / "a.obj"), *SMALL_OPTIONS, cwd=tmp_path
    )
    assert result.returncode != 0 and " over" in result.stderr
    assert {name: (tmp_path / name).read_text() for name in inputs} == inputs


def test_rerenders_only_missing_or_changed_scenes(
    run_batch: Callable, tmp_path: Path, output_directory: Path
) -> None:
    directory = tmp_path / "in"
    write_configs(directory, 6)
    run_batch(directory, "--seed=1")
    assert set(run_batch(directory, "--tile-size=8", "--seed=1", "--timeout=99").values()) == {
        "skipped"
    }
    write_model(directory / "scene00.obj", 7)
    write_config(directory / "scene01.toml", "fov = 10")
    (output_directory / "scene02/000.png").unlink()
    (output_directory / "scene03/record.json").write_text("{")
    (output_directory / "scene04/transforms.json").write_text("")
    assert run_batch(directory, "--seed=1") == {
        f"scene0{i}": "skipped" if i == 5 else "rendered" for i in range(6)
    }
    assert set(run_batch(directory, "--seed=2", "--overwrite").values()) == {"rendered"}


def test_detects_a_changed_environment_and_a_new_dependency(
    run_batch: Callable, tmp_path: Path
) -> None:
    model, environment = write_model(tmp_path / "a.obj"), tmp_path / "environment.pfm"
    model.write_text("mtllib a.mtl\nusemtl red\n" + model.read_text())
    environment.write_bytes(b"PF\n1 1\n-1\n" + b"\0\0\x80\x3f" * 3)
    assert run_batch(model, "--env", environment) == {"a": "rendered"}
    assert run_batch(model, "--env", "environment.pfm", cwd=tmp_path) == {"a": "skipped"}
    (tmp_path / "a.mtl").write_text("newmtl red\nKd 1 0 0\n")
    assert run_batch(model, "--env", environment) == {"a": "rendered"}
    environment.write_bytes(b"PF\n1 1\n-1\n" + b"\0\0\0\x3f" * 3)
    assert run_batch(model, "--env", environment, "--overwrite") == {"a": "rendered"}


def test_overwrites_only_recorded_files(
    run_batch: Callable, tiletrace: Run, tmp_path: Path, output_directory: Path
) -> None:
    model = write_model(tmp_path / "a.obj")
    run_batch(model, "--views=3", "--passes=depth")
    (output_directory / "a/005.png").write_text("user data")
    run_batch(model, "--views=1", "--overwrite")
    assert set(read_contents(output_directory)) == {
        "a/000.png",
        "a/005.png",
        "a/record.json",
        "a/transforms.json",
    }
    before = read_contents(output_directory)
    for option in (
        f"--views={output_directory}/a/transforms.json",
        f"--env={output_directory}/a/000.png",
    ):
        result = tiletrace(
            "batch", model, "-o", output_directory, option, "--overwrite", *SMALL_OPTIONS
        )
        assert result.returncode == 1 and "does not overwrite" in result.stderr
    assert read_contents(output_directory) == before


def test_continues_after_invalid_scenes(
    tiletrace: Run, tmp_path: Path, output_directory: Path
) -> None:
    write_configs(tmp_path / "in", 2)
    (tmp_path / "in/broken.obj").write_text("v 0 0 0\nf 1 2 3\n")
    (output_directory / "scene01").mkdir(parents=True)
    (output_directory / "scene01/000.png").mkdir()
    (output_directory / "scene01/000.png/user_file").touch()
    stats = tmp_path / "stats.json"
    result = tiletrace(
        "batch", tmp_path / "in", "missing.glb", "-o", output_directory, "--stats", stats
    )
    assert result.returncode == 1 and "3 of 4 scenes failed" in result.stderr
    reasons = {entry["name"]: entry["reason"] for entry in read_log(output_directory)}
    assert "broken.obj:2" in reasons["broken"] and "No such file" in reasons["missing"]
    assert [record.parent.name for record in output_directory.glob("*/record.json")] == ["scene00"]
    assert json.loads(stats.read_text())["failed"] == 3


@pytest.mark.parametrize(
    "options",
    [
        "--shard 3/3",
        "--shard 1",
        "--views 0",
        "--views 2.5",
        "--views 4 --eye 1,1,1",
        "--elevation 100 --views 4",
        "--distance 2",
        "--format gif",
        "--passes depth,invalid",
        "--spp 0",
    ],
)
def test_invalid_options_are_rejected_before_rendering(
    tiletrace: Run, tmp_path: Path, output_directory: Path, options: str
) -> None:
    result = tiletrace(
        "batch", write_model(tmp_path / "a.obj"), "-o", output_directory, *options.split()
    )
    assert result.returncode == 2 and f"error: {options.split()[0]}" in result.stderr
    assert not output_directory.exists()
