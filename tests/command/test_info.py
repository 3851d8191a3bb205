"""`info --json` names the objects and materials, and their ids are those of the passes."""

import base64
import json
import struct

import numpy as np
import pytest
from PIL import Image

# The test scenes have one surface around each of the points (0, 0, 0), (2, 0, 0), (4, 0, 0), ...
CORNERS = [(-0.5, -0.5, 0), (0.5, -0.5, 0), (0, 0.5, 0)]
FACET = "facet normal 0 0 1 outer loop {} endloop endfacet".format(
    " ".join(f"vertex {x} {y} {z}" for x, y, z in CORNERS)
)


def format_face(center_x):
    return "".join(f"v {x + center_x} {y} {z}\n" for x, y, z in CORNERS) + "f -3 -2 -1\n"


def write_gltf(path, nodes, roots):
    data = np.array([*CORNERS, (0, 0, 0), (2, 0, 0)], "<f4").tobytes()
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    accessor = {"bufferView": 0, "componentType": 5126, "type": "VEC3"}
    primitive = {"attributes": {"POSITION": 0}}
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": len(data), "uri": uri}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [accessor | {"count": 3}, accessor | {"count": 2, "byteOffset": 36}],
        "materials": [{"name": "unused"}, {"name": "rubber"}],
        "meshes": [
            {"name": "wheel", "primitives": [primitive | {"material": 1}]},
            {"primitives": [primitive]},
        ],
        "nodes": nodes,
        "scenes": [{"nodes": roots}],
    }
    path.write_text(json.dumps(document))
    return path


@pytest.fixture
def read_info(tiletrace):
    def run_info(scene, *options):
        result = tiletrace("info", scene, "--json", *options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run_info


@pytest.fixture
def check_names(tiletrace, read_info, tmp_path):
    """Checks the (object, material) names that the passes show at x = 0, 2, 4, ..."""

    def compare_with_passes(scene, expected):
        info = read_info(scene)
        center_x = len(expected) - 1
        camera = (f"--eye={center_x},0,50", f"--target={center_x},0,0", "--up=0,1,0")
        fov = f"--fov={np.degrees(2 * np.arctan(1 / 50))}"
        options = (f"--size={len(expected)}x1", "--spp=1", "--passes=object,material")
        result = tiletrace("render", scene, *camera, fov, *options, "-o", tmp_path / "a.png")
        assert result.returncode == 0, result.stderr
        objects = {index: entry for entry in info["objects"] for index in entry["ids"]}
        materials = {entry["id"]: entry["name"] for entry in info["materials"]}
        object_ids = np.asarray(Image.open(tmp_path / "a_object.png"))[0]
        material_ids = np.asarray(Image.open(tmp_path / "a_material.png"))[0]
        pairs = [(objects[o], materials[m]) for o, m in zip(object_ids, material_ids, strict=True)]
        assert [(entry["name"], material) for entry, material in pairs] == expected
        for i, (entry, material) in enumerate(pairs):
            assert material in entry["materials"]
            assert entry["bounds"]["min"][0] < 2 * i < entry["bounds"]["max"][0]
        return {entry["name"]: entry for entry in info["objects"]}

    return compare_with_passes


def test_gltf_hierarchy(check_names, tmp_path):
    instancing = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 1}}}
    nodes = [
        {"mesh": 0, "translation": [-2, 0, 0]},
        {"name": "car", "translation": [2, 0, 0], "children": [0, 2]},
        {"name": "wheel", "mesh": 1},
        {"name": "row", "mesh": 0, "translation": [4, 0, 0], "extensions": instancing},
        {"name": "hidden", "mesh": 0, "extensions": {"KHR_node_visibility": {"visible": False}}},
    ]
    # Node 0 precedes its parent in the scene's list.
    scene = write_gltf(tmp_path / "a.gltf", nodes, [0, 3, 1, 4])
    expected = [("wheel.001", "rubber"), ("wheel", "material"), *[("row", "rubber")] * 2]
    objects = check_names(scene, expected)
    assert [(name, entry["parent"]) for name, entry in objects.items()] == [
        ("car", None),
        ("wheel.001", "car"),
        ("row", None),
        ("wheel", "car"),
    ]
    assert (objects["car"]["ids"], objects["car"]["bounds"]) == ([], None)
    assert objects["row"]["triangle_count"] == 2
    assert objects["row"]["bounds"] == {"min": [3.5, -0.5, 0], "max": [6.5, 0.5, 0]}
    assert objects["wheel"]["transform"] == [[1, 0, 0, 2], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]


def test_georeferenced_gltf_has_file_coordinates(read_info, tmp_path):
    nodes = [{"name": 7, "mesh": 0, "translation": [50_000_000.25, 0, 0]}]
    (entry,) = read_info(write_gltf(tmp_path / "a.gltf", nodes, [0]), "--strict")["objects"]
    assert entry["name"] == "wheel"
    assert entry["transform"][0][3] == 50_000_000.25
    assert entry["bounds"]["max"][0] == 50_000_000.75


@pytest.mark.parametrize(
    ("keyword", "last_name"), [("o", "left leg.001"), ("g", "left leg")], ids=["objects", "groups"]
)
def test_obj(check_names, tmp_path, keyword, last_name):
    (tmp_path / "a.mtl").write_text("newmtl steel\nKd 1 1 1\nnewmtl dark oak\nKd 1 0 0\n")
    (tmp_path / "chair.obj").write_text(
        f"mtllib a.mtl\n{format_face(0)}{keyword} empty\n"
        f"{keyword} left leg\nusemtl dark oak\n{format_face(2)}"
        f"{keyword} seat\nusemtl undefined\n{format_face(4)}"
        f"{keyword} left leg\nusemtl steel\n{format_face(6)}"
    )
    expected = [("chair", "material"), ("left leg", "dark oak"), ("seat", "undefined")]
    assert "empty" not in check_names(tmp_path / "chair.obj", [*expected, (last_name, "steel")])


PLY = (
    "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
    "property float z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
    "-.5 -.5 0\n.5 -.5 0\n0 .5 0\n3 0 1 2\n"
)
BINARY_STL = b"solid header".ljust(80) + struct.pack("<I12fH", 1, 0, 0, 1, *np.ravel(CORNERS), 0)


@pytest.mark.parametrize(
    ("extension", "data", "expected"),
    [
        pytest.param("ply", PLY.encode(), "part", id="PLY"),
        pytest.param("stl", BINARY_STL, "part", id="binary STL"),
        pytest.param("stl", f"solid\n{FACET}\nendsolid".encode(), "part", id="unnamed solid"),
        pytest.param("stl", f"solid M3 nut\r\n{FACET}\r\nendsolid".encode(), "M3 nut", id="solid"),
        pytest.param("stl", f"solid nut {FACET} endsolid".encode(), "nut", id="one line"),
    ],
)
def test_single_mesh_formats(check_names, tmp_path, extension, data, expected):
    scene = tmp_path / f"part.{extension}"
    scene.write_bytes(data)
    check_names(scene, [(expected, "material")])


def test_mitsuba(check_names, tmp_path):
    def translate(x):
        return f'<transform name="to_world"><scale value=".5"/><translate x="{x}"/></transform>'

    (tmp_path / "leaf.ply").write_text(PLY)
    (tmp_path / "a.xml").write_text(f"""<scene version="3.0.0">
      <bsdf type="diffuse" id="paint"/>
      <shape type="shapegroup" id="tree">
        <shape type="rectangle"><transform name="to_world"><translate x="-4"/></transform></shape>
        <shape type="sphere"><bsdf type="twosided"><ref id="paint"/></bsdf></shape>
      </shape>
      <shape type="sphere">{translate(0)}<emitter type="area"/></shape>
      <shape type="cube" id="sphere">{translate(2)}<ref id="paint"/></shape>
      <shape type="ply"><string name="filename" value="leaf.ply"/>{translate(4)}
        <bsdf type="conductor"/></shape>
      <shape type="instance">{translate(8)}<ref id="tree"/></shape>
      <shape type="instance" id="oak">{translate(12)}<ref id="tree"/></shape>
    </scene>""")
    expected = [("sphere.001", "emitter"), ("sphere", "paint"), ("leaf", "conductor")]
    for name in ("tree", "oak"):
        expected += [(name, "material"), (name, "paint.001")]
    objects = check_names(tmp_path / "a.xml", expected)
    assert objects["oak"]["transform"][0] == [0.5, 0, 0, 12]
    assert (objects["oak"]["triangle_count"], objects["oak"]["sphere_count"]) == (2, 1)


def test_scn(check_names, tmp_path):
    spheres = "".join(f"sphere .5 {x} 0 0 0 0 0 1 1 1 0\n" for x in (2, 0))
    (tmp_path / "a.scn").write_text(f"camera 0 0 9 0 0 0\nsize 2\n{spheres}")
    check_names(tmp_path / "a.scn", [("sphere.001", "material.001"), ("sphere", "material")])


def test_names_are_escaped_and_warnings_go_to_stderr(tiletrace, tmp_path):
    names = [b"caf\xe9", b"caf\xe8", b"a\x1b[2J\x7f\xc2\x9b", "椅子".encode()]
    faces = [b"o " + name + b"\n" + format_face(2 * i).encode() for i, name in enumerate(names)]
    (tmp_path / "a.obj").write_bytes(b"mtllib missing.mtl\n" + b"".join(faces))
    result = tiletrace("info", "--json", tmp_path / "a.obj")
    assert "missing.mtl" in result.stderr
    expected = [r"caf\xe9", r"caf\xe8", r"a\x1b[2J\x7f\xc2\x9b", "椅子"]
    assert [entry["name"] for entry in json.loads(result.stdout)["objects"]] == expected


def test_cameras_lights_and_frame(read_info, tmp_path):
    pose = (
        '<transform name="to_world"><lookat origin="0,0,5" target="0,0,0" up="0,1,0"/></transform>'
    )
    (tmp_path / "a.xml").write_text(f"""<scene version="3.0.0">
      <sensor type="perspective"><float name="fov" value="30"/>{pose}</sensor>
      <emitter type="spot"><float name="cutoff_angle" value="20"/>{pose}</emitter>
      <emitter type="constant"><rgb name="radiance" value="0.1"/></emitter>
      <shape type="cube"/>
    </scene>""")
    info = read_info(tmp_path / "a.xml", "--size=6x4", "--spp=3")
    (camera,) = info["cameras"]
    assert (camera["fov"], camera["fov_axis"], camera["transform"][2][3]) == (30, "x", 5)
    (light,) = info["lights"]
    assert (light["type"], light["position"], light["direction"]) == ("spot", [0, 0, 5], [0, 0, -1])
    assert light["outer_angle"] == pytest.approx(20)
    assert info["environment"] == {"color": [0.1] * 3, "has_image": False}
    assert (info["triangle_count"], info["default_lighting"]) == (12, None)
    assert [info["frame"][key] for key in ("width", "height", "spp", "eye")] == [6, 4, 3, [0, 0, 5]]
