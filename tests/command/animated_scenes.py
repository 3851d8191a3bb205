"""A small animated glTF scene."""

import base64
import json
from pathlib import Path
from typing import Any

import numpy as np


def write_animated_scene(path: Path, morph_scale: float = 1) -> Path:
    """Writes a skinned and morphed sheet, a rigid one, a static one and a camera.

    The sheets are unlit, with smooth vertex colors. The animation "move" lasts one second, and
    "pan" moves only the camera.
    """
    accessors: list[dict[str, Any]] = []
    views: list[dict[str, int]] = []
    data = bytearray()

    def add_accessor(values: Any, kind: str, dtype: str = "<f4") -> int:
        array = np.asarray(values, dtype)
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": array.nbytes})
        data.extend(array.tobytes())
        component_type = {"<f4": 5126, "<u4": 5125, "<u2": 5123}[dtype]
        accessors.append(
            {
                "bufferView": len(views) - 1,
                "componentType": component_type,
                "count": len(array),
                "type": kind,
            }
        )
        return len(accessors) - 1

    def make_animation(name: str, *channels: tuple[int, str, str, Any]) -> dict[str, Any]:
        times = add_accessor([0, 1], "SCALAR")
        return {
            "name": name,
            "samplers": [
                {"input": times, "output": add_accessor(values, kind)}
                for _, _, kind, values in channels
            ],
            "channels": [
                {"sampler": i, "target": {"node": node, "path": target}}
                for i, (node, target, _, _) in enumerate(channels)
            ],
        }

    v, u = np.mgrid[0:1:7j, 0:1:7j].reshape(2, -1)
    zero = 0 * u
    corners = [i for i in range(42) if i % 7 != 6]
    halves = [[[i, i + 1, i + 8] for i in corners], [[i, i + 8, i + 7] for i in corners]]
    attributes = {
        "POSITION": add_accessor(np.c_[u, v, zero], "VEC3"),
        "COLOR_0": add_accessor(np.c_[u, v, 1 - u * v], "VEC3"),
        "JOINTS_0": add_accessor(np.c_[zero, zero + 1, zero, zero], "VEC4", "<u2"),
        "WEIGHTS_0": add_accessor(np.c_[1 - v, v, zero, zero], "VEC4"),
    }
    targets = [{"POSITION": add_accessor(np.c_[zero, u * u / 2, u * v] * morph_scale, "VEC3")}]
    primitives = [
        {
            "attributes": attributes,
            "indices": add_accessor(np.ravel(half), "SCALAR", "<u4"),
            "material": 0,
            "targets": targets,
        }
        for half in halves
    ]
    rotations = [[0, 0, 0, 1], [0, 0, 0.28, 0.96]]
    animations = [
        make_animation(
            "move",
            (2, "rotation", "VEC4", rotations),
            (0, "weights", "SCALAR", [0, 1]),
            (3, "translation", "VEC3", [[-1.6, 0, 0], [-2, 0.5, 0]]),
            (3, "scale", "VEC3", [[1, 1, 1], [1, 1.5, 1]]),
            (5, "translation", "VEC3", [[0, 0.3, 5], [0.4, 0.1, 4.8]]),
        ),
        make_animation("pan", (5, "rotation", "VEC4", [[0, 0, 0, 1], [0, 0.1, 0, 0.995]])),
    ]
    document = {
        "asset": {"version": "2.0"},
        "nodes": [
            {"name": "skinned", "mesh": 0, "skin": 0},
            {"children": [2]},
            {},
            {"name": "rigid", "mesh": 0, "translation": [-1.6, 0, 0]},
            {"name": "static", "mesh": 0, "translation": [-0.5, -1.3, 0]},
            {"camera": 0, "translation": [0, 0.3, 5]},
        ],
        "meshes": [{"primitives": primitives}],
        "skins": [{"joints": [1, 2]}],
        "materials": [{"doubleSided": True, "extensions": {"KHR_materials_unlit": {}}}],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 0.8}}],
        "animations": animations,
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [
            {"byteLength": len(data), "uri": "data:;base64," + base64.b64encode(data).decode()}
        ],
    }
    path.write_text(json.dumps(document))
    return path
