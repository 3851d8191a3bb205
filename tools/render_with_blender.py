#!/usr/bin/env python3
"""Renders a glTF model with Cycles from the cameras of a transforms.json that has +z up.

It needs the bpy package, and is the peer of benchmark_batch.py.
"""

import argparse
import json
import math
import sys
from pathlib import Path
from typing import Any

import bpy
from mathutils import Matrix  # bpy provides it


def select_device(scene: Any, device_type: str) -> None:
    if device_type == "CPU":
        return
    preferences = bpy.context.preferences.addons["cycles"].preferences
    preferences.compute_device_type = device_type
    devices = preferences.get_devices_for_type(device_type)
    gpus = [device for device in devices if device.type == device_type]
    if not gpus:
        sys.exit(f"Blender has no {device_type} device")
    for device in devices:
        device.use = device == gpus[0]
    scene.cycles.device = "GPU"


def import_model(path: Path, transforms: dict[str, Any]) -> None:
    bpy.ops.import_scene.gltf(filepath=str(path))
    to_world = Matrix.Translation(transforms["offset"]) @ Matrix.Scale(transforms["scale"], 4)
    for item in bpy.context.scene.objects:
        if item.parent is None:
            item.matrix_world = to_world @ item.matrix_world


def set_environment(scene: Any, path: Path) -> None:
    scene.world = bpy.data.worlds.new("environment")
    scene.world.use_nodes = True
    tree = scene.world.node_tree
    texture = tree.nodes.new("ShaderNodeTexEnvironment")
    texture.image = bpy.data.images.load(str(path))
    texture.texture_mapping.rotation.z = math.pi / 2  # matches tiletrace's orientation
    tree.links.new(texture.outputs["Color"], tree.nodes["Background"].inputs["Color"])


def configure_cycles(scene: Any, arguments: argparse.Namespace) -> None:
    scene.render.engine = "CYCLES"
    select_device(scene, arguments.device)
    scene.render.use_persistent_data = True
    scene.render.film_transparent = True
    scene.view_settings.view_transform = "Standard"
    scene.cycles.samples = arguments.spp
    scene.cycles.max_bounces = arguments.max_bounces - 1  # Cycles' 0 is direct lighting
    scene.cycles.use_denoising = False


def render_views(scene: Any, transforms: dict[str, Any], output_directory: Path) -> None:
    scene.render.resolution_x, scene.render.resolution_y = transforms["w"], transforms["h"]
    scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.data.sensor_fit = "HORIZONTAL"
    scene.camera.data.angle = transforms["camera_angle_x"]
    for index, frame in enumerate(transforms["frames"]):
        scene.camera.matrix_world = Matrix(frame["transform_matrix"])
        scene.render.filepath = str(output_directory / f"{index:03}.png")
        bpy.ops.render.render(write_still=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "transforms", "environment", "output_directory"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--spp", type=int, required=True)
    parser.add_argument("--max-bounces", type=int, required=True)
    parser.add_argument("--device", type=str.upper, choices=["CPU", "CUDA", "OPTIX"], required=True)
    arguments = parser.parse_args()
    transforms = json.loads(arguments.transforms.read_text())
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene = bpy.context.scene
    configure_cycles(scene, arguments)
    import_model(arguments.model, transforms)
    set_environment(scene, arguments.environment)
    render_views(scene, transforms, arguments.output_directory)


if __name__ == "__main__":
    main()
