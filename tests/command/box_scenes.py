"""Writes glTF scenes made of squares and boxes, whose images have analytic values."""

import base64
import json

import numpy as np
from pinned_scenes import make_grid


def make_square(cell_count=1):
    """Returns the triangles of the square from -1 to 1 in x and y, facing +z."""
    uvs, triangles = make_grid(cell_count)
    return np.column_stack([2 * uvs - 1, np.zeros(len(uvs))])[triangles]


def make_box():
    """Returns the triangles of the cube from -1 to 1, facing outward."""
    face = make_square() + np.array([0, 0, 1])
    faces = [np.roll(face * [sign, 1, sign], axis, 2) for sign in (1, -1) for axis in range(3)]
    return np.concatenate(faces)


def make_material(color=(1, 1, 1), alpha=1, roughness=1, properties=None, **extensions):
    """Each keyword is the suffix of a KHR_materials extension."""
    factors = {"baseColorFactor": [*color, alpha], "metallicFactor": 0}
    return {
        "pbrMetallicRoughness": factors | {"roughnessFactor": roughness},
        "alphaMode": "OPAQUE" if alpha == 1 else "BLEND",
        "extensions": {f"KHR_materials_{name}": value for name, value in extensions.items()},
    } | (properties or {})


def make_diffuse(color, **properties):
    return make_material(color, properties=properties, specular={"specularFactor": 0})


def make_glass(color=(1, 1, 1), ior=1.5, roughness=0, **arguments):
    transmission = {"transmissionFactor": 1}
    return make_material(
        color, roughness=roughness, transmission=transmission, ior={"ior": ior}, **arguments
    )


def make_node(center=(0, 0, 0), scale=(1, 1, 1)):
    return {"translation": list(center), "scale": list(scale)}


def write_scene(path, objects, lights=()):
    """`objects` holds (triangles, material, *nodes), and `lights` holds (light, node)."""
    names = ("buffers", "bufferViews", "accessors", "materials", "meshes", "nodes")
    document = {name: [] for name in names}
    for index, (triangles, material, *nodes) in enumerate(objects):
        data = triangles.astype("<f4").tobytes()
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        document["buffers"].append({"uri": uri, "byteLength": len(data)})
        document["bufferViews"].append({"buffer": index, "byteLength": len(data)})
        document["accessors"].append(
            {"bufferView": index, "count": len(data) // 12, "componentType": 5126, "type": "VEC3"}
        )
        document["materials"].append(material)
        primitive = {"attributes": {"POSITION": index}, "material": index}
        document["meshes"].append({"primitives": [primitive]})
        document["nodes"] += [node | {"mesh": index} for node in nodes]
    for index, (_, node) in enumerate(lights):
        document["nodes"].append(node | {"extensions": {"KHR_lights_punctual": {"light": index}}})
    document["extensions"] = {"KHR_lights_punctual": {"lights": [light for light, _ in lights]}}
    document["scenes"] = [{"nodes": list(range(len(document["nodes"])))}]
    path.write_text(json.dumps(document | {"asset": {"version": "2.0"}}))
    return path
