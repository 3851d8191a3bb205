"""An invalid input fails only its own scene; large Mitsuba documents load or report a limit."""

import pytest
from batches import read_log, read_statuses, write_model
from file_layouts import SMALL_OPTIONS, create_link, format_plugin, write_file, write_xml

LONG_NAME = "n" * 400


@pytest.fixture
def get_batch_error(tiletrace, tmp_path):
    """Runs a batch on tmp_path/in with one valid model, and returns the error of input "bad"."""

    def run_batch(*inputs):
        write_model(tmp_path / "in/good.obj")
        result = tiletrace(
            "batch", tmp_path / "in", *inputs, "-o", tmp_path / "out", *SMALL_OPTIONS
        )
        assert result.returncode == 1, result.stderr
        assert read_statuses(tmp_path / "out") == {"good": "rendered", "bad": "failed"}
        return next(
            entry["reason"] for entry in read_log(tmp_path / "out") if entry["name"] == "bad"
        )

    return run_batch


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f'scene = "{LONG_NAME}.obj"', "cannot find the scene"),
        (f'scene = "good.obj"\nenv = "{LONG_NAME}.hdr"', "cannot find the env"),
        ('scene = "loop"', "cannot find the scene"),
        ('scene = "bad.toml"', "unknown scene format"),
        ("a." * 50_000 + "a = 1", "nesting limit of 256"),
        ("[" + '"a".' * 50_000 + "a]", "nesting limit of 256"),
        ("a = " + "[" * 200_000, "nesting limit of 256"),
        ("a = " + ("{" + "a." * 200 + "a = ") * 200, "nesting limit of 256"),
    ],
    ids=["scene", "env", "loop", "cycle", "keys", "header", "arrays", "tables"],
)
def test_invalid_config_file_fails_only_its_scene(content, expected, tmp_path, get_batch_error):
    create_link(tmp_path / "in/loop", "loop")
    write_file(tmp_path / "in/bad.toml", content)
    assert expected in get_batch_error()


def test_dots_in_toml_values_are_not_nesting(tiletrace, tmp_path):
    write_model(tmp_path / "a.obj")
    config = write_file(tmp_path / "a.toml", f"# {'.' * 300}\nscene = '{'./' * 300}a.obj'")
    assert tiletrace("info", config).returncode == 0


@pytest.mark.parametrize("name", ["bad.obj", "bad.toml", "bad.xml"])
@pytest.mark.parametrize("is_loop", [True, False])
def test_broken_link_fails_only_its_scene(name, is_loop, tmp_path, get_batch_error):
    create_link(tmp_path / "in" / name, name if is_loop else "missing")
    assert name in get_batch_error()


@pytest.mark.parametrize("entry", ["bad.txt", f"{LONG_NAME}/bad.obj"], ids=["list", "long"])
def test_invalid_list_entry_fails_only_its_scene(entry, tmp_path, get_batch_error):
    assert entry in get_batch_error(write_file(tmp_path / "all.txt", f"all.txt\n{entry}\n"))


@pytest.mark.parametrize(
    ("level_count", "leaf", "expected"),
    [
        (20, "", "limit of 100000 expanded includes"),
        (12, "<a/>" * 5000, "limit of 1000000 elements"),
        (12, " " * (1 << 20), "limit of 256 MiB"),
        (40, "", "nesting limit of 32"),
    ],
    ids=["count", "elements", "bytes", "depth"],
)
def test_include_expansion_is_limited(tiletrace, level_count, leaf, expected, tmp_path):
    for level in range(level_count):
        write_xml(tmp_path, f'<include filename="{level + 1}.xml"/>' * 2, f"{level}.xml")
    write_xml(tmp_path, leaf, f"{level_count}.xml")
    result = tiletrace("info", tmp_path / "0.xml")
    assert result.returncode == 1
    assert expected in result.stderr


def test_last_of_many_search_paths_has_priority(tiletrace, tmp_path):
    for index in range(300):
        write_model(tmp_path / f"{index}/meshes/only{index}.obj")
    write_model(tmp_path / "10/meshes/shared.obj", length=7)
    write_model(tmp_path / "200/meshes/shared.obj", length=5)
    paths = "".join(f'<path value="{index}"/>' for index in range(300))
    names = [f"Meshes/only{index}.obj" for index in range(300)] + ["meshes/shared.obj"]
    shapes = "".join(format_plugin("shape", "obj", name) for name in names)
    result = tiletrace("info", write_xml(tmp_path, paths + shapes), "--strict")
    assert "0,0,0 to 5,1,1" in result.stdout, result.stderr


def test_longest_of_many_variables_is_substituted(tiletrace, tmp_path):
    defaults = "".join(f'<default name="r{index}" value="{index}"/>' for index in range(3000))
    # No variable is named r3005, so this is $r300 followed by "5.5".
    shape = '<shape type="sphere"><float name="radius" value="$r3005.5"/></shape>'
    result = tiletrace("info", write_xml(tmp_path, defaults + shape))
    assert "to 3005.5,3005.5,3005.5" in result.stdout, result.stderr
