"""Transforms of models, cameras and environments that scene files and options set together."""

import base64
import json

import numpy as np
import pytest
from batches import write_model
from PIL import Image

SMALL_OPTIONS = ("--size=32x32", "--spp=16", "--device=cpu")
POINTS = np.array([(0, 0, 0), (1.3, 0.1, 0), (0.2, 1.1, 0.1), (0.1, 0.3, 0.9)])
FACES = [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]
# At this magnitude, consecutive float32 values are 0.5 apart.
UTM_OFFSET = np.array([512345.678, 5412345.321, 300.5])


def write_obj(path, offset):
    lines = ["v {:.6f} {:.6f} {:.6f}".format(*point) for point in POINTS + offset]
    path.write_text("\n".join(lines + [f"f {a + 1} {b + 1} {c + 1}" for a, b, c in FACES]))


def write_ply(path, offset):
    header = "ply\nformat binary_little_endian 1.0\nelement vertex 4\n"
    header += "".join(f"property double {axis}\n" for axis in "xyz")
    header += "element face 4\nproperty list uchar uchar vertex_indices\nend_header\n"
    faces = b"".join(bytes((3, *face)) for face in FACES)
    path.write_bytes(header.encode() + (POINTS + offset).tobytes() + faces)


def write_gltf(path, offset, camera=None):
    data = POINTS[np.ravel(FACES)].astype("f4").tobytes()
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    nodes = [{"translation": [1, 2, 3], "children": [1]}]
    nodes.append({"translation": list(offset - np.array([1, 2, 3])), "mesh": 0})
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": uri, "byteLength": len(data)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "count": 12, "type": "VEC3"}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": nodes + ([{"camera": 0, "translation": camera}] if camera else []),
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.3, "znear": 5}}],
    }
    path.write_text(json.dumps(document))


def format_point_option(name, point):
    return "--{}={:.6f},{:.6f},{:.6f}".format(name, *point)


@pytest.mark.parametrize("write_mesh", [write_obj, write_ply, write_gltf])
@pytest.mark.parametrize("has_camera_options", [False, True])
def test_georeferenced_model_keeps_its_precision(render, tmp_path, write_mesh, has_camera_options):
    def render_at(offset):
        path = tmp_path / ("a." + write_mesh.__name__.removeprefix("write_"))
        write_mesh(path, offset)
        view = (
            format_point_option("eye", offset + (2.2, 1.7, 3.1)),
            format_point_option("target", offset + 0.35),
        )
        return render(path, *SMALL_OPTIONS, *(view if has_camera_options else ()))

    expected = render_at(np.zeros(3))
    assert expected.std() > 0.05
    assert np.abs(render_at(UTM_OFFSET) - expected).mean() < 1e-3


@pytest.mark.parametrize("options", [(), ("--normalize",)])
def test_exported_cameras_reproduce_their_views(tiletrace, read_pfm, tmp_path, options):
    write_obj(tmp_path / "a.obj", UTM_OFFSET)

    def render_views(directory, *extra_options):
        result = tiletrace(
            "batch",
            "a.obj",
            "-o",
            directory,
            "--format=pfm",
            *SMALL_OPTIONS,
            *extra_options,
            cwd=tmp_path,
        )
        assert result.returncode == 0, result.stderr
        return np.array([read_pfm(tmp_path / directory / f"a/00{i}.pfm") for i in range(2)])

    first = render_views("first", "--views=2", *options)
    assert np.abs(render_views("again", "--views=first/a/transforms.json") - first).mean() < 1e-3
    exported_transforms = json.loads((tmp_path / "first/a/transforms.json").read_text())
    corner = UTM_OFFSET * exported_transforms["scale"] + exported_transforms["offset"]
    assert corner == pytest.approx(exported_transforms["aabb"][0], abs=0.5)


def test_scene_camera_keeps_the_model_visible_and_in_focus(render, tmp_path):
    model = tmp_path / "a.gltf"
    write_gltf(model, np.zeros(3), camera=[0.5, 0.5, 8])
    sharp = render(model, *SMALL_OPTIONS, "--transparent")
    in_focus_error = np.abs(
        render(model, *SMALL_OPTIONS, "--transparent", "--aperture=0.2") - sharp
    ).mean()
    defocused = render(model, *SMALL_OPTIONS, "--transparent", "--aperture=0.2", "--focus=1")
    assert in_focus_error < np.abs(defocused - sharp).mean() / 3
    # From the side, and nearer than the file's near plane.
    assert render(model, *SMALL_OPTIONS, "--transparent", "--eye=4,0.5,0.5").max() > 0.05


def test_autofocus_uses_the_closest_hit_on_the_view_axis(tiletrace, tmp_path):
    wall = (
        '<shape type="rectangle"><transform name="to_world"><translate z="-9"/></transform></shape>'
    )
    for shape, depth in (('<shape type="sphere"/>', 1), ('<shape type="rectangle"/>', 0)):
        scene = write_scene(tmp_path / "a.xml", format_sensor(8) + wall + shape)
        target = tiletrace("info", scene, "--aperture=0.1").stdout.split("target")[1].split()[0]
        assert np.array(target.split(","), float) == pytest.approx([0, 0, depth], abs=1e-4)


def test_small_emissive_area_keeps_the_studio_environment(render, tmp_path):
    emission_map = np.zeros((64, 64, 3), "u1")
    emission_map[0, 0] = 255
    Image.fromarray(emission_map).save(tmp_path / "emission_map.png")
    model = write_model(tmp_path / "a.obj")
    model.write_text("mtllib a.mtl\n" + model.read_text())
    (tmp_path / "a.mtl").write_text("newmtl a\nKd 0.5 0.5 0.5\nmap_Ke emission_map.png\n")
    assert np.median(render(model, *SMALL_OPTIONS)) > 0.1


def write_pfm(path, rows):
    pixels = np.array(rows, "<f4")[::-1, :, None].repeat(3, 2)
    path.write_bytes(b"PF\n%d %d\n-1\n" % pixels.shape[1::-1] + pixels.tobytes())


def format_sensor(width, film=""):
    return f"""<sensor type="perspective"><float name="fov" value="60"/>
      <transform name="to_world"><lookat origin="0,0,3" target="0,0,0" up="0,1,0"/></transform>
      <film type="hdrfilm"><integer name="width" value="{width}"/>
      <integer name="height" value="8"/>{film}</film></sensor>"""


def write_scene(path, contents):
    path.write_text(f'<scene version="3.0.0">{contents}</scene>')
    return path


EMISSIVE_SQUARE = """<shape type="rectangle"><emitter type="area">
  <texture type="bitmap" name="radiance"><string name="filename" value="gray.pfm"/></texture>
  </emitter></shape>"""


def test_mitsuba_float_texture_is_linear(render, tmp_path):
    write_pfm(tmp_path / "gray.pfm", np.full((2, 2), 0.5))
    scene = write_scene(tmp_path / "a.xml", format_sensor(8) + EMISSIVE_SQUARE)
    assert render(scene)[4, 4] == pytest.approx(0.5, abs=0.02)


def test_each_mitsuba_sensor_has_its_own_film(render, tiletrace, tmp_path):
    write_pfm(tmp_path / "gray.pfm", np.ones((2, 2)))
    with_alpha = format_sensor(12, '<string name="pixel_format" value="rgba"/>')
    scene = write_scene(tmp_path / "a.xml", format_sensor(8) + with_alpha + EMISSIVE_SQUARE)
    assert render(scene).shape == (8, 8, 3)
    for line, mode in (("", "RGBA"), ("transparent = false", "RGB")):
        (tmp_path / "a.toml").write_text(f'scene = "a.xml"\ncamera = 1\n{line}')
        assert tiletrace("render", "a.toml", "-o", "a.png", cwd=tmp_path).returncode == 0
        with Image.open(tmp_path / "a.png") as image:
            assert (image.size, image.mode) == ((12, 8), mode)


def test_z_up_rotates_the_scene_environment(render, tmp_path):
    write_pfm(tmp_path / "environment.pfm", np.arange(32).reshape(4, 8))
    environment = (
        '<emitter type="envmap"><string name="filename" value="environment.pfm"/></emitter>'
    )
    scene = write_scene(tmp_path / "a.xml", format_sensor(8) + environment)
    assert render(scene, "--z-up") == pytest.approx(render(scene), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.toml", 'scene = "v2/model.obj"'),
        (
            "a.xml",
            '<scene version="3.0.0"><shape type="obj">'
            '<string name="filename" value="v2/model.obj"/></shape></scene>',
        ),
    ],
)
def test_missing_model_is_not_replaced_by_a_file_of_the_same_name(tiletrace, tmp_path, name, text):
    write_model(tmp_path / "model.obj")
    (tmp_path / name).write_text(text)
    result = tiletrace("info", name, cwd=tmp_path)
    assert result.returncode == 1 and "v2/model.obj" in result.stderr
    write_model(tmp_path / "V2/Model.obj")
    assert tiletrace("info", name, cwd=tmp_path).returncode == 0
