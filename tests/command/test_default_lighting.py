"""The measurement that decides the default lighting, and the lights for enclosed scenes."""

import base64
import json

import numpy as np
import pytest
from cases import CASES, get_center_color
from renders import read_json

TINY = ("--size=24x24", "--spp=16")
INSIDE_VIEW = ("--eye=1.5,1.5,3", "--target=0,0,0")
OFF = {"studio": 0, "interior": 0}
CUBE_CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)])
CUBE_QUADS = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)


def make_material(albedo=0.8, emission=0, unlit=False, **overrides):
    extensions = {
        "KHR_materials_specular": {"specularFactor": 0},
        "KHR_materials_emissive_strength": {"emissiveStrength": emission},
    }
    return {
        "pbrMetallicRoughness": {"baseColorFactor": [albedo] * 3 + [1], "metallicFactor": 0},
        "emissiveFactor": [1, 1, 1],
        "extensions": extensions | ({"KHR_materials_unlit": {}} if unlit else {}),
        "doubleSided": True,
    } | overrides


def make_box(half_size=0.5, center=(0, 0, 0), inward=False, **material_options):
    triangles = CUBE_QUADS[:, [0, 1, 2, 0, 2, 3]].ravel()
    positions = CUBE_CORNERS[triangles[::-1] if inward else triangles] * half_size + center
    return positions, make_material(**material_options)


def make_sun(intensity, from_behind=False):
    return {"type": "directional", "intensity": intensity}, {
        "rotation": [0, 1, 0, 0] if from_behind else [0, 0, 0, 1]
    }


def make_bulb(intensity):
    return {"type": "point", "intensity": intensity}, {"translation": [1, 2, 2]}


def write_scene(directory, boxes, lights=()):
    document = {"asset": {"version": "2.0"}, "materials": [material for _, material in boxes]}
    for key in ("buffers", "bufferViews", "accessors", "meshes", "nodes"):
        document[key] = []
    for i, (positions, _) in enumerate(boxes):
        data = positions.astype("<f4").tobytes()
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        document["buffers"].append({"uri": uri, "byteLength": len(data)})
        document["bufferViews"].append({"buffer": i, "byteLength": len(data)})
        document["accessors"].append(
            {"bufferView": i, "count": len(positions), "componentType": 5126, "type": "VEC3"}
        )
        document["meshes"].append({"primitives": [{"attributes": {"POSITION": i}, "material": i}]})
        document["nodes"].append({"mesh": i})
    for i, (_, node) in enumerate(lights):
        document["nodes"].append(node | {"extensions": {"KHR_lights_punctual": {"light": i}}})
    document["extensions"] = {"KHR_lights_punctual": {"lights": [light for light, _ in lights]}}
    document["scenes"] = [{"nodes": list(range(len(document["nodes"])))}]
    path = directory / "scene.gltf"
    path.write_text(json.dumps(document))
    return path


@pytest.fixture
def render_with_decision(render, tmp_path):
    """Returns a function that returns a scene's pixels and its default lighting."""

    def render_scene(scene, *options):
        image = render(scene, *TINY, "--stats", tmp_path / "stats.json", *options)
        return image, read_json(tmp_path / "stats.json")["default_lighting"]

    return render_scene


def test_one_sun_on_a_metal_sphere_keeps_the_studio(render_with_decision, device):
    image, decision = render_with_decision(CASES / "one_sun_only/ball.glb", "--device", device)
    control, _ = render_with_decision(CASES / "one_sun_only/control.glb", "--device", device)
    assert decision == {"studio": 1, "interior": 0}
    assert np.array_equal(image[0], control[0])  # the same camera and background
    assert np.median(image[8:16, 8:16]) >= max(0.97 * np.median(control[8:16, 8:16]), 0.29)


def test_small_emitter_keeps_the_studio(render_with_decision, device):
    image, decision = render_with_decision(CASES / "small_emitter/led.obj", "--device", device)
    assert decision == {"studio": 1, "interior": 0}
    assert 0.3 < np.median(image[8:16, 8:16, 1]) < 0.8


def test_model_inside_a_dome_is_lit(render, device):
    view = ("--eye=2,2,4", "--target=0,0,0")
    image = render(CASES / "sky_dome/dome.glb", *view, *TINY, "--device", device)
    red, green, _ = get_center_color(image)
    assert 0.25 < red < 0.9 and green < red / 4


def test_lit_room_is_unchanged(render, render_with_decision, scenes, device):
    for scene in (scenes / "cornell.toml", scenes / "cornell/box.obj"):
        image, decision = render_with_decision(scene, "--device", device)
        assert decision == OFF
    view = ("--eye=0,1,4.4", "--target=0,1,0", "--device", device, *TINY)
    image = render(scene, *view)
    assert np.array_equal(image, render(scene, *view, "--env=0,0,0"))


@pytest.mark.parametrize("view_count", [8, 40])
def test_no_batch_view_is_black(tiletrace, read_pfm, scenes, tmp_path, device, view_count):
    options = ("--views", view_count, "--format=pfm", "--size=16x16", "--spp=8", "--device", device)
    result = tiletrace("batch", scenes / "cornell/box.obj", "-o", tmp_path / "views", *options)
    assert result.returncode == 0, result.stderr
    images = [read_pfm(path) for path in tmp_path.glob("views/box/*.pfm")]
    assert len(images) == view_count
    assert min(get_center_color(image, 3).mean() for image in images) > 0.02
    (log,) = tmp_path.glob("views/**/*.jsonl")
    assert read_json(log)["default_lighting"] == {"studio": 1, "interior": 0}


@pytest.mark.parametrize("albedo", [0.03, 0.8])
@pytest.mark.parametrize(("from_behind", "expected"), [(False, 0), (True, 1)])
def test_sun_counts_if_it_lights_the_visible_side(
    render_with_decision, tmp_path, albedo, from_behind, expected
):
    scene = write_scene(tmp_path, [make_box(albedo=albedo)], [make_sun(3, from_behind)])
    assert render_with_decision(scene)[1] == {"studio": expected, "interior": 0}


@pytest.mark.parametrize(
    "make_scene",
    [
        lambda step: ([make_box()], [make_sun(0.01 + 0.06 * step)]),
        lambda step: ([make_box(emission=0.45 + 0.07 * step)], []),
    ],
    ids=["sun", "emission"],
)
def test_strength_falls_continuously(render_with_decision, tmp_path, make_scene):
    strengths = [
        render_with_decision(write_scene(tmp_path, *make_scene(step)))[1]["studio"]
        for step in range(10)
    ]
    assert strengths[0] == 1 and strengths[-1] == 0
    assert all(-0.25 < difference <= 0 for difference in np.diff(strengths))


@pytest.mark.parametrize("material", [{"unlit": True}, {"emission": 1, "albedo": 0.8}])
def test_self_luminous_model_is_not_brightened(render_with_decision, tmp_path, material):
    scene = write_scene(tmp_path, [make_box(**material)], [make_sun(0.001)])
    assert render_with_decision(scene)[1] == OFF


@pytest.mark.parametrize(
    ("enclosure", "lights"),
    [
        ({"half_size": 4}, []),
        ({"half_size": 4, "inward": True, "doubleSided": False}, []),
        ({"half_size": 4, "albedo": 0.97}, []),
        ({"half_size": 4}, [make_bulb(0.002)]),
        ({"half_size": 4, "unlit": True, "albedo": 0.003}, []),
        ({"half_size": 2000, "albedo": 0.2}, []),
        ({"half_size": np.array([20, 2, 20])}, []),
    ],
    ids=["outward", "inward", "white", "weak_light", "unlit_night_sky", "huge", "low_hall"],
)
def test_enclosed_model_is_lit(render_with_decision, tmp_path, device, enclosure, lights):
    scene = write_scene(tmp_path, [make_box(), make_box(**enclosure)], lights)
    image, decision = render_with_decision(scene, *INSIDE_VIEW, "--device", device)
    assert decision["interior"] > 0.9
    assert 0.2 < get_center_color(image).mean() < 0.9
    assert np.quantile(image, 0.98) < 1.1


@pytest.mark.parametrize(
    ("enclosure", "lights"),
    [({}, [make_bulb(3)]), ({"unlit": True, "albedo": 0.5}, []), ({"emission": 0.3}, [])],
    ids=["bulb", "unlit_sky", "emissive_walls"],
)
def test_lit_enclosure_gets_no_interior_lights(render_with_decision, tmp_path, enclosure, lights):
    scene = write_scene(tmp_path, [make_box(), make_box(4, **enclosure)], lights)
    assert render_with_decision(scene, *INSIDE_VIEW)[1]["interior"] == 0


def test_glass_case_is_not_an_enclosure(render_with_decision, tmp_path):
    glass = make_box(1, albedo=1)
    glass[1]["extensions"]["KHR_materials_transmission"] = {"transmissionFactor": 1}
    scene = write_scene(tmp_path, [make_box(), glass])
    assert render_with_decision(scene)[1] == {"studio": 1, "interior": 0}


def test_interior_lights_add_to_the_scene_lights(render, tmp_path, device):
    emitter = make_box(0.2, (-2, 2, 0), emission=1.5)
    scene = write_scene(tmp_path, [make_box(), make_box(4, albedo=0.5), emitter], [make_bulb(0.05)])
    options = (*INSIDE_VIEW, "--size=24x24", "--spp=64", "--device", device)
    own = render(scene, *options, "--env=0,0,0").mean()
    assert render(scene, *options, "--env-strength=1e-6").mean() == pytest.approx(own, rel=0.03)
    full, half = (render(scene, *options, f"--env-strength={x}").mean() for x in (1, 0.5))
    assert full > 10 * own and half - own == pytest.approx((full - own) / 2, rel=0.01)


def test_env_option_and_mitsuba_scenes_disable_it(render_with_decision):
    dome = (CASES / "sky_dome/dome.glb", *INSIDE_VIEW)
    for arguments in ((*dome, "--env=1,1,1"), (CASES / "small_emitter/led.obj", "--env=0,0,0")):
        image, decision = render_with_decision(*arguments)
        assert decision is None and np.median(image) == 0
    assert render_with_decision(CASES / "small_emitter/bulb.xml")[1] is None


def test_strength_and_rotation_apply_as_without_lights(render, tmp_path):
    options = (*INSIDE_VIEW, *TINY, "--env-strength=0.5", "--env-rotation=130")
    expected = render(write_scene(tmp_path, [make_box()]), *options)
    hidden_emitter = make_box(0.1, emission=5)
    image = render(write_scene(tmp_path, [make_box(), hidden_emitter]), *options)
    assert get_center_color(image, 4) == pytest.approx(get_center_color(expected, 4), rel=0.05)
    assert np.array_equal(image[0], expected[0])


@pytest.mark.parametrize("is_enclosed", [False, True])
def test_decision_depends_only_on_the_camera(render_with_decision, tmp_path, device, is_enclosed):
    boxes = [make_box(), make_box(4)] if is_enclosed else [make_box()]
    scene = write_scene(tmp_path, boxes, [make_bulb(0.5 if is_enclosed else 1)])
    _, expected = render_with_decision(scene, *INSIDE_VIEW, "--device=cpu")
    assert 0 < expected["interior" if is_enclosed else "studio"] < 1
    options = ("--size=31x17", "--crop=1,2,3,4", "--seed=9", "--spp=1", "--threads=1")
    assert render_with_decision(scene, *INSIDE_VIEW, *options, "--device", device)[1] == expected


def test_parts_merge_to_the_full_image(tiletrace, render, read_pfm, tmp_path):
    arguments = (CASES / "sky_dome/dome.glb", *INSIDE_VIEW, *TINY)
    parts = [tmp_path / f"{i}.checkpoint" for i in range(2)]
    for i, part in enumerate(parts):
        tiletrace("render", *arguments, f"--part={i}/2", "--checkpoint", part)
    assert tiletrace("merge", *parts, "-o", tmp_path / "merged.pfm").returncode == 0
    assert np.array_equal(read_pfm(tmp_path / "merged.pfm"), render(*arguments))


def test_render_and_info_report_the_decision(tiletrace, tmp_path):
    scene = CASES / "small_emitter/led.obj"
    result = tiletrace("render", scene, *TINY, "--strict", "-o", tmp_path / "a.png")
    expected = "studio environment at strength 1, because the scene's own lights"
    assert result.returncode == 0 and f"note: default lighting: {expected}" in result.stderr
    assert expected in tiletrace("info", scene).stdout
