"""Minimal scenes that reference one file, for the tests of the read policy."""

import base64
import json
import struct
from pathlib import Path

RED = b"P6 1 1 255 \xff\x00\x00"
GREEN = b"P6 1 1 255 \x00\xff\x00"
SMALL_OPTIONS = ("--size=8x8", "--spp=2", "--device=cpu")
QUAD = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nusemtl m\nf 1/1 2/1 3/1 4/1\n"
POSITIONS = struct.pack("<9f", -1, -1, 0, 1, -1, 0, 0, 1, 0)


def write_file(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def create_link(path: Path, target: Path | str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
    return path


def write_obj(directory: Path, image: object) -> Path:
    write_file(directory / "model.mtl", f"newmtl m\nmap_Kd {image}\n")
    return write_mtllib(directory, "model.mtl")


def write_mtllib(directory: Path, library: object) -> Path:
    return write_file(directory / "model.obj", f"mtllib {library}\n{QUAD}")


def write_ply(directory: Path, image: object, uv_names: str = "st") -> Path:
    properties = "".join(f"property float {name}\n" for name in "xyz" + uv_names)
    return write_file(
        directory / "model.ply",
        f"ply\nformat ascii 1.0\ncomment TextureFile {image}\nelement vertex 3\n{properties}"
        "element face 1\nproperty list uchar int vertex_indices\nend_header\n"
        "-1 -1 0 0 0\n1 -1 0 0 0\n0 1 0 0 0\n3 0 1 2\n",
    )


def write_gltf(directory: Path, image: object = None, buffer: object = None) -> Path:
    embedded = "data:application/octet-stream;base64," + base64.b64encode(POSITIONS).decode()
    accessor = {"bufferView": 0, "componentType": 5126, "count": 3}
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "material": 0}
    material = {"metallicFactor": 0} | ({"baseColorTexture": {"index": 0}} if image else {})
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"pbrMetallicRoughness": material}],
        "textures": [{"source": 0}] if image else [],
        "images": [{"uri": str(image)}] if image else [],
        "accessors": [accessor | {"type": "VEC3"}, accessor | {"type": "VEC2"}],
        "bufferViews": [{"buffer": 0, "byteLength": len(POSITIONS)}],
        "buffers": [{"uri": str(buffer or embedded), "byteLength": len(POSITIONS)}],
    }
    return write_file(directory / "model.gltf", json.dumps(document))


def write_xml(directory: Path, elements: str, name: str = "model.xml") -> Path:
    return write_file(directory / name, f'<scene version="3.0.0">{elements}</scene>')


def format_plugin(tag: str, plugin_type: str, filename: object, attributes: str = "") -> str:
    parameter = f'<string name="filename" value="{filename}"/>'
    return f'<{tag} type="{plugin_type}" {attributes}>{parameter}</{tag}>'


def format_textured_bsdf(image: object) -> str:
    texture = format_plugin("texture", "bitmap", image, 'name="reflectance"')
    return f'<bsdf type="diffuse">{texture}</bsdf>'


def write_mitsuba(directory: Path, image: object, prefix: str = "") -> Path:
    shape = f'<shape type="rectangle">{format_textured_bsdf(image)}</shape>'
    return write_xml(directory, f'{prefix}<emitter type="constant"/>{shape}')
