"""End-to-end tests of bench, sweep, tune and the tuning cache."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Callable
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import pytest
from batches import wait_until

Run = Callable[..., subprocess.CompletedProcess[str]]

SMALL_OPTIONS = ["--size", "24x16", "--spp", "2"]
# Runs long enough to be interrupted.
LONG_SWEEP = ["--size=32x32", "--spp=4", "--device=cpu", "--tile-size=8,16", "--repeats=40"]


@pytest.fixture
def scene(scenes: Path) -> Path:
    return scenes / "cornell.toml"


def run_successfully(tiletrace: Run, *arguments: object, **options: object) -> Any:
    result = tiletrace(*arguments, **options)
    assert result.returncode == 0, result.stderr
    return result


def read_results(path: Path) -> list[dict[str, Any]]:
    return list(json.loads(path.read_text())["results"])


def get_metrics(result: dict[str, Any]) -> dict[str, float]:
    return {entry["name"]: entry["value"] for entry in result["measurements"]}


def find_state_files(pattern: str) -> list[Path]:
    return list(Path(os.environ["XDG_STATE_HOME"], "tiletrace").glob(pattern))


def start_long_sweep(binary: Path, *arguments: object) -> subprocess.Popen[str]:
    command = [str(argument) for argument in (binary, "sweep", *LONG_SWEEP, *arguments)]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    wait_until(
        lambda: any(path.read_text().count("\n") > 4 for path in find_state_files("sweeps/*"))
    )
    return process


def find_worker_pid(process: subprocess.Popen[str]) -> int:
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            if f"\nPPid:\t{process.pid}\n" in status.read_text():
                return int(status.parent.name)
        except OSError:
            continue
    raise AssertionError("the sweep has no worker")


def has_exited(process_id: int) -> bool:
    try:
        return "zombie" in Path(f"/proc/{process_id}/status").read_text()
    except OSError:
        return True


@pytest.mark.parametrize("mode", [[], ["--whole-process"]])
def test_sweep_times_every_combination(
    tiletrace: Run, scene: Path, tmp_path: Path, device: str, mode: list[str]
) -> None:
    grid = ["--tile-size", "4, 8,4", "--streams=1,Default", "--repeats=2", f"--device={device}"]
    outputs = ["--json", tmp_path / "a.json", "--csv", tmp_path / "a.csv"]
    run_successfully(tiletrace, "sweep", scene, *SMALL_OPTIONS, *grid, *mode, *outputs)
    rows = read_results(tmp_path / "a.json")
    settings = [(r["configuration"]["tile_size"], r["configuration"]["streams"]) for r in rows]
    assert settings == [(64, 2), (4, 1), (4, 2), (8, 1), (8, 2)]
    assert [row["default"] for row in rows] == [True, False, False, False, False]
    for row in rows:
        assert (row["invalidity"], row["correctness"]) == ("correct", 1)
        assert get_metrics(row)["time"] == pytest.approx(sum(row["times"]["runtimes"]) / 2)
        assert ("load_time" in get_metrics(row)) == bool(mode)
    times = [float(line["time_ms"]) for line in csv.DictReader((tmp_path / "a.csv").open())]
    assert times == pytest.approx(sorted(get_metrics(row)["time"] for row in rows))
    assert not find_state_files("sweeps/*")


@pytest.mark.parametrize("mode", [[], ["--whole-process"]])
def test_sweep_reports_exceeded_limits(
    tiletrace: Run, scenes: Path, tmp_path: Path, mode: list[str]
) -> None:
    config = tmp_path / "config.toml"
    config.write_text(f"scene = '{scenes}/cornell/box.obj'\ntile_size = 128\n")
    frame_options = [
        "--size=2049x2048",
        "--spp=1",
        "--max-bounces=0",
        "--eye=0,0,9",
        "--target=0,0,10",
    ]
    options = ["--tile-size=2048", "--tiles-per-launch=2", "--repeats=1", "--device=cpu", *mode]
    result = run_successfully(
        tiletrace, "sweep", config, *frame_options, *options, "--json", tmp_path / "a.json"
    )
    assert [row["invalidity"] for row in read_results(tmp_path / "a.json")] == [
        "correct",
        "constraints",
    ]
    assert "TILETRACE_TILE_SIZE=2048 does not fit" in result.stdout


def test_sweep_reports_kernel_attributes(
    tiletrace: Run, scene: Path, tmp_path: Path, gpu: None
) -> None:
    grid = ["--max-registers=32,128", "--block-size=33,1024", "--repeats=1"]
    run_successfully(
        tiletrace, "sweep", scene, *SMALL_OPTIONS, *grid, "--json", tmp_path / "a.json"
    )
    _, small, full, large, over_limit = read_results(tmp_path / "a.json")
    assert get_metrics(small)["registers"] == 32 < get_metrics(large)["registers"]
    assert get_metrics(small)["local_bytes"] > get_metrics(large)["local_bytes"]
    assert get_metrics(full)["occupancy"] > get_metrics(large)["occupancy"]
    assert over_limit["invalidity"] == "constraints"


def test_cpu_sweep_ignores_kernel_settings(tiletrace: Run, scene: Path) -> None:
    grid = ["--block-size=32,64", "--streams=1,2", "--device=cpu"]
    result = run_successfully(tiletrace, "sweep", scene, *SMALL_OPTIONS, *grid)
    assert "ignoring --max-registers" in result.stderr
    assert "block-size" not in result.stdout


def test_sweep_requires_a_fixed_sample_count(tiletrace: Run, scene: Path) -> None:
    sweep = ["sweep", scene, *SMALL_OPTIONS, "--streams=1", "--time-limit=1", "--device=cpu"]
    assert "without --time-limit" in run_successfully(tiletrace, *sweep).stderr
    assert tiletrace(*sweep, "--whole-process").returncode == 2


@pytest.mark.parametrize(
    ("signal_number", "invalidity", "reason"),
    [(signal.SIGKILL, "runtime", "signal 9"), (signal.SIGSTOP, "timeout", "timed out")],
)
def test_sweep_continues_after_a_worker_failure(
    binary: Path, scene: Path, tmp_path: Path, signal_number: int, invalidity: str, reason: str
) -> None:
    process = start_long_sweep(binary, scene, "--timeout=2", "--json", tmp_path / "a.json")
    os.kill(find_worker_pid(process), signal_number)
    output, _ = process.communicate(timeout=100)
    assert process.returncode == 0
    (failure,) = [row for row in read_results(tmp_path / "a.json") if not row["correctness"]]
    assert failure["invalidity"] == invalidity
    assert reason in failure["reason"] and reason in output


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_sweep_resumes(
    tiletrace: Run, binary: Path, scene: Path, tmp_path: Path, signal_number: int
) -> None:
    output = ["--json", tmp_path / "a.json"]
    process = start_long_sweep(binary, scene, *output)
    worker = find_worker_pid(process)
    process.send_signal(signal_number)
    process.communicate(timeout=60)
    assert process.returncode == (-signal_number if signal_number == signal.SIGKILL else 1)
    wait_until(lambda: has_exited(worker))
    assert not (tmp_path / "a.json").exists()

    (journal,) = find_state_files("sweeps/*")
    first = json.loads(journal.read_text().splitlines()[1].split(" ", 1)[1])
    journal.write_text(journal.read_text() + '\n1 {"half a li')
    other = run_successfully(tiletrace, "sweep", scene, *LONG_SWEEP[:-1], "--seed=1")
    assert "resuming" not in other.stderr
    assert "resuming" in run_successfully(tiletrace, "sweep", scene, *LONG_SWEEP, *output).stderr
    rows = read_results(tmp_path / "a.json")
    assert [len(row["times"]["runtimes"]) for row in rows] == [40] * 3
    assert rows[0]["times"]["runtimes"][0] == pytest.approx(1000 * first["seconds"])


@pytest.mark.parametrize("command", ["bench", "sweep", "tune"])
def test_invalid_options_and_scenes_fail(
    tiletrace: Run, scene: Path, tmp_path: Path, command: str
) -> None:
    def assert_failure(status: int, message: str, *arguments: object, **options: object) -> None:
        result = tiletrace(command, *SMALL_OPTIONS, *arguments, **options)
        assert (result.returncode, message in result.stderr) == (status, True), result.stderr

    assert_failure(2, "--block-size", scene, "--block-size=64,,128")
    assert_failure(2, "--streams", scene, "--streams=0")
    assert_failure(2, "TILETRACE_STREAMS", scene, env={"TILETRACE_STREAMS": "two"})
    assert_failure(2, "--crop", scene, "--crop=0,0,99,99")
    assert_failure(2, "--csv", scene, "--json=a", "--csv=./a", cwd=tmp_path)
    assert_failure(1, "cannot write", scene, "--html", tmp_path / "missing" / "a.html")
    assert_failure(1, "missing.obj", tmp_path / "missing.obj")


class PageText(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.text = ""
        self.feed(page)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.append(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


@pytest.mark.parametrize("command", [["bench"], ["sweep"], ["tune", "--budget=0.3"]])
def test_scene_names_are_escaped(tiletrace: Run, tmp_path: Path, command: list[str]) -> None:
    name = "=1+1, \"é\" 'b' <script>alert(1) &amp; $(x).obj"
    (tmp_path / name).write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    outputs = ["--json=a.json", "--csv=a.csv", "--html=a.html", "--device=cpu"]
    run_successfully(tiletrace, *command, name, *SMALL_OPTIONS, *outputs, cwd=tmp_path)
    assert read_results(tmp_path / "a.json")[0]["configuration"]["scene"] == name
    assert next(csv.DictReader((tmp_path / "a.csv").open()))["scene"] == "'" + name
    source = (tmp_path / "a.html").read_text()
    page = PageText(source)
    assert name in page.text
    assert page.tags.count("script") == 1 and "svg" in page.tags
    assert not re.search(r"\b(src|href)=|url\(", source)


def test_bench_times_the_bundled_scenes(
    tiletrace: Run, binary: Path, scenes: Path, tmp_path: Path, device: str
) -> None:
    options = [*SMALL_OPTIONS, "--repeats=2", "--warm-up=0", "--streams=3", f"--device={device}"]
    run_successfully(tiletrace, "bench", *options, "--json", tmp_path / "a.json")
    rows = read_results(tmp_path / "a.json")
    assert "cornell.toml" in [row["configuration"]["scene"] for row in rows]
    for row in rows:
        assert row["configuration"]["streams"] == 3
        assert len(row["times"]["runtimes"]) == 2
        assert (
            get_metrics(row)["time"]
            > get_metrics(row)["load_time"] + get_metrics(row)["render_time"]
            > 0
        )
        assert get_metrics(row)["host_memory"] > 1


def test_bench_finds_installed_scenes(binary: Path, tmp_path: Path) -> None:
    (tmp_path / "bin").mkdir()
    (directory := tmp_path / "share/tiletrace/scenes").mkdir(parents=True)
    (directory / "installed.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    command = [shutil.copy(binary, tmp_path / "bin"), "bench", *SMALL_OPTIONS, "--device=cpu"]
    output = subprocess.check_output(command, text=True)
    assert "installed.obj" in output and "cornell" not in output


def test_bench_compares_with_a_baseline(tiletrace: Run, scene: Path, tmp_path: Path) -> None:
    baseline_path = tmp_path / "a.json"
    bench = ["bench", scene, *SMALL_OPTIONS, "--repeats=1", "--device=cpu"]
    run_successfully(tiletrace, *bench, "--json", baseline_path)

    def compare_with_baseline(milliseconds: list[float], *options: str) -> tuple[int, bool]:
        baseline = json.loads(baseline_path.read_text())
        baseline["results"][0]["repeats"] = {"time": [1e6], "render_time": milliseconds}
        baseline_path.write_text(json.dumps(baseline))
        result = tiletrace(*bench, "--baseline", baseline_path, *options)
        return result.returncode, "SLOWER" in result.stdout

    assert compare_with_baseline([1e6]) == (0, False)
    assert compare_with_baseline([1e-6]) == (1, True)
    assert compare_with_baseline([1e6], "--spp=3") == (1, False)
    baseline_path.write_text("{}")
    assert "not a file from" in tiletrace(*bench, "--baseline", baseline_path).stderr


def test_bench_continues_after_an_invalid_scene(
    tiletrace: Run, scene: Path, tmp_path: Path
) -> None:
    result = tiletrace("bench", tmp_path / "missing.obj", scene, *SMALL_OPTIONS, "--repeats=1")
    assert result.returncode == 1
    assert "missing.obj: cannot read" in result.stdout and "24x16, 2 spp" in result.stdout


def tune_and_replace(tiletrace: Run, scene: Path, device: str, settings: dict[str, Any]) -> Path:
    result = run_successfully(
        tiletrace, "tune", scene, *SMALL_OPTIONS, "--budget=0.3", f"--device={device}"
    )
    (file,) = find_state_files("tuning/*/*")
    assert str(file) in result.stdout
    file.write_text(json.dumps(json.loads(file.read_text()) | {"settings": settings}))
    return file


def get_launch_stats(
    tiletrace: Run, scene: Path, directory: Path, *options: str, **env: object
) -> tuple[dict[str, Any], str]:
    outputs = ["-o", directory / "a.png", "--stats", directory / "stats.json"]
    result = run_successfully(
        tiletrace, "render", scene, *SMALL_OPTIONS, *outputs, *options, env=env
    )
    return json.loads((directory / "stats.json").read_text())["launch"], result.stderr


def test_launch_setting_precedence(
    tiletrace: Run, scene: Path, tmp_path: Path, device: str
) -> None:
    tune_and_replace(tiletrace, scene, device, {"tile-size": 8, "streams": 3})

    def get_applied_settings(*options: str, **env: object) -> tuple[int, int, bool]:
        launch, log = get_launch_stats(
            tiletrace, scene, tmp_path, f"--device={device}", *options, **env
        )
        return launch["tile_size"], launch["streams"], "using the saved tuning" in log

    assert get_applied_settings() == (8, 3, True)
    assert get_applied_settings(TILETRACE_STREAMS=4) == (8, 4, True)
    assert get_applied_settings("--streams=5", "--tile-size=4", TILETRACE_STREAMS=4) == (
        4,
        5,
        False,
    )
    assert get_applied_settings(TILETRACE_TUNING="off") == (64, 2, False)


def test_stale_or_corrupt_tuning_is_ignored(tiletrace: Run, scene: Path, tmp_path: Path) -> None:
    file = tune_and_replace(tiletrace, scene, "cpu", {"streams": 3})
    valid_text = file.read_text()

    def assert_ignored(expected_message: str) -> None:
        launch, log = get_launch_stats(tiletrace, scene, tmp_path, "--device=cpu")
        assert launch["streams"] == 2
        assert "ignoring the saved tuning" in log and expected_message in log

    for text, expected_message in [
        ("", "corrupt"),
        (valid_text[:-3], "corrupt"),
        ("[" * 100000, "corrupt"),
        (valid_text.replace("3", "300"), "streams"),
        (valid_text.replace("3", "[3]"), "streams"),
        (valid_text.replace("1", "2"), "unsupported version"),
    ]:
        file.write_text(text)
        assert_ignored(expected_message)
    file.rename(file.with_name("0123.json")).write_text(valid_text)
    assert_ignored("stale")


def test_saved_tuning_is_ignored_if_it_exceeds_limits(
    tiletrace: Run, scene: Path, tmp_path: Path, gpu: None
) -> None:
    tune_and_replace(tiletrace, scene, "cuda", {"max-registers": 128, "block-size": 512})
    assert get_launch_stats(tiletrace, scene, tmp_path)[0]["max_registers"] == 128
    assert (
        get_launch_stats(tiletrace, scene, tmp_path, "--block-size=1024")[0]["max_registers"] <= 64
    )
    assert (
        get_launch_stats(tiletrace, scene, tmp_path, "--max-registers=255")[0]["block_size"] <= 256
    )


def test_concurrent_tune_commands(binary: Path, scene: Path) -> None:
    command = [binary, "tune", scene, *SMALL_OPTIONS, "--budget=0.3", "--device=cpu"]
    subprocess.run([*command, "--no-save"], check=True)
    assert not find_state_files("tuning/*/*")
    assert [process.wait() for process in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    (file,) = find_state_files("tuning/*/*")
    assert json.loads(file.read_text())["version"] == 1
