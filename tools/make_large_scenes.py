#!/usr/bin/env python3
"""Writes one height field as OBJ, binary PLY, binary STL and GLB, for timing the importers."""

import argparse
import json
import math
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
ROWS_PER_WRITE = 1 << 16


@dataclass
class Surface:
    positions: Array
    normals: Array
    uvs: Array
    triangles: Array


def make_surface(triangle_count: int) -> Surface:
    """A height field over [-1, 1] in x and z, facing +y."""
    cell_count = math.ceil(math.sqrt(triangle_count / 2))
    coordinates = np.linspace(0, 1, cell_count + 1, dtype=np.float32)
    u, v = (grid.ravel() for grid in np.meshgrid(coordinates, coordinates))
    x, z = 2 * u - 1, 2 * v - 1
    y, slope_x, slope_z = np.zeros((3, x.size), np.float32)
    for frequency, amplitude in ((5, 0.12), (23, 0.02), (131, 0.003)):
        a, b = frequency * x, frequency * z
        y += amplitude * np.sin(a) * np.sin(b)
        slope_x += amplitude * frequency * np.cos(a) * np.sin(b)
        slope_z += amplitude * frequency * np.sin(a) * np.cos(b)
    normals = np.column_stack([-slope_x, np.ones_like(y), -slope_z])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)

    row_length = cell_count + 1
    corners = (
        np.arange(row_length * cell_count, dtype=np.uint32)
        .reshape(cell_count, row_length)[:, :-1]
        .reshape(-1, 1)
    )
    offsets = np.array([0, row_length, 1, 1, row_length, row_length + 1], np.uint32)
    triangles = (corners + offsets).reshape(-1, 3)[:triangle_count]
    return Surface(np.column_stack([x, y, z]), normals, np.column_stack([u, v]), triangles)


def iterate_chunks(rows: Array) -> Iterator[Array]:
    for start in range(0, len(rows), ROWS_PER_WRITE):
        yield rows[start : start + ROWS_PER_WRITE]


# Text is built as character arrays with one row per line, because formatting each number in Python
# would take minutes. Rows are padded with NUL bytes, which are removed on output.


def repeat_text(text: str, row_count: int) -> Array:
    return np.broadcast_to(np.frombuffer(text.encode(), np.uint8), (row_count, len(text)))


def format_digits(values: Array, min_width: int) -> Array:
    width = max(min_width, len(str(values.max())))
    result = np.empty((len(values), width), np.uint8)
    for position in range(width):
        is_significant = (values > 0) | (position < min_width)
        values, digit = np.divmod(values, 10)
        result[:, -1 - position] = (digit + ord("0")) * is_significant
    return result


def format_decimal(values: Array) -> list[Array]:
    integer, fraction = np.divmod(np.rint(np.abs(values) * 1e6).astype(np.uint32), 10**6)
    sign = ((values < 0) * ord("-")).astype(np.uint8)[:, np.newaxis]
    return [
        sign,
        format_digits(integer, 1),
        repeat_text(".", len(values)),
        format_digits(fraction, 6),
    ]


def format_face_corner(indices: Array) -> list[Array]:
    index, slash = format_digits(indices + 1, 1), repeat_text("/", len(indices))
    return [index, slash, index, slash, index]


def encode_obj_lines(
    keyword: str, rows: Array, format_values: Callable[[Array], list[Array]]
) -> Iterator[bytes]:
    for chunk in iterate_chunks(rows):
        columns = [repeat_text(keyword, len(chunk))]
        for values in chunk.T:
            columns += [repeat_text(" ", len(chunk)), *format_values(values)]
        yield np.hstack([*columns, repeat_text("\n", len(chunk))]).tobytes().replace(b"\0", b"")


def encode_obj(surface: Surface) -> Iterator[bytes]:
    yield from encode_obj_lines("v", surface.positions, format_decimal)
    yield from encode_obj_lines("vt", surface.uvs, format_decimal)
    yield from encode_obj_lines("vn", surface.normals, format_decimal)
    yield from encode_obj_lines("f", surface.triangles, format_face_corner)


def encode_ply(surface: Surface) -> Iterator[bytes]:
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(surface.positions)}",
        *(f"property float {name}" for name in ("x", "y", "z", "nx", "ny", "nz", "u", "v")),
        f"element face {len(surface.triangles)}",
        "property list uchar uint vertex_indices",
        "end_header\n",
    ]
    yield "\n".join(header).encode()
    yield np.hstack([surface.positions, surface.normals, surface.uvs]).astype("<f4").tobytes()
    for triangles in iterate_chunks(surface.triangles):
        faces = np.empty(len(triangles), [("length", "u1"), ("indices", "<u4", 3)])
        faces["length"], faces["indices"] = 3, triangles
        yield faces.tobytes()


def encode_stl(surface: Surface) -> Iterator[bytes]:
    yield struct.pack("<80sI", b"bumpy surface", len(surface.triangles))
    layout = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
    for triangles in iterate_chunks(surface.triangles):
        facets = np.zeros(len(triangles), layout)
        facets["corners"] = surface.positions[triangles]
        yield facets.tobytes()


def encode_glb(surface: Surface, png: bytes = b"") -> Iterator[bytes]:
    gl_types = {"uint32": 5125, "float32": 5126}
    arrays = [surface.positions, surface.normals, surface.uvs, surface.triangles.ravel()]
    buffers = [array.tobytes() for array in arrays] + ([png] if png else [])
    offsets = list(accumulate(map(len, buffers), initial=0))
    size = offsets[-1] + -offsets[-1] % 4
    views = [{"buffer": 0, "byteOffset": a, "byteLength": b - a} for a, b in pairwise(offsets)]
    accessors: list[dict[str, Any]] = [
        {"bufferView": i, "componentType": gl_types[a.dtype.name], "count": len(a), "type": kind}
        for i, (a, kind) in enumerate(zip(arrays, ["VEC3", "VEC3", "VEC2", "SCALAR"], strict=True))
    ]
    accessors[0]["min"] = surface.positions.min(axis=0).tolist()
    accessors[0]["max"] = surface.positions.max(axis=0).tolist()
    attributes = {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}
    document: dict[str, Any] = {
        "asset": {"version": "2.0"},
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": attributes, "indices": 3, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": size}],
    }
    if png:
        document["images"] = [{"bufferView": len(arrays), "mimeType": "image/png"}]
        document["textures"] = [{"source": 0}]
        document["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = {"index": 0}
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    yield struct.pack("<4sII", b"glTF", 2, 28 + len(text) + size)
    yield struct.pack("<I4s", len(text), b"JSON") + text
    yield struct.pack("<I4s", size, b"BIN")
    yield from [*buffers, bytes(size - offsets[-1])]


ENCODERS = {"obj": encode_obj, "ply": encode_ply, "stl": encode_stl, "glb": encode_glb}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--triangles", type=int, default=10_000_000)
    parser.add_argument("--formats", nargs="+", choices=ENCODERS, default=list(ENCODERS))
    arguments = parser.parse_args()
    if arguments.triangles < 1:
        parser.error("--triangles must be at least 1")

    surface = make_surface(arguments.triangles)
    arguments.directory.mkdir(parents=True, exist_ok=True)
    for extension in arguments.formats:
        path = arguments.directory / f"surface-{arguments.triangles}.{extension}"
        temporary = path.with_name(path.name + ".tmp")
        with temporary.open("wb") as file:
            file.writelines(ENCODERS[extension](surface))
        temporary.replace(path)
        print(f"{path}: {path.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
