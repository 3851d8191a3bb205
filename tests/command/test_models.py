"""FBX, Collada, 3MF and 3DS files."""

import io
import json
import shutil
import subprocess

import numpy as np
import pytest
from cases import DARK, FLAT
from model_files import FbxFile, make_3mf_square, write_3ds, write_3mf, write_collada
from PIL import Image

RED = (0.8, 0.1, 0.1)
RED_LAMBERT = "<lambert><diffuse><color>\n 0.8 0.1 0.1 1 </color></diffuse>{}</lambert>"
MATTE = {"SpecularColor": (0, 0, 0)}
SQUARE_BOUNDS = [(-1, -1, 0), (1, 1, 0)]


@pytest.fixture
def read_info(tiletrace):
    def run_info(scene, *options):
        result = tiletrace("info", scene, "--json", "--strict", *options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run_info


@pytest.fixture
def check_bounds(read_info):
    def compare_bounds(scene, expected, *options):
        bounds = read_info(scene, *options)["bounds"]
        np.testing.assert_allclose([bounds["min"], bounds["max"]], expected, atol=1e-4)

    return compare_bounds


@pytest.fixture
def render_quadrants(render, device):
    """Returns a function that gives the colors of the square's quadrants, by row and column."""

    def render_colors(scene, lighting=FLAT):
        image = render(scene, *lighting, "--size=16x16", "--spp=32", "--device", device)
        return image.reshape(2, 8, 2, 8, 3)[:, 3:5, :, 3:5].mean(axis=(1, 3))

    return render_colors


@pytest.fixture
def read_error(tiletrace):
    def run_failing_info(scene):
        result = tiletrace("info", scene)
        assert result.returncode == 1
        assert scene.name in result.stderr
        return result.stderr

    return run_failing_info


@pytest.fixture(params=["binary", "ascii"])
def write_fbx(request, tmp_path):
    return lambda fbx: fbx.write_file(tmp_path / "a.fbx", request.param == "binary")


def assert_colors(actual, expected):
    np.testing.assert_allclose(actual, np.broadcast_to(expected, actual.shape), atol=0.04)


def encode_quadrants():
    """Returns a PNG file that is red at the top left, and blue elsewhere."""
    image = Image.new("RGB", (16, 16), "blue")
    image.paste("red", (0, 0, 8, 8))
    file = io.BytesIO()
    image.save(file, "png")
    return file.getvalue()


QUADRANTS = [[(1, 0, 0), (0, 0, 1)], [(0, 0, 1), (0, 0, 1)]]


def make_panel(properties, textures=None, colors=None, **settings):
    fbx = FbxFile(**settings)
    sources = [fbx.add_square(colors), fbx.add_material(MATTE | properties, textures=textures)]
    fbx.add_model("panel", sources=sources)
    return fbx


def test_fbx_units_and_axes(write_fbx, check_bounds):
    z_up = {"UpAxis": 2, "FrontAxis": 1, "FrontAxisSign": -1}
    fbx = FbxFile(UnitScaleFactor=2.54, **z_up)
    fbx.add_model("a", {"Lcl Translation": (0, 1, 10)}, sources=[fbx.add_square()])
    check_bounds(write_fbx(fbx), np.array([(-1, 10, -2), (1, 10, 0)]) * 0.0254)


def test_fbx_pivots_and_geometric_transforms(write_fbx, read_info):
    fbx = FbxFile()
    square = fbx.add_square()
    properties = {"RotationPivot": (1, 0, 0), "Lcl Rotation": (0, 0, 180)}
    parent = fbx.add_model("a", properties | {"GeometricScaling": (3, 1, 1)}, sources=[square])
    fbx.add_model("b", parent=parent, sources=[square])
    info = read_info(write_fbx(fbx))
    first, second = info["objects"]
    assert (first["name"], second["name"], second["parent"]) == ("a", "b", "a")
    assert (first["bounds"]["max"][0], second["bounds"]["max"][0]) == pytest.approx((5, 3))
    assert (info["triangle_count"], info["stored_triangle_count"]) == (4, 2)


@pytest.mark.parametrize(("inherit_type", "extent"), [(0, (1, 3)), (1, (3, 1)), (2, (1, 1))])
def test_fbx_scale_inheritance(write_fbx, check_bounds, inherit_type, extent):
    fbx = FbxFile()
    parent = fbx.add_model("parent", {"Lcl Scaling": (3, 1, 1)})
    properties = {"Lcl Translation": (1, 0, 0), "Lcl Rotation": (0, 0, 90)}
    fbx.add_model("child", properties | {"InheritType": inherit_type}, parent, [fbx.add_square()])
    x, y = extent
    check_bounds(write_fbx(fbx), [(3 - x, -y, 0), (3 + x, y, 0)])


def test_fbx_hidden_groups_are_omitted(write_fbx, check_bounds):
    fbx = make_panel({})
    group = fbx.add_model("group", {"Visibility": 0.0, "Lcl Translation": (9, 0, 0)})
    fbx.add_model("hidden", parent=group, sources=[fbx.add_square()])
    check_bounds(write_fbx(fbx), SQUARE_BOUNDS)


def test_fbx_camera_and_light(write_fbx, read_info):
    fbx = make_panel({})
    lens = {"ApertureMode": 3, "FilmWidth": 1.0, "FocalLength": 12.7}
    pose = {"Lcl Translation": (0, 0, 5), "Lcl Rotation": (0, 90, 0)}
    fbx.add_model("eye", pose, sources=[fbx.add_object("NodeAttribute", "Camera", "", lens)])
    fbx.add_model("sun", sources=[fbx.add_object("NodeAttribute", "Light", "", {"LightType": 1})])
    info = read_info(write_fbx(fbx))
    assert info["cameras"][0]["fov"] == pytest.approx(90)
    direction = np.subtract(info["frame"]["target"], info["frame"]["eye"])
    assert direction / np.linalg.norm(direction) == pytest.approx((0, 0, -1), abs=1e-5)
    [sun] = info["lights"]
    assert sun["direction"] == pytest.approx((0, -1, 0))
    assert sun["strength"] == pytest.approx([np.pi] * 3)


@pytest.mark.parametrize(
    "leftovers",
    [
        {},
        {"DiffuseFactor": 0.0},
        {"Opacity": 0.0},
        {"TransparentColor": (1, 1, 1), "TransparencyFactor": 1.0},
        {"EmissiveColor": (1, 1, 1), "EmissiveFactor": 0.0},
    ],
)
def test_fbx_leftover_values_keep_the_color(tmp_path, render_quadrants, leftovers):
    scene = make_panel({"DiffuseColor": RED} | leftovers).write_file(tmp_path / "a.fbx")
    assert_colors(render_quadrants(scene), RED)


def test_fbx_opacity_emission_and_vertex_colors(tmp_path, render_quadrants):
    path = tmp_path / "a.fbx"
    make_panel({"DiffuseColor": (0, 0, 0), "Opacity": 0.75}).write_file(path)
    assert render_quadrants(path).mean() == pytest.approx(0.25, abs=0.06)
    make_panel({"EmissiveColor": RED, "EmissiveFactor": 2.0}).write_file(path)
    assert_colors(render_quadrants(path, DARK), np.multiply(RED, 2))
    make_panel({"DiffuseColor": (0.5, 0.5, 0.5)}, colors=(1, 0.5, 0, 1)).write_file(path)
    assert_colors(render_quadrants(path), (1, 0.214, 0))
    make_panel({"DiffuseColor": RED}, colors=(0, 0, 0, 0)).write_file(path)
    assert_colors(render_quadrants(path), RED)


def test_fbx_standard_surface(tmp_path, render_quadrants):
    arnold = {"Maya|baseColor": RED, "Maya|base": 0.5, "Maya|specularRoughness": 0.5}
    fbx = make_panel(
        arnold | {"Maya|specular": 0.0, "Maya|emissionColor": (1, 1, 1), "Maya|emission": 0.0}
    )
    assert_colors(render_quadrants(fbx.write_file(tmp_path / "a.fbx")), np.multiply(RED, 0.5))


def test_fbx_instances_have_their_own_materials(tmp_path, render_quadrants):
    fbx = FbxFile()
    square = fbx.add_square()
    for x, color in [(-1, RED), (1, (0, 0, 1))]:
        material = fbx.add_material(MATTE | {"DiffuseColor": color}, f"paint{x}")
        fbx.add_model("a", {"Lcl Translation": (x, 0, 0)}, sources=[square, material])
    assert_colors(render_quadrants(fbx.write_file(tmp_path / "a.fbx")), [RED, (0, 0, 1)])


def test_fbx_external_and_embedded_textures(tmp_path, render_quadrants):
    fbx = make_panel({"DiffuseColor": (0, 0, 0)}, {"DiffuseColor": "C:\\Users\\a\\Wood.PNG"})
    texture = fbx.objects[2][1][0]
    (tmp_path / "wood.png").write_bytes(encode_quadrants())
    assert_colors(render_quadrants(fbx.write_file(tmp_path / "a.fbx")), QUADRANTS)

    (tmp_path / "wood.png").unlink()
    video = fbx.add_object("Video", "Clip", RelativeFilename="Wood.PNG", Content=encode_quadrants())
    fbx.connect_objects(video, texture)
    assert_colors(render_quadrants(fbx.write_file(tmp_path / "a.fbx")), QUADRANTS)


def test_fbx_textures_obey_the_read_policy(tmp_path, read_error):
    (tmp_path / "secret.png").write_bytes(encode_quadrants())
    (tmp_path / "download").mkdir()
    fbx = make_panel({}, {"DiffuseColor": "../secret.png"})
    assert "--allow-read" in read_error(fbx.write_file(tmp_path / "download/a.fbx"))


@pytest.mark.parametrize(
    ("flags", "slopes", "expected_x"),
    [(0x4, (0, 0), 2), (0x2, (0, 0), 0), (0x8, (0, 0), 1.25), (0x8, (8, 8), 2)],
)
def test_fbx_curve_interpolation(write_fbx, check_bounds, flags, slopes, expected_x):
    fbx = FbxFile()
    model = fbx.add_model("a", {"Lcl Translation": (0, 5, 0)}, sources=[fbx.add_square()])
    fbx.add_animation(model, "Lcl Translation", "X", (0, 8), flags, slopes)
    expected = np.add(SQUARE_BOUNDS, (expected_x, 5, 0))
    check_bounds(write_fbx(fbx), expected, "--animation=move", "--scene-time=0.25")


def test_fbx_skin_follows_its_own_joint_among_equal_names(write_fbx, check_bounds):
    fbx = FbxFile()
    square = fbx.add_square()
    fbx.add_model("joint", {"Lcl Translation": (0, 0, 7)})
    joint = fbx.add_model("joint", {"Lcl Translation": (2, 0, 0)})
    fbx.add_model("body", sources=[square])
    skin = fbx.connect_objects(fbx.add_object("Deformer", "Skin"), square)
    weights = {"Indexes": np.int32([1, 2]), "Weights": np.ones(2)}
    cluster = fbx.add_object(
        "Deformer", "Cluster", Transform=np.eye(4), TransformLink=np.eye(4), **weights
    )
    fbx.connect_objects(joint, fbx.connect_objects(cluster, skin))
    fbx.add_animation(joint, "Lcl Translation", "X", (0, 8))
    check_bounds(write_fbx(fbx), [(-1, -1, 0), (3, 1, 0)])
    check_bounds(write_fbx(fbx), [(-1, -1, 0), (5, 1, 0)], "--scene-time=0.5")


@pytest.mark.parametrize(
    ("method", "extent"), [("Linear", 1), ("DualQuaternion", 2**0.5), ("Blend", 1.2071)]
)
def test_fbx_skinning_methods(write_fbx, check_bounds, method, extent):
    """Averaging rotations of 0 and 90 degrees linearly shrinks the square."""
    fbx = FbxFile()
    square = fbx.add_square()
    fbx.add_model("body", sources=[square])
    indices, halves = np.int32(range(4)), np.full(4, 0.5)
    skin = fbx.add_object(
        "Deformer", "Skin", SkinningType=method, Indexes=indices, BlendWeights=halves
    )
    fbx.connect_objects(skin, square)
    for angle in (0, 90):
        joint = fbx.add_model(
            "joint", {"Lcl Translation": (3, 0, 0), "Lcl Rotation": (0, 0, angle)}
        )
        matrices = {"Transform": np.eye(4), "TransformLink": np.eye(4)}
        cluster = fbx.add_object("Deformer", "Cluster", Indexes=indices, Weights=halves, **matrices)
        fbx.connect_objects(joint, fbx.connect_objects(cluster, skin))
    check_bounds(write_fbx(fbx), np.multiply(SQUARE_BOUNDS, extent) + (3, 0, 0))


def test_fbx_in_between_shapes(write_fbx, check_bounds):
    fbx = FbxFile()
    square = fbx.add_square()
    fbx.add_model("face", sources=[square])
    deformer = fbx.connect_objects(fbx.add_object("Deformer", "BlendShape"), square)
    channel = fbx.add_object(
        "Deformer", "BlendShapeChannel", DeformPercent=25.0, FullWeights=np.float64([50, 100])
    )
    fbx.connect_objects(channel, deformer)
    for z in (4, 6):
        arrays = {"Vertices": np.float64([0, 0, z]), "Normals": np.zeros(3)}
        fbx.connect_objects(
            fbx.add_object("Geometry", "Shape", Indexes=np.int32([0]), **arrays), channel
        )
    fbx.add_animation(channel, "DeformPercent", "DeformPercent", (0, 100))
    check_bounds(write_fbx(fbx), [(-1, -1, 0), (1, 1, 2)])
    check_bounds(write_fbx(fbx), [(-1, -1, 0), (1, 1, 5)], "--scene-time=0.75")


def test_fbx_6_names_its_version(write_fbx, read_error):
    assert "FBX version 6.1 (6100)" in read_error(write_fbx(FbxFile(version=6100)))


def test_truncated_fbx(write_fbx, read_error):
    path = write_fbx(make_panel({}))
    path.write_bytes(path.read_bytes()[:700])
    assert "truncated" in read_error(path)


def test_collada_units_axes_and_names(tmp_path, read_info, check_bounds):
    asset = '<unit meter="0.01"/><up_axis>Z_UP</up_axis>'
    scene = write_collada(tmp_path / "a.dae", asset=asset)
    check_bounds(scene, [(-0.01, 0, -0.01), (0.01, 0, 0.01)])
    info = read_info(scene)
    assert [entry["name"] for entry in info["objects"] + info["materials"]] == ["panel", "paint"]


def test_collada_materials(tmp_path, render_quadrants):
    path = tmp_path / "a.dae"
    inverted = """<transparent><color>1 1 1 1</color></transparent>
      <transparency><float>0</float></transparency>"""
    assert_colors(render_quadrants(write_collada(path, RED_LAMBERT.format(inverted))), RED)
    (tmp_path / "my image.png").write_bytes(encode_quadrants())
    write_collada(
        path, '<constant><emission><texture texture="image" texcoord="uv"/></emission></constant>'
    )
    assert_colors(render_quadrants(path, DARK), QUADRANTS)


def test_collada_orthographic_camera(tmp_path, read_info):
    library = """<library_cameras><camera id="lens"><optics><technique_common><orthographic>
      <ymag>3</ymag></orthographic></technique_common></optics></camera></library_cameras>"""
    node = '<node><translate>0 0 5</translate><instance_camera url="#lens"/></node>'
    [camera] = read_info(write_collada(tmp_path / "a.dae", libraries=library, nodes=node))[
        "cameras"
    ]
    assert (camera["type"], camera["extent"], camera["fov_axis"]) == ("orthographic", 6, "y")


def make_collada_source(name, kind, values):
    return f"""<source id="{name}"><{kind}_array id="{name}-array" count="{len(values)}">
      {" ".join(map(str, values))}</{kind}_array><technique_common>
      <accessor source="#{name}-array" count="{len(values)}"><param name="X" type="{kind}"/>
      </accessor>
      </technique_common></source>"""


def test_collada_morphs_use_their_base_mesh(tmp_path, tiletrace):
    library = f"""<library_controllers><controller id="morph">
      <morph source="#square" method="NORMALIZED">
      {make_collada_source("targets", "IDREF", ["large"])}
      {make_collada_source("weights", "float", [0])}
      <targets><input semantic="MORPH_TARGET" source="#targets"/>
      <input semantic="MORPH_WEIGHT" source="#weights"/></targets></morph></controller>
      </library_controllers>"""
    scene = write_collada(
        tmp_path / "a.dae", libraries=library, instance=("instance_controller", "#morph")
    )
    result = tiletrace("info", scene, "--json")
    assert "morph targets are not supported" in result.stderr
    assert json.loads(result.stdout)["bounds"]["max"] == [1, 1, 0]


@pytest.mark.parametrize(("tool", "x"), [("Maya", 0), ("Blender 4.5", 5)])
def test_collada_bind_shapes(tmp_path, read_info, tool, x):
    """Blender omits the transform of a skinned mesh's parent from the bind shape matrix."""
    inverse_bind = make_collada_source("poses", "float", np.eye(4).ravel())
    inverse_bind = inverse_bind.replace('count="16"><param', 'count="1" stride="16"><param')
    library = f"""<library_controllers><controller id="skin"><skin source="#large">
      {make_collada_source("joints", "Name", ["ID1"])}{inverse_bind}
      {make_collada_source("weights", "float", [1])}
      <joints><input semantic="JOINT" source="#joints"/>
      <input semantic="INV_BIND_MATRIX" source="#poses"/></joints>
      <vertex_weights count="4"><input semantic="JOINT" source="#joints" offset="0"/>
      <input semantic="WEIGHT" source="#weights" offset="1"/><vcount>1 1 1 1</vcount><v>
      {"0 0 " * 4}</v>
      </vertex_weights></skin></controller></library_controllers>"""
    node = (
        '<node><translate>5 0 0</translate><node><instance_controller url="#skin"/></node></node>'
    )
    asset = f"<contributor><authoring_tool>{tool}</authoring_tool></contributor>"
    info = read_info(write_collada(tmp_path / "a.dae", asset=asset, libraries=library, nodes=node))
    assert info["bounds"]["max"] == pytest.approx([x + 3, 3, 0])


def test_lights_without_surfaces(tmp_path, tiletrace):
    fbx = FbxFile()
    fbx.add_model("bulb", sources=[fbx.add_object("NodeAttribute", "Light")])
    result = tiletrace("info", fbx.write_file(tmp_path / "a.fbx"))
    assert result.returncode == 0
    assert "the file has no surfaces" in result.stderr


def test_collada_animation(tmp_path, check_bounds):
    library = f"""<library_animations><animation>
      {make_collada_source("times", "float", [0, 2])}{make_collada_source("x", "float", [0, 8])}
      <sampler id="keys"><input semantic="INPUT" source="#times"/>
      <input semantic="OUTPUT" source="#x"/></sampler>
      <channel source="#keys" target="ID1/location.X"/></animation></library_animations>"""
    scene = write_collada(tmp_path / "a.dae", libraries=library)
    check_bounds(scene, np.add(SQUARE_BOUNDS, (2, 0, 0)), "--scene-time=0.5")


def test_invalid_collada_names_its_line(tmp_path, read_error):
    (tmp_path / "a.dae").write_text("<COLLADA>\n<asset>\n</COLLADA>")
    assert "a.dae:3: invalid XML" in read_error(tmp_path / "a.dae")


def test_3mf_production_parts_and_units(tmp_path, read_info, check_bounds):
    component = '<component p:path="/3D/Objects/a.model" objectid="1" transform="{}"/>'
    components = "".join(component.format(f"1 0 0 0 1 0 0 0 1 0 0 {z}") for z in (0, 5))
    scene = write_3mf(
        tmp_path / "a.3mf",
        f'<object id="1" name="assembly"><components>{components}</components></object>',
        unit="centimeter",
        entries={
            "3D/Objects/a.model": f"<model><resources>{make_3mf_square()}</resources></model>"
        },
    )
    check_bounds(scene, [(-0.01, -0.01, 0), (0.01, 0.06, 0)])
    info = read_info(scene)
    assert [entry["name"] for entry in info["objects"]] == ["assembly", "panel", "panel.001"]
    assert info["stored_triangle_count"] == 2


def test_3mf_colors_and_textures(tmp_path, render_quadrants):
    path = tmp_path / "a.3mf"
    groups = """<basematerials id="2"><base name="a" displaycolor="#FF8000"/></basematerials>
      <m:colorgroup id="3"><m:color color="#000000"/><m:color color="#00FF00FF"/></m:colorgroup>"""
    write_3mf(path, groups + make_3mf_square('pid="2" pindex="0"', ("", 'pid="3" p1="1"')))
    colors = render_quadrants(path)
    assert_colors(colors[1, 1], (1, 0.216, 0))
    assert_colors(colors[0, 0], (0, 1, 0))

    uvs = "".join(f'<m:tex2coord u="{u}" v="{v}"/>' for u, v in [(0, 0), (1, 0), (1, 1), (0, 1)])
    groups = f"""<m:texture2d id="2" path="/a.png"/>
      <m:texture2dgroup id="3" texid="2">{uvs}</m:texture2dgroup>"""
    square = make_3mf_square('pid="3"', ('p1="0" p2="1" p3="2"', 'p1="0" p2="2" p3="3"'))
    write_3mf(path, groups + square, entries={"a.png": encode_quadrants()})
    assert_colors(render_quadrants(path), QUADRANTS)


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        (make_3mf_square().replace('v3="3"', 'v3="4"'), "3dmodel.model):3: <triangle> has v3='4'"),
        (make_3mf_square('pid="9"'), "no resource has the id 9"),
        ('<object id="1"><components><component objectid="1"/></components></object>', "cycle"),
    ],
)
def test_invalid_3mf(tmp_path, read_error, resources, message):
    assert message in read_error(write_3mf(tmp_path / "a.3mf", resources))


def test_3ds(tmp_path, render_quadrants, check_bounds):
    scene = write_3ds(tmp_path / "a.3ds", RED)
    check_bounds(scene, SQUARE_BOUNDS)
    assert_colors(render_quadrants(scene), RED)


def test_a_crash_fails_only_its_input_of_a_batch(tmp_path, tiletrace):
    models = tmp_path / "models"
    models.mkdir()
    # assimp expands this cycle until its stack overflows.
    write_collada(models / "a.dae", nodes='<node id="loop"><instance_node url="#loop"/></node>')
    write_collada(models / "b.DAE")
    make_panel({}).write_file(models / "c.fbx")
    write_3ds(models / "d.3ds", RED)
    write_3mf(models / "e.3mf", make_3mf_square())
    (models / "f.off").write_text("OFF 3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n")
    result = tiletrace("batch", models, "-o", tmp_path / "out", "--size=8x8", "--spp=1")
    assert result.returncode == 1
    assert "a.dae: the importer's process crashed" in result.stderr
    assert sorted(path.parent.name for path in tmp_path.glob("out/*/000.png")) == list("bcdef")


def test_a_missing_helper_is_reported(tmp_path, binary):
    (tmp_path / "a/b/bin").mkdir(parents=True)
    command = [shutil.copy(binary, tmp_path / "a/b/bin"), "info", write_collada(tmp_path / "a.dae")]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "cannot find libexec/tiletrace/tiletrace-import" in result.stderr


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("a.blend", "export_scene.gltf"),
        ("a.usdz", "Blender"),
        ("a.usda", "glTF"),
        ("a.ktx2", "ktx extract"),
    ],
)
def test_unsupported_formats_say_how_to_convert(tmp_path, read_error, name, advice):
    (tmp_path / name).write_bytes(b"data")
    assert advice in read_error(tmp_path / name)


# The model, its reference, the reference's unit in meters, and the time of its frame.
REFERENCES = [
    ("maya_pivots_7500_ascii", "maya_pivots", 0.01, None),
    ("blender_293_half_skinned_7400_binary", "blender_293_half_skinned", 1, None),
    ("maya_blend_inbetween_7500_ascii", "maya_blend_inbetween_65", 0.01, "64/24"),
    ("maya_dq_weights_7500_ascii", "maya_dq_weights_10", 0.01, "9/24"),
    ("maya_instanced_skin_7700_ascii", "maya_instanced_skin_4", 0.01, "4/24"),
    ("maya_game_sausage_7500_binary_spin", "maya_game_sausage_spin_7", 0.01, "7/24"),
    ("motionbuilder_sausage_rrss_7700_binary", "motionbuilder_sausage_rrss_24", 0.01, "24/24"),
]


@pytest.mark.parametrize(("name", "reference", "unit", "time"), REFERENCES)
def test_samples_match_their_exporters_geometry(test_data, read_info, name, reference, unit, time):
    directory = test_data / "samples/fbx"
    lines = (directory / f"{reference}.obj").read_text().splitlines()
    points = unit * np.float64([line.split()[1:4] for line in lines if line.startswith("v ")])
    bounds = read_info(directory / f"{name}.fbx", *(["--scene-time", time] if time else []))[
        "bounds"
    ]
    expected = [points.min(axis=0), points.max(axis=0)]
    tolerance = 1e-3 * np.ptp(points, axis=0).max()
    np.testing.assert_allclose([bounds["min"], bounds["max"]], expected, atol=tolerance)


def test_an_unused_texture_is_not_overwritten(tiletrace, tmp_path):
    shader = '<lambert><ambient><texture texture="image" texcoord="UV"/></ambient></lambert>'
    Image.new("RGB", (2, 2)).save(tmp_path / "my image.png")
    scene = write_collada(tmp_path / "a.dae", shader)
    result = tiletrace("render", scene, "--size=4x4", "-o", tmp_path / "my image.png")
    assert result.returncode == 1 and "the file is an input" in result.stderr


@pytest.mark.parametrize(("wrap_mode", "channel"), [(0, 0), (1, 1)])
def test_fbx_texture_repeats_or_clamps(render_quadrants, tmp_path, wrap_mode, channel):
    """The square's u is from 1 to 2, where a clamped image shows only its green right edge."""
    Image.fromarray(np.uint8([[(255, 0, 0)] * 8 + [(0, 255, 0)] * 8])).save(tmp_path / "a.png")
    fbx = FbxFile()
    properties = {"WrapModeU": wrap_mode, "Translation": (1, 0, 0)}
    texture = fbx.add_object("Texture", properties=properties, RelativeFilename="a.png")
    material = fbx.add_material(MATTE)
    fbx.connect_objects(texture, material, "DiffuseColor")
    fbx.add_model("a", {}, sources=[fbx.add_square(), material])
    left_color = render_quadrants(fbx.write_file(tmp_path / "a.fbx"))[0, 0]
    np.testing.assert_allclose(left_color, np.eye(3)[channel], atol=0.05)
