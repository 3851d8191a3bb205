"""Iridescence, diffuse transmission, clear coat, sheen and specular-glossiness materials."""

import base64
import json

import numpy as np
import pytest
from cases import CASES, DARK, FLAT, SMALL, get_center_color
from PIL import Image


@pytest.fixture
def render_center(render, device):
    def render_center_color(scene, *options):
        return get_center_color(render(scene, *SMALL, *options, f"--device={device}"), radius=8)

    return render_center_color


def write_squares(directory, *squares):
    """Writes a glTF file of squares with a side of 2, each a (material, node properties) pair."""
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, -1], [1, 1], [-1, 1]], "<f4")
    data = np.pad(corners, ((0, 0), (0, 1))).tobytes() + (corners / 2 + 0.5).tobytes()
    attributes = {"POSITION": 0, "TEXCOORD_0": 1}
    accessor = {"bufferView": 0, "componentType": 5126, "count": 6}
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    indices = range(len(squares))
    document = {
        "asset": {"version": "2.0"},
        "buffers": [{"uri": uri, "byteLength": len(data)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [accessor | {"type": "VEC3"}, accessor | {"type": "VEC2", "byteOffset": 72}],
        "images": [{"uri": "texture.png"}],
        "textures": [{"source": 0}],
        "materials": [material for material, _ in squares],
        "meshes": [{"primitives": [{"attributes": attributes, "material": i}]} for i in indices],
        "nodes": [{"mesh": i} | squares[i][1] for i in indices],
        "scenes": [{"nodes": list(indices)}],
    }
    path = directory / "squares.gltf"
    path.write_text(json.dumps(document))
    return path


def make_material(color=1.0, metallic=0, roughness=1, **extensions):
    factors = {"metallicFactor": metallic, "roughnessFactor": roughness}
    return {
        "pbrMetallicRoughness": factors | {"baseColorFactor": [color, color, color, 1]},
        "extensions": {f"KHR_materials_{name}": value for name, value in extensions.items()},
    }


def test_iridescent_film_tints_the_reflection(render_center):
    color = render_center(CASES / "gltf/film300.glb", *FLAT)
    assert color == pytest.approx([0.02, 0.12, 0.17], abs=0.01)


def test_thickness_texture_interpolates_the_range(render_center, tmp_path):
    Image.new("RGB", (1, 1), (255, 51, 0)).save(tmp_path / "texture.png")
    film = {
        "iridescenceFactor": 1,
        "iridescenceIor": 2,
        "iridescenceThicknessMinimum": 200,
        "iridescenceThicknessMaximum": 700,
        "iridescenceThicknessTexture": {"index": 0},
    }
    scene = write_squares(tmp_path, (make_material(0, roughness=0, iridescence=film), {}))
    assert render_center(scene, *FLAT) == pytest.approx([0.02, 0.12, 0.17], abs=0.01)


def test_diffuse_transmission_passes_light_from_behind(render_center):
    color = render_center(CASES / "gltf/leaf.glb", *DARK)
    assert color == pytest.approx([0.2, 0.7, 0.1], rel=0.02)


@pytest.mark.parametrize("metallic", [0, 1])
def test_white_layers_preserve_energy(render_center, tmp_path, metallic):
    sheen = {"sheenColorFactor": [1, 1, 1], "sheenRoughnessFactor": 0.5}
    material = make_material(metallic=metallic, sheen=sheen, clearcoat={"clearcoatFactor": 1})
    assert render_center(write_squares(tmp_path, (material, {})), *FLAT) == pytest.approx(
        1, abs=0.015
    )


def test_clear_coat_attenuates_visible_emission(render_center):
    coated, uncoated = (render_center(CASES / f"gltf/coat{i}.gltf", "--env=0,0,0") for i in (1, 0))
    assert coated / uncoated == pytest.approx(0.76, abs=0.04)  # Schlick's term at 74.5 degrees


def test_clear_coat_attenuates_light_samples(render_center, tmp_path):
    def render_receiver(coat_factor):
        emitter = make_material(0, clearcoat={"clearcoatFactor": coat_factor})
        emitter |= {"emissiveFactor": [1, 1, 1], "doubleSided": True}
        behind_camera = {"translation": [0, 0, 10]}
        scene = write_squares(tmp_path, (make_material(), {}), (emitter, behind_camera))
        return render_center(scene, *DARK)

    assert render_receiver(1) / render_receiver(0) == pytest.approx(0.96, abs=0.005)


@pytest.fixture
def render_passes(tiletrace, tmp_path, device):
    def render_albedo_and_metallic(scene):
        options = (*FLAT, "--size=8x8", "--spp=1", "--passes=albedo,metallic", f"--device={device}")
        result = tiletrace("render", scene, "-o", tmp_path / "out.png", *options)
        assert result.returncode == 0, result.stderr
        albedo, metallic = (
            np.asarray(Image.open(tmp_path / f"out_{name}.png").convert("RGB"))[4, 4] / 255
            for name in ("albedo", "metallic")
        )
        linear = np.where(albedo > 0.04045, ((albedo + 0.055) / 1.055) ** 2.4, albedo / 12.92)
        return [*linear, metallic[0]]

    return render_albedo_and_metallic


def test_specular_glossiness_metal_has_metallic_passes(render_passes):
    assert render_passes(CASES / "passes/gold.glb") == pytest.approx([1, 0.77, 0.34, 1], abs=0.005)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        (
            {"diffuseFactor": [0, 0, 0, 1], "specularGlossinessTexture": {"index": 0}},
            [1, 0.503, 0.216, 1],
        ),
        ({"diffuseFactor": [0.8, 0.1, 0.1, 1], "specularFactor": [0.04] * 3}, [0.8, 0.1, 0.1, 0]),
    ],
)
def test_specular_glossiness_passes(render_passes, tmp_path, parameters, expected):
    Image.new("RGB", (1, 1), (255, 188, 128)).save(tmp_path / "texture.png")
    scene = write_squares(tmp_path, (make_material(pbrSpecularGlossiness=parameters), {}))
    assert render_passes(scene) == pytest.approx(expected, abs=0.005)
