"""The automatic camera and the default lighting find the subject among its surroundings."""

import numpy as np
import pytest
from box_scenes import (
    make_box,
    make_diffuse,
    make_glass,
    make_material,
    make_node,
    make_square,
    write_scene,
)
from cases import get_center_color
from renders import read_json

TINY = ("--size=24x24", "--spp=16")
INSIDE_VIEW = ("--eye=1,1.5,2.8", "--target=0,0.5,0")
RED = make_diffuse((0.8, 0.1, 0.1))
GRAY = make_diffuse((0.6, 0.6, 0.6))
TWO_SIDED_GRAY = make_diffuse((0.6, 0.6, 0.6), doubleSided=True)
SKY = make_material((0.4, 0.6, 0.9), unlit={})
GROUND = np.roll(make_square(), 2, 2)
CUBE = (make_box() / 2 + [0, 0.5, 0], RED, {})


def flip_faces(triangles):
    return triangles[:, ::-1]


def make_dome(radius, max_polar_angle=np.pi):
    """Returns the triangles of a sphere or of its upper part, facing inward."""
    uvs = (make_square(12)[..., :2] + 1) / 2
    azimuth, polar = 2 * np.pi * uvs[..., 0], max_polar_angle * uvs[..., 1]
    axes = [np.sin(polar) * np.sin(azimuth), np.cos(polar), np.sin(polar) * np.cos(azimuth)]
    return radius * np.stack(axes, -1)


def make_room(window_half_size):
    """Returns a room of 6 x 3 x 6 with a square window in its +x wall."""
    walls = np.delete(make_box(), np.all(make_box()[..., 0] == 1, axis=1), 0) * [3, 1.5, 3]
    wall = np.roll(make_square(3), 1, 2)
    wall = wall[np.abs(wall).max(axis=(1, 2)) > 0.5]
    wall = np.where(np.abs(wall) > 0.5, wall * [0, 1.5, 3], np.sign(wall) * window_half_size)
    return np.concatenate([walls, wall + np.array([3, 0, 0])]) + np.array([0, 1.5, 0])


@pytest.fixture
def read_camera(tiletrace, tmp_path):
    """Returns a function that returns the automatic camera's eye and target."""

    def read_pose(objects, *options):
        result = tiletrace("info", write_scene(tmp_path / "a.gltf", objects), *options)
        assert result.returncode == 0, result.stderr
        rows = [line.replace(":", " ").split() for line in result.stdout.splitlines()]
        values = {row[0]: row[1].split(",") for row in rows if row[0] in ("eye", "target")}
        return [[float(x) for x in values[key]] for key in ("eye", "target")]

    return read_pose


@pytest.fixture
def render_objects(render, tmp_path):
    """Returns a function that returns the center color and the default lighting."""

    def render_center(objects, *options, lights=()):
        scene = write_scene(tmp_path / "a.gltf", objects, lights)
        image = render(scene, *TINY, "--stats", tmp_path / "stats.json", *options)
        return get_center_color(image), read_json(tmp_path / "stats.json")["default_lighting"]

    return render_center


AVERTED_MODELS = {
    "back": (flip_faces(make_square()), {}),
    "left": (flip_faces(np.roll(make_square(), 1, 2)), {}),
    "down": (flip_faces(GROUND), {}),
    "mirrored": (make_square(), make_node(scale=(1, 1, -1))),
    "dense": (flip_faces(make_square(60)), {}),
    "corner": (flip_faces(make_box()[:6]), {}),
}


@pytest.mark.parametrize("name", AVERTED_MODELS)
def test_camera_sees_the_front_faces(render_objects, name):
    triangles, node = AVERTED_MODELS[name]
    (red, green, _), _ = render_objects([(triangles, RED, node)], "--env=1,1,1")
    assert red > 0.3 and green < red / 4


@pytest.mark.parametrize("triangles", [make_square(), GROUND, make_box(), flip_faces(make_box())])
def test_visible_front_faces_keep_the_camera(read_camera, triangles):
    expected = read_camera([(triangles, TWO_SIDED_GRAY, {})])
    assert read_camera([(triangles, GRAY, {})]) == expected


def test_disabled_culling_keeps_the_camera(read_camera):
    expected = read_camera([(make_square(), RED, {})])
    assert read_camera([(flip_faces(make_square()), RED, {})], "--no-backface-culling") == expected


BACKDROPS = {
    "sphere": [(make_dome(20), SKY, {})],
    "huge": [(make_dome(1), GRAY, make_node(scale=(500, 500, -500)))],
    "outward": [(flip_faces(make_dome(50)), TWO_SIDED_GRAY, {})],
    "hemisphere_and_ground": [(make_dome(30, np.pi / 2), SKY, {}), (30 * GROUND, GRAY, {})],
    "six_faces": [(face, SKY, {}) for face in np.split(flip_faces(20 * make_box()), 6)],
}


@pytest.mark.parametrize("name", BACKDROPS)
def test_backdrop_is_not_framed(read_camera, name):
    assert read_camera([*BACKDROPS[name], CUBE]) == read_camera([CUBE])


SURROUNDINGS = {
    "small_room": [(flip_faces(3 * make_box()), GRAY, {})],
    "furnished_hall": [
        (flip_faces(20 * make_box()), GRAY, {}),
        (make_box(), GRAY, make_node((12, 0, 0), (4, 4, 4))),
    ],
    "solid": [(20 * make_box(), GRAY, {})],
    "glass_globe": [(make_dome(20), make_glass(), {})],
    "ground": [(20 * GROUND, GRAY, {})],
    "wall": [(20 * make_square(), GRAY, make_node((0, 0, -10)))],
}


@pytest.mark.parametrize("name", SURROUNDINGS)
def test_other_surroundings_are_framed(read_camera, name):
    eye, _ = read_camera([*SURROUNDINGS[name], CUBE])
    assert np.linalg.norm(eye) > 10


@pytest.mark.parametrize("half_size", [0.1, 0.4])
@pytest.mark.parametrize("center", [(1000, 0, 0), (-40, 60, 50)])
def test_distant_minority_is_not_framed(read_camera, center, half_size):
    stray = (make_box(), GRAY, make_node(center, [half_size] * 3))
    assert read_camera([stray, CUBE]) == read_camera([CUBE])


def test_nearby_minority_is_framed(read_camera):
    minority = (make_box(), GRAY, make_node((10.3, 0.5, 0), [0.2] * 3))
    _, target = read_camera([minority, CUBE], "--framing=box")
    assert target == pytest.approx([5, 0.5, 0], abs=1e-3)


@pytest.mark.parametrize("window_half_size", [0.3, 1.2, 1.45])
def test_room_with_a_window_is_lit(render_objects, window_half_size):
    room = (make_room(window_half_size), TWO_SIDED_GRAY, {})
    (red, _, _), _ = render_objects([CUBE, room], *INSIDE_VIEW)
    assert 0.5 < red < 1


@pytest.mark.parametrize("ground", [[], [(3 * GROUND, GRAY, {})]], ids=["no_ground", "ground"])
def test_subject_under_a_hemisphere_is_lit(render_objects, ground):
    dome = (make_dome(30, np.pi / 2), GRAY, {})
    (red, _, _), _ = render_objects([CUBE, dome, *ground], "--eye=2,2,4", "--target=0,0.5,0")
    assert 0.4 < red < 1


@pytest.mark.parametrize("view", [INSIDE_VIEW, ("--eye=0,-3,1", "--target=0,0,0")])
def test_open_model_gets_no_interior_lights(render_objects, view):
    _, decision = render_objects([CUBE, (3 * GROUND, TWO_SIDED_GRAY, {})], *view)
    assert decision == {"studio": 1, "interior": 0}


@pytest.mark.parametrize(("light_z", "intensity", "expected_studio"), [(1.5, 8, 1), (6, 20, 0)])
def test_lit_wall_does_not_count_for_the_subject(
    render_objects, light_z, intensity, expected_studio
):
    objects = [
        (make_box(), RED, make_node((0, 0, 3), [0.6] * 3)),
        (make_square(), GRAY, make_node(scale=(2, 1.5, 1))),
    ]
    bulb = ({"type": "point", "intensity": intensity}, make_node((0, 0, light_z)))
    (red, _, _), decision = render_objects(objects, lights=[bulb])
    assert decision == pytest.approx({"studio": expected_studio, "interior": 0}, abs=0.05)
    assert red > 0.2


def test_backlit_subject_on_a_lit_ground_is_lit(render_objects):
    objects = [(flip_faces(make_dome(1)), RED, make_node((0, 1, 0))), (20 * GROUND, GRAY, {})]
    sun = ({"type": "directional", "intensity": 3}, {"rotation": [0, 0.966, 0.259, 0]})
    (red, _, _), _ = render_objects(objects, "--eye=0,2,6", "--target=0,1,0", lights=[sun])
    assert 0.45 < red < 0.9


def test_dark_center_of_a_lit_room_adds_no_lighting(tiletrace, scenes):
    view = ("--eye=0,1,3", "--target=0.3,0.3,0.4")  # the short box's unlit front face
    result = tiletrace("info", scenes / "cornell/box.obj", *view)
    assert "own lights are sufficient" in result.stdout
