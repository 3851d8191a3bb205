"""Points, lines, --material, --color-by and --wireframe."""

import base64
import json

import numpy as np
import pytest
from cases import CASES, get_center_color

# One unit is 16 pixels, and the origin is at the image center.
VIEW = ("--eye=0,0,9", "--target=0,0,0", "--ortho=4", "--size=64x64")
# A convex diffuse surface has the radiance of its color.
FURNACE = (*VIEW, "--env=1", "--spp=16")
# Surfaces are black on white, so 1 minus a pixel is its coverage.
SILHOUETTE = (*VIEW, "--env=1", "--spp=16", "--max-bounces=0")
# Only the wireframe is visible.
LINES_ONLY = ("--env=0", "--max-bounces=0", "--spp=64", "--wireframe", "--wireframe-color=1")
SQUARE = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
XYZ = ("float x", "float y", "float z")
RGB = ("uchar red", "uchar green", "uchar blue")
INDICES = "list uchar int vertex_indices"
# The sRGB bytes of Matplotlib's viridis at 0, 0.5 and 1.
VIRIDIS = [(68, 1, 84), (33, 145, 140), (253, 231, 37)]


def write_ply(directory, **elements):
    """Each element is a pair of its properties and its records."""
    header, body = ["ply", "format ascii 1.0"], []
    for name, (properties, records) in elements.items():
        header += [f"element {name} {len(records)}", *(f"property {p}" for p in properties)]
        body += [" ".join(map(str, record)) for record in records]
    (directory / "a.ply").write_text("\n".join([*header, "end_header", *body, ""]))
    return directory / "a.ply"


def write_obj(directory, vertices, statements=""):
    lines = ["v " + " ".join(map(str, vertex)) for vertex in vertices]
    (directory / "a.obj").write_text("\n".join([*lines, statements, ""]))
    return directory / "a.obj"


def write_gltf(directory, mode, attributes, nodes=({"mesh": 0},)):
    """Writes one primitive, whose attributes are float arrays."""
    data, views, accessors = b"", [], []
    for values in attributes.values():
        array = np.array(values, "<f4").reshape(len(values), -1)
        kind = "SCALAR" if array.shape[1] == 1 else "VEC3"
        accessors.append(
            {"bufferView": len(views), "componentType": 5126, "count": len(array), "type": kind}
        )
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": array.nbytes})
        data += array.tobytes()
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    primitive = {"mode": mode, "attributes": {name: i for i, name in enumerate(attributes)}}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": list(range(len(nodes)))}],
        "nodes": nodes,
        "meshes": [{"primitives": [primitive]}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"uri": uri, "byteLength": len(data)}],
    }
    (directory / "a.gltf").write_text(json.dumps(document))
    return directory / "a.gltf"


def get_color_at(image, x, y):
    row, column = round(32 - 16 * y), round(32 + 16 * x)
    return image[row - 1 : row + 1, column - 1 : column + 1].mean(axis=(0, 1))


def encode_srgb(color):
    return 255 * np.where(color < 0.0031308, 12.92 * color, 1.055 * color ** (1 / 2.4) - 0.055)


def measure_area(silhouette):
    return (1 - silhouette[..., 0]).sum() / 16**2


def test_point_cloud_is_framed_and_has_its_colors(render, device):
    image = render(CASES / "staging/points.ply", "--size=96x96", "--spp=4", f"--device={device}")
    hues = {tuple(pixel > 0.3 * pixel.max()) for pixel in image.reshape(-1, 3)}
    assert {(1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 0)} <= hues


@pytest.mark.parametrize(
    "write_points",
    [
        lambda directory: write_ply(directory, vertex=(XYZ, SQUARE), face=([INDICES], [])),
        lambda directory: write_ply(directory, vertex=(XYZ, [*SQUARE, ("nan", 0, 0)])),
        lambda directory: write_obj(directory, SQUARE),
        lambda directory: write_obj(directory, [(0, 0, 0), *SQUARE], "p 2 3\np -2 -1"),
        lambda directory: write_gltf(
            directory, 0, {"POSITION": np.divide(SQUARE, 8)}, [{"mesh": 0, "scale": [8, 8, 8]}]
        ),
    ],
)
def test_points_are_spheres_of_the_given_radius(render, tmp_path, device, write_points):
    image = render(write_points(tmp_path), *SILHOUETTE, "--point-radius=0.5", f"--device={device}")
    assert measure_area(image) == pytest.approx(4 * np.pi * 0.5**2, rel=0.01)


@pytest.mark.parametrize(
    "write_lines",
    [
        lambda directory: write_ply(
            directory, vertex=(XYZ, SQUARE[::2]), edge=(["int vertex1", "int vertex2"], [(0, 1)])
        ),
        lambda directory: write_obj(directory, [(0, 0, 0), *SQUARE], "l 2 1 -2 # diagonal"),
        lambda directory: write_gltf(directory, 1, {"POSITION": SQUARE[::2]}),
    ],
)
def test_lines_are_tubes_with_round_ends(render, tmp_path, device, write_lines):
    image = render(write_lines(tmp_path), *SILHOUETTE, "--point-radius=0.25", f"--device={device}")
    assert measure_area(image) == pytest.approx(0.5 * 8**0.5 + np.pi * 0.25**2, rel=0.01)


def test_lines_beside_faces_need_a_radius(render, tmp_path):
    model = write_obj(tmp_path, [*SQUARE, (-1, 1.5, 0), (1, 1.5, 0)], "f 1 2 3 4\nl 5 6")
    assert measure_area(render(model, *SILHOUETTE)) == pytest.approx(4)
    area = measure_area(render(model, *SILHOUETTE, "--point-radius=0.125"))
    assert area == pytest.approx(4.5 + np.pi * 0.125**2, rel=0.01)


def test_georeferenced_points_keep_their_precision(render, tmp_path):
    properties = [f"double {axis}" for axis in "xyz"]
    points = np.random.default_rng(0).integers(-64, 64, (50, 3)) / 64
    images = [
        render(write_ply(tmp_path, vertex=(properties, points + offset)), "--size=32x32", "--spp=8")
        for offset in (0, 4e6)
    ]
    assert np.abs(images[0] - images[1]).mean() < 0.1 * np.abs(images[0] - images[0][0, 0]).mean()


def test_edges_and_isolated_vertices_have_their_colors(render, tmp_path, device):
    model = write_ply(
        tmp_path,
        vertex=(XYZ + RGB, [(-1, -1, 0, 0, 0, 0), (1, -1, 0, 0, 0, 0), (0, 1, 0, 200, 100, 30)]),
        edge=(("int vertex1", "int vertex2", *RGB), [(0, 1, 20, 90, 180)]),
    )
    image = render(model, *FURNACE, "--point-radius=0.2", f"--device={device}")
    assert encode_srgb(get_color_at(image, 0, 1)) == pytest.approx((200, 100, 30), abs=4)
    assert encode_srgb(get_color_at(image, 0, -1)) == pytest.approx((20, 90, 180), abs=4)


@pytest.mark.parametrize(("alpha", "expected_opacity"), [(64, 0.25), (255, 1), (0, 1)])
def test_ply_alpha_is_opacity_unless_it_is_unused(render, tmp_path, alpha, expected_opacity):
    vertices = [(*corner, 9, 9, 9, alpha) for corner in SQUARE]
    model = write_ply(
        tmp_path,
        vertex=((*XYZ, *RGB, "uchar alpha"), vertices),
        face=([INDICES], [(4, 0, 1, 2, 3)]),
    )
    assert measure_area(render(model, *SILHOUETTE)) == pytest.approx(4 * expected_opacity, rel=0.05)


def test_material_replaces_metal_and_keeps_lights(render, cornell_box):
    options = ("--size=32x32", "--spp=16", "--material=0.5")
    metal = render(CASES / "passes/gold.glb", *VIEW[:3], "--env=1", *options)
    assert get_center_color(metal) == pytest.approx([0.5] * 3, abs=0.03)
    room = render(cornell_box, *options)
    left, right = room[12:20, 1:4].mean(axis=(0, 1)), room[12:20, -4:-1].mean(axis=(0, 1))
    assert left / left.sum() == pytest.approx(right / right.sum(), abs=0.02)
    assert room.max() == pytest.approx(render(cornell_box, *options[:2]).max(), rel=0.05)


def write_scalar_ply(directory, scalars):
    vertices = [(*corner, scalar) for corner, scalar in zip(SQUARE, scalars, strict=True)]
    return write_ply(
        directory, vertex=((*XYZ, "float Heat"), vertices), face=([INDICES], [(4, 0, 1, 2, 3)])
    )


@pytest.mark.parametrize(
    ("write_model", "attribute"),
    [
        (lambda directory: write_obj(directory, SQUARE, "f 1 2 3 4"), "x"),
        (lambda directory: write_scalar_ply(directory, [-1, 1, 1, -1]), "Heat"),
        (lambda d: write_gltf(d, 6, {"POSITION": SQUARE, "_HEAT": [-1, 1, 1, -1]}), "heat"),
    ],
)
def test_triangles_interpolate_the_scalar(render, tmp_path, device, write_model, attribute):
    options = (f"--color-by={attribute}", "--color-range=-0.5,0.5", f"--device={device}")
    image = render(write_model(tmp_path), *FURNACE, *options)
    colors = np.array([encode_srgb(get_color_at(image, x, 0)) for x in (-0.75, 0, 0.75)])
    assert colors == pytest.approx(np.array(VIRIDIS), abs=6)


def test_face_scalars_span_the_color_map(render, tmp_path):
    faces = ([INDICES, "int label"], [(3, 0, 1, 2, 7), (3, 0, 2, 3, 9)])
    model = write_ply(tmp_path, vertex=(XYZ, SQUARE), face=faces)
    image = render(model, *FURNACE, "--color-by=label", "--colormap=gray")
    assert get_color_at(image, 0.5, -0.5) == pytest.approx([0] * 3, abs=0.01)
    assert get_color_at(image, -0.5, 0.5) == pytest.approx([1] * 3, abs=0.03)


def test_instances_are_colored_by_their_world_position(render, tmp_path):
    nodes = [{"mesh": 0, "translation": [x, 0, 0]} for x in (-1.5, 0, 1.5)]
    model = write_gltf(tmp_path, 0, {"POSITION": [(0, 0, 0)]}, nodes)
    image = render(model, *FURNACE, "--color-by=x", "--point-radius=0.2")
    colors = np.array([encode_srgb(get_color_at(image, x, 0)) for x in (-1.5, 0, 1.5)])
    assert colors == pytest.approx(np.array(VIRIDIS), abs=6)


@pytest.mark.parametrize(
    "write_quad",
    [
        lambda directory: write_obj(directory, SQUARE, "f 1 2 3 4"),
        lambda directory: write_scalar_ply(directory, [0] * 4),
        lambda directory: write_ply(
            directory, vertex=(XYZ, SQUARE), face=((INDICES, *RGB), [(4, 0, 1, 2, 3, 9, 9, 9)])
        ),
    ],
)
def test_wireframe_omits_diagonals(render, tmp_path, device, write_quad):
    options = (*VIEW, *LINES_ONLY, "--wireframe-width=4", f"--device={device}")
    expected = np.zeros((64, 64))
    expected[16:48, 16:48] = 1
    expected[18:46, 18:46] = 0
    image = render(write_quad(tmp_path), *options)[..., 0]
    # Beside a corner, each triangle lacks the other's edge.
    assert np.abs(image - expected).sum() < 0.5


def test_wireframe_has_one_width_at_every_distance(render, tmp_path, device):
    vertices = [(x, -1, z) for z in (0, -12) for x in (-9, 0, 9)]
    model = write_obj(tmp_path, vertices, "f 1 2 5 4\nf 2 3 6 5")
    view = ("--eye=0,1,0", "--target=0,-1,-5", "--fov=30", "--size=32x32", f"--device={device}")
    image = render(model, *view, *LINES_ONLY, "--wireframe-width=1.5")[..., 0]
    assert image[6:, 14:18].sum(axis=1) == pytest.approx([1.5] * 26, abs=0.05)
    assert image[6:, 15] == pytest.approx([0.75] * 26, abs=0.05)


def test_wireframe_adds_no_geometry(tiletrace, cornell_box):
    infos = [
        json.loads(tiletrace("info", cornell_box, "--json", *options).stdout)
        for options in ([], ["--wireframe"])
    ]
    assert infos[0] == infos[1]


@pytest.mark.parametrize(
    ("option", "expected_message"),
    [
        ("--color-by=cold", "no scalar property 'cold'; it has x, y, z, heat"),
        ("--colormap=rainbow", "viridis"),
        ("--colormap=turbo", "need --color-by"),
        ("--color-range=1,1", "two different numbers"),
        ("--material=wood", "clay or R,G,B"),
        ("--point-radius=-1", "--point-radius"),
        ("--wireframe-width=2", "need --wireframe"),
    ],
)
def test_invalid_options_name_their_cause(tiletrace, tmp_path, option, expected_message):
    model = write_scalar_ply(tmp_path, [0] * 4)
    result = tiletrace("render", model, "-o", tmp_path / "a.png", option)
    assert result.returncode != 0
    assert expected_message in result.stderr


def test_edge_index_out_of_range_names_its_line(tiletrace, tmp_path):
    edges = (["int vertex1", "int vertex2"], [(0, 4)])
    result = tiletrace("info", write_ply(tmp_path, vertex=(XYZ, SQUARE), edge=edges))
    assert "a.ply:15: vertex index 4 is out of range" in result.stderr
