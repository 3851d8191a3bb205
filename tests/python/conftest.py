"""Fixtures for the installed Python module."""

import subprocess
import sys
import warnings
from pathlib import Path

import pytest
import tiletrace

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def isolate_saved_tuning(tmp_path_factory, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path_factory.getbasetemp() / "xdg"))


@pytest.fixture(scope="session")
def has_gpu():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", tiletrace.RenderWarning)
        return tiletrace.Scene().device != "cpu"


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
def root():
    return ROOT


@pytest.fixture(scope="session")
def cornell_box():
    return ROOT / "scenes" / "cornell.toml"


@pytest.fixture(scope="session")
def run_python():
    """Returns a function that runs the interpreter, and returns the completed process."""

    def run_interpreter(*arguments):
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        assert result.returncode == 0, result.stderr
        return result

    return run_interpreter


@pytest.fixture(scope="session")
def run_command(run_python):
    """Returns a function that runs the package's `tiletrace` command."""
    script = "import tiletrace_command; tiletrace_command.run_command()"
    return lambda *arguments: run_python("-c", script, *arguments)
