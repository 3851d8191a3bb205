"""Writes the scenes of test_pinned_images.py. Together they use every kernel variant.

All inputs come from integer arithmetic and square roots, so they are identical on every machine.
"""

import base64
import json

import numpy as np
from PIL import Image


def write_textures(directory):
    y, x = np.mgrid[:16, :16]
    textures = {
        "color.png": [40 + 13 * x, 250 - 14 * y, 60 + x * y % 190, x * 37 % 256],
        "normal.png": [88 + x * 29 % 80, 88 + y * 17 % 80, 235 + 0 * x],
        "height.png": [(x * x + 3 * y * y) % 256] * 3,
        "environment.png": [255 - 15 * y, 20 + x * y, 30 + 14 * x],
    }
    for name, channels in textures.items():
        Image.fromarray(np.dstack(channels).astype("u1")).save(directory / name)


def make_grid(cell_count):
    """Returns the (u, v) coordinates and the triangles of a square grid."""
    side = cell_count + 1
    uvs = np.mgrid[:side, :side][::-1].reshape(2, -1).T / cell_count
    first = (np.arange(cell_count)[:, None] * side + np.arange(cell_count)).reshape(-1, 1)
    return uvs, (first + np.array([0, 1, side + 1, 0, side + 1, side])).reshape(-1, 3)


def make_sphere(cell_count):
    """Returns the positions, UVs and triangles of a unit sphere, projected from a cube."""
    uvs, triangles = make_grid(cell_count)
    face = np.column_stack([2 * uvs - 1, np.ones(len(uvs))])
    faces = [np.roll(face * [sign, 1, sign], axis, 1) for sign in (1, -1) for axis in range(3)]
    positions = np.concatenate(faces)
    positions /= np.sqrt((positions * positions).sum(1, keepdims=True))
    indices = np.concatenate([triangles + i * len(uvs) for i in range(6)])
    return positions, np.tile(uvs, (6, 1)), indices


def write_sphere_obj(path, cell_count, header=()):
    positions, uvs, triangles = make_sphere(cell_count)
    lines = [*header]
    for keyword, rows in (("v", positions), ("vn", positions), ("vt", uvs)):
        lines += [" ".join([keyword, *(f"{value:.6f}" for value in row)]) for row in rows]
    lines += ["f " + " ".join(f"{i}/{i}/{i}" for i in row) for row in triangles + 1]
    path.write_text("\n".join(lines) + "\n")
    return path


def write_obj(directory, texture_statement=""):
    """Writes a sphere, a floor and an area light. Returns the arguments that render them."""
    materials = f"newmtl light\nKe 9 8 7\nnewmtl surface\nKd 0.7 0.5 0.3\n{texture_statement}\n"
    (directory / "sphere.mtl").write_text(materials)
    path = write_sphere_obj(directory / "sphere.obj", 4, ["mtllib sphere.mtl", "usemtl surface"])
    floor = "v -3 -1 3\nv 3 -1 3\nv 0 -1 -3\nf -3 -2 -1\n"
    light = "usemtl light\nv 1 2 1\nv 2 2 0\nv 2 2 1\nf -3 -2 -1\n"
    path.write_text(path.read_text() + floor + light)
    return [path, "--eye=0,1,4", "--target=0,0,0", "--fov=40"]


def get_grid_position(index, column_count):
    return [2.2 * (index % column_count), 2.2 * (index // column_count), -0.25 * (index % 3)]


def write_gltf(directory, materials, cell_count=4, instance_count=1):
    """Writes `instance_count` spheres for each material, a point light and a spot light.

    Returns the arguments that render them.
    """
    positions, uvs, triangles = make_sphere(cell_count)
    colors = np.column_stack([0.5 + 0.5 * np.abs(positions), 1 - 0.5 * uvs[:, 0]])
    document = {"asset": {"version": "2.0"}, "buffers": [], "bufferViews": [], "accessors": []}

    def add_accessor(values):
        index = len(document["accessors"])
        is_scalar = values.ndim == 1
        data = values.astype("<u4" if is_scalar else "<f4").tobytes()
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        document["buffers"].append({"uri": uri, "byteLength": len(data)})
        document["bufferViews"].append({"buffer": index, "byteLength": len(data)})
        layout = (5125, "SCALAR") if is_scalar else (5126, f"VEC{values.shape[1]}")
        document["accessors"].append(
            {"bufferView": index, "count": len(values), "componentType": layout[0]}
            | {"type": layout[1]}
        )
        return index

    attributes = {"POSITION": positions, "NORMAL": positions, "TEXCOORD_0": uvs}
    attributes |= {"TEXCOORD_1": 3 * uvs, "COLOR_0": colors}
    primitive = {
        "attributes": {name: add_accessor(values) for name, values in attributes.items()},
        "indices": add_accessor(triangles.ravel()),
    }
    sphere_count = len(materials) * instance_count
    column_count = int(np.ceil(np.sqrt(sphere_count)))
    nodes = [
        {
            "mesh": i % len(materials),
            "translation": get_grid_position(i, column_count),
            "scale": [1, 1 - 0.125 * (i % 3), 1],
        }
        for i in range(sphere_count)
    ]
    lights = [
        {"type": "point", "intensity": 9000},
        {"type": "spot", "intensity": 20000, "spot": {}},
    ]
    nodes += [
        {"translation": [3 * i, 2, 4], "extensions": {"KHR_lights_punctual": {"light": i}}}
        for i in range(len(lights))
    ]
    document |= {
        "images": [{"uri": "color.png"}, {"uri": "normal.png"}],
        "textures": [{"source": 0}, {"source": 1}],
        "materials": materials,
        "meshes": [{"primitives": [primitive | {"material": i}]} for i in range(len(materials))],
        "nodes": nodes,
        "scenes": [{"nodes": list(range(len(nodes)))}],
        "extensions": {"KHR_lights_punctual": {"lights": lights}},
    }
    path = directory / "model.gltf"
    path.write_text(json.dumps(document))
    center = column_count - 1
    camera = [f"--eye={center},{center},{3 * column_count}", f"--target={center},{center},0"]
    return [path, *camera, "--fov=40", "--env=environment.png"]


def make_material(roughness=0.4, metallic=0.0, extensions=None, **properties):
    factors = {"roughnessFactor": roughness, "metallicFactor": metallic}
    return properties | {
        "pbrMetallicRoughness": factors | {"baseColorTexture": {"index": 0}},
        "extensions": {f"KHR_materials_{k}": v for k, v in (extensions or {}).items()},
    }


MODEL_MATERIALS = [
    make_material(),
    make_material(0.1, 1.0),
    make_material(normalTexture={"index": 1, "texCoord": 1}),
    make_material(alphaMode="MASK", doubleSided=True),
    make_material(alphaMode="BLEND"),
    make_material(emissiveFactor=[1, 0.5, 0.25], emissiveTexture={"index": 0}),
    make_material(extensions={"unlit": {}}),
]
CLEARCOAT = {"clearcoatFactor": 1, "clearcoatRoughnessFactor": 0.1}
COATED_MATERIALS = [
    make_material(extensions={"clearcoat": CLEARCOAT}),
    make_material(extensions={"clearcoat": CLEARCOAT | {"clearcoatNormalTexture": {"index": 1}}}),
    make_material(extensions={"sheen": {"sheenColorFactor": [1, 0.5, 1]}}),
    make_material(0.2, extensions={"transmission": {"transmissionFactor": 1}}),
]
THIN_GLASS_MATERIALS = [
    make_material(0.05, extensions={"transmission": {"transmissionFactor": 1}}),
    *COATED_MATERIALS[:2],
]
VOLUME = {"thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": [0.9, 0.5, 0.3]}
GLASS_AND_ANISOTROPIC_MATERIALS = [
    make_material(0.2, extensions={"transmission": {"transmissionFactor": 1}, "volume": VOLUME}),
    make_material(0.3, 1.0, {"anisotropy": {"anisotropyStrength": 0.8, "anisotropyRotation": 1}}),
    *COATED_MATERIALS[:2],
]


def make_bitmap(name, filename):
    return (
        f'<texture type="bitmap" name="{name}"><string name="filename" value="{filename}"/>'
        '<boolean name="raw" value="true"/></texture>'
    )


DIFFUSE = '<bsdf type="diffuse"/>'
COPPER = '<bsdf type="roughconductor"><string name="material" value="Cu"/></bsdf>'
ANALYTIC_BSDFS = [
    f'<bsdf type="diffuse">{make_bitmap("reflectance", "color.png")}</bsdf>',
    COPPER,
    '<bsdf type="plastic"/>',
    '<bsdf type="dielectric"/>',
    '<bsdf type="thindielectric"/>',
    f'<bsdf type="mask">{make_bitmap("opacity", "height.png")}{DIFFUSE}</bsdf>',
]
NESTED_BSDFS = [
    f'<bsdf type="normalmap">{make_bitmap("normalmap", "normal.png")}{COPPER}</bsdf>',
    f'<bsdf type="bumpmap">{make_bitmap("height", "height.png")}'
    f'<float name="scale" value="0.05"/>{DIFFUSE}</bsdf>',
    f'<bsdf type="blendbsdf"><float name="weight" value="0.4"/>{DIFFUSE}{COPPER}</bsdf>',
    f'<bsdf type="twosided">{COPPER}{DIFFUSE}</bsdf>',
    '<bsdf type="principled"><float name="clearcoat" value="1"/>'
    '<float name="spec_trans" value="0.5"/><float name="anisotropic" value="0.5"/></bsdf>',
    ANALYTIC_BSDFS[-1],
]
MITSUBA_SCENE = """<scene version="3.0.0">
  <integrator type="path">
    <integer name="max_depth" value="6"/><boolean name="hide_emitters" value="{hide_emitters}"/>
  </integrator>
  <sensor type="perspective">
    <float name="fov" value="50"/><float name="far_clip" value="10"/>
    <transform name="to_world">
      <lookat origin="2, 1, 8" target="2.2, 1, 0" up="0, 1, 0"/>
    </transform>
    <film type="hdrfilm"><rfilter type="gaussian"/></film>
  </sensor>
  <emitter type="envmap"><string name="filename" value="environment.png"/></emitter>
  <emitter type="spot">
    <transform name="to_world"><lookat origin="0, 4, 5" target="2, 1, 0" up="0, 1, 0"/></transform>
    <rgb name="intensity" value="40"/>
  </emitter>
  <shape type="sphere">
    <point name="center" value="1.5, 1, 3"/><float name="radius" value="0.4"/>
    <emitter type="area"><rgb name="radiance" value="9, 6, 3"/></emitter>
  </shape>
  <shape type="rectangle">
    <transform name="to_world">
      <scale value="9"/><rotate x="1" angle="-90"/><translate y="-1"/>
    </transform>
  </shape>
  {shapes}
</scene>
"""


def write_mitsuba(directory, bsdfs, hide_emitters=False):
    """Writes a smooth-shaded sphere mesh for each BSDF. The far plane clips the floor."""
    write_sphere_obj(directory / "sphere.obj", 3)
    shapes = [
        '<shape type="obj"><string name="filename" value="sphere.obj"/><transform name="to_world">'
        '<translate value="{:.2f}, {:.2f}, {:.2f}"/></transform>{}</shape>'.format(
            *get_grid_position(i, 3), bsdf
        )
        for i, bsdf in enumerate(bsdfs)
    ]
    path = directory / "scene.xml"
    path.write_text(
        MITSUBA_SCENE.format(shapes="\n".join(shapes), hide_emitters=str(hide_emitters).lower())
    )
    return [path]
