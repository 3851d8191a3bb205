"""Building and editing scenes."""

import numpy as np
import pytest
import tiletrace
from quad_scenes import (
    FACES,
    UVS,
    VERTICES,
    make_quad_scene,
    make_scene,
    make_translation,
    render_color,
    render_pass,
)


def test_object_edits_change_the_depth(device):
    scene = make_quad_scene(device)
    quad = scene.objects["quad"]
    assert render_pass(scene, "depth")[4].tolist() == [0, 0, 5, 5, 5, 5, 0, 0]
    quad.transform = make_translation(x=1, z=1)
    assert render_pass(scene, "depth")[4].tolist() == [0, 0, 0, 0, 4, 4, 4, 4]
    quad.vertices = quad.vertices * 0.5
    assert render_pass(scene, "depth")[4].tolist() == [0, 0, 0, 0, 0, 4, 4, 0]
    assert quad.bounds.tolist() == [[0.5, -0.5, 1], [1.5, 0.5, 1]]
    assert np.array_equal(quad.faces, FACES)
    quad.dynamic = False
    assert render_pass(scene, "depth")[4].tolist() == [0, 0, 0, 0, 0, 4, 4, 0]
    assert (quad.dynamic, quad.visible) == (False, True)
    quad.visible = False
    assert not render_pass(scene, "depth").any()
    assert (quad.dynamic, quad.visible) == (True, False)


def test_edits_give_equal_pixels_before_and_after_a_render(root, cornell_box, device):
    def render_edited_scene(renders_first):
        scene = tiletrace.load_scene(cornell_box, device=device, size=16, spp=2, env=0.1)
        if renders_first:
            scene.render_image()
        scene.objects["tall"].transform = make_translation(x=0.2)
        scene.materials["red"].set_parameters(base_color=(0, 0, 1), metallic=1, roughness=0.3)
        scene.add_model(root / "tests/cases/gltf/leaf.glb", size=0.5, position=(0, 1.4, 0))
        scene.add_points([(0.5, 1, 0.5)], radius=0.2, colors=[(0, 1, 0)])
        scene.add_light(position=(0, 1, 0.8))
        scene.remove_object("short")
        result = scene.render_image(passes=["object"])
        names = [result.object_names.get(i) for i in np.asarray(result.object).flat]
        assert {"leaf", "points", "tall", "room"} <= set(names)
        return np.asarray(result).tolist(), names

    assert render_edited_scene(True) == render_edited_scene(False)


def test_model_keeps_its_size_and_has_one_id(root):
    scene = make_scene()
    model = scene.add_model(root / "scenes/cornell/box.obj", size=1, on_floor=True)
    second = scene.add_model(root / "scenes/cornell/box.obj", size=1, position=(-1, 0, 0))
    assert (model.name, second.name.split(".")[0]) == ("box", "box")
    assert model.bounds[0, 1] == pytest.approx(0, abs=1e-6)
    model.transform = make_translation(x=1)
    np.testing.assert_allclose(model.bounds.mean(0), (1, 0, 0), atol=1e-6)
    assert np.ptp(model.bounds, axis=0).max() == pytest.approx(1)
    assert scene.objects["box/tall"].parent == model
    assert scene.materials["box/red"] in model.materials
    result = scene.render_image(passes=["object"])
    assert [result.object_names[i] for i in np.asarray(result.object)[4, [1, 6]]] == [
        second.name,
        "box",
    ]


def test_textures_follow_the_uvs_and_their_dtype(device):
    scene = make_quad_scene(device, ortho=2)
    material = scene.objects["quad"].material
    texture = np.zeros((16, 16, 3), np.uint8)
    texture[:8, :8] = 255, 188, 0
    material.base_color = texture
    albedo = render_pass(scene, "albedo")
    np.testing.assert_allclose(albedo[1, 1], (1, 0.5, 0), atol=0.01)
    assert not albedo[5:].any()
    material.set_factors(base_color=0.5)
    np.testing.assert_allclose(render_pass(scene, "albedo"), albedo / 2, atol=1e-6)
    material.base_color = texture / 255
    assert render_pass(scene, "albedo")[1, 1, 1] == pytest.approx(188 / 255, abs=1e-3)
    material.roughness = texture[..., 1]
    assert render_pass(scene, "roughness")[1, 1] == pytest.approx(188 / 255, abs=0.01)
    material.base_color = (0.25, 0.5, 0.75)
    assert material.base_color == (0.25, 0.5, 0.75)
    assert (render_pass(scene, "albedo") == (0.25, 0.5, 0.75)).all()


def test_vertex_attributes_are_used(device):
    scene = make_scene(device, ortho=2)
    normal = np.array([0.6, 0, 0.8])
    scene.add_mesh(VERTICES, FACES, normals=[normal] * 4, colors=np.c_[UVS, np.zeros(4)])
    np.testing.assert_allclose(render_pass(scene, "normal")[3, 3], normal, atol=1e-3)
    np.testing.assert_allclose(render_pass(scene, "albedo")[1, 6], (13 / 16, 3 / 16, 0), atol=0.01)


def test_points_have_their_radii(device):
    scene = make_scene(device)
    scene.add_points([(-0.75, 0.25, 0), (0.75, 0.25, 0)], radius=[0.1, 0.3])
    np.testing.assert_allclose(render_pass(scene, "depth")[3], [0, 0, 4.9, 0, 0, 4.7, 0, 0], 1e-5)


def test_lights_replace_the_default_lighting(device):
    scene = make_quad_scene(device)
    scene.objects["quad"].material = scene.add_material(base_color=0.5, specular=0)
    assert render_color(scene)[0, 0, 0] > 0
    sun = scene.add_light("sun", direction=(0, 0, -1), strength=np.pi, color=(1, 0.5, 0))
    color = render_color(scene)
    np.testing.assert_allclose(color[4, 4, :3], (0.5, 0.25, 0), atol=0.01)
    assert color[0, 0, 0] == 0
    sun.strength = 2 * np.pi
    assert render_color(scene)[4, 4, 2] == pytest.approx(1, abs=0.02)
    scene.remove_light(sun)
    assert not render_color(scene)[..., :3].any()
    assert not scene.lights
    scene.add_area_light(position=(0, 0, 0.01), direction=(0, 0, -1), size=10, strength=2)
    assert render_color(scene, spp=64)[2:6, 2:6, 0].mean() == pytest.approx(1, abs=0.05)


def test_environment_accepts_colors_arrays_and_files(tmp_path, device):
    scene = make_scene(device)
    scene.set_environment((0.1, 0.2, 0.4), strength=2)
    np.testing.assert_allclose(render_color(scene)[0, 0], (0.2, 0.4, 0.8, 1), atol=1e-5)
    scene.render_image().write_image(tmp_path / "a.exr")
    image = np.zeros((4, 8, 3))
    image[:, 2:6] = 3  # around +z
    for rotation, expected in (0, 0), (180, 3):
        scene.set_environment(image, rotation=rotation)
        assert render_color(scene)[0, 0, 0] == pytest.approx(expected, abs=1e-3)
    scene.set_environment(tmp_path / "a.exr")
    np.testing.assert_allclose(render_color(scene)[0, 0], (0.2, 0.4, 0.8, 1), atol=1e-3)


def test_opacity_and_emission(device):
    scene = make_quad_scene(device, env=0, transparent=True, spp=64)
    scene.objects["quad"].material.set_parameters(emission=(2, 0, 0), opacity=0.5)
    np.testing.assert_allclose(render_color(scene)[2:6, 2:6].mean((0, 1)), (1, 0, 0, 0.5), atol=0.1)


def test_automatic_camera_ignores_motion_but_not_additions():
    scene = tiletrace.Scene(device="cpu", size=8, spp=1)
    quad = scene.add_mesh(VERTICES, FACES)
    pose = scene.render_image().camera_to_world
    quad.transform = make_translation(x=5)
    assert np.array_equal(scene.render_image(seed=1, size=4).camera_to_world, pose)
    scene.add_mesh(VERTICES, FACES)
    assert scene.render_image().camera_to_world[0, 3] > pose[0, 3] + 1


def test_failed_edit_changes_nothing():
    scene = make_quad_scene()
    material = scene.objects["quad"].material
    with pytest.raises(ValueError, match="roughness is 2"):
        material.set_parameters(metallic=1, roughness=2)
    with pytest.raises(ValueError, match="ior"):
        scene.add_material("glass", ior=np.ones((2, 2)))
    assert material.metallic == 0
    assert list(scene.materials) == ["quad/material"]


@pytest.mark.parametrize("options", [{"material": (1, 0, 0)}, {"wireframe": True}])
def test_figure_options_apply_to_added_geometry(tmp_path, options):
    (tmp_path / "a.obj").write_text("v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n")

    def render_both(**scene_options):
        model = make_scene(**scene_options)
        model.add_model(tmp_path / "a.obj")
        scenes = (model, make_quad_scene(**scene_options))
        return [np.asarray(scene.render_image().color) for scene in scenes]

    for styled, plain in zip(render_both(**options), render_both(), strict=True):
        assert not np.array_equal(styled, plain)
