"""Runs tools/*.sbatch, directly and on a single-node Slurm cluster on the loopback address."""

import contextlib
import getpass
import ipaddress
import os
import re
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest
from batches import (
    LONG_RUNNING_OPTIONS,
    get_staging_path,
    pin_to_one_core,
    read_contents,
    read_log,
    wait_until,
    write_config,
    write_configs,
)

BATCH_SCRIPT = Path(__file__).resolve().parents[2] / "tools" / "batch.sbatch"
FRAME_SCRIPT = BATCH_SCRIPT.with_name("frame.sbatch")
PATH = f"{os.environ['PATH']}:/usr/sbin"
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={directory}/munge.socket,cred_expire=5
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/slurmctld.pid
SlurmdPidFile={directory}/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=5
GresTypes=gpu
NodeName=localhost CPUs=3 RealMemory=1000 Gres=gpu:1
PartitionName=all Nodes=localhost Default=YES
"""


def find_free_ports() -> list[int]:
    address = ("127.0.0.1", 0)
    with socket.create_server(address) as first, socket.create_server(address) as second:
        return [first.getsockname()[1], second.getsockname()[1]]


@contextlib.contextmanager
def run_daemon(*command: str, env: dict[str, str]) -> Iterator[None]:
    with subprocess.Popen(command, env=env, preexec_fn=pin_to_one_core) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture
def slurm(binary: Path, tmp_path: Path) -> Iterator[Callable[..., str]]:
    """Starts a cluster, and yields a function that runs a command and returns its output."""
    if not all(
        shutil.which(name, path=PATH) for name in ("munged", "slurmctld", "slurmd", "sbatch")
    ):
        pytest.skip("Slurm and munge are not installed")
    # The daemons listen on the address of the host's name.
    if not ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback:
        pytest.skip("the host's name is not a loopback address")

    with contextlib.ExitStack() as stack:
        # A socket's path must be short.
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        user = getpass.getuser()
        text = CONFIGURATION.format(directory=directory, ports=find_free_ports(), user=user)
        (directory / "slurm.conf").write_text(text)
        # Slurm needs a device file to count a GPU; no job uses it.
        (directory / "gres.conf").write_text("Name=gpu File=/dev/null\n")
        (directory / "munge.key").touch(0o600)
        (directory / "munge.key").write_bytes(os.urandom(128))
        # A minimal environment isolates these commands from any real cluster's configuration.
        env = {"PATH": PATH, "SLURM_CONF": f"{directory}/slurm.conf", "TILETRACE": str(binary)}
        env |= {name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ}

        def run_slurm_command(*command: object) -> str:
            return subprocess.check_output(
                list(map(str, command)), env=env, cwd=tmp_path, text=True
            )

        files = [f"--{kind}-file={directory}/munge.{kind}" for kind in ("key", "pid", "seed")]
        munged = ("munged", "--foreground", "--force", f"--socket={directory}/munge.socket", *files)
        stack.enter_context(run_daemon(*munged, env=env))
        wait_until((directory / "munge.socket").exists)
        stack.enter_context(run_daemon("slurmctld", "-D", env=env))
        stack.enter_context(run_daemon("slurmd", "-D", "-N", "localhost", env=env))
        wait_until(
            lambda: run_slurm_command("sinfo", "--noheader", "--format=%t").strip() == "idle"
        )
        stack.callback(wait_until, lambda: not run_slurm_command("squeue", "--noheader"))
        stack.callback(run_slurm_command, "scancel", f"--user={user}")
        yield run_slurm_command


def test_requeued_array_matches_a_single_process(
    slurm: Callable[..., str], tiletrace: Callable, tmp_path: Path
) -> None:
    config_files = write_configs(tmp_path / "in", 18)
    arguments = (tmp_path / "in", "--views=4", "--vary-cameras", "--passes=depth", "--device=cpu")
    assert tiletrace("batch", *arguments, "-o", tmp_path / "single_process").returncode == 0

    # Task 1 cannot finish its last scene until it is requeued.
    write_config(config_files[16], LONG_RUNNING_OPTIONS)
    output_directory = tmp_path / "out"
    resources = ("--array=0-2", "--gres=none", "--cpus-per-task=1", "--mem=100M")
    job = slurm(
        "sbatch", "--parsable", *resources, BATCH_SCRIPT, *arguments, "-o", output_directory
    ).strip()
    wait_until(
        lambda: (
            get_staging_path(output_directory, "scene16").exists()
            and read_log(output_directory, "log-1-of-3.jsonl")
        )
    )
    write_config(config_files[16])
    slurm("scontrol", "requeue", f"{job}_1")
    wait_until(lambda: not slurm("squeue", "--noheader"))

    assert read_contents(output_directory) == read_contents(tmp_path / "single_process")
    assert "resumes the batch" in (tmp_path / f"slurm-{job}_1.out").read_text()
    assert "Restarts=1" in slurm("scontrol", "show", "job", f"{job}_1")
    for task in range(3):
        entries = read_log(output_directory, f"log-{task}-of-3.jsonl")
        rendered = [entry["name"] for entry in entries if entry["status"] == "rendered"]
        assert sorted(rendered) == [config_file.stem for config_file in config_files[task::3]]
        assert any(entry["status"] == "skipped" for entry in entries) == (task == 1)


def test_resource_options_do_not_conflict_with_the_scripts(slurm):
    for script in (BATCH_SCRIPT, FRAME_SCRIPT):
        for options, expected_fields in [
            (["--mem-per-gpu=100M", "--cpus-per-gpu=2"], ["MemPerTres=gres", "CpusPerTres=gres"]),
            (["--mem-per-cpu=100M", "--cpus-per-task=2"], ["MinMemoryCPU=100M", "CPUs/Task=2"]),
            (["--mem=100M"], ["MinMemoryNode=100M"]),
        ]:
            job_id = slurm("sbatch", "--parsable", "--hold", *options, script).strip()
            description = slurm("scontrol", "show", "job", job_id)
            assert all(field in description for field in expected_fields), description


def test_resubmitted_tasks_repeat_their_shards_and_parts(slurm, tmp_path):
    config_files = write_configs(tmp_path / "in", 4)
    batch = (BATCH_SCRIPT, "in", "-o", "out", "--device=cpu")
    frame = (FRAME_SCRIPT, "parts", "a.pfm", config_files[0], "--device=cpu")

    def run_arrays(indices):
        for command in (batch, frame):
            slurm("sbatch", f"--array={indices}", "--gres=none", "--mem=100M", *command)
        wait_until(lambda: not slurm("squeue", "--noheader"))

    run_arrays("0-3")
    expected_scenes = read_contents(tmp_path / "out")
    assert len(list(tmp_path.glob("out/scene*"))) == len(list(tmp_path.glob("parts/*.ckpt"))) == 4
    for directory in tmp_path.glob("out/scene*"):
        shutil.rmtree(directory)
    for checkpoint in tmp_path.glob("parts/*.ckpt"):
        checkpoint.unlink()
    for indices, expected_tasks in [("3", [3]), ("0,2", [0, 2, 3])]:
        run_arrays(indices)
        scene_names = sorted(path.name for path in tmp_path.glob("out/scene*"))
        assert scene_names == [f"scene{task:02}" for task in expected_tasks]
        part_names = sorted(path.name for path in tmp_path.glob("parts/*.ckpt"))
        assert part_names == [f"part-{task}-of-4.ckpt" for task in expected_tasks]
    assert read_contents(tmp_path / "out").items() <= expected_scenes.items()


@pytest.fixture
def run_task(tmp_path):
    """Runs the last task of an array with `echo` as the program; returns its I/N or its error."""

    def run_script(command, indices, step=1, **variables):
        array = {"ID": max(indices), "MIN": min(indices), "MAX": max(indices)}
        array |= {"COUNT": len(indices), "STEP": step}
        env = {f"SLURM_ARRAY_TASK_{name}": str(value) for name, value in array.items()}
        env |= {"PATH": PATH, "TILETRACE": "echo"} | variables
        result = subprocess.run(
            command, env=env, cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert result.returncode == (2 if result.stderr else 0)
        return result.stderr or re.search(r"--(?:shard|part) (\S+)", result.stdout)[1]

    return run_script


@pytest.mark.parametrize(
    "output", [["-o", "a b"], ["-oa b"], ["--output", "a b"], ["--output=a b"]]
)
def test_batch_script_resolves_the_shard(run_task, tmp_path, output):
    command = [BATCH_SCRIPT, "in", *output]
    assert "TILETRACE_TASK_COUNT" in run_task(command, [3])
    assert run_task(command, [3], TILETRACE_TASK_COUNT="8") == "3/8"
    assert "not a positive integer" in run_task(command, [3], TILETRACE_TASK_COUNT="x")
    assert run_task(command, [0]) == "0/1"
    assert run_task(command, range(8)) == "7/8"
    for indices in ([0], [3], [0, 5], [2, 3, 4]):
        assert run_task(command, indices) == f"{max(indices)}/8"
    assert "--array=0-7" in run_task(command, [8])

    (tmp_path / "a b" / "log-0-of-8.jsonl").touch()
    assert "TILETRACE_TASK_COUNT" in run_task([*command, "other_input"], [0])
    assert run_task(command, range(4)) == "3/4"
    assert run_task(command, [2]) == "2/4"
    assert run_task(command, range(1, 12, 2), step=2) == "5/6"
    assert run_task(command, [3]) == "1/6"
    assert "--array=1-11:2" in run_task(command, [4])


def test_frame_script_resolves_the_part(run_task, tmp_path):
    command = [FRAME_SCRIPT, "parts", "a.png", "a.obj"]
    assert "TILETRACE_TASK_COUNT" in run_task(command, [3])
    assert run_task(command, [3], TILETRACE_TASK_COUNT="8") == "3/8"
    assert run_task(command, [0]) == "0/1"
    assert run_task(command, range(8)) == "7/8"
    assert run_task(command, [0]) == "0/8"

    (tmp_path / "parts" / "part-5-of-6.ckpt").touch()
    assert run_task(command, [0, 1]) == "1/6"
    assert "--array=0-5" in run_task(command, range(8))
