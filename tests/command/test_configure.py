"""Build configuration, with a mock CUDA Toolkit."""

import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
GLIBC_ERROR = 'mathcalls.h(79): error: exception specification is incompatible with "cospi"'


def make_mock_toolkit(directory, compile_command):
    for name in ("include/cuda_runtime.h", "lib64/libcudart.so", "lib64/libcudart_static.a"):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).touch()
    nvcc = directory / "bin" / "nvcc"
    nvcc.parent.mkdir()
    nvcc.write_text(
        "#!/bin/sh\n"
        'case "$1" in\n'
        '  --version) echo "Cuda compilation tools, release 12.8, V12.8.93" ;;\n'
        "  -v) ;;\n"
        f"  *) {compile_command} ;;\n"
        "esac\n"
    )
    nvcc.chmod(0o755)
    nvcc.with_name("ptxas").touch(0o755)


@pytest.mark.parametrize("is_compatible", [True, False])
def test_a_toolkit_that_cannot_compile_selects_the_cpu_build(tmp_path, is_compatible):
    toolkit, build = tmp_path / "toolkit", tmp_path / "build"
    make_mock_toolkit(toolkit, "true" if is_compatible else f"echo '{GLIBC_ERROR}' >&2; exit 2")
    options = (f"-DCUDAToolkit_ROOT={toolkit}", "-DTILETRACE_TESTS=OFF")
    result = subprocess.run(
        ["cmake", "--preset=release", "-B", build, *options],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).name: entry["command"] for entry in entries}
    assert ("cuda_device.cpp" in commands) == is_compatible
    if not is_compatible:
        reason = "CUDA Toolkit 12.8.93 cannot compile against"
        assert f"Building for the CPU only: {reason}" in result.stdout
        assert GLIBC_ERROR in " ".join(result.stderr.split())
        # The program repeats the reason when it falls back to the CPU.
        assert reason in commands["device.cpp"].replace("\\", "")
