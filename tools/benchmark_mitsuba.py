#!/usr/bin/env python3
"""Runs tiletrace and Mitsuba 3 side by side on a directory of scenes.

DIR contains NAME/scene.xml, whose defaults include spp, resx and resy, and reference/NAME.pfm.
Needs `pip install mitsuba numpy`. docs/mitsuba.md defines each metric.
"""

import argparse
import ctypes
import importlib.metadata
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import xml.etree.ElementTree as ET
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float64]
Metrics = dict[str, Any]

PARTS = ("speed", "no-roulette", "error", "process", "check")
# PyPI's wheels have only the differentiable JIT variants, which render with the same kernels.
VARIANTS = {"cuda": ["cuda_ad_rgb"], "cpu": ["llvm_ad_rgb", "scalar_rgb"]}
WARM_UP_SPP = 2
CHECK_SPP = 16384
SEED = 7  # not 0, which a reference probably used

# Title, key, scale, and whether higher is better.
COLUMNS = (
    ("Mpaths/s", "paths_per_second", 1e-6, True),
    ("No roulette", "paths_per_second_no_roulette", 1e-6, True),
    ("Seconds x error", "seconds_times_error", 1.0, False),
    ("Process s", "process_seconds", 1.0, False),
    ("Host MB", "host_peak_bytes", 1e-6, False),
    ("GPU MB", "gpu_peak_bytes", 1e-6, False),
)


@dataclass(frozen=True)
class Job:
    size: tuple[int, int]
    spp: int
    sampler: str = "independent"
    roulette: bool = True

    @property
    def path_count(self) -> int:
        return self.size[0] * self.size[1] * self.spp


def read_pfm(path: Path) -> Pixels:
    with path.open("rb") as file:
        if file.readline().strip() != b"PF":
            raise ValueError(f"{path} is not an RGB PFM file")
        width, height = map(int, file.readline().split())
        order = "<" if float(file.readline()) < 0 else ">"
        return np.fromfile(file, order + "f4").reshape(height, width, 3)[::-1].astype(np.float64)


def compute_error(image: Pixels, reference: Pixels) -> float:
    """Relative mean squared error, without the worst 0.1% of the pixels."""
    if not np.isfinite(image).all():
        raise ValueError("the image has pixels that are not finite")
    errors = np.sort(((image - reference) ** 2 / (reference**2 + 0.01)).mean(axis=2), axis=None)
    return float(errors[: errors.size - errors.size // 1000].mean())


def compute_mean_offset(image: Pixels, reference: Pixels) -> float:
    """The largest relative difference between the means of a channel."""
    return float(np.abs(image.mean(axis=(0, 1)) / reference.mean(axis=(0, 1)) - 1).max())


class GpuMemory:
    """The memory in use on all GPUs, as reported by NVML."""

    def __init__(self) -> None:
        self.nvml = ctypes.CDLL("libnvidia-ml.so.1")
        count = ctypes.c_uint()
        self.call_nvml("nvmlInit_v2")
        self.call_nvml("nvmlDeviceGetCount_v2", ctypes.byref(count))
        self.devices = [ctypes.c_void_p() for _ in range(count.value)]
        for index, device in enumerate(self.devices):
            self.call_nvml("nvmlDeviceGetHandleByIndex_v2", index, ctypes.byref(device))

    def call_nvml(self, name: str, *arguments: object) -> None:
        if status := getattr(self.nvml, name)(*arguments):
            raise RuntimeError(f"{name} failed with status {status}")

    def get_used_bytes(self) -> int:
        total = 0
        for device in self.devices:
            total_free_used = (ctypes.c_ulonglong * 3)()
            self.call_nvml("nvmlDeviceGetMemoryInfo", device, total_free_used)
            total += total_free_used[2]
        return total


def run_process(command: list[str], gpu: GpuMemory | None = None) -> Metrics:
    """Runs a command, and returns its wall time and peak memory."""
    used_bytes = [gpu.get_used_bytes()] if gpu else []
    finished = threading.Event()

    def sample_gpu_memory() -> None:
        while gpu and not finished.wait(0.02):
            used_bytes.append(gpu.get_used_bytes())

    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        threading.Thread(target=sample_gpu_memory, daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        finished.set()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log.seek(0)
            output = log.read().decode(errors="replace")[-2000:]
            raise RuntimeError(f"{command[0]} exited with status {process.returncode}:\n{output}")
    metrics = {"process_seconds": seconds, "host_peak_bytes": usage.ru_maxrss * 1024}
    return metrics | ({"gpu_peak_bytes": max(used_bytes) - used_bytes[0]} if gpu else {})


def make_settings_xml(scene: Path, job: Job) -> str:
    """Returns only the sensor and integrator, so that all jobs share one loaded scene."""
    root = ET.parse(scene).getroot()
    root[:] = [child for child in root if child.tag in ("default", "sensor", "integrator")]
    for sampler in root.iter("sampler"):
        sampler.set("type", job.sampler)
    if not job.roulette:
        for integrator in root.iter("integrator"):
            integrator[:] = [child for child in integrator if child.get("name") != "rr_depth"]
            ET.SubElement(integrator, "integer", name="rr_depth", value="1000000")
    return ET.tostring(root, encoding="unicode")


def run_mitsuba_jobs(path: Path, variant: str, jobs: list[Job]) -> list[tuple[float, Pixels]]:
    import drjit as dr
    import mitsuba as mi

    mi.set_variant(variant)
    dr.set_flag(dr.JitFlag.KernelHistory, True)
    scene = mi.load_file(str(path))

    def render_job(job: Job) -> tuple[float, Pixels]:
        width, height = job.size
        settings = mi.load_string(make_settings_xml(path, job), resx=width, resy=height)
        sensor, integrator = settings.sensors()[0], settings.integrator()

        def time_render(spp: int) -> tuple[float, Any]:
            dr.sync_thread()
            dr.kernel_history()  # clears the history
            start = time.perf_counter()
            image = integrator.render(scene, sensor, seed=SEED, spp=spp)
            dr.eval(image)
            dr.sync_thread()
            return time.perf_counter() - start, image

        # Only the independent sampler's kernel is the same for every sample count.
        time_render(WARM_UP_SPP if job.sampler == "independent" else job.spp)
        seconds, image = time_render(job.spp)
        if not all(kernel.get("cache_hit", True) for kernel in dr.kernel_history()):
            seconds, image = time_render(job.spp)
        return seconds, np.array(image, dtype=np.float64)[..., :3]

    return [render_job(job) for job in jobs]


class Comparison:
    """Measures both renderers on one scene."""

    def __init__(self, name: str, options: argparse.Namespace, work_directory: Path) -> None:
        self.options = options
        self.scene: Path = options.directory / name / "scene.xml"
        self.output = work_directory / name
        self.output.mkdir()
        self.reference = read_pfm(options.directory / "reference" / f"{name}.pfm")
        defaults = {e.get("name"): e.attrib["value"] for e in ET.parse(self.scene).iter("default")}
        self.full = Job((int(defaults["resx"]), int(defaults["resy"])), options.spp)
        self.no_roulette = replace(self.full, spp=max(1, options.spp // 2), roulette=False)
        self.small = Job((self.reference.shape[1], self.reference.shape[0]), options.error_spp)

    def has_part(self, *parts: str) -> bool:
        return any(part in self.options.parts for part in parts)

    def list_mitsuba_jobs(self) -> list[Job]:
        jobs = [self.full] if self.has_part("speed", "error") else []
        jobs += [self.no_roulette] if self.has_part("no-roulette") else []
        jobs += [self.small] if self.has_part("error", "check") else []
        if self.has_part("error"):
            jobs += [replace(self.small, sampler=name) for name in self.options.samplers]
        return list(dict.fromkeys(jobs))

    def run_mitsuba(self, variant: str, jobs: list[Job]) -> dict[Job, tuple[float, Pixels]]:
        """Renders in a child process, whose exit releases the GPU memory."""
        if not jobs:
            return {}
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results = pool.submit(run_mitsuba_jobs, self.scene, variant, jobs).result()
        return dict(zip(jobs, results, strict=True))

    def make_mitsuba_command(self, variant: str, spp: int) -> list[str]:
        """Uses Mitsuba's native executable, to exclude Python's startup time."""
        program = importlib.metadata.distribution("mitsuba").locate_file("mitsuba/mitsuba")
        arguments = ["-m", variant, "-D", f"spp={spp}", "-o", self.output / "mitsuba.exr"]
        return [str(word) for word in (program, *arguments, self.scene)]

    def run_tiletrace(self, job: Job, image: str, gpu: GpuMemory | None = None) -> Metrics:
        stats = self.output / "stats.json"
        command = [self.options.tiletrace, "render", self.scene, "-o", self.output / image]
        command += ["--spp", job.spp, "--size", "{}x{}".format(*job.size), "--stats", stats]
        command += ["--device", self.options.device, *([] if job.roulette else ["--no-roulette"])]
        metrics = run_process([str(word) for word in command], gpu)
        return metrics | {"stats": json.loads(stats.read_text())}

    def warm_up(self) -> None:
        """Fills both renderers' kernel caches, and the file cache."""
        warm_up_jobs = {job: replace(job, spp=WARM_UP_SPP) for job in (self.full, self.no_roulette)}
        self.run_tiletrace(warm_up_jobs[self.full], "tiletrace.exr")
        variant = VARIANTS[self.options.device][0]
        if self.has_part("process"):
            run_process(self.make_mitsuba_command(variant, WARM_UP_SPP))
        if self.options.device == "cuda":  # compiling for OptiX is slow, so do it in parallel
            jobs = [warm_up_jobs.get(job, job) for job in self.list_mitsuba_jobs()]
            self.run_mitsuba(variant, jobs)

    def find_fastest_variant(self) -> str:
        variants = VARIANTS[self.options.device]
        if len(variants) == 1:
            return variants[0]
        return min(variants, key=lambda name: self.run_mitsuba(name, [self.full])[self.full][0])

    def measure_mitsuba(self, gpu: GpuMemory | None) -> Metrics:
        variant = self.find_fastest_variant()
        renders = self.run_mitsuba(variant, self.list_mitsuba_jobs())
        metrics: Metrics = {"variant": variant}
        for job, suffix in (self.full, ""), (self.no_roulette, "_no_roulette"):
            if job in renders:
                metrics[f"paths_per_second{suffix}"] = job.path_count / renders[job][0]
        small = {
            job.sampler: renders[job]
            for job in renders
            if job == replace(self.small, sampler=job.sampler)
        }
        errors = {name: compute_error(image, self.reference) for name, (_, image) in small.items()}
        metrics["errors"] = errors
        if self.has_part("error"):
            # The small renders give each sampler's cost relative to the independent one's.
            seconds = self.small.path_count / metrics["paths_per_second"] / renders[self.small][0]
            costs = {name: seconds * small[name][0] * errors[name] for name in small}
            metrics["sampler"] = min(costs, key=lambda name: costs[name])
            metrics["seconds_times_error"] = min(costs.values())
        if self.has_part("process"):
            metrics |= run_process(self.make_mitsuba_command(variant, self.full.spp), gpu)
        return metrics

    def render_small_image(self, spp: int) -> Pixels:
        self.run_tiletrace(replace(self.small, spp=spp), "small.pfm")
        return read_pfm(self.output / "small.pfm")

    def measure_tiletrace(self, gpu: GpuMemory | None) -> Metrics:
        metrics: Metrics = {}
        if self.has_part("speed", "error", "process"):
            metrics = self.run_tiletrace(self.full, "tiletrace.exr", gpu)
            metrics["paths_per_second"] = metrics["stats"]["paths_per_second"]
        if self.has_part("no-roulette"):
            stats = self.run_tiletrace(self.no_roulette, "tiletrace.exr")["stats"]
            metrics["paths_per_second_no_roulette"] = stats["paths_per_second"]
        if self.has_part("error"):
            image = self.render_small_image(self.small.spp)
            metrics["error"] = compute_error(image, self.reference)
            seconds = self.small.path_count / metrics["paths_per_second"]
            metrics["seconds_times_error"] = seconds * metrics["error"]
        return metrics

    def check_image(self, independent_error: float) -> Metrics:
        image = self.render_small_image(CHECK_SPP)
        error = compute_error(image, self.reference)
        offset = compute_mean_offset(image, self.reference)
        limit = independent_error * self.small.spp / 1024 / 6
        matches = error <= limit and offset <= 0.005
        return {"matches": matches, "error": error, "error_limit": limit, "mean_offset": offset}

    def measure_scene(self, gpu: GpuMemory | None) -> Metrics:
        tiletrace_metrics, mitsuba_metrics = self.measure_tiletrace(gpu), self.measure_mitsuba(gpu)
        gains = {
            key: tiletrace_metrics[key] / mitsuba_metrics[key]
            if is_higher_better
            else mitsuba_metrics[key] / tiletrace_metrics[key]
            for _, key, _, is_higher_better in COLUMNS
            if tiletrace_metrics.get(key) and mitsuba_metrics.get(key)
        }
        metrics = {
            "size": self.full.size,
            "tiletrace": tiletrace_metrics,
            "mitsuba": mitsuba_metrics,
            "gain": gains,
        }
        if self.has_part("check"):
            metrics["check"] = self.check_image(mitsuba_metrics["errors"]["independent"])
        return metrics


def summarize_gains(scenes: Metrics) -> Metrics:
    gains = [metrics["gain"] for metrics in scenes.values()]
    keys = [key for key in gains[0] if all(key in gain for gain in gains)]
    columns = {key: [gain[key] for gain in gains] for key in keys}
    return {
        "geometric mean": {key: statistics.geometric_mean(v) for key, v in columns.items()},
        "worst": {key: min(values) for key, values in columns.items()},
    }


def format_table(scenes: Metrics, summary: Metrics) -> str:
    """Returns Markdown. Each cell has tiletrace's value, Mitsuba's value and the gain."""
    columns = [column for column in COLUMNS if column[1] in summary["worst"]]
    rows = [["Scene", *(title for title, *_ in columns), "Reference"], ["---"] * (len(columns) + 2)]
    for name, metrics in scenes.items():
        cells = [
            f"{metrics['tiletrace'][key] * scale:.4g} / {metrics['mitsuba'][key] * scale:.4g}"
            f" ({metrics['gain'][key]:.2f}x)"
            for _, key, scale, _ in columns
        ]
        status = "not checked"
        if check := metrics.get("check"):
            status = "matches" if check["matches"] else "DIFFERS"
            details = " (mean {mean_offset:.2%}, error {error:.2e} of {error_limit:.2e})"
            status += details.format(**check)
        rows.append([name, *cells, status])
    for name, gains in summary.items():
        rows.append([name, *(f"{gains[key]:.2f}x" for _, key, *_ in columns), ""])
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR")
    add("--scenes", nargs="+", metavar="NAME", help="default: every NAME/scene.xml")
    add("--parts", nargs="+", choices=PARTS, help="default: all; on the CPU, all but check")
    add("--device", choices=VARIANTS, default="cuda")
    add("--spp", type=int, help="samples for speed and process (GPU 256, CPU 8)")
    add("--error-spp", type=int, help="samples for error (GPU 1024, CPU 64)")
    add("--samplers", nargs="*", default=["multijitter"], help="Mitsuba's, besides independent")
    add("--tiletrace", type=Path, default=Path(__file__).parent.parent / "build/tiletrace")
    add("--json", type=Path, metavar="FILE", help="rewritten after each scene")
    options = parser.parse_args()
    on_gpu = options.device == "cuda"
    options.parts = options.parts or (PARTS if on_gpu else PARTS[:-1])
    options.spp = options.spp or (256 if on_gpu else 8)
    options.error_spp = options.error_spp or (1024 if on_gpu else 64)
    scene_files = options.directory.glob("*/scene.xml")
    options.scenes = options.scenes or sorted(path.parent.name for path in scene_files)
    if not options.scenes:
        parser.error(f"{options.directory} contains no NAME/scene.xml")
    return options


def run_benchmark(options: argparse.Namespace, work_directory: Path) -> bool:
    """Returns whether every image that was checked matches its reference."""
    comparisons = {name: Comparison(name, options, work_directory) for name in options.scenes}
    gpu = GpuMemory() if options.device == "cuda" else None
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(Comparison.warm_up, comparisons.values()))
    scenes: Metrics = {}
    report = {"version": 1, "mitsuba": importlib.metadata.version("mitsuba"), "scenes": scenes}
    report |= {key: getattr(options, key) for key in ("device", "spp", "error_spp")}
    for name, comparison in comparisons.items():
        scenes[name] = comparison.measure_scene(gpu)
        gains = ", ".join(f"{key} {gain:.2f}x" for key, gain in scenes[name]["gain"].items())
        print(f"{name}: {gains}", file=sys.stderr, flush=True)
        if options.json:
            report["summary"] = summarize_gains(scenes)
            temporary = options.json.with_name(options.json.name + ".part")
            temporary.write_text(json.dumps(report, indent=2) + "\n")
            temporary.replace(options.json)
    print(format_table(scenes, summarize_gains(scenes)))
    return all(metrics["check"]["matches"] for metrics in scenes.values() if "check" in metrics)


def main() -> None:
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as work_directory:
            sys.exit(0 if run_benchmark(options, Path(work_directory)) else 1)
    except (OSError, RuntimeError, ValueError) as error:
        sys.exit(f"benchmark_mitsuba: {error}")


if __name__ == "__main__":
    main()
