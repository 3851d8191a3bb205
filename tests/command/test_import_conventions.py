"""Light units beside backdrops, outline shells, reversed decals, zero fill and OBJ glass."""

import base64
import json

import numpy as np
import pytest
from box_scenes import make_box, make_diffuse, make_material, make_node, make_square, write_scene
from cases import FLAT, SMALL, get_center_color

RED = (0.8, 0.1, 0.1)
GRAY = make_diffuse((0.6, 0.6, 0.6))
VIEW = ("--eye=2,2,4", "--target=0,0.5,0", "--env=0", "--max-bounces=1", "--size=24x24", "--spp=4")
CUBE = (make_box(), make_diffuse(RED), make_node((0, 0.5, 0), [0.5] * 3))
INVERTED_BOX = make_box()[:, ::-1]
LIGHT_POSITION = (1, 3, 2)
GLASS = "illum 7\nNi 1.5\nTf 1 1 1"


def make_ground(size):
    return (np.roll(make_square(), -1, axis=2), GRAY, make_node(scale=(size, 1, size)))


def make_point_light(intensity, position=LIGHT_POSITION):
    return ({"type": "point", "intensity": intensity}, make_node(position))


@pytest.fixture
def render_red(render, tmp_path):
    def render_center_red(objects, lights, *options):
        scene = write_scene(tmp_path / "a.gltf", objects, lights)
        return get_center_color(render(scene, *options))[0]

    return render_center_red


def write_obj(directory, objects):
    """`objects` holds (triangles, MTL statements)."""
    lines, materials = ["mtllib a.mtl"], []
    for index, (triangles, statements) in enumerate(objects):
        materials += [f"newmtl m{index}", statements]
        lines.append(f"usemtl m{index}")
        for triangle in triangles:
            lines += [*("v {} {} {}".format(*point) for point in triangle), "f -3 -2 -1"]
    (directory / "a.mtl").write_text("\n".join(materials))
    (directory / "a.obj").write_text("\n".join(lines))
    return directory / "a.obj"


@pytest.mark.parametrize(
    "backdrop",
    [
        make_ground(50),
        make_ground(5000),
        (INVERTED_BOX, make_material((0, 0, 0), unlit={}), make_node(scale=[100] * 3)),
        (INVERTED_BOX, GRAY, make_node(scale=[100] * 3)),
    ],
    ids=["ground", "huge_ground", "unlit_dome", "lit_dome"],
)
def test_a_backdrop_does_not_determine_the_exposure(render_red, backdrop):
    expected = render_red([CUBE], [make_point_light(20000)], *VIEW)
    assert 0.3 < expected < 1
    assert 0.9 < render_red([CUBE, backdrop], [make_point_light(20000)], *VIEW) / expected < 1.6


@pytest.mark.parametrize("size", [0.02, 0.15])
def test_a_light_fixture_does_not_darken_the_room(render_red, size):
    room = [CUBE, (INVERTED_BOX, GRAY, make_node((0, 2, 0), (5, 2, 5)))]
    reflector = (make_ground(1)[0], GRAY, make_node((1, 3 + size, 2), [size] * 3))
    socket = (make_box(), GRAY, make_node((1, 3, 2 + 3 * size), [size / 2] * 3))
    expected = render_red(room, [make_point_light(20000)], *VIEW)
    actual = render_red([*room, reflector, socket], [make_point_light(20000)], *VIEW)
    assert expected > 0.1 and actual == pytest.approx(expected, rel=0.2)


@pytest.mark.parametrize(("illuminance", "expected"), [(20, 20), (100, 3.5), (1e5, 3.5)])
def test_a_weak_light_is_scaled_only_if_it_overexposes(render_red, illuminance, expected):
    square = (make_square(), make_diffuse((1, 1, 1)), make_node(scale=[0.001] * 3))
    light = make_point_light(illuminance * 0.01**2, (0, 0, 0.01))
    view = ("--eye=0,0,0.005", "--target=0,0,0", "--ortho=0.001", "--env=0", *SMALL)
    assert render_red([square], [light], *view) == pytest.approx(expected / np.pi, rel=0.02)


def test_a_shell_in_the_primitive_of_its_body_blocks_no_light(render_red):
    triangles = np.concatenate([make_box(), 1.05 * INVERTED_BOX])
    red = render_red([(triangles, make_diffuse(RED), make_node())], [], *FLAT, *SMALL)
    assert red == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(
    ("hull", "options", "expected"),
    [("0 0 0", (), 0.8), ("0 0 0", ("--no-backface-culling",), 0), ("0.3 0.3 0.3", (), 0.3)],
)
def test_a_black_obj_hull_is_an_outline_shell(render, tmp_path, hull, options, expected):
    scene = write_obj(
        tmp_path, [(make_box(), "Kd 0.8 0.1 0.1"), (1.05 * INVERTED_BOX, f"Kd {hull}")]
    )
    red = get_center_color(render(scene, *FLAT, *SMALL, *options))[0]
    assert red == pytest.approx(expected, abs=0.01)


def test_a_reversed_obj_decal_is_visible(render, tmp_path):
    decal = (0.5 * make_square()[:, ::-1], "Kd 0.8 0.1 0.1")
    scene = write_obj(tmp_path, [decal, (make_square(), "Kd 0.6 0.6 0.6")])
    assert get_center_color(render(scene, *FLAT, *SMALL)) == pytest.approx(RED, abs=0.01)


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize(("zero_count", "is_reported"), [(2, False), (9, True)])
def test_a_zero_filled_buffer_is_reported(tiletrace, tmp_path, is_indexed, zero_count, is_reported):
    path = write_scene(tmp_path / "a.gltf", [CUBE])
    document = json.loads(path.read_text())
    values = np.arange(36, dtype="<u4") if is_indexed else make_box().reshape(36, 3).astype("<f4")
    values[-zero_count:] = 0
    uri = "data:application/octet-stream;base64," + base64.b64encode(values.tobytes()).decode()
    document["buffers"].append({"uri": uri, "byteLength": values.nbytes})
    document["bufferViews"].append({"buffer": 1, "byteLength": values.nbytes})
    if is_indexed:
        accessor = {"bufferView": 1, "count": 36, "componentType": 5125, "type": "SCALAR"}
        document["accessors"].append(accessor)
        document["meshes"][0]["primitives"][0]["indices"] = 1
    else:
        document["accessors"][0]["bufferView"] = 1
    path.write_text(json.dumps(document))
    result = tiletrace("info", path, "--strict")
    assert (result.returncode, "NUL bytes" in result.stderr) == (int(is_reported), is_reported)


def test_an_obj_pane_is_thin_glass(render, tmp_path):
    image = render(write_obj(tmp_path, [(make_square(), GLASS)]), *FLAT, *SMALL)
    assert get_center_color(image) == pytest.approx([1] * 3, abs=0.02)


def test_obj_glass_inside_the_same_glass_does_not_reflect(render, tmp_path):
    emitter = (20 * make_square() - [0, 0, 2], "Kd 0 0 0\nKe 1 1 1")
    scene = write_obj(tmp_path, [(make_box(), GLASS), (0.5 * make_box(), GLASS), emitter])
    color = get_center_color(render(scene, *FLAT, "--env=0", "--size=24x24", "--spp=256"))
    assert color == pytest.approx([0.96 / 1.04] * 3, abs=0.015)
