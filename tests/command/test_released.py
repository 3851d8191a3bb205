"""The files that release 0.1.0 stored keep working. COMMANDS.txt lists how they were made."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

RELEASED_DIRECTORY = Path(__file__).resolve().parents[1] / "released" / "0.1.0"
RELEASED_STATE_DIRECTORY = RELEASED_DIRECTORY / "state" / "tiletrace"
BOX = ["box.obj", "--size=32x32", "--eye=0,1,4.4", "--fov=33", "--device=cpu"]
SWEEP = ["sweep", *BOX, "--spp=256", "--tile-size=8,16,32", "--streams=1,2"]


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(RELEASED_DIRECTORY, tmp_path / "released")


@pytest.fixture
def run_command(tiletrace, directory):
    def run_in_directory(*arguments):
        result = tiletrace(*arguments, cwd=directory)
        assert result.returncode == 0, result.stderr
        return result

    return run_in_directory


def read_json(path):
    return json.loads(path.read_text())


def find_state_files(pattern):
    return list(Path(os.environ["XDG_STATE_HOME"], "tiletrace").glob(pattern))


@pytest.mark.parametrize(
    ("checkpoints", "expected_image"),
    [
        (["box.ckpt"], "box.pfm"),
        (["toon.ckpt"], "toon.pfm"),
        (["part-0.ckpt", "part-1.ckpt"], "box.pfm"),
    ],
)
def test_checkpoints_merge_to_their_images(run_command, directory, checkpoints, expected_image):
    run_command("merge", *checkpoints, "-o", "new.pfm")
    assert (directory / "new.pfm").read_bytes() == (directory / expected_image).read_bytes()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("box", [*BOX, "--spp=64"]),
        ("adaptive", [*BOX, "--noise-threshold=0.05"]),
        ("toon", ["toon.glb", "--size=32x32", "--device=cpu", "--spp=64"]),
    ],
)
def test_checkpoints_resume_to_their_images(run_command, directory, name, options):
    outputs = ["-o", "new.pfm", "--stats=stats.json"]
    run_command("render", *options, *outputs, f"--checkpoint={name}.ckpt")
    assert read_json(directory / "stats.json")["paths"] == 0
    assert (directory / "new.pfm").read_bytes() == (directory / f"{name}.pfm").read_bytes()


def test_checkpoint_accepts_more_samples(run_command, directory):
    options = ["render", *BOX, "--spp=72", "--stats=stats.json"]
    run_command(*options, "-o", "expected.pfm")
    run_command(*options, "-o", "new.pfm", "--checkpoint=box.ckpt")
    assert read_json(directory / "stats.json")["paths"] == 32 * 32 * 8
    assert (directory / "new.pfm").read_bytes() == (directory / "expected.pfm").read_bytes()


def test_batch_is_complete_and_its_files_are_untouched(run_command, directory):
    def snapshot_files():
        paths = directory.glob("renders/*/*")
        return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in paths}

    def run_batch():
        options = ["--views", "2", "--size", "32x32", "--spp", "8", "--passes", "depth"]
        result = run_command("batch", "models", "-o", "renders", *options, "--device", "cpu")
        assert "0 rendered, 2 already done, 0 failed" in result.stdout
        return snapshot_files()

    released_files = snapshot_files()
    assert len(released_files) == 12
    files = run_batch()
    assert files.keys() == released_files.keys()
    # The records name the inputs' old directory, /data, so the first run updates them.
    assert {path.name for path in files if files[path] != released_files[path]} <= {"record.json"}
    assert run_batch() == files
    released_log = (RELEASED_DIRECTORY / "renders" / "log.jsonl").read_text()
    assert (directory / "renders" / "log.jsonl").read_text().startswith(released_log)


def test_bench_result_is_a_valid_baseline(run_command, directory):
    options = ["--spp=8", "--repeats=1", "--warm-up=0", "--tolerance=1e6", "--json=new.json"]
    result = run_command("bench", *BOX, *options, "--baseline=bench.json")
    old_time, new_time = (
        read_json(directory / name)["results"][0]["measurements"][0]["value"]
        for name in ("bench.json", "new.json")
    )
    change = 100 * (new_time / old_time - 1)
    assert f"box.obj against the baseline: whole process {change:+.1f}%" in result.stdout


# Timings are valid only for one device and program version, so the paths of the saved tuning and
# of the journal depend on both, and the CPU's name includes its thread count. The next two tests
# therefore copy the released contents to the path that this machine uses.


def test_saved_tuning_is_read(run_command, directory):
    (released_file,) = RELEASED_STATE_DIRECTORY.glob("tuning/*/*")
    run_command("tune", *BOX, "--spp=1", "--budget=0.1")
    (tuning_file,) = find_state_files("tuning/*/*")
    assert re.sub(r"\d+", "2", tuning_file.parent.name) == released_file.parent.name

    # The released file keeps the built-in settings, so an added setting shows that it is read.
    for settings, expected_stream_count in [("{}", 2), ('{"streams": 3}', 3)]:
        tuning_file.write_text(released_file.read_text().replace("{}", settings))
        result = run_command("render", *BOX, "--spp=1", "-o", "new.png", "--stats=stats.json")
        assert "ignoring" not in result.stderr
        assert read_json(directory / "stats.json")["launch"]["streams"] == expected_stream_count


def test_sweep_resumes_from_its_journal(run_command, binary, directory):
    (released_journal,) = RELEASED_STATE_DIRECTORY.glob("sweeps/*")
    with subprocess.Popen([binary, *SWEEP, "--repeats=100000"], cwd=directory) as process:
        while process.poll() is None and not find_state_files("sweeps/*"):
            time.sleep(0.01)
        process.kill()
    (journal,) = find_state_files("sweeps/*")
    shutil.copyfile(released_journal, journal)

    result = run_command(*SWEEP, "--repeats=2", "--json=sweep.json")
    assert "resuming with 5 of 14 renders" in result.stderr
    sweep = read_json(directory / "sweep.json")
    runtimes = [row["times"]["runtimes"] for row in sweep["results"]]
    assert [len(row) for row in runtimes] == [2] * 7
    for entry_index, line in enumerate(released_journal.read_text().splitlines()[1:]):
        row_index, measurement = line.split(" ", 1)
        expected_time = 1000 * json.loads(measurement)["seconds"]
        assert runtimes[int(row_index)][entry_index // 7] == pytest.approx(expected_time)

    if (sweep["metadata"]["device"], sweep["metadata"]["tiletrace"]) == (
        "CPU (2 threads)",
        "0.1.0",
    ):
        assert journal.name == released_journal.name
