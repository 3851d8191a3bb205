"""A batch never loses completed results, and replaces them atomically."""

import json
import os
import random
import resource
import shutil
import subprocess
import time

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
    write_model,
)

SMALL_OPTIONS = ("--size=16x16", "--spp=4", "--device=cpu")


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "output"


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path / "models/chair.obj")


@pytest.fixture
def run_batch(tiletrace, output_directory):
    def run(*arguments, expected_status=0, defaults=SMALL_OPTIONS):
        result = tiletrace("batch", "-o", output_directory, *defaults, *arguments)
        assert result.returncode == expected_status, result.stderr
        return result

    return run


@pytest.mark.parametrize(
    ("options", "name"),
    [
        ((), "--views 3"),
        (("--views=3", "--format=exr"), "--format"),
        (("--views=3", "--spp=8"), "--spp 4 (now 8)"),
        (("--views=3", "--seed=1"), "--seed"),
        (("--views=3", "--passes=depth"), "--passes"),
        (("--views=3", "--env=1,1,1"), "--env"),
        (("--views=3", "--layout=orbit"), "--layout"),
    ],
)
def test_other_settings_need_overwrite(run_batch, model, output_directory, options, name):
    run_batch(model, "--views=3")
    before = read_contents(output_directory)
    stderr = run_batch(model, *options, expected_status=1).stderr
    assert name in stderr and "--overwrite" in stderr
    assert read_contents(output_directory) == before
    run_batch(model, *options, "--overwrite")
    record = json.loads((output_directory / "chair/record.json").read_text())
    assert set(os.listdir(output_directory / "chair")) == {*record["files"], "record.json"}
    assert read_contents(output_directory) != before


@pytest.mark.parametrize(
    "options",
    [
        "--size=16X16",
        "--seed=0 --exposure=-0 --clamp=0 --tonemap=NONE",
        "--max-bounces=16 --filter=Box --fov=40.0 --crop=0,0,16,16 --aperture=0",
        "--passes=Normals --passes=depth",
        "--env=0.5,.5,5e-1 --world-up=y --format=.PNG",
        "--threads=1 --tile-size=8 --overwrite",
    ],
)
def test_equivalent_option_values_skip_the_scene(run_batch, model, output_directory, options):
    common = ["--env=0.5", "--passes=depth,normal"]
    run_batch(model, *common)
    before = read_contents(output_directory)
    run_batch(model, *common, *options.split())
    assert (
        read_statuses(output_directory) == {"chair": "skipped"}
        and read_contents(output_directory) == before
    )


def test_an_explicit_default_overrides_a_config_file(run_batch, model):
    write_config(model.with_suffix(".toml"), "seed = 5")
    run_batch(model.with_suffix(".toml"))
    result = run_batch(model.with_suffix(".toml"), "--seed=0", expected_status=1)
    assert "--seed 5" in result.stderr


def test_record_lists_options_seed_version_and_hashes(
    run_batch, tiletrace, model, output_directory
):
    run_batch(model, "--views=2", "--seed=7")
    record = json.loads((output_directory / "chair/record.json").read_text())
    assert record["version"] == 2 and record["seed"] == 7
    assert record["program_version"] == tiletrace("--version").stdout.split()[1]
    assert {"views": "2", "spp": "4", "size": "16x16"}.items() <= record["options"].items()
    sizes = [(output_directory / "chair" / name).stat().st_size for name in record["files"]]
    assert [digest["size"] for digest in record["digests"]] == sizes
    assert len({digest["xxh3"] for digest in record["digests"]}) == 3


def test_a_timeout_keeps_the_old_results(run_batch, model, output_directory):
    run_batch(model)
    before = read_contents(output_directory)
    options = ("--spp=16000000", "--size=512x512", "--timeout=0.5", "--overwrite")
    assert "timed out" in run_batch(model, *options, expected_status=1).stderr
    assert read_contents(output_directory) == before
    assert sorted(os.listdir(output_directory)) == [".lock", "chair", "log.jsonl"]


def run_with_file_size_limit(binary, byte_count, *arguments):
    return subprocess.run(
        [binary, "batch", *map(str, arguments), "--device=cpu"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, byte_count)),
        capture_output=True,
        text=True,
        check=False,
    )


def test_a_full_disk_keeps_the_old_results(run_batch, binary, model, output_directory):
    run_batch(model, "--views=2")
    before = read_contents(output_directory)
    options = ("--size=64x64", "--spp=1", "--format=pfm", "--overwrite")
    result = run_with_file_size_limit(binary, 8192, model, "-o", output_directory, *options)
    assert result.returncode == 1 and "cannot write" in result.stderr
    assert read_contents(output_directory) == before


def test_every_log_line_parses_after_a_short_write(run_batch, binary, model, output_directory):
    run_batch(model)
    log = output_directory / "log.jsonl"
    result = run_with_file_size_limit(
        binary, log.stat().st_size + 50, model, "-o", output_directory, *SMALL_OPTIONS
    )
    assert result.returncode == 1 and len(read_log(output_directory)) == 1
    log.write_text(log.read_text() + '{"version":1,"ti')
    run_batch(model)
    assert [entry["status"] for entry in read_log(output_directory)] == ["rendered", "skipped"]


@pytest.mark.parametrize("is_link", [True, False])
def test_a_foreign_log_is_not_modified(run_batch, model, output_directory, tmp_path, is_link):
    output_directory.mkdir()
    target = tmp_path / "notes" if is_link else output_directory / "log.jsonl"
    target.write_text("user data")
    if is_link:
        (output_directory / "log.jsonl").symlink_to(target)
    run_batch(model)
    assert target.read_text() == "user data" and len(read_log(output_directory, "log.2.jsonl")) == 1


def test_identical_copies_get_a_directory_each(run_batch, output_directory, tmp_path):
    for _ in range(2):
        for split in ("train", "val"):
            run_batch(write_model(tmp_path / split / "chair.obj").parent)
    run_batch(tmp_path / "train", tmp_path / "val")
    inputs = [
        json.loads(path.read_text())["input"] for path in output_directory.glob("*/record.json")
    ]
    assert sorted(inputs) == [str(tmp_path / split / "chair.obj") for split in ("train", "val")]
    assert set(read_statuses(output_directory).values()) == {"skipped"}


@pytest.mark.parametrize(
    ("name", "edit"),
    [
        ("transforms.json", lambda data: data.replace(b'"version"', b'"note": 1, "version"')),
        ("transforms.json", lambda data: json.dumps(json.loads(data)).encode()),
        ("transforms.json", lambda data: data.replace(b'"version": 1,', b",")),
        ("000.png", lambda data: b"retouched"),
    ],
)
def test_an_edited_output_needs_overwrite(run_batch, model, output_directory, name, edit):
    run_batch(model)
    path = output_directory / "chair" / name
    path.write_bytes(edit(path.read_bytes()))
    before = read_contents(output_directory)
    assert "modified" in run_batch(model).stderr
    write_model(model, 2)
    stderr = run_batch(model, expected_status=1).stderr
    assert name in stderr and "--overwrite" in stderr and read_contents(output_directory) == before
    run_batch(model, "--overwrite")
    assert path.read_bytes() != before[f"chair/{name}"]


@pytest.mark.parametrize("extension", ["png", "jpg", "exr", "hdr", "pfm"])
@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    ],
    ids=["truncated", "zeroed", "half_zeroed"],
)
def test_a_corrupt_output_is_rendered_again(run_batch, model, output_directory, extension, corrupt):
    run_batch(model, "--format", extension)
    before = read_contents(output_directory)
    for name in (f"000.{extension}", "transforms.json"):
        path = output_directory / "chair" / name
        path.write_bytes(corrupt(path.read_bytes()))
        run_batch(model, "--format", extension)
        assert read_contents(output_directory) == before


@pytest.mark.parametrize("text", ['{"a": 1}\n{"a": 2}\n', "notes", "", "{", "[" * 100_000])
def test_a_foreign_record_protects_its_directory(run_batch, model, output_directory, text):
    (output_directory / "chair").mkdir(parents=True)
    (output_directory / "chair/record.json").write_text(text)
    (output_directory / "chair/000.png").write_text("user data")
    (output_directory / "chair/transforms.json").write_text("{}")
    before = read_contents(output_directory)
    assert "does not overwrite" in run_batch(model, "--overwrite", expected_status=1).stderr
    assert read_contents(output_directory) == before


def test_an_edited_black_pfm_is_not_classified_as_corrupt(run_batch, model, output_directory):
    run_batch(model, "--format=pfm", "--env=0")
    path = output_directory / "chair/000.pfm"
    edited = path.read_bytes()[:100] + b"\1" + path.read_bytes()[101:]
    path.write_bytes(edited)
    run_batch(model, "--format=pfm", "--env=0")
    assert path.read_bytes() == edited


def test_a_corrupt_record_does_not_permit_other_settings(run_batch, model, output_directory):
    run_batch(model, "--views=2")
    (output_directory / "chair/record.json").write_text("")
    before = read_contents(output_directory)
    run_batch(model, expected_status=1)
    assert read_contents(output_directory) == before
    run_batch(model, "--views=2")
    assert (
        json.loads((output_directory / "chair/record.json").read_text())["options"]["views"] == "2"
    )


def test_a_missing_material_file_does_not_degrade_results(run_batch, model, output_directory):
    model.write_text("mtllib chair.mtl\nusemtl red\n" + model.read_text())
    model.with_suffix(".mtl").write_text("newmtl red\nKd 1 0 0\n")
    run_batch(model)
    before = read_contents(output_directory)
    model.with_suffix(".mtl").unlink()
    assert "now missing" in run_batch(model, expected_status=1).stderr
    assert read_contents(output_directory) == before


def test_a_directory_that_contains_the_input_keeps_its_inode(run_batch, output_directory):
    model = write_model(output_directory / "chair/chair.obj")
    inode = model.parent.stat().st_ino
    run_batch(model, "--views=2")
    run_batch(model, "--overwrite")
    assert model.parent.stat().st_ino == inode
    assert set(os.listdir(model.parent)) == {
        "chair.obj",
        "000.png",
        "record.json",
        "transforms.json",
    }


def test_completes_an_interrupted_move(run_batch, model, output_directory):
    run_batch(model)
    expected = read_contents(output_directory)
    staged = shutil.move(output_directory / "chair", output_directory / "staged")
    run_batch(model, "--views=3")
    (output_directory / "chair/record.json").rename(output_directory / "chair/.unfinished.json")
    (staged / "000.png").replace(output_directory / "chair/000.png")
    (output_directory / ".tiletrace-staging").mkdir()
    staged.rename(output_directory / ".tiletrace-staging/move-chair")
    run_batch(model)
    assert (
        read_statuses(output_directory) == {"chair": "skipped"}
        and read_contents(output_directory) == expected
    )


def test_a_linked_scene_directory_is_not_written_through(
    run_batch, model, output_directory, tmp_path
):
    (tmp_path / "private").mkdir()
    output_directory.mkdir()
    (output_directory / "chair").symlink_to(tmp_path / "private")
    run_batch(model, expected_status=1)
    assert not os.listdir(tmp_path / "private")


def test_user_files_are_preserved_on_overwrite(run_batch, model, output_directory):
    run_batch(model, "--views=2")
    (output_directory / "chair/labels").mkdir()
    (output_directory / "chair/labels/000.txt").write_text("label")
    (output_directory / "chair/notes.txt").write_text("notes")
    (output_directory / "chair/source").symlink_to(model)
    run_batch(model, "--overwrite")
    assert (output_directory / "chair/labels/000.txt").read_text() == "label"
    assert (output_directory / "chair/notes.txt").read_text() == "notes"
    assert (output_directory / "chair/source").readlink() == model
    assert not (output_directory / "chair/001.png").exists()


@pytest.mark.parametrize("state", ["before_exchange", "between_renames", "after_exchange"])
def test_recovers_from_a_kill_during_the_commit(run_batch, model, output_directory, state):
    run_batch(model)
    expected = read_contents(output_directory) | {"chair/notes.txt": b"notes"}
    scene_directory, staging = output_directory / "chair", output_directory / ".tiletrace-staging"
    shutil.copytree(scene_directory, staging / "swap-chair")
    user_directory = staging / "swap-chair" if state == "after_exchange" else scene_directory
    (user_directory / "notes.txt").write_text("notes")
    if state == "between_renames":
        scene_directory.rename(staging / "old-chair")
    run_batch(model)
    assert read_statuses(output_directory) == {"chair": "skipped"}
    assert read_contents(output_directory) == expected and not staging.exists()


def test_resumes_an_interrupted_version_1_batch(run_batch, model, output_directory):
    (output_directory / "chair").mkdir(parents=True)
    record = {"version": 1, "input": str(model), "input_hash": "", "settings_hash": ""}
    record |= {"sources": [], "warnings": [], "files": ["000.png", "001.png"]}
    (output_directory / "chair/.unfinished.json").write_text(json.dumps(record))
    (output_directory / "chair/001.png").write_text("incomplete")
    run_batch(model)
    assert sorted(os.listdir(output_directory / "chair")) == [
        "000.png",
        "record.json",
        "transforms.json",
    ]


def test_a_concurrent_batch_with_other_settings_is_rejected(
    run_batch, binary, model, output_directory, tmp_path
):
    write_config(model.with_suffix(".toml"), LONG_RUNNING_OPTIONS)
    other = write_model(tmp_path / "table.obj")
    with start_batch(
        binary, model.with_suffix(".toml"), "-o", output_directory, "--views=2"
    ) as process:
        try:
            wait_until(get_staging_path(output_directory, "chair").exists)
            result = run_batch(other, "--views=3", "--overwrite", expected_status=1)
        finally:
            process.kill()
    assert "other options" in result.stderr and not (output_directory / "table").exists()


def test_a_list_that_links_to_another_type_of_file_is_not_read(run_batch, model, tmp_path):
    (tmp_path / "token").write_text("secret")
    (model.parent / "license.txt").symlink_to(tmp_path / "token")
    result = run_batch(model, model.parent / "license.txt", expected_status=1)
    assert "1 of 2 scenes failed" in result.stderr and "secret" not in result.stderr


def test_deeply_nested_views_are_an_error(run_batch, model, tmp_path):
    (tmp_path / "views.json").write_text("[" * 200_000 + "]" * 200_000)
    result = run_batch(model, "--views", tmp_path / "views.json", expected_status=1)
    assert "views.json" in result.stderr and "256" in result.stderr


def group_by_scene(files):
    scenes = {}
    for name, data in files.items():
        scenes.setdefault(name.split("/")[0], {})[name] = data
    return scenes


def test_100_kills_leave_the_old_or_the_new_result(tiletrace, binary, output_directory, tmp_path):
    write_configs(tmp_path / "in", 8)
    variants = [("--views=3", "--passes=depth"), ("--views=2", "--seed=1")]
    expected = []
    for index, options in enumerate(variants):
        directory = tmp_path / f"expected{index}"
        result = tiletrace("batch", tmp_path / "in", "-o", directory, "--device=cpu", *options)
        assert result.returncode == 0, result.stderr
        for scene_directory in directory.glob("scene*"):
            (scene_directory / "notes.txt").write_text("user data")
        expected.append(group_by_scene(read_contents(directory)))
    shutil.copytree(tmp_path / "expected0", output_directory)

    generator = random.Random(7)
    old_counts = []
    for _ in range(100):
        current = group_by_scene(read_contents(output_directory))
        # Replace the variant that most scenes have, so that every run has work to do.
        old_count = sum(current[name] == files for name, files in expected[0].items())
        options = variants[old_count >= 4]
        log_size = (output_directory / "log.jsonl").stat().st_size
        arguments = (
            tmp_path / "in",
            "-o",
            output_directory,
            "--device=cpu",
            "--overwrite",
            *options,
        )
        with start_batch(binary, *arguments) as process:
            while (output_directory / "log.jsonl").stat().st_size == log_size:
                assert process.poll() in (None, 0), process.stderr.read()
                time.sleep(0.0005)
            time.sleep(generator.uniform(0, 0.01))
            process.kill()
            process.communicate()  # the pipes close when the worker has exited too
        current = group_by_scene(read_contents(output_directory))
        assert current.keys() == expected[0].keys()
        for name, files in current.items():
            assert files in (expected[0][name], expected[1][name]), name
        old_counts.append(sum(current[name] == files for name, files in expected[0].items()))
    assert sum(0 < old_count < 8 for old_count in old_counts) >= 10
