"""Disk, driver and GPU memory failures give a correct image or a clear error, and lose no data."""

import ctypes
import os
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

SMALL_OPTIONS = ("--size=64x64", "--spp=2")


def test_full_disk_preserves_the_previous_image(binary, scenes, tmp_path):
    output = tmp_path / "a.pfm"
    output.write_text("previous")
    result = subprocess.run(
        [binary, "render", scenes / "cornell.toml", *SMALL_OPTIONS, "--device=cpu", "-o", output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "a.pfm: cannot write" in result.stderr
    assert output.read_text() == "previous" and list(tmp_path.iterdir()) == [output]


def test_read_only_directory_is_reported(tiletrace, scenes):
    result = tiletrace("render", scenes / "cornell.toml", "-o", "/sys/a.png")
    assert result.returncode == 1 and "/sys/a.png: cannot write" in result.stderr


def test_concurrent_writers_produce_one_complete_image(tiletrace, scenes, tmp_path):
    def render_bytes(seed, name="shared.pfm"):
        options = (*SMALL_OPTIONS, "--device=cpu", "--seed", seed, "-o", tmp_path / name)
        assert tiletrace("render", scenes / "cornell.toml", *options).returncode == 0
        return (tmp_path / name).read_bytes()

    expected_images = {render_bytes(seed, "expected.pfm") for seed in range(6)}
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(render_bytes, range(6))) <= expected_images
    assert len(list(tmp_path.iterdir())) == 2


def test_old_driver_falls_back_to_the_cpu(tiletrace, scenes, tmp_path):
    source = "int cuDriverGetVersion(int* version) { *version = 11040; return 0; }"
    compiler = ["gcc", "-shared", "-xc", "-", "-o", tmp_path / "libcuda.so.1"]
    subprocess.run(compiler, input=source, text=True, check=True)
    env = {"LD_LIBRARY_PATH": f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}"}
    arguments = ("render", scenes / "cornell.toml", *SMALL_OPTIONS, "-o", tmp_path / "a.png")
    result = tiletrace(*arguments, env=env)
    assert result.returncode == 0
    assert "the driver supports CUDA 11.4" in result.stderr or "no CUDA support" in result.stderr
    assert tiletrace(*arguments, "--device=cuda", env=env).returncode == 1


@pytest.mark.skipif("PYTEST_XDIST_WORKER" in os.environ, reason="needs exclusive GPU access")
def test_nearly_full_gpu_renders_or_reports_an_error(render, tiletrace, scenes, tmp_path, gpu):
    options = (scenes / "materials.xml", "--spp=32", "--device=cuda")
    expected = render(*options)
    driver = ctypes.CDLL("libcuda.so.1")
    context = ctypes.c_void_p()
    assert driver.cuInit(0) == 0 and driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
    driver.cuCtxSetCurrent(context)

    def allocate_all_except(megabytes):
        free, total, memory = ctypes.c_size_t(), ctypes.c_size_t(), ctypes.c_void_p()
        driver.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total))
        allocation_size = ctypes.c_size_t(free.value - (megabytes << 20))
        assert driver.cuMemAlloc_v2(ctypes.byref(memory), allocation_size) == 0

    try:
        allocate_all_except(1200)
        assert (render(*options) == expected).all()
        allocate_all_except(100)
        result = tiletrace("render", *options, "-o", tmp_path / "a.png")
        assert result.returncode == 1 and "memory" in result.stderr
    finally:
        driver.cuDevicePrimaryCtxRelease_v2(0)
