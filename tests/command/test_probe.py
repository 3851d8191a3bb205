"""tiletrace probe. Rates are checked only against their theoretical limits."""

import json

import pytest

GPU_TESTS = {"fma", "fetch", "memory", "transfer", "chase", "atomics", "queue", "convolution"}


@pytest.fixture
def run_probe(tiletrace, tmp_path):
    def run_with_options(*options, env=None):
        result = tiletrace("probe", "--json", tmp_path / "probe.json", *options, env=env)
        assert result.returncode == 0, result.stderr
        return json.loads((tmp_path / "probe.json").read_text()), result.stdout

    return run_with_options


def test_without_a_gpu_only_cpu_tests_run(run_probe, tmp_path):
    report, text = run_probe("--html", tmp_path / "probe.html", env={"CUDA_VISIBLE_DEVICES": ""})
    rows = report["measurements"]
    assert report["gpu"] is None
    assert "Skipped the GPU tests: " in text
    assert {(row["test"], row["device"]) for row in rows} == {
        ("chase", "cpu"),
        ("convolution", "cpu"),
    }
    for row in rows:
        assert 0 < row["least"] <= row["median"] <= row["most"]
        assert row["name"] in text
    assert "<svg" in (tmp_path / "probe.html").read_text()


def test_every_test_runs_on_a_gpu_within_its_limits(run_probe, gpu):
    report, _ = run_probe()
    rows = [row for row in report["measurements"] if row["device"] == "gpu"]
    assert {row["test"] for row in rows} == GPU_TESTS
    rows_with_limit = [row for row in rows if "limit" in row]
    assert rows_with_limit
    assert all(row["median"] <= row["limit"] for row in rows_with_limit)
    assert report["device"]["warp_size"] == 32
    assert {"trace_paths", "shade_paths"} <= {kernel["name"] for kernel in report["kernels"]}


def test_only_the_scene_test_runs(run_probe, scenes, device):
    scene = ("--scene", scenes / "cornell.toml", "--size", "32x32", "--spp", "2")
    report, _ = run_probe("--tests", " Scene ", "--device", device, *scene)
    assert {row["test"] for row in report["measurements"]} == {"scene"}
    assert report["scene"]["spp"] == 2
    assert report["scene"]["nodes_per_ray"] >= 1
    assert report["scene"]["triangles_per_ray"] > 0


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--tests", "fma,speed"], 2, "expected some of device, fma"),
        (["--tests", "scene"], 2, "needs --scene"),
        (["--spp", "4"], 2, "--spp needs --scene"),
        (["--json", "missing/a.json"], 1, "a.json"),
        (["--scene", "missing.obj"], 1, "missing.obj"),
    ],
)
def test_invalid_options_are_rejected_before_measuring(
    tiletrace, tmp_path, options, status, message
):
    result = tiletrace("probe", *options, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
