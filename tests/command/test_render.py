"""`tiletrace render`: launch settings, errors and statistics."""

import json
import os
import pty
import subprocess

import numpy as np
import pytest

SMALL_OPTIONS = ("--size=100x70", "--spp=5")
LAUNCH_SETTINGS = [
    {},
    {"TILE_SIZE": 17},
    {"STREAMS": 1},
    {"STREAMS": 5, "TILE_SIZE": 8, "TILES_PER_LAUNCH": 3},
    {"TILES_PER_LAUNCH": 1},
]
KERNEL_SETTINGS = [
    *({"BLOCK_SIZE": size} for size in (1, 8, 16, 33)),
    {"BLOCK_SIZE": 1000},
    {"MAX_REGISTERS": 32, "OPT_LEVEL": 1},
    {"OPT_LEVEL": 0},
]


def make_env(settings):
    return {f"TILETRACE_{name}": value for name, value in settings.items()}


@pytest.fixture
def render_stats(tiletrace, tmp_path):
    def render_and_read_stats(*arguments, env=None):
        stats_path = tmp_path / "stats.json"
        result = tiletrace(
            "render", *arguments, "-o", tmp_path / "a.pfm", "--stats", stats_path, env=env
        )
        assert result.returncode == 0, result.stderr
        return json.loads(stats_path.read_text())

    return render_and_read_stats


@pytest.mark.parametrize("name", ["cornell.toml", "materials.xml"])
def test_launch_settings_never_change_the_image(render, scenes, device, name):
    options = (scenes / name, "--device", device, *SMALL_OPTIONS)
    expected = render(*options)
    assert expected.std() > 0.05
    for settings in LAUNCH_SETTINGS + (KERNEL_SETTINGS if device == "cuda" else []):
        assert np.array_equal(render(*options, env=make_env(settings)), expected), settings
    assert not np.array_equal(render(*options, "--seed=1"), expected)


def test_crop_equals_the_same_region_of_the_full_frame(render, scenes, device):
    options = (scenes / "colonnade.xml", "--device", device, *SMALL_OPTIONS)
    full_frame = render(*options)
    assert np.array_equal(render(*options, "--crop=31,3,69,66"), full_frame[3:69, 31:100])
    assert np.array_equal(render(*options, "--crop=99,69,1,1"), full_frame[69:, 99:])


def test_single_pixel_accumulates_a_high_sample_count(render, scenes, device):
    options = (scenes / "cornell.toml", "--device", device, "--filter=box")
    pixel = render(*options, "--size=1x1", "--spp=100000")
    assert pixel[0, 0] == pytest.approx(
        render(*options, "--size=64x64", "--spp=32").mean((0, 1)), 0.02
    )


def test_kernel_attributes_reflect_each_override(render_stats, scenes, gpu):
    settings = {"MAX_REGISTERS": 32, "BLOCK_SIZE": 96, "OPT_LEVEL": 1, "TILE_SIZE": 32}
    settings |= {"STREAMS": 3, "TILES_PER_LAUNCH": 2}
    launch = render_stats(scenes / "materials.xml", *SMALL_OPTIONS, env=make_env(settings))[
        "launch"
    ]
    assert {name: launch[name.lower()] for name in settings} == settings
    assert launch["launches"] == 6 and len(launch["kernels"]) == 4
    for kernel in launch["kernels"]:
        assert (kernel["registers"], kernel["block_size"]) == (32, 96)
        assert kernel["compiled_at_run_time"] and 0.9 < kernel["occupancy"] <= 1
    for kernel in render_stats(scenes / "materials.xml", *SMALL_OPTIONS)["launch"]["kernels"]:
        assert kernel["registers"] > 32 and not kernel["compiled_at_run_time"]


def test_gpu_memory_does_not_grow_with_samples(render_stats, scenes, gpu):
    memory = render_stats(scenes / "cornell.toml", "--size=128x128", "--spp=40000")["memory"]
    assert memory["gpu_bytes"] < 3.2e9 and memory["pool_allocations"] == 1


def test_flag_overrides_its_environment_variable(render_stats, scenes):
    stats = render_stats(
        scenes / "cornell.toml", *SMALL_OPTIONS, "--tile-size=16", env={"TILETRACE_TILE_SIZE": 32}
    )
    assert stats["launch"]["tile_size"] == 16
    assert stats["paths_per_second"] * stats["seconds"]["render"] == pytest.approx(35000)
    assert {"load", "build", "render", "write", "total"} <= stats["seconds"].keys()


@pytest.mark.parametrize(
    ("name", "value", "limit"),
    [
        ("BLOCK_SIZE", "0", "1024"),
        ("BLOCK_SIZE", "1025", "1024"),
        ("BLOCK_SIZE", "64x", "1024"),
        ("BLOCK_SIZE", "", "1024"),
        ("MAX_REGISTERS", "-1", "255"),
        ("OPT_LEVEL", "5", "4"),
        ("TILE_SIZE", "1.5", "2048"),
        ("STREAMS", "two", "32"),
        ("TILES_PER_LAUNCH", "0", "from 1"),
    ],
)
def test_malformed_environment_variable_is_reported(
    tiletrace, scenes, tmp_path, name, value, limit
):
    env = make_env({name: value})
    result = tiletrace("render", scenes / "cornell.toml", "-o", tmp_path / "a.png", env=env)
    assert result.returncode == 2
    assert f"TILETRACE_{name}" in result.stderr and limit in result.stderr


def test_settings_that_exceed_gpu_limits_are_reported(tiletrace, scenes, tmp_path, gpu):
    env = make_env({"MAX_REGISTERS": 128, "BLOCK_SIZE": 1024})
    result = tiletrace("render", scenes / "cornell.toml", "-o", tmp_path / "a.png", env=env)
    assert result.returncode == 2
    assert "TILETRACE_MAX_REGISTERS=128" in result.stderr and "at most 64" in result.stderr


@pytest.mark.parametrize(
    "option",
    ["--spp=0", "--size=10", "--size=0x5", "--crop=0,0,999,5", "--eye=1,2", "--fov=180"]
    + ["--tonemap=x", "--device=gpu0", "--env=-1,0,0", "--nonsense", "--up=0,0,1", "--camera=3"],
)
def test_usage_error_names_the_option(tiletrace, scenes, tmp_path, option):
    result = tiletrace("render", scenes / "cornell.toml", "-o", tmp_path / "a.png", option)
    assert result.returncode == 2 and option.split("=")[0] in result.stderr


def test_failures_preserve_the_output(tiletrace, scenes, tmp_path):
    output = tmp_path / "a.png"
    output.write_text("previous")
    (tmp_path / "bad.obj").write_text("v 0 0 0\nv 1 0 0\nf 1 2 9\n")
    (tmp_path / "bad.toml").write_text('scene = "bad.obj"\n\nspp = -3\n')
    for name, message in (
        ("none.obj", "none.obj"),
        ("bad.obj", "bad.obj:3"),
        ("bad.toml", "bad.toml:3"),
    ):
        result = tiletrace("render", tmp_path / name, "-o", output)
        assert result.returncode == 1 and message in result.stderr
    assert output.read_text() == "previous" and len(list(tmp_path.iterdir())) == 3


def test_unwritable_output_is_detected_before_rendering(tiletrace, scenes, tmp_path):
    output = tmp_path / "missing" / "a.png"
    result = tiletrace(
        "render", scenes / "cornell.toml", "--spp=16000000", "-o", output, timeout=20
    )
    assert result.returncode == 1 and "cannot write" in result.stderr


def test_input_is_never_overwritten(tiletrace, scenes, tmp_path):
    environment = tmp_path / "environment.hdr"
    assert (
        tiletrace("render", scenes / "cornell.toml", *SMALL_OPTIONS, "-o", environment).returncode
        == 0
    )
    before = environment.read_bytes()
    result = tiletrace(
        "render", scenes / "cornell.toml", *SMALL_OPTIONS, "--env", environment, "-o", environment
    )
    assert result.returncode == 1 and environment.read_bytes() == before


@pytest.mark.parametrize(
    "reference", ["map_Ka a.png", "DISP -mm 0 1 C:\\maps\\A.png", "newmtl b\nmap_Kd a.png", "gltf"]
)
def test_referenced_but_unread_image_is_never_overwritten(tiletrace, tmp_path, reference):
    scene = tmp_path / ("a.gltf" if reference == "gltf" else "a.obj")
    (tmp_path / "a.mtl").write_text(f"newmtl a\n{reference}\n")
    (tmp_path / "a.obj").write_text("mtllib a.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (tmp_path / "a.bin").write_bytes(np.eye(3, dtype="<f4").tobytes())
    gltf = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "a.bin", "byteLength": 36}],
        "images": [{"uri": "a.png"}],
    }
    (tmp_path / "a.gltf").write_text(json.dumps(gltf))
    for name, status in ("a.png", 1), ("b.png", 0):
        (tmp_path / name).write_text("kept")
        assert (
            tiletrace("render", scene, *SMALL_OPTIONS, "-o", tmp_path / name).returncode == status
        )
        assert ((tmp_path / name).read_bytes() == b"kept") == (status == 1)


def test_without_a_gpu_auto_reports_the_fallback_and_cuda_fails(tiletrace, scenes, tmp_path):
    arguments = ("render", scenes / "cornell.toml", *SMALL_OPTIONS, "-o", tmp_path / "a.png")
    env = {"CUDA_VISIBLE_DEVICES": ""}
    assert tiletrace(*arguments, "--device=cuda", env=env).returncode == 1
    result = tiletrace(*arguments, env=env)
    assert result.returncode == 0 and "Mpaths/s" in result.stdout
    assert result.stderr.count("rendering on the CPU: ") == 1


def test_progress_bar_is_shown_on_a_terminal(binary, scenes, tmp_path):
    reader, terminal = pty.openpty()
    arguments = ["render", scenes / "cornell.toml", "--spp=9999", "--device=cpu"]
    with subprocess.Popen(
        [binary, *arguments, "-o", tmp_path / "a.png"], stderr=terminal
    ) as process:
        os.close(terminal)
        text = os.read(reader, 1000)
        process.kill()
    os.close(reader)
    assert b"%" in text and b"left" in text


def test_config_file_is_equivalent_to_command_line_options(render, scenes, tmp_path):
    box = scenes / "cornell" / "box.obj"
    config_file = tmp_path / "config.toml"
    lines = [f"scene = '{os.path.relpath(box, tmp_path)}'", "size = [30, 20]", "SPP = 9"]
    lines += ["max_bounces = 2", "no-roulette = true", "eye = '0, 1, 4'", "env = [0.1, 0.2, 1]"]
    config_file.write_text("\ufeff" + "\r\n".join(lines))
    options = ("--size=30x20", "--max-bounces=2", "--no-roulette", "--eye=0,1,4", "--env=.1,.2,1")
    assert np.array_equal(render(config_file, "--spp=3"), render(box, *options, "--spp=3"))


def test_compare_and_info(tiletrace, scenes, tmp_path):
    for name, seed in (("a.exr", 0), ("a.pfm", 0), ("b.pfm", 1)):
        tiletrace(
            "render", scenes / "cornell.toml", *SMALL_OPTIONS, "--seed", seed, "-o", tmp_path / name
        )
    result = tiletrace("compare", tmp_path / "a.exr", tmp_path / "a.pfm", "--max-error=0")
    assert result.returncode == 0 and result.stdout.split()[-2:] == ["identical", "yes"]
    assert (
        tiletrace("compare", tmp_path / "a.pfm", tmp_path / "b.pfm", "--max-error=0").returncode
        == 1
    )
    assert tiletrace("info", scenes / "cornell.toml").stdout.split()[:2] == ["triangles", "36"]
