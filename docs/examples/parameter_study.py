"""Renders a sphere at several roughness and metallic values, and writes one image for each."""

import argparse
from pathlib import Path

import tiletrace

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output_directory", type=Path)
parser.add_argument("--size", type=int, default=256)
arguments = parser.parse_args()
arguments.output_directory.mkdir(parents=True, exist_ok=True)

scene = tiletrace.Scene(size=arguments.size, spp=64, eye=(0, 2.2, 4), target=(0, 0.9, 0))
corners = [(-20, 0, 20), (20, 0, 20), (20, 0, -20), (-20, 0, -20)]
floor_material = scene.add_material("floor", base_color=0.5, roughness=1)
scene.add_mesh(corners, [(0, 1, 2), (0, 2, 3)], material=floor_material)
material = scene.add_material("sample", base_color=(0.9, 0.4, 0.1))
scene.add_points([(0, 1, 0)], radius=1, material=material)

for metallic in (0, 1):
    for roughness in (0.05, 0.3, 0.8):
        material.set_parameters(metallic=metallic, roughness=roughness)
        name = f"metallic_{metallic}_roughness_{roughness}.png"
        scene.render_image().write_image(arguments.output_directory / name)
