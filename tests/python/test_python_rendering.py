"""Options, results and cameras."""

import gc
import io
import json
import pickle

import numpy as np
import pytest
import tiletrace
from PIL import Image
from quad_scenes import FACES, VERTICES, make_quad_scene, make_translation, render_color


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("scenes/cornell.toml", {"max_bounces": 3, "seed": 5}),
        ("scenes/cornell/box.obj", {}),
        ("scenes/cornell/box.obj", {"eye": "0.1,1,3", "exposure": 1, "tonemap": "agx"}),
        ("tests/cases/gltf/leaf.glb", {"transparent": True}),
        ("scenes/materials.xml", {"depth_unit": 0.01}),
    ],
)
def test_files_equal_those_of_the_command(root, run_command, tmp_path, device, path, options):
    flags = [f"--{name.replace('_', '-')}={str(value).lower()}" for name, value in options.items()]
    flags += ["--size=24x16", "--spp=2", "--passes=depth,normal,object,uv", f"--device={device}"]
    scene = tiletrace.load_scene(root / path, device=device)
    result = scene.render_image(
        size=(24, 16), spp=2, passes=["depth", "normal", "object", "uv"], **options
    )
    for extension in ("exr", "png"):
        run_command("render", root / path, "-o", tmp_path / f"command.{extension}", *flags)
        result.write_image(tmp_path / f"module.{extension}")
    for suffix in (".exr", ".png", "_depth.png", "_normal.png", "_object.png", "_uv.png"):
        expected = (tmp_path / f"command{suffix}").read_bytes()
        assert (tmp_path / f"module{suffix}").read_bytes() == expected, suffix


def test_results_have_the_documented_shapes(cornell_box, device):
    scene = tiletrace.load_scene(cornell_box, device=device, spp=1)
    result = scene.render_image(size=(12, 8), passes="all")
    assert (result.color.shape, result.color.dtype) == ((8, 12, 4), np.float32)
    assert (result.depth.shape, result.normal.shape) == ((8, 12), (8, 12, 3))
    assert result.object.dtype == np.int32
    assert result.color.device == scene.device
    assert scene.device.startswith(device)
    assert result.object_names[np.asarray(result.object)[4, 6]] in scene.objects
    assert sorted(result.material_names.values()) == sorted(scene.materials)
    with pytest.raises(AttributeError, match="'depth' is neither"):
        _ = scene.render_image(size=4).depth


def test_bytes_and_notebook_images_equal_the_png_file(cornell_box, tmp_path, device):
    scene = tiletrace.load_scene(cornell_box, device=device, size=(12, 8), spp=2, exposure=1)
    scene.render_image().write_image(tmp_path / "a.png")
    expected = np.asarray(Image.open(tmp_path / "a.png"))
    assert np.array_equal(scene.render_image(dtype="uint8").color, expected)
    for dtype in ("uint8", "float32"):
        png = scene.render_image(dtype=dtype)._repr_png_()
        assert np.array_equal(Image.open(io.BytesIO(png)), expected)


def test_render_options_do_not_persist(cornell_box):
    scene = tiletrace.load_scene(cornell_box, device="cpu", size=8, spp=2)
    expected = render_color(scene)
    assert not np.array_equal(render_color(scene, seed=1, eye=np.array([1.0, 1, 4])), expected)
    assert np.array_equal(render_color(scene), expected)


def test_result_outlives_later_renders_and_its_scene(cornell_box, device):
    scene = tiletrace.load_scene(cornell_box, device=device, size=8, spp=1)
    expected = render_color(scene).copy()
    color = scene.render_image().color
    for seed in range(1, 5):
        scene.render_image(seed=seed)
    del scene
    gc.collect()
    assert np.array_equal(color, expected)


def test_dlpack_shares_host_memory():
    result = make_quad_scene().render_image()
    assert np.shares_memory(np.from_dlpack(result.color), np.asarray(result))
    assert not np.shares_memory(np.array(result.color), np.asarray(result))
    assert np.array_equal(result.color[-2], np.asarray(result)[6])


def test_camera_matrices_unproject_the_depth(device):
    scene = tiletrace.Scene(device=device, size=(16, 12), spp=1, passes=["depth"])
    scene.add_mesh(VERTICES * 50, FACES, transform=make_translation(z=-1))
    intrinsics = np.array([[30, 0, 7], [0, 24, 5], [0, 0, 1]])
    result = scene.render_image(eye=(1, 2, 4), target=(0, 0, 0), intrinsics=intrinsics)
    np.testing.assert_allclose(result.intrinsics, intrinsics, rtol=1e-5)
    rows, columns = np.mgrid[:12, :16] + 0.5
    rays = np.stack([columns, rows, np.ones_like(rows)], -1) @ np.linalg.inv(intrinsics).T
    points = rays * np.asarray(result.depth)[..., None] * (1, -1, -1)
    pose = result.camera_to_world
    np.testing.assert_allclose((points @ pose[:3, :3].T + pose[:3, 3])[..., 2], -1, atol=1e-4)


def test_each_view_equals_a_single_render(cornell_box, device):
    scene = tiletrace.load_scene(cornell_box, device=device, size=(12, 8), spp=2, passes=["depth"])
    cameras = [*tiletrace.make_orbit_cameras(count=2), tiletrace.Camera(eye=(0, 1, 3), fov=60)]
    matrices = [make_translation(x=0.1 * i) @ scene.objects["tall"].transform for i in range(3)]
    original = scene.objects["tall"].transform
    views = scene.render_views(cameras, seed=3, transforms={"tall": matrices})
    assert views.shape == (3, 8, 12, 4)
    assert views.depth.shape == (3, 8, 12)
    assert np.array_equal(scene.objects["tall"].transform, original)
    for index, view in enumerate(views):
        scene.objects["tall"].transform = matrices[index]
        expected = scene.render_image(camera=cameras[index], seed=3 + index)
        assert np.array_equal(view.color, expected.color)
        assert np.array_equal(view.depth, expected.depth)
        assert np.array_equal(views.camera_to_world[index], expected.camera_to_world)


def test_matrices_reproduce_cameras(cornell_box):
    scene = tiletrace.load_scene(cornell_box, device="cpu", size=8, spp=1, passes=["depth"])
    cameras = pickle.loads(pickle.dumps(tiletrace.make_orbit_cameras(3, elevation=33, fov=55)))
    expected = scene.render_views(cameras)
    views = scene.render_views(expected.camera_to_world, intrinsics=expected.intrinsics)
    np.testing.assert_allclose(views.depth, expected.depth, rtol=1e-4)


def test_orbit_equals_that_of_a_batch(root, run_command, tmp_path):
    model = root / "scenes/cornell/box.obj"
    flags = ["--views=4", "--layout=orbit", "--size=8x8", "--spp=1", "--device=cpu"]
    run_command("batch", model, "-o", tmp_path, *flags)
    frames = json.loads(next(tmp_path.rglob("transforms.json")).read_text())["frames"]
    scene = tiletrace.load_scene(model, device="cpu", size=8, spp=1)
    poses = scene.render_views(tiletrace.make_orbit_cameras(4)).camera_to_world
    np.testing.assert_allclose(poses, [frame["transform_matrix"] for frame in frames], atol=1e-5)


def test_every_render_option_of_the_command_is_a_keyword(run_command):
    help_words = run_command("render", "--help").stdout.replace(",", " ").split()
    flags = {word[2:].replace("-", "_") for word in help_words if word.startswith("--")}
    names = {option.name for option in tiletrace.list_options()}
    assert {"spp", "max_bounces", "env"} <= names <= flags


def test_scene_warnings_point_at_the_caller(tmp_path):
    path = tmp_path / "a.obj"
    path.write_text("mtllib missing.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    with pytest.warns(tiletrace.RenderWarning, match="missing.mtl") as records:
        tiletrace.load_scene(path, device="cpu").add_model(path, name="copy")
    assert {record.filename for record in records} == {__file__}
    with pytest.raises(tiletrace.Error, match="missing.mtl"):
        tiletrace.load_scene(path, device="cpu", strict=True)


def test_write_image_protects_the_inputs(tmp_path):
    path = tmp_path / "environment.png"
    Image.new("RGB", (4, 2), "white").save(path)
    with pytest.raises(tiletrace.Error, match="environment.png"):
        make_quad_scene(env=path).render_image().write_image(path)
    assert Image.open(path).size == (4, 2)
