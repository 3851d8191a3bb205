"""Checkpoints, signals, --part and `tiletrace merge`."""

import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from batches import write_model
from renders import SMALL_OPTIONS, Render, Run, read_json


@contextmanager
def start_checkpointed_render(binary: Path, checkpoint: Path, *arguments: object) -> Iterator[Any]:
    """Yields the process after it has written new samples to `checkpoint`."""

    def get_modification_time() -> int | None:
        return checkpoint.stat().st_mtime_ns if checkpoint.exists() else None

    before = get_modification_time()
    command = [binary, "render", "--checkpoint", checkpoint, "--checkpoint-interval=1ms"]
    with subprocess.Popen(
        [*command, *map(str, arguments)],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        try:
            while get_modification_time() == before:
                assert process.poll() is None, process.communicate()
                time.sleep(0.001)
            yield process
        finally:
            process.kill()


def test_killed_render_resumes_bitwise_identically(
    binary: Path, render: Render, cornell_box: Path, device: str, tmp_path: Path
) -> None:
    size = "--size=75x53" if device == "cpu" else "--size=1201x901"
    options = (size, "--spp=300", "--device", device)
    checkpoint, stats = tmp_path / "a.ckpt", tmp_path / "stats.json"
    for tile_size, delay in ((64, 0.0), (7, 0.02), (16, 0.05)):
        arguments = (
            cornell_box,
            *options,
            "-o",
            tmp_path / "a.pfm",
            "--tile-size",
            tile_size,
            "--spp=9999",
        )
        with start_checkpointed_render(binary, checkpoint, *arguments):
            time.sleep(delay)
    assert not (tmp_path / "a.pfm").exists()
    resumed = render(cornell_box, *options, "--checkpoint", checkpoint, "--stats", stats)
    assert 0 < read_json(stats)["paths"] < 300 * resumed.size / 3
    assert np.array_equal(resumed, render(cornell_box, *options))


def test_a_checkpoint_extends_to_more_samples(
    render: Render, cornell_box: Path, device: str, tmp_path: Path
) -> None:
    options = (cornell_box, "--size=90x70", "--crop=3,5,37,23", "--device", device)
    checkpoint_options = ("--checkpoint", tmp_path / "a.ckpt", "--stats", tmp_path / "stats.json")
    for sample_count, added_count in ((5, 5), (50, 45), (50, 0)):
        image = render(
            *options, *checkpoint_options, "--spp", sample_count, "--tile-size", sample_count
        )
        assert read_json(tmp_path / "stats.json")["paths"] == added_count * 37 * 23
        assert np.array_equal(image, render(*options, "--spp", sample_count))


def test_adaptive_checkpoint_extends_to_the_uniform_image(
    render: Render, cornell_box: Path, device: str, tmp_path: Path
) -> None:
    options = (cornell_box, *SMALL_OPTIONS, "--spp=200", "--device", device)
    checkpoint_options = ("--checkpoint", tmp_path / "a.ckpt", "--stats", tmp_path / "stats.json")
    render(*options, *checkpoint_options, "--noise-threshold=0.04")
    assert 32 < read_json(tmp_path / "stats.json")["spp"] < 200
    assert np.array_equal(render(*options, *checkpoint_options), render(*options))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_saves_a_checkpoint_and_preserves_the_previous_image(
    binary: Path, read_pfm: Render, cornell_box: Path, tmp_path: Path, signal_number: int
) -> None:
    output, checkpoint = tmp_path / "a.pfm", tmp_path / "a.ckpt"
    output.write_text("finished")
    with start_checkpointed_render(
        binary, checkpoint, cornell_box, *SMALL_OPTIONS, "--spp=16000000", "-o", output
    ) as process:
        process.send_signal(signal_number)
        assert b"resumes" in process.communicate(timeout=60)[1]
        assert process.returncode == 1
    assert output.read_text() == "finished"
    assert read_pfm(tmp_path / "a.partial.pfm").mean() > 0.01


def test_sigint_without_a_checkpoint_writes_a_partial_image(
    binary: Path, cornell_box: Path, tmp_path: Path
) -> None:
    def has_sigterm_handler(pid: int) -> bool:
        signal_mask = Path(f"/proc/{pid}/status").read_text().split("SigCgt:")[1].split()[0]
        return bool(int(signal_mask, 16) >> (signal.SIGTERM - 1) & 1)

    command = [
        binary,
        "render",
        cornell_box,
        *SMALL_OPTIONS,
        "--spp=16000000",
        "-o",
        tmp_path / "a.png",
    ]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not has_sigterm_handler(process.pid):
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.partial.png"]


def flip_bit(data: bytes, offset: int) -> bytes:
    return data[:offset] + bytes([data[offset] ^ 0x40]) + data[offset + 1 :]


def test_corrupt_checkpoint_is_rejected_and_preserved(
    tiletrace: Run, render: Render, cornell_box: Path, tmp_path: Path
) -> None:
    checkpoint = tmp_path / "a.ckpt"
    options = (cornell_box, *SMALL_OPTIONS, "--spp=2", "--checkpoint", checkpoint)
    render(*options)
    valid_data = checkpoint.read_bytes()
    cases = [(b"", "empty"), (b"notes", "not a tiletrace"), (flip_bit(valid_data, 16), "version")]
    cases += [(valid_data[:length], "truncated") for length in (20, 100, len(valid_data) // 2)]
    cases += [
        (flip_bit(valid_data, offset), "checkpoint is corrupt")
        for offset in (*range(20, 70, 3), 5000, -20)
    ]
    for data, expected_message in (*cases, (valid_data + b"\n", "checkpoint is corrupt")):
        checkpoint.write_bytes(data)
        result = tiletrace("render", *options, "-o", tmp_path / "b.png")
        assert result.returncode == 1 and expected_message in result.stderr
        assert checkpoint.read_bytes() == data


@pytest.mark.parametrize(
    ("option", "expected_message"),
    [
        ("--seed=1", "--seed"),
        ("--size=23x37", "--size"),
        ("--crop=0,0,8,8", "--crop"),
        ("--fov=33", "camera"),
        ("--max-bounces=1", "--max-bounces"),
        ("--filter=tent", "--filter"),
        ("--clamp=2", "--clamp"),
        ("--env=1,1,1", "--env"),
        ("--transparent", "--transparent"),
        ("--part=1/2", "--part"),
    ],
)
def test_checkpoint_with_other_settings_is_rejected_and_preserved(
    tiletrace: Run,
    render: Render,
    cornell_box: Path,
    tmp_path: Path,
    option: str,
    expected_message: str,
) -> None:
    checkpoint = tmp_path / "a.ckpt"
    options = (cornell_box, *SMALL_OPTIONS, "--spp=2", "--checkpoint", checkpoint)
    render(*options)
    saved = checkpoint.read_bytes()
    output = () if expected_message == "--part" else ("-o", tmp_path / "b.png")
    result = tiletrace("render", *options, option, *output)
    assert result.returncode == 1 and f"another {expected_message}" in result.stderr
    assert checkpoint.read_bytes() == saved


def test_checkpoint_is_valid_after_renaming_the_model(render: Render, tmp_path: Path) -> None:
    model = write_model(tmp_path / "z.obj")
    model.write_text("mtllib m.mtl\n" + model.read_text())
    (tmp_path / "m.mtl").write_text("newmtl red\nKd 1 0 0\n")
    options = (*SMALL_OPTIONS, "--spp=2", "--checkpoint", tmp_path / "a.ckpt")
    before = render(model, *options)
    assert np.array_equal(render(model.rename(tmp_path / "a.obj"), *options), before)


def test_checkpoint_fingerprint_depends_on_contents_not_paths(
    tiletrace: Run, render: Render, scenes: Path, cornell_box: Path, tmp_path: Path
) -> None:
    options = (*SMALL_OPTIONS, "--spp=2", "--checkpoint", tmp_path / "a.ckpt")
    render(cornell_box, *options)
    moved = shutil.copytree(scenes, tmp_path / "moved") / cornell_box.name
    moved.write_text(cornell_box.read_text() + "# A comment.\n")
    render(moved, *options, "--exposure=1")
    material = moved.parent / "cornell" / "box.mtl"
    material.write_text(material.read_text() + "Kd 0 0 1\n")
    result = tiletrace("render", moved, *options, "-o", tmp_path / "b.png")
    assert result.returncode == 1 and "another scene" in result.stderr


def render_part(tiletrace: Run, checkpoint: Path, part: str, *arguments: object) -> Path:
    result = tiletrace("render", *arguments, "--part", part, "--checkpoint", checkpoint)
    assert result.returncode == 0, result.stderr
    return checkpoint


def test_merged_parts_are_bitwise_identical_to_one_render(
    tiletrace: Run, cornell_box: Path, device: str, tmp_path: Path
) -> None:
    options = (
        cornell_box,
        *SMALL_OPTIONS,
        "--spp=50",
        "--device",
        device,
        "--transparent",
        "--exposure=1",
    )
    parts = [render_part(tiletrace, tmp_path / str(i), f"{i}/3", *options) for i in (2, 0, 1)]
    merged_checkpoint = tmp_path / "merged.ckpt"
    assert tiletrace("merge", *parts, "--checkpoint", merged_checkpoint).returncode == 0
    for suffix in (".png", ".exr", ".pfm"):
        expected, merged, resumed = (tmp_path / (name + suffix) for name in "abc")
        tiletrace("render", *options, "-o", expected)
        tiletrace("merge", *parts, "-o", merged)
        tiletrace("render", *options, "--checkpoint", merged_checkpoint, "-o", resumed)
        assert expected.read_bytes() == merged.read_bytes() == resumed.read_bytes()


def test_slurm_script_renders_and_merges_parts(
    binary: Path, render: Render, read_pfm: Render, cornell_box: Path, tmp_path: Path
) -> None:
    options = (cornell_box, *SMALL_OPTIONS, "--spp=10", "--glare", "--device=cpu")
    script = Path(__file__).resolve().parents[2] / "tools" / "frame.sbatch"

    def run_job(**array: int) -> int:
        env = os.environ | {f"SLURM_ARRAY_TASK_{key}": str(value) for key, value in array.items()}
        command = [script, tmp_path / "my parts", tmp_path / "a.pfm", *options]
        return subprocess.call(command, env=env | {"TILETRACE": str(binary)})

    assert run_job(ID=1, COUNT=3, MAX=3) == 2
    for task in range(3):
        assert run_job() == 1
        assert run_job(ID=task, COUNT=3, MAX=2) == 0
    assert run_job() == 0
    assert np.array_equal(read_pfm(tmp_path / "a.pfm"), render(*options))


def test_merge_rejects_inconsistent_or_missing_parts(
    tiletrace: Run, binary: Path, cornell_box: Path, tmp_path: Path
) -> None:
    def render_shard(name: str, shard: str, *options: str) -> Path:
        return render_part(
            tiletrace, tmp_path / name, shard, cornell_box, *SMALL_OPTIONS, "--spp=6", *options
        )

    a, b, c = (render_shard(str(i), f"{i}/3") for i in range(3))
    incomplete = tmp_path / "incomplete"
    with start_checkpointed_render(
        binary, incomplete, cornell_box, *SMALL_OPTIONS, "--spp=16000000", "--part=0/2"
    ):
        pass
    for parts, expected_message in (
        ((a, b, b, c), "overlaps"),
        ((a, render_shard("half", "1/2"), b), "overlaps"),
        ((a, c), "samples 2 to 3"),
        ((a, b), "samples 4 to 5"),
        ((a, b, render_shard("seed", "2/3", "--seed=1")), "another --seed"),
        ((incomplete,), "not finished"),
        ((a, b, cornell_box), "not a tiletrace checkpoint"),
    ):
        result = tiletrace("merge", *parts, "-o", tmp_path / "a.png")
        assert result.returncode == 1 and expected_message in result.stderr
        assert not (tmp_path / "a.png").exists()
    saved = a.read_bytes()
    assert tiletrace("merge", a, b, c, "--checkpoint", a).returncode == 1
    assert a.read_bytes() == saved


@pytest.mark.parametrize(
    "options",
    [
        "--time-limit=0",
        "--time-limit=soon",
        "--noise-threshold=0",
        "--checkpoint-interval=5",
        "--checkpoint=a.png",
        "--part=0/2",
        "--checkpoint=c --part=2/2",
        "--checkpoint=c --part=0/9 --spp=8",
        "--checkpoint=c --part=0/2 --time-limit=1",
        "--checkpoint=c --part=0/2 --output=a.png",
    ],
)
def test_invalid_sampling_and_checkpoint_options_are_rejected(
    tiletrace: Run, cornell_box: Path, tmp_path: Path, options: str
) -> None:
    output = () if "--part" in options else ("-o", "a.png")
    result = tiletrace("render", cornell_box, *output, *options.split(), cwd=tmp_path)
    assert result.returncode == 2 and not list(tmp_path.iterdir())
