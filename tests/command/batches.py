"""Scenes and helpers for the tests of `tiletrace batch`."""

import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

TETRAHEDRON = "v 0 0 0\nv {} 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
# Takes hours on any device.
LONG_RUNNING_OPTIONS = 'spp = 16000000\nsize = "2048x2048"\n'
FAST_OPTIONS = 'spp = 4\nsize = "24x16"\n'


def write_model(path: Path, length: float = 1) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(TETRAHEDRON.format(length))
    return path


def write_config(path: Path, options: str = FAST_OPTIONS) -> None:
    path.write_text(f'scene = "{path.stem}.obj"\n{options}')


def write_configs(directory: Path, count: int, options: str = FAST_OPTIONS) -> list[Path]:
    config_files = [directory / f"scene{i:02}.toml" for i in range(count)]
    for i, config_file in enumerate(config_files):
        write_model(config_file.with_suffix(".obj"), 1 + i / 8)
        write_config(config_file, options)
    return config_files


def read_contents(output_directory: Path) -> dict[str, bytes]:
    """Maps each file in the scene directories, hidden files included, to its bytes."""
    return {
        str(file.relative_to(output_directory)): file.read_bytes()
        for file in output_directory.glob("[!.]*/*")
    }


def get_staging_path(output_directory: Path, scene_name: str) -> Path:
    """Returns the directory that exists while the scene renders."""
    return output_directory / ".tiletrace-staging" / f"new-{scene_name}"


def read_log(output_directory: Path, name: str = "log.jsonl") -> list[dict[str, Any]]:
    log = output_directory / name
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def read_statuses(output_directory: Path) -> dict[str, str]:
    """Maps each scene name to its latest status in the log."""
    return {entry["name"]: entry["status"] for entry in read_log(output_directory)}


def wait_until(condition: Callable[[], Any], timeout_seconds: float = 60) -> Any:
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)
    return result


def pin_to_one_core() -> None:
    """A batch then has at most five scenes in flight, so the sixth starts after one has ended."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def start_batch(binary: Path, *arguments: object) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [binary, "batch", *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=pin_to_one_core,
    )
