"""Timeouts, crashes, signals and concurrent processes of `tiletrace batch`."""

import contextlib
import json
import os
import random
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import pytest
from batches import (
    LONG_RUNNING_OPTIONS,
    get_staging_path,
    read_contents,
    read_log,
    read_statuses,
    start_batch,
    wait_until,
    write_config,
    write_configs,
)

Run = Callable[..., subprocess.CompletedProcess[str]]


@pytest.fixture
def output_directory(tmp_path: Path) -> Path:
    return tmp_path / "out"


def test_continues_after_a_timeout(
    tiletrace: Run, tmp_path: Path, output_directory: Path, device: str
) -> None:
    write_config(write_configs(tmp_path / "in", 3)[1], LONG_RUNNING_OPTIONS)
    result = tiletrace(
        "batch", tmp_path / "in", "-o", output_directory, "--timeout=1.5", "--device", device
    )
    assert result.returncode == 1 and "scene01.toml: timed out" in result.stderr
    assert read_statuses(output_directory) == {
        "scene00": "rendered",
        "scene01": "failed",
        "scene02": "rendered",
    }
    assert not (output_directory / "scene01/record.json").exists()


def find_worker_pid(process: subprocess.Popen[str]) -> int:
    result = subprocess.run(["pgrep", "-P", str(process.pid)], capture_output=True, check=False)
    return int(result.stdout or 0)


def test_continues_after_a_worker_crash(
    binary: Path, tmp_path: Path, output_directory: Path
) -> None:
    write_config(write_configs(tmp_path / "in", 6)[0], LONG_RUNNING_OPTIONS)
    staging_path = get_staging_path(output_directory, "scene00")
    with start_batch(binary, tmp_path / "in", "-o", output_directory, "--device=cpu") as process:
        try:
            # Several scenes are in flight at the first crash, so each is retried in isolation.
            for _ in range(2):
                wait_until(staging_path.exists)
                staging_path.rmdir()
                os.kill(find_worker_pid(process), signal.SIGSEGV)
            _, stderr = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 1 and "scene00.toml: the worker crashed" in stderr
    assert read_statuses(output_directory) == {
        f"scene0{i}": "rendered" if i else "failed" for i in range(6)
    }


def test_sigterm_terminates_the_batch_cleanly(
    binary: Path, tmp_path: Path, output_directory: Path, device: str
) -> None:
    write_config(write_configs(tmp_path / "in", 6)[5], LONG_RUNNING_OPTIONS)
    with start_batch(
        binary, tmp_path / "in", "-o", output_directory, "--device", device
    ) as process:
        try:
            wait_until(get_staging_path(output_directory, "scene05").exists)
            worker_pid = find_worker_pid(process)
            process.terminate()
            _, stderr = process.communicate(timeout=30)
        finally:
            process.kill()
    assert process.returncode == 1 and "resumes the batch" in stderr
    assert not Path(f"/proc/{worker_pid}").exists()
    assert set(read_statuses(output_directory).values()) == {"rendered"}
    assert (
        not (output_directory / ".tiletrace-staging").exists()
        and not (output_directory / "scene05").exists()
    )


def test_resumes_after_sigkill_at_random_times(
    binary: Path, tiletrace: Run, tmp_path: Path, output_directory: Path, device: str
) -> None:
    write_configs(tmp_path / "in", 30)
    arguments = (tmp_path / "in", "--views=12", "--passes=depth", "--device", device, "-o")
    assert tiletrace("batch", *arguments, tmp_path / "reference").returncode == 0
    expected = read_contents(tmp_path / "reference")
    generator = random.Random(7)
    interrupted_count = 0
    for _ in range(8):
        entry_count = len(read_log(output_directory))
        with start_batch(binary, *arguments, output_directory) as process:
            wait_until(
                lambda entry_count=entry_count: len(read_log(output_directory)) > entry_count
            )
            time.sleep(generator.uniform(0, 0.03))
            worker_pid = find_worker_pid(process)
            process.kill()
            process.communicate()  # the pipes close when the worker has exited too
        interrupted_count += any(output_directory.glob(".tiletrace-staging/*")) and worker_pid != 0
        assert read_contents(output_directory).items() <= expected.items()
        for record in output_directory.glob("*/record.json"):
            assert all(
                (record.parent / f).exists() for f in json.loads(record.read_text())["files"]
            )
    assert interrupted_count > 0
    assert tiletrace("batch", *arguments, output_directory).returncode == 0
    assert read_contents(output_directory) == expected


@pytest.mark.parametrize("shards", [["0/3", "1/3", "2/3"], ["0/1", "0/1", "1/2"]])
def test_processes_that_share_a_directory_render_each_scene_once(
    binary: Path, tiletrace: Run, tmp_path: Path, output_directory: Path, shards: list[str]
) -> None:
    write_configs(tmp_path / "in", 20)
    arguments = (tmp_path / "in", "--views=5", "--vary-cameras", "--vary-env", "--device=cpu", "-o")
    assert tiletrace("batch", *arguments, tmp_path / "reference").returncode == 0
    with contextlib.ExitStack() as stack:
        processes = [
            start_batch(binary, *arguments, output_directory, "--shard", shard) for shard in shards
        ]
        assert [stack.enter_context(process).wait(60) for process in processes] == [0, 0, 0]
    assert read_contents(output_directory) == read_contents(tmp_path / "reference")
    entries = [
        entry
        for log in output_directory.glob("*.jsonl")
        for entry in read_log(output_directory, log.name)
    ]
    assert sum(entry["status"] == "rendered" for entry in entries) == 20
