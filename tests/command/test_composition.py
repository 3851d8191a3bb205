"""The [[object]], [[light]] and [[camera]] tables of config files."""

import json
import math

import numpy as np
import pytest
from batches import read_statuses
from cases import DARK, FLAT
from composed_scenes import format_table, write_card, write_composition
from renders import read_json
from test_views import read_exr

BOX = format_table("object", file="box.obj")
CARD = format_table("object", file="card.obj")
TINY = ("--size=8x8", "--spp=1")


@pytest.fixture
def describe(tiletrace, tmp_path):
    def read_description(*sections):
        result = tiletrace("info", write_composition(tmp_path / "a.toml", *sections), "--json")
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return read_description


@pytest.mark.parametrize(
    ("placement", "low", "high"),
    [
        ({}, (10, -3, 5), (14, -1, 6)),
        ({"scale": [2, 1, -1], "position": [0, 1, 0]}, (20, -2, -6), (28, 0, -5)),
        ({"size": 2, "position": [1, 0, 0]}, (0, -0.5, -0.25), (2, 0.5, 0.25)),
        ({"rotation": [90, 90, 0]}, (-3, -6, -14), (-1, -5, -10)),
        ({"size": 4, "rotation": [0, 0, 90], "on_floor": True}, (-1, 0, -0.5), (1, 4, 0.5)),
        ({"position": [0, 2, 0], "on_floor": True}, (10, 2, 5), (14, 4, 6)),
        ({"z_up": True}, (10, 5, 1), (14, 6, 3)),
    ],
)
def test_placement_sets_the_bounds(describe, placement, low, high):
    bounds = describe(format_table("object", file="box.obj", **placement))["bounds"]
    assert bounds["min"] + bounds["max"] == pytest.approx(low + high, abs=1e-4)


def test_a_repeated_file_is_stored_once(describe):
    other_spelling = format_table("object", file="./card.obj", name="card.001")
    scene = describe(CARD * 49, other_spelling)
    assert (scene["triangle_count"], scene["stored_triangle_count"]) == (100, 2)
    assert scene["texture_count"] == 1
    names = [item["name"] for item in scene["objects"] if item["category"] == "card"]
    assert names == ["card", *(f"card.{i:03}" for i in range(2, 50)), "card.001"]


def test_models_keep_their_textures_and_get_one_id_each(tiletrace, tmp_path, device):
    write_card(tmp_path / "red.obj", (255, 0, 0))
    write_card(tmp_path / "blue.obj", (0, 0, 255))
    config = write_composition(
        tmp_path / "a.toml",
        'scene = "red.obj"\n',
        format_table("object", file="box.obj", name="crate", category="cargo", size=0.5,
                     position=[2, 0, 0], rotation=[0, 45, 0]),
        format_table("object", file="blue.obj", position=[-2, 0, 0]),
    )  # fmt: skip
    view = ("--eye=0,0,5", "--target=0,0,0", "--ortho=1", "--size=96x16", "--spp=1")
    options = ("--passes=object,albedo", "--device", device, "-o", tmp_path / "a.exr")
    assert tiletrace("render", config, *view, *options).returncode == 0
    layers = read_exr(tmp_path / "a.exr")
    assert set(layers["object.Y"].flat) == {0, 1, 2, 3}
    assert [layers[f"albedo.{channel}"][8, 48] for channel in "RGB"] == [1, 0, 0]
    assert [layers[f"albedo.{channel}"][8, 16] for channel in "RGB"] == [0, 0, 1]
    assert layers["object.Y"][8, [48, 80, 16]].tolist() == [1, 2, 3]
    labels = read_json(tmp_path / "a_labels.json")
    assert labels["objects"] == [
        {"id": 1, "name": "red", "category": None},
        {"id": 2, "name": "crate", "category": "cargo"},
        {"id": 3, "name": "blue", "category": "blue"},
    ]
    assert labels["materials"][-1]["name"] == "blue/paint"


# The irradiance at the card's center, from a distance of 2.
@pytest.mark.parametrize(
    ("light", "irradiance"),
    [
        ({"type": "point", "strength": 4}, 1),
        ({"type": "point", "power": 32 * math.pi, "color": 0.5}, 1),
        ({"type": "spot", "strength": 4, "target": [0, 0, 0], "inner_angle": 20}, 1),
        ({"type": "spot", "strength": 4, "direction": [1, 0, -1], "outer_angle": 30}, 0),
        ({"type": "area", "strength": 200, "size": [0.1, 0.2], "target": [0, 0, 0]}, 1),
        ({"type": "area", "power": 4 * math.pi, "size": 0.1, "direction": [0, 0, -1]}, 1),
        ({"type": "area", "direction": [0, 0, 1]}, 0),
    ],
)
def test_light_units(render, tmp_path, device, light, irradiance):
    table = format_table("light", position=[0, 0, 2], **light)
    view = ("--eye=0,0,5", "--target=0,0,0", "--ortho=0.01", "--size=4x4", "--spp=16")
    image = render(write_composition(tmp_path / "a.toml", CARD, table), *view, "--device", device)
    assert image.mean() * math.pi == pytest.approx(irradiance, abs=0.01)


def test_an_area_light_casts_no_shadow_and_is_not_framed(render, describe, tmp_path, device):
    sun = format_table("light", type="sun", direction=[0, -1, -1], strength=math.pi * 2**0.5)
    area = format_table("light", type="area", position=[0, 0, 2], direction=[0, 0, 1], size=50)
    config = write_composition(tmp_path / "a.toml", CARD, sun, area)
    image = render(config, *DARK, "--size=8x8", "--spp=16", "--device", device)
    assert image[2:6, 2:6].mean() == pytest.approx(1, 0.01)
    assert describe(CARD, sun, area)["frame"] == describe(CARD, sun)["frame"]


CAMERAS = (
    format_table("camera", eye=[0, 0, 5], target=[0, 0, 0], fov=30),
    format_table("camera", name="side", eye=[3, 1, 2], target=[0, 0, 0], ortho=3),
)


def test_cameras_equal_their_options(render, tmp_path):
    config = write_composition(tmp_path / "a.toml", CARD, *CAMERAS)
    common = ("--env=0.5", "--size=12x8", "--spp=4")
    for selection, view in [
        ((), ("--eye=0,0,5", "--fov=30")),
        (("--camera=1",), ("--eye=3,1,2", "--ortho=3")),
    ]:
        expected = render(tmp_path / "card.obj", *common, *view, "--target=0,0,0")
        assert np.allclose(render(config, *common, *selection), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ('[[object]]\nname = "a"', 1, "needs the key file"),
        ('[[object]]\nfile = "missing.glb"', 2, "cannot find"),
        ('[[object]]\nfile = "card.mtl"', 2, "no supported model format"),
        (BOX + "spp = 4", 3, "options must precede the first table"),
        (BOX + "position = [1, 2]", 3, "position: expected three"),
        (BOX + "rotation = [0, nan, 0]", 3, "rotation: expected"),
        (BOX + "size = 0", 3, "size: expected"),
        (BOX + "size = 1\nscale = 2", 4, "cannot be combined with size"),
        (BOX + "scale = { x = 1 }", 3, "scale: expected"),
        ((BOX + 'name = "a"\n') * 2, 4, "already has an object named 'a'"),
        (BOX + '[[objects]]\nfile = "box.obj"', 3, "unknown table"),
        (BOX + '[[light]]\ntype = "lamp"', 4, "type: expected"),
        (BOX + '[[light]]\ntype = "sun"\nposition = [0, 1, 0]', 5, "unknown key 'position'"),
        (BOX + '[[light]]\ntype = "sun"\ndirection = [0, 0, 0]', 5, "nonzero vector"),
        (BOX + "[[camera]]\neye = [1, 2, 3]\ntarget = [1, 2, 3]", 5, "must differ"),
        (BOX + CAMERAS[0] + "up = [0, 0, 1]", 7, "parallel to the view direction"),
    ],
)
def test_errors_give_the_line(tiletrace, tmp_path, text, line, message):
    result = tiletrace("info", write_composition(tmp_path / "a.toml", text))
    assert result.returncode == 1
    assert f"a.toml:{line}: " in result.stderr
    assert message in result.stderr


def test_a_checkpoint_notices_changes(tiletrace, tmp_path):
    def resume(*sections):
        config = write_composition(tmp_path / "a.toml", *sections)
        options = ("--checkpoint", tmp_path / "a.ckpt", "-o", tmp_path / "out.png")
        return tiletrace("render", config, *FLAT, *TINY, *options)

    assert resume(CARD).returncode == 0
    assert resume(CARD, 'name = "renamed"\n').returncode == 0
    assert "[[object]]" in resume(CARD, "scale = 0.5\n").stderr
    assert "[[light]]" in resume(CARD, format_table("light", type="sun")).stderr
    write_card(tmp_path / "card.obj", (0, 9, 0))
    assert "another scene" in resume(CARD).stderr


def test_no_output_overwrites_a_models_texture(tiletrace, tmp_path):
    config = write_composition(tmp_path / "a.toml", CARD)
    result = tiletrace("render", config, *TINY, "-o", tmp_path / "card.png")
    assert "the file is an input" in result.stderr


def test_a_batch_renders_each_scene_from_its_own_cameras(tiletrace, tmp_path):
    write_composition(tmp_path / "in/two.toml", CARD, *CAMERAS)
    write_composition(tmp_path / "in/one.toml", BOX, CAMERAS[1])
    output = tmp_path / "out"
    arguments = ("batch", tmp_path / "in", "-o", output, *TINY, "--env=1")
    assert tiletrace(*arguments).returncode == 0
    for name, expected in [("two", [[0, 0, 5], [3, 1, 2]]), ("one", [[3, 1, 2]])]:
        frames = read_json(output / name / "transforms.json")["frames"]
        assert [[row[3] for row in frame["transform_matrix"][:3]] for frame in frames] == expected
    write_card(tmp_path / "in/card.obj", (0, 9, 0))
    assert tiletrace(*arguments).returncode == 0
    assert read_statuses(output) == {"two": "rendered", "one": "skipped"}


def test_a_discovered_config_file_reads_only_the_input_directories(tiletrace, tmp_path):
    write_card(tmp_path / "private.obj")
    config = tmp_path / "in/a.toml"
    write_composition(config, format_table("object", file="../private.obj"))
    result = tiletrace("batch", config.parent, "-o", tmp_path / "out", *TINY)
    assert "a.toml:2: '../private.obj' is outside the readable directories" in result.stderr
    assert tiletrace("batch", config, "-o", tmp_path / "out", *TINY).returncode == 0
