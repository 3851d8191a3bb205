#!/usr/bin/env python3
"""Times the Python module: edits side by side with Mitsuba 3, and many small views.

`edits` times an edit, a render and the conversion to a tensor, against Mitsuba with dr.freeze. DIR
contains staircase/scene.xml and bmw/scene.xml. `views` times render_views with a transform for each
view. On the GPU, both need PyTorch; on the CPU, they convert to NumPy arrays instead.
"""

import argparse
import json
import multiprocessing
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tiletrace

WARM_UP_COUNT = 3
STEP_LENGTH = 1e-3  # of the motion in each iteration, in scene units
EDITS = ("staircase:camera", "bmw:camera", "bmw:vertices")

# Takes the index of the iteration.
Iteration = Callable[[int], Any]


@dataclass(frozen=True)
class EditCase:
    path: Path
    edit: str
    device: str
    size: int
    spp: int


def import_tensor_library(device: str) -> Any:
    if device == "cpu":
        return np
    import torch

    return torch


def measure_seconds(run_iteration: Iteration, device: str, repeat_count: int) -> float:
    """Returns the median time of an iteration, including the GPU work that it has queued."""
    library = import_tensor_library(device)
    seconds = []
    for index in range(WARM_UP_COUNT + repeat_count):
        start = time.perf_counter()
        run_iteration(index)
        if device == "cuda":
            library.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[WARM_UP_COUNT:])


def count_vertices(scene_object: tiletrace.SceneObject) -> int:
    try:
        return len(scene_object.vertices)
    except tiletrace.UsageError:
        return 0  # a group


def prepare_tiletrace(case: EditCase) -> Iteration:
    library = import_tensor_library(case.device)
    scene = tiletrace.load_scene(case.path, device=case.device, size=case.size, spp=case.spp)
    pose = scene.render_image().camera_to_world
    mesh = max(scene.objects.values(), key=count_vertices)
    vertices = library.asarray(mesh.vertices.copy(), device=case.device)

    def move_camera(index: int) -> Any:
        eye = pose[:3, 3] + STEP_LENGTH * index
        result = scene.render_image(eye=eye, target=eye - pose[:3, 2], seed=index)
        return library.from_dlpack(result.color)

    def move_vertices(index: int) -> Any:
        mesh.vertices = vertices + STEP_LENGTH * index
        return library.from_dlpack(scene.render_image(seed=index).color)

    return move_camera if case.edit == "camera" else move_vertices


def prepare_mitsuba(case: EditCase) -> Iteration:
    import drjit as dr
    import mitsuba

    mi: Any = mitsuba
    mi.set_variant("cuda_ad_rgb" if case.device == "cuda" else "llvm_ad_rgb")
    # Without merging, the largest mesh is the same one as in tiletrace.
    is_merged = case.edit == "camera"
    scene = mi.load_file(str(case.path), optimize=is_merged, resx=case.size, resy=case.size)
    parameters = mi.traverse(scene)
    keys = list(parameters.keys())
    pose_key = next(key for key in keys if key.endswith(".x_fov")).replace("x_fov", "to_world")
    pose = mi.Transform4f(parameters[pose_key])
    vertex_keys = [key for key in keys if key.endswith(".vertex_positions")]
    vertex_key = max(vertex_keys, key=lambda key: len(parameters[key]))
    vertices = mi.Float(parameters[vertex_key])
    render: Any = dr.freeze(lambda scene, seed: mi.render(scene, spp=case.spp, seed=seed))

    def run_iteration(index: int) -> Any:
        offset = dr.opaque(mi.Float, STEP_LENGTH * index)
        if case.edit == "camera":
            parameters[pose_key] = mi.Transform4f().translate(mi.Point3f(offset)) @ pose
        else:
            parameters[vertex_key] = vertices + offset
        parameters.update()
        image = render(scene, dr.opaque(mi.UInt32, index))
        return image.torch() if case.device == "cuda" else image.numpy()

    return run_iteration


def time_edit(prepare: Callable[[EditCase], Iteration], case: EditCase, repeat_count: int) -> float:
    return measure_seconds(prepare(case), case.device, repeat_count)


def run_edits(options: argparse.Namespace) -> None:
    for name in options.edits:
        scene_name, edit = name.split(":")
        path = options.directory / scene_name / "scene.xml"
        case = EditCase(path, edit, options.device, options.size, options.spp)
        row: dict[str, Any] = {"edit": name}
        for key, prepare in ("tiletrace_ms", prepare_tiletrace), ("mitsuba_ms", prepare_mitsuba):
            # The exit of the child process releases the GPU memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                row[key] = 1000 * pool.submit(time_edit, prepare, case, options.repeat).result()
        print(json.dumps(row | {"ratio": row["mitsuba_ms"] / row["tiletrace_ms"]}), flush=True)


def make_rotations(count: int) -> Any:
    """Returns random rotations about the vertical axis."""
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, count)
    matrices = np.tile(np.eye(4, dtype=np.float32), (count, 1, 1))
    matrices[:, 0, 0] = matrices[:, 2, 2] = np.cos(angles)
    matrices[:, 0, 2], matrices[:, 2, 0] = np.sin(angles), -np.sin(angles)
    return matrices


def run_views(options: argparse.Namespace) -> None:
    library = import_tensor_library(options.device)
    scene = tiletrace.Scene(device=options.device, size=options.size, env=options.env)
    scene.add_model(options.model, name="model", size=1)
    cameras = tiletrace.make_orbit_cameras(options.count)
    transforms = {"model": library.asarray(make_rotations(options.count), device=options.device)}
    for settings in {"spp": 16, "max_bounces": 4}, {"spp": 1, "max_bounces": 1}:

        def render_views(index: int, arguments: Any = settings) -> Any:
            views = scene.render_views(cameras, transforms=transforms, seed=index, **arguments)
            return library.from_dlpack(views.color)

        seconds = measure_seconds(render_views, options.device, options.repeat)
        rates = {"ms": 1000 * seconds, "images_per_second": options.count / seconds}
        print(json.dumps({**settings, **rates}), flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    edits = commands.add_parser("edits")
    edits.add_argument("directory", type=Path, metavar="DIR")
    edits.add_argument("--edits", nargs="+", default=EDITS, metavar="SCENE:camera|vertices")
    edits.add_argument("--spp", type=int, default=16)
    edits.set_defaults(run=run_edits, size=256, repeat=50)
    views = commands.add_parser("views")
    views.add_argument("model", type=Path, metavar="MODEL")
    views.add_argument("--count", type=int, default=1024)
    views.add_argument("--env", help="an environment map (default: the default lighting)")
    views.set_defaults(run=run_views, size=128, repeat=10)
    for command in edits, views:
        command.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
        command.add_argument("--size", type=int)
        command.add_argument("--repeat", type=int, help="the number of timed iterations")
    return parser.parse_args()


if __name__ == "__main__":
    parsed_options = parse_options()
    parsed_options.run(parsed_options)
