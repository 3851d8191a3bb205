"""Rendered colors of MTL and glTF materials, including nonconforming ones from real exporters."""

import base64
import json

import numpy as np
import pytest
from PIL import Image

# The square fills the image. In a white environment, a diffuse surface's radiance is its albedo.
VIEW_OPTIONS = ("--eye=0,0,3", "--target=0,0,0", "--ortho=1.9", "--size=8x8", "--spp=256")
CORNERS = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]
RED, GREEN, BLUE, WHITE, BLACK = (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1), (0, 0, 0)


def write_texture(path, rows):
    Image.fromarray(np.array(rows, "u1").repeat(16, 0).repeat(16, 1)).save(path)


def get_corner_pixels(image):
    """Returns four pixels: top left, top right, bottom left, bottom right."""
    return np.array([image[1, 1], image[1, 6], image[6, 1], image[6, 6]])


def approx_array(expected, tolerance=0.02):
    return pytest.approx(np.array(expected, float), abs=tolerance)


@pytest.fixture(autouse=True)
def write_textures(tmp_path):
    write_texture(tmp_path / "Four Colors.png", np.array([[RED, GREEN], [BLUE, WHITE]]) * 255)
    write_texture(tmp_path / "alpha.png", [[(0, 0, 0, 255), (0, 0, 0, 0)]])
    write_texture(tmp_path / "up.png", [[(128, 218, 218)]])
    height_ramp = np.arange(0, 256, 4, dtype="u1")[::-1, None].repeat(64, 1)
    Image.fromarray(height_ramp).save(tmp_path / "ramp.png")
    # White above the horizon and black below, so radiance shows the tilt of the normal.
    write_texture(tmp_path / "above.png", [[(255, 255, 255)]] * 4 + [[(0, 0, 0)]] * 4)


@pytest.fixture
def render_mtl(render, tmp_path, device):
    def render_square(material, env="1", color=""):
        lines = ["mtllib a.mtl", "usemtl a", *("v {} {} {} ".format(*p) + color for p in CORNERS)]
        lines += ["vt 0 0", "vt 1 0", "vt 1 1", "vt 0 1", "f 1/1 2/2 3/3 4/4"]
        (tmp_path / "a.obj").write_text("\n".join(lines))
        (tmp_path / "a.mtl").write_text("newmtl a\n" + material.replace("; ", "\n"))
        return render(tmp_path / "a.obj", *VIEW_OPTIONS, "--env", env, "--device", device)

    return render_square


@pytest.mark.parametrize(
    ("material", "expected"),
    [
        ("Kd 0.2 0.4 0.6", (0.2, 0.4, 0.6)),
        ("Kd 0 0 0; d 0.75; Tr 0.9", [0.25] * 3),
        ("Kd 0 0 0; Tr 0.9; d 0.75", [0.25] * 3),
        ("Kd 0 0 0; Tr 0.4", [0.4] * 3),
        ("Kd 1 0 0; Tr 1", RED),
        ("illum 4; Kd 0.5 0 0; Tf 1 1 1; Ni 1", (0.5, 0, 0)),
        ("Kd 0 0 0; Ke 3 2 1", (3, 2, 1)),
        ("Kd 0.9 0.5 0.1; Pm 1; Pr 0", (0.9, 0.5, 0.1)),
        ("Kd 0 0 0; Pm 1; Pr 0; Pc 1", [0.04] * 3),
        ("Kd 0.2 0.4 0.6; map_Kd missing.png", (0.2, 0.4, 0.6)),
        ("Kd 204 51 0", (0.8, 0.2, 0)),
    ],
)
def test_mtl_material_renders_the_expected_color(render_mtl, material, expected):
    assert render_mtl(material).mean((0, 1)) == approx_array(expected, 0.015)


@pytest.mark.parametrize(
    "material",
    [
        "map_Kd Four Colors.png",
        "map_Kd Four Colors.png; map_d Four Colors.png",
        "illum 7; map_Kd Four Colors.png",
        "Kd 0 0 0; map_kd C:\\Users\\me\\four colors.PNG",
        "Kd 0 0 0; map_Ke Four Colors.png",
    ],
)
def test_an_mtl_texture_is_upright_and_unscaled(render_mtl, material):
    assert get_corner_pixels(render_mtl(material)) == approx_array([RED, GREEN, BLUE, WHITE])


def test_mtl_texture_options_and_vertex_colors_apply(render_mtl):
    shifted = render_mtl("map_Kd -o 0.5 0 0 Four Colors.png")
    assert get_corner_pixels(shifted) == approx_array([GREEN, RED, WHITE, BLUE])
    assert get_corner_pixels(render_mtl("map_Kd -s 0.5 0.5 1 Four Colors.png")) == approx_array(
        [BLUE] * 4
    )
    assert render_mtl("", color="0 1 0").mean((0, 1)) == approx_array(GREEN)


def test_mtl_normal_and_height_maps_tilt_the_normal(render_mtl, tmp_path):
    def get_mean_radiance(line):
        return render_mtl(f"Kd 1 1 1; {line}", env=tmp_path / "above.png")[2:6].mean()

    assert get_mean_radiance("") == approx_array(0.5)
    assert get_mean_radiance("norm up.png") > 0.65 and get_mean_radiance("map_bump up.png") > 0.65
    assert (
        get_mean_radiance("map_bump -bm 100 ramp.png")
        < 0.35
        < get_mean_radiance("map_bump -bm 10 ramp.png")
    )


@pytest.fixture
def render_gltf(render, tmp_path, device):
    def render_square(
        material, env="1", scale=(1, 1, 1), color=(1, 1, 1, 1), has_directional_light=False
    ):
        uvs = [(0, 1), (1, 1), (1, 0), (0, 0)]
        attributes = {"POSITION": CORNERS, "TEXCOORD_0": uvs, "TEXCOORD_1": uvs[::-1]}
        attributes |= {
            "NORMAL": [(0, 0, 1)] * 4,
            "TANGENT": [(1, 0, 0, 1)] * 4,
            "COLOR_0": [color] * 4,
        }
        arrays = [np.array(values, "<f4")[[0, 1, 2, 0, 2, 3]] for values in attributes.values()]
        prefix = "data:application/octet-stream;base64,"
        primitive = {"attributes": {name: i for i, name in enumerate(attributes)}, "material": 0}
        document = {
            "asset": {"version": "2.0"},
            "buffers": [
                {"uri": prefix + base64.b64encode(a).decode(), "byteLength": a.nbytes}
                for a in arrays
            ],
            "bufferViews": [{"buffer": i, "byteLength": a.nbytes} for i, a in enumerate(arrays)],
            "accessors": [
                {"bufferView": i, "componentType": 5126, "count": 6, "type": f"VEC{a.shape[1]}"}
                for i, a in enumerate(arrays)
            ],
            "images": [{"uri": uri} for uri in ("Four%20Colors.png", "alpha.png", "up.png")],
            "textures": [{"source": i} for i in range(3)],
            "materials": [material, make_diffuse_material()],
            "meshes": [{"primitives": [primitive]}, {"primitives": [primitive | {"material": 1}]}],
            "nodes": [{"mesh": 0, "scale": scale}],
        }
        if has_directional_light:
            # The square moves behind the camera, and casts its shadow on a white square.
            document["nodes"] = [{"mesh": 0, "translation": (0, 0, 500)}, {"mesh": 1}]
            document["nodes"].append({"extensions": {"KHR_lights_punctual": {"light": 0}}})
            light = {"type": "directional", "intensity": np.pi}
            document["extensions"] = {"KHR_lights_punctual": {"lights": [light]}}
        document["scenes"] = [{"nodes": list(range(len(document["nodes"])))}]
        (tmp_path / "a.gltf").write_text(json.dumps(document))
        return render(tmp_path / "a.gltf", *VIEW_OPTIONS, "--env", env, "--device", device)

    return render_square


def make_diffuse_material(texture=None, factor=(1, 1, 1, 1), **properties):
    pbr = {"metallicFactor": 0, "baseColorFactor": factor}
    pbr |= {"baseColorTexture": texture} if texture else {}
    return {
        "pbrMetallicRoughness": pbr,
        "extensions": {"KHR_materials_specular": {"specularFactor": 0}},
    } | properties


def test_gltf_textures_use_their_uv_sets_and_transforms(render_gltf):
    assert get_corner_pixels(render_gltf(make_diffuse_material({"index": 0}))) == approx_array(
        [RED, GREEN, BLUE, WHITE]
    )
    assert get_corner_pixels(
        render_gltf(make_diffuse_material({"index": 0, "texCoord": 1}))
    ) == approx_array([BLUE, WHITE, RED, GREEN])
    shifted = {"index": 0, "extensions": {"KHR_texture_transform": {"offset": (0.5, 0)}}}
    assert get_corner_pixels(render_gltf(make_diffuse_material(shifted))) == approx_array(
        [GREEN, RED, WHITE, BLUE]
    )


def test_gltf_alpha_follows_its_mode(render_gltf):
    texture = {"index": 1}
    assert get_corner_pixels(render_gltf(make_diffuse_material(texture))) == approx_array(
        [BLACK] * 4
    )
    assert get_corner_pixels(
        render_gltf(make_diffuse_material(texture, alphaMode="MASK"))
    ) == approx_array([BLACK, WHITE] * 2)
    blended = render_gltf(
        make_diffuse_material(texture, (1, 1, 1, 0.5), alphaMode="BLEND"), color=(1, 1, 1, 0.5)
    )
    assert blended[:, 1:3].mean() == approx_array(0.75) and blended[:, 5:7].mean() == approx_array(
        1
    )


def test_gltf_shadows_respect_alpha(render_gltf):
    masked = render_gltf(
        make_diffuse_material({"index": 1}, alphaMode="MASK"), env="0", has_directional_light=True
    )
    assert get_corner_pixels(masked) == approx_array([BLACK, WHITE] * 2)
    blended = render_gltf(
        make_diffuse_material({"index": 1}, (1, 1, 1, 0.25), alphaMode="BLEND"),
        env="0",
        has_directional_light=True,
    )
    assert blended[:, 1:3].mean() == approx_array(0.75, 0.03)


def test_gltf_colors(render_gltf):
    tinted = render_gltf(make_diffuse_material(factor=(0.5, 1, 1, 1)), color=(1, 0.25, 0, 1))
    assert tinted.mean((0, 1)) == approx_array((0.5, 0.25, 0))
    unlit = make_diffuse_material(factor=(0.1, 0.2, 0.3, 1), extensions={"KHR_materials_unlit": {}})
    assert render_gltf(unlit, env="9").mean((0, 1)) == approx_array((0.1, 0.2, 0.3), 1e-4)
    mirror = {
        "diffuseFactor": (0, 0, 0, 1),
        "specularFactor": (0.9, 0.6, 0.3),
        "glossinessFactor": 1,
    }
    converted = render_gltf({"extensions": {"KHR_materials_pbrSpecularGlossiness": mirror}})
    assert converted.mean((0, 1)) == approx_array((0.9, 0.6, 0.3))


def test_mirrored_gltf_keeps_its_front_face_and_mirrors_its_normal_map(render_gltf, tmp_path):
    emissive = make_diffuse_material(factor=(0, 0, 0, 1), emissiveFactor=(1, 1, 1))
    assert render_gltf(emissive, "0", scale=(-1, 1, 1)).mean() == approx_array(1)
    assert render_gltf(emissive, "0", scale=(1, 1, -1)).mean() == approx_array(0)
    normal_mapped, environment = (
        make_diffuse_material(normalTexture={"index": 2}),
        tmp_path / "above.png",
    )
    assert (
        render_gltf(normal_mapped, environment).mean() > 0.65
        and render_gltf(normal_mapped, environment, (-1, 1, 1)).mean() > 0.65
    )
    assert render_gltf(normal_mapped, environment, (1, -1, 1)).mean() < 0.35


def test_a_transparent_background_leaves_no_dark_fringe(tiletrace, tmp_path, device):
    (tmp_path / "a.obj").write_text("v -1 -1 0\nv 1 -0.7 0\nv 0 1 0\nf 1 2 3")
    options = (
        *VIEW_OPTIONS,
        "--env=1",
        "--transparent",
        "--device",
        device,
        "-o",
        tmp_path / "a.png",
    )
    assert tiletrace("render", tmp_path / "a.obj", *options).returncode == 0
    pixels = np.array(Image.open(tmp_path / "a.png")).astype(int)
    alpha = pixels[..., 3]
    assert alpha.min() == 0 and ((alpha > 20) & (alpha < 235)).sum() > 8
    assert np.ptp(pixels[alpha > 0][:, :3]) <= 1
