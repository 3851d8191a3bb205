#!/usr/bin/env python3
"""Times `tiletrace batch` on many views of one model, or on many small models."""

import argparse
import contextlib
import json
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
import zlib
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from make_large_scenes import Array, Surface, encode_glb, make_surface

VIEW_OPTIONS = (
    "--views 150 --normalize --distance 2 --fov 40 --size 512x512 --transparent --world-up z"
)
VIEW_SAMPLING_OPTIONS = "--spp 128 --max-bounces 4"
SCENE_OPTIONS = "--size 256x256 --spp 64"
GPU_QUERY = "nvidia-smi -i 0 --query-gpu=memory.used,utilization.gpu --format=csv,noheader,nounits"
TEXTURE_SIZE = 512


def encode_png(pixels: Array) -> bytes:
    def encode_chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    height, width, _ = pixels.shape
    differences = np.diff(pixels.reshape(height, -1), axis=0, prepend=np.uint8(0))
    rows = np.insert(differences, 0, 2, axis=1)  # filter 2 subtracts the row above
    header = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    data = b"IDAT" + zlib.compress(rows.tobytes(), 1)
    return b"\x89PNG\r\n\x1a\n" + encode_chunk(header) + encode_chunk(data) + encode_chunk(b"IEND")


def write_model(path: Path, seed: int) -> None:
    """Writes a displaced sphere of 10,082 triangles with a noise texture."""
    random = np.random.default_rng(seed)
    grid = make_surface(2 * 71 * 71)
    azimuth, polar = 2 * np.pi * grid.uvs[:, 0], np.pi * grid.uvs[:, 1]
    directions = np.column_stack(
        [np.sin(polar) * np.sin(azimuth), np.cos(polar), np.sin(polar) * np.cos(azimuth)]
    )
    displacement = np.sin(directions @ random.normal(0, 4, (3, 5))).sum(axis=1, keepdims=True)
    positions = (directions * (1 + 0.06 * displacement)).astype(np.float32)
    corners = positions[grid.triangles]
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals = 1e-9 * directions
    np.add.at(normals, grid.triangles, faces[:, np.newaxis])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)

    patches = random.integers(30, 230, (16, 16, 3), np.uint8)
    texture = patches.repeat(TEXTURE_SIZE // 16, 0).repeat(TEXTURE_SIZE // 16, 1)
    texture += random.integers(0, 12, texture.shape, np.uint8)
    surface = Surface(positions, normals.astype(np.float32), grid.uvs, grid.triangles)
    path.write_bytes(b"".join(encode_glb(surface, encode_png(texture))))


@dataclass
class Sample:
    completed_count: int
    host_mb: float
    gpu_mb: float
    gpu_utilization: float


def get_worker_megabytes(supervisor_pid: int) -> float:
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
        except OSError:
            continue  # the process has exited
        if int(fields["PPid"]) == supervisor_pid and "VmRSS" in fields:
            return int(fields["VmRSS"].split()[0]) / 1024
    return 0


def monitor_batch(command: list[str], log: Path) -> list[Sample]:
    """Samples the progress, the worker's memory, and the first GPU's memory and utilization."""
    samples = []
    gpu_metrics = [0.0, 0.0]

    def read_gpu_metrics(lines: Iterable[str]) -> None:
        for line in lines:
            gpu_metrics[:] = map(float, line.split(","))

    with contextlib.ExitStack() as stack:
        if shutil.which("nvidia-smi"):
            query = [*GPU_QUERY.split(), "-lms", "100"]
            monitor = subprocess.Popen(query, stdout=subprocess.PIPE, text=True)
            stack.callback(monitor.terminate)
            threading.Thread(target=read_gpu_metrics, args=[monitor.stdout], daemon=True).start()
        batch = stack.enter_context(subprocess.Popen(command))
        while batch.poll() is None:
            completed_count = log.read_bytes().count(b"\n") if log.exists() else 0
            samples.append(Sample(completed_count, get_worker_megabytes(batch.pid), *gpu_metrics))
            time.sleep(0.1)
    if batch.returncode != 0:
        sys.exit(batch.returncode)
    return samples


def print_report(stats_file: Path, samples: list[Sample]) -> None:
    stats = json.loads(stats_file.read_text())
    count, seconds = stats["rendered"], stats["seconds"]
    print(f"{stats['device']}: {count} scenes in {seconds['total']:.2f} s, start included")
    print(f"{count / seconds['total']:.2f} scenes/s, {seconds['total'] / count:.3f} s each")
    print("ms for each scene:", {name: round(1e3 * s / count, 1) for name, s in seconds.items()})
    print(f"GPU busy: {statistics.mean(s.gpu_utilization for s in samples):.0f}% of the whole run")
    for decile in (1, 3, 5, 7, 9):
        nearest = min(samples, key=lambda sample: abs(sample.completed_count - decile * count / 10))
        print(
            f"after {nearest.completed_count} scenes: host {nearest.host_mb:.0f} MB, "
            f"GPU {nearest.gpu_mb:.0f} MB and {nearest.gpu_utilization:.0f}% busy"
        )


def make_inputs(directory: Path, model: Path | None, count: int) -> None:
    directory.mkdir(parents=True)
    if model:
        for i in range(count):
            scene = json.dumps(str(model.resolve()), ensure_ascii=False)
            (directory / f"{i:04}.toml").write_text(f"scene = {scene}\n")
        return
    with ProcessPoolExecutor() as pool:
        paths = [directory / f"{i:04}.glb" for i in range(count)]
        list(pool.map(write_model, paths, range(count), chunksize=8))


def compare_with_blender(arguments: argparse.Namespace, output: Path, seconds: float) -> None:
    """Times one Blender process on the first scene's cameras, beside our `seconds` per scene."""
    script = Path(__file__).with_name("render_with_blender.py")
    command = [arguments.blender, script, arguments.model, output / "0000" / "transforms.json"]
    command += [arguments.env, output / "blender", "--device", arguments.blender_device]
    start = time.perf_counter()
    subprocess.run(command + VIEW_SAMPLING_OPTIONS.split(), stdout=subprocess.DEVNULL, check=True)
    blender_seconds = time.perf_counter() - start
    print(f"Blender: {blender_seconds:.2f} s, {blender_seconds / seconds:.1f} times our time")


def parse_arguments() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other options are passed to the batch.", allow_abbrev=False
    )
    parser.add_argument("--binary", default="build/tiletrace")
    parser.add_argument("--model", type=Path, help="render it in 150 views (default: small models)")
    parser.add_argument("--count", type=int, help="scene count (default: 10 with --model, or 1000)")
    parser.add_argument("--inputs", type=Path, help="keep the scenes here for the next run")
    parser.add_argument("--env", help="the environment, which --blender needs as a file")
    parser.add_argument("--blender", metavar="PYTHON", help="also time Cycles with its bpy package")
    parser.add_argument("--blender-device", default="CUDA", help="CUDA (default), OPTIX or CPU")
    arguments, extra_options = parser.parse_known_args()
    if arguments.blender and not (arguments.model and arguments.env):
        parser.error("--blender needs --model and --env")
    return arguments, extra_options + (["--env", arguments.env] if arguments.env else [])


def main() -> None:
    arguments, extra_options = parse_arguments()
    with tempfile.TemporaryDirectory() as work_directory:
        inputs = arguments.inputs or Path(work_directory, "in")
        output, stats = Path(work_directory, "out"), Path(work_directory, "stats.json")
        count = arguments.count or (10 if arguments.model else 1000)
        if not inputs.exists():
            make_inputs(inputs, arguments.model, count)
        view_options = f"{VIEW_OPTIONS} {VIEW_SAMPLING_OPTIONS}"
        options = (view_options if arguments.model else SCENE_OPTIONS).split()
        command = [arguments.binary, "batch", inputs, "-o", output, "--stats", stats]
        if arguments.model:
            command += ["--allow-read", arguments.model.resolve().parent]
        samples = monitor_batch(
            [*map(str, command), *options, *extra_options], output / "log.jsonl"
        )
        print_report(stats, samples)
        if arguments.blender:
            seconds = json.loads(stats.read_text())["seconds"]["total"] / count
            compare_with_blender(arguments, output, seconds)


if __name__ == "__main__":
    main()
