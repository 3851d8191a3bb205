"""Exchanging arrays with PyTorch, JAX and CuPy. Each test is skipped without its library."""

import gc
import os

import numpy as np
import pytest
import tiletrace
from quad_scenes import FACES, VERTICES, make_quad_scene, make_scene, render_color, render_pass

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

DELAY_CYCLE_COUNT = 200_000_000  # about 0.1 s


class DLPackOnlyArray:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=["torch", "jax", "cupy"])
def framework(request, device):
    """Functions that convert to the library's arrays on the device, import, and convert back."""
    if request.param == "cupy" and device == "cpu":
        pytest.skip("CuPy has no host arrays")
    library = pytest.importorskip(request.param)
    if request.param == "torch":
        return lambda a: library.tensor(a, device=device), library.from_dlpack, lambda a: a.cpu()
    if request.param == "cupy":
        return library.asarray, library.from_dlpack, library.asnumpy
    target = library.devices(device)[0]
    return lambda a: library.device_put(a, target), library.numpy.from_dlpack, np.asarray


def test_any_dlpack_array_is_accepted():
    scene = make_scene()
    quad = scene.add_mesh(DLPackOnlyArray(VERTICES[::-1].astype(float)), DLPackOnlyArray(FACES))
    assert np.array_equal(quad.vertices, VERTICES[::-1])
    quad.vertices = [DLPackOnlyArray(row) for row in VERTICES]
    assert np.array_equal(quad.vertices, VERTICES)


def test_arrays_go_in_and_come_out(framework, device):
    convert, from_dlpack, to_host = framework
    scene = make_scene(device)
    strided = convert(np.repeat(VERTICES.T, 2, 1).astype(np.float16)).T[::2]
    quad = scene.add_mesh(strided, convert(FACES), transform=convert(np.eye(4)))
    assert np.array_equal(quad.vertices, VERTICES)
    with pytest.raises(ValueError, match=r"faces\[1, 2\] is 4"):
        scene.add_mesh(convert(VERTICES), convert(FACES + 1))
    result = scene.render_image(passes=["object"])
    expected = np.array(result.color), np.array(result.object)
    arrays = from_dlpack(result.color), from_dlpack(result.object)
    assert arrays[0].__dlpack_device__() == result.__dlpack_device__()
    del scene, quad, result
    gc.collect()
    make_quad_scene(device, env=0).render_image()
    assert all(np.array_equal(to_host(a), b) for a, b in zip(arrays, expected, strict=True))


def test_tensors_share_the_memory(torch, device):
    result = make_quad_scene(device).render_image()
    torch.from_dlpack(result.color).fill_(7)
    assert (np.asarray(result) == 7).all()


def test_unsupported_tensors_are_named(torch, device):
    quad = make_quad_scene(device).objects["quad"]
    for options in {"requires_grad": True}, {"dtype": torch.bfloat16}:
        with pytest.raises((TypeError, ValueError), match="^vertices "):
            quad.vertices = torch.tensor(VERTICES, device=device, **options)


def test_input_waits_for_the_current_stream(torch, gpu):
    scene = make_quad_scene("cuda")
    vertices = torch.tensor(VERTICES, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(DELAY_CYCLE_COUNT)
        vertices[:, 2] += 1
        scene.objects["quad"].vertices = vertices
    assert render_pass(scene, "depth")[4, 4] == 4


def test_memory_is_not_reused_while_a_stream_reads_it(torch, gpu):
    scene = make_quad_scene("cuda", size=256)
    expected = render_color(scene)
    with torch.cuda.stream(torch.cuda.Stream()):
        color = torch.from_dlpack(scene.render_image().color)
        torch.cuda._sleep(DELAY_CYCLE_COUNT)
        copy = color.clone()
        del color
    for seed in range(1, 100):
        scene.render_image(seed=seed)
    torch.cuda.synchronize()
    assert np.array_equal(copy.cpu(), expected)


def test_gpu_memory_is_flat(torch, gpu):
    scene = make_quad_scene("cuda", size=128, spp=1)
    quad = scene.objects["quad"]
    vertices = torch.tensor(VERTICES, device="cuda")

    def run_iterations(count):
        for index in range(count):
            quad.vertices = vertices + index % 2
            torch.from_dlpack(scene.render_image(seed=index).color).sum()
        return torch.cuda.mem_get_info()[0]

    # Leaking the images would take 2.6 GB.
    assert run_iterations(1000) - run_iterations(10_000) < 100_000_000


def test_scene_uses_the_current_device(torch, gpu):
    index = torch.cuda.device_count() - 1
    with torch.cuda.device(index):
        torch.zeros(1, device="cuda")
        scene = tiletrace.Scene(size=4, spp=1)
    assert torch.from_dlpack(scene.render_image().color).device == torch.device("cuda", index)
    assert torch.cuda.current_device() == 0


def test_fork_after_cuda_raises_an_error(run_python, gpu):
    script = """
import os, tiletrace
scene = tiletrace.Scene(device="cuda")
if os.fork() == 0:
    for function in scene.render_image, tiletrace.Scene:
        try:
            function()
        except tiletrace.Error as error:
            print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert run_python("-c", script).stdout.count("forked after its parent") == 2
