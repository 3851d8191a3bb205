"""The device that --denoise selects, observed through a mock Open Image Denoise library."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]

# Logs device creation and integer parameters. It supports GPUs 0 to 3.
MOCK_FUNCTIONS = r"""
#include <stdio.h>
void* oidnNewDevice(int type) { fprintf(stderr, "device type %d\n", type); return stderr; }
void* oidnNewCUDADevice(const int* indices) {
  fprintf(stderr, "CUDA device %d\n", indices[0]);
  return indices[0] < 4 ? stderr : NULL;
}
void oidnSetDeviceInt(void* device, const char* name, int value) {
  fprintf(stderr, "%s %d\n", name, value);
}
"""


@pytest.fixture(scope="module")
def mock_library(tmp_path_factory):
    header = next((ROOT / "host").rglob("oidn_library.h")).read_text()
    source = MOCK_FUNCTIONS + "".join(
        f"long {name}() {{ return 0; }}\n"
        for name in re.findall(r'"(oidn\w+)"', header)
        if name not in MOCK_FUNCTIONS
    )
    path = tmp_path_factory.mktemp("oidn") / "libmock.so"
    compiler = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", path]
    subprocess.run(compiler, input=source, text=True, check=True)
    return path


@pytest.mark.parametrize(
    ("device_name", "expected"),
    [
        ("auto", ["device type 0"]),
        ("cpu", ["device type 1"]),
        ("cuda:3", ["CUDA device 3"]),
        ("cuda:4", ["CUDA device 4", "device type 1"]),
    ],
)
def test_the_denoiser_follows_the_device_option(
    tiletrace, scenes, tmp_path, mock_library, device_name, expected
):
    options = ("--size=8x8", "--spp=1", "--denoise", "--device", device_name)
    env = {"TILETRACE_OIDN_LIBRARY": mock_library}
    result = tiletrace(
        "render", scenes / "cornell.toml", *options, "-o", tmp_path / "a.png", env=env
    )
    assert re.findall(r"(?:device type|CUDA device) \d+", result.stderr) == expected
    assert re.search(r"numThreads [1-9]", result.stderr)
