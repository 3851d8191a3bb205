"""Fixtures for tests that run the command as a process."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("TILETRACE_BINARY", ROOT / "build" / "tiletrace")).resolve()


def run_tiletrace(*arguments, env=None, cwd=None, timeout=300):
    command = [BINARY, *map(str, arguments)]
    env = os.environ | {name: str(value) for name, value in (env or {}).items()}
    return subprocess.run(
        command, env=env, cwd=cwd, timeout=timeout, capture_output=True, text=True, check=False
    )


@pytest.fixture(autouse=True)
def isolate_xdg_directories(tmp_path_factory, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.mktemp("xdg")))


@pytest.fixture(scope="session")
def tiletrace():
    return run_tiletrace


@pytest.fixture(scope="session")
def binary():
    return BINARY


@pytest.fixture(scope="session")
def scenes():
    return ROOT / "scenes"


@pytest.fixture(scope="session")
def cornell_box(scenes):
    return scenes / "cornell.toml"


@pytest.fixture(scope="session")
def has_gpu(scenes, tmp_path_factory):
    output = tmp_path_factory.mktemp("gpu") / "a.pfm"
    result = run_tiletrace("render", scenes / "cornell.toml", "--size=1x1", "-o", output)
    assert result.returncode == 0, result.stderr
    return "rendering on the CPU" not in result.stderr


@pytest.fixture
def gpu(has_gpu):
    if not has_gpu:
        pytest.skip("no GPU")


@pytest.fixture(params=["cpu", "cuda"])
def device(request, has_gpu):
    if request.param == "cuda" and not has_gpu:
        pytest.skip("no GPU")
    return request.param


@pytest.fixture(scope="session")
def test_data():
    if "TILETRACE_TEST_DATA" not in os.environ:
        pytest.skip("TILETRACE_TEST_DATA is not set")
    return Path(os.environ["TILETRACE_TEST_DATA"])


@pytest.fixture(scope="session")
def read_pfm():
    """Returns a function that reads a PFM file as an array of rows, top row first."""

    def read_pixels(path):
        _, size, _, data = Path(path).read_bytes().split(b"\n", 3)
        width, height = map(int, size.split())
        return np.frombuffer(data, "<f4").reshape(height, width, 3)[::-1]

    return read_pixels


@pytest.fixture
def render(tmp_path, read_pfm):
    """Returns a function that renders a scene and returns its pixels."""

    def render_pixels(scene, *options, env=None):
        output = tmp_path / "render.pfm"
        result = run_tiletrace("render", scene, "-o", output, *options, env=env)
        assert result.returncode == 0, result.stderr
        return read_pfm(output)

    return render_pixels
