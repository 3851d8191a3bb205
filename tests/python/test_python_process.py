"""Threads, signals, forks, memory and progress."""

import os
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tiletrace
from quad_scenes import VERTICES, make_quad_scene, make_translation, render_color

# Takes minutes, unless it is interrupted.
LONG_RENDER = {"size": 512, "spp": 2**22}

# Like the driver, it fails in a process that was forked after it had been loaded.
FAKE_DRIVER = """
#include <unistd.h>
static const int parent_id = getpid();
extern "C" int cuInit(unsigned) { return getpid() == parent_id ? 0 : 3; }
extern "C" int cuCtxGetDevice(int* index) { *index = 2; return 0; }
"""

FORK_SCRIPT = """
import ctypes, os, sys, tiletrace
ctypes.CDLL(sys.argv[1])
print(tiletrace._cuda.get_current_gpu_index(), flush=True)
scene = tiletrace.load_scene(sys.argv[2], device="cpu", size=32, spp=2)
expected = scene.render_image().color.to_numpy()
if os.fork() == 0:
    print((scene.render_image().color.to_numpy() == expected).all(), flush=True)
    try:
        tiletrace.Scene()
    except tiletrace.Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""


@pytest.mark.parametrize("is_shared", [False, True])
def test_threads_give_correct_images(cornell_box, device, is_shared):
    def load_scene():
        return tiletrace.load_scene(cornell_box, device=device, size=24, spp=2)

    def render_seeds(scene, seeds):
        return [render_color(scene or load_scene(), seed=seed) for seed in seeds]

    seeds = [range(6), range(6, 12)]
    expected = [render_seeds(load_scene(), part) for part in seeds]
    scenes = [load_scene()] * 2 if is_shared else [None, load_scene()]
    with ThreadPoolExecutor(2) as pool:
        assert np.array_equal(list(pool.map(render_seeds, scenes, seeds)), expected)


def test_another_thread_runs_and_interrupts_a_render(cornell_box, device):
    scene = tiletrace.load_scene(cornell_box, device=device, size=8, spp=1)
    expected = render_color(scene)
    # The timer's thread needs the GIL to send the signal.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        scene.render_image(**LONG_RENDER)
    assert np.array_equal(render_color(scene), expected)


def test_progress_callback_cannot_edit_the_scene(cornell_box, device):
    scene = tiletrace.load_scene(cornell_box, device=device)
    with pytest.raises(tiletrace.Error, match="progress callback"):
        scene.render_image(progress=lambda _: scene.remove_object("tall"), **LONG_RENDER)
    assert "tall" in scene.objects


def test_progress_ends_at_one(capsys):
    scene = make_quad_scene()
    fractions = []
    scene.render_image(progress=fractions.append)
    assert fractions[-1] == 1
    scene.render_image()
    assert capsys.readouterr().err == ""
    scene.render_image(progress=True)
    assert "100%" in capsys.readouterr().err


def test_current_device_and_fork_detection(cornell_box, run_python, tmp_path):
    driver = tmp_path / "libcuda.so.1"
    command = [
        "c++",
        "-x",
        "c++",
        "-",
        "-shared",
        "-fPIC",
        "-Wl,-soname,libcuda.so.1",
        "-o",
        driver,
    ]
    subprocess.run(command, input=FAKE_DRIVER, text=True, check=True)
    index, is_equal, message = run_python(
        "-c", FORK_SCRIPT, driver, cornell_box
    ).stdout.splitlines()
    assert (index, is_equal) == ("2", "True")
    assert "forked after its parent initialized CUDA" in message


def test_host_memory_is_flat(device):
    scene = make_quad_scene(device, size=16, spp=1, max_bounces=0, passes=["depth"])
    quad = scene.objects["quad"]
    texture = np.ones((16, 16, 3))

    def run_iterations(count):
        for index in range(count):
            quad.transform = make_translation(x=index % 2)
            quad.vertices = VERTICES
            quad.material.base_color = texture
            np.asarray(scene.render_image(seed=index).color)
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")

    initial_bytes = run_iterations(200)
    # A leaked image or texture would add 4 KB in each iteration.
    assert run_iterations(2000) - initial_bytes < 2_000_000
