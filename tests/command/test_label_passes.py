"""The coordinate passes, the filtered passes, label tables and Mitsuba's aov integrator."""

import base64
import json

import numpy as np
import pytest
from cases import CASES
from composed_scenes import format_table, write_composition
from renders import read_json
from test_views import read_exr, read_png

VIEW = ("--eye=0,0,5", "--target=0,0,0", "--ortho=4", "--size=16x16", "--spp=1", "--env=1")
ROWS, COLUMNS = np.mgrid[:16, :16]
WORLD_X, WORLD_Y = (COLUMNS - 7.5) / 4, (7.5 - ROWS) / 4


def stack_channels(layers, name, channels="XYZ"):
    return np.stack([layers[f"{name}.{channel}"] for channel in channels], axis=-1)


@pytest.fixture
def render_layers(tiletrace, tmp_path, device):
    def read_layers(scene, *options):
        result = tiletrace("render", scene, "-o", tmp_path / "a.exr", "--device", device, *options)
        assert result.returncode == 0, result.stderr
        return read_exr(tmp_path / "a.exr")

    return read_layers


def test_coordinates_of_a_placed_model(render_layers, tiletrace, tmp_path):
    card = format_table(
        "object", file="card.obj", scale=[1.5, 0.5, 1], rotation=[0, 0, 90], position=[1, 0, -3]
    )
    config = write_composition(tmp_path / "a.toml", card)
    options = (*VIEW, "--passes=position,object-position,uv")
    layers = render_layers(config, *options)
    x, y = WORLD_Y / 1.5, (1 - WORLD_X) / 0.5
    is_hit = ((abs(x) < 1) & (abs(y) < 1))[..., None]
    expected = {
        "position": np.dstack([WORLD_X, WORLD_Y, 0 * x - 3]) * is_hit,
        "object_position": np.dstack([x, y, 0 * x]) * is_hit,
        "uv": np.dstack([(1 + x) / 2, (1 - y) / 2]) * is_hit,
    }
    assert tiletrace("render", config, *options, "-o", tmp_path / "a.png").returncode == 0
    for name, values in expected.items():
        channels = "UV" if name == "uv" else "XYZ"
        assert np.allclose(stack_channels(layers, name, channels), values, atol=1e-4), name
        levels, text_chunks = read_png(tmp_path / f"a_{name}.png")
        low, high = map(float, text_chunks["range"].split())
        decoded = low + levels[..., : len(channels)] / 65535 * (high - low)
        assert np.allclose(decoded, values, atol=1e-4), name


def test_object_position_of_an_instance(render_layers, tmp_path):
    (tmp_path / "ball.xml").write_text('<scene version="3.0.0"><shape type="sphere"/></scene>')
    ball = format_table("object", file="ball.xml", scale=2, rotation=[0, 0, 90], position=[1, 0, 0])
    config = write_composition(tmp_path / "a.toml", ball)
    layers = render_layers(config, *VIEW, "--passes=position,object_position,object")
    x, y, z = stack_channels(layers, "position")[layers["object.Y"] == 1].T
    assert len(x) > 100
    actual = stack_channels(layers, "object_position")[layers["object.Y"] == 1]
    assert np.allclose(actual, np.stack([y, 1 - x, z], axis=-1) / 2, atol=1e-5)


def test_an_untextured_gltf_has_uvs(render_layers, tmp_path):
    data = np.array([-9, -9, 0, 9, -9, 0, 0, 9, 0, *[0.25, 0.75] * 3], "<f4").tobytes()
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    accessor = {"bufferView": 0, "componentType": 5126, "count": 3}
    model = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
        "accessors": [accessor | {"type": "VEC3"}, accessor | {"type": "VEC2", "byteOffset": 36}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "buffers": [{"byteLength": len(data), "uri": uri}],
    }
    (tmp_path / "a.gltf").write_text(json.dumps(model))
    layers = render_layers(tmp_path / "a.gltf", *VIEW, "--passes=uv")
    assert np.allclose(stack_channels(layers, "uv", "UV"), (0.25, 0.75))


def test_filtered_passes_cover_every_pixel_with_coverage(render_layers, tmp_path):
    card = format_table("object", file="card.obj", rotation=[0, 0, 20])
    options = ("--spp=8", "--filter=gaussian", "--aperture=0.5", "--focus=4", "--transparent")
    passes = "--passes=albedo,filtered_albedo,filtered_normal"
    layers = render_layers(write_composition(tmp_path / "a.toml", card), *VIEW, *options, passes)
    is_covered = layers["A"] > 0
    assert (is_covered & (layers["albedo.R"] == 0)).sum() > 20
    assert np.allclose(layers["filtered_albedo.R"], is_covered, atol=1e-5)
    assert np.allclose(layers["filtered_normal.Z"], is_covered, atol=1e-5)


def test_the_label_table_replaces_only_an_unedited_table(tiletrace, tmp_path):
    scene = CASES / "passes/three_objects.obj"
    arguments = ("render", scene, *VIEW, "--passes=material", "-o", tmp_path / "a.png")
    for _ in range(2):
        assert tiletrace(*arguments).returncode == 0
    table = tmp_path / "a_labels.json"
    assert [item["id"] for item in read_json(table)["objects"]] == [1, 2, 3]
    edited = table.read_text().replace("null", '"mine"')
    table.write_text(edited)
    assert "a_labels.json" in tiletrace(*arguments).stderr
    assert table.read_text() == edited


def test_aov_layers_become_passes(render_layers):
    scene = CASES / "mitsuba/aov.xml"
    layers = render_layers(scene, "--spp=1", "--strict")
    assert layers["distance.Y"][16, 16] == pytest.approx(3, abs=0.01)
    assert layers["normal.Z"][16, 16] == pytest.approx(1, abs=0.01)
    assert set(render_layers(scene, "--spp=1", "--passes=none")) == set("RGB")
