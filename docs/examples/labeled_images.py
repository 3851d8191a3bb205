"""Writes images of ten randomly placed models under random lights, with COCO and BOP labels."""

import argparse
from pathlib import Path

import numpy as np
import tiletrace

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", type=Path, help="a new or empty directory")
parser.add_argument("models", type=Path, nargs="+", help="each file is a category")
parser.add_argument("--count", type=int, default=1000)
parser.add_argument("--size", default="640x480")
parser.add_argument("--spp", type=int, default=64)
arguments = parser.parse_args()

rng = np.random.default_rng(0)
scene = tiletrace.Scene(size=arguments.size, spp=arguments.spp, env=0.3, floor=0.5, floor_height=0)
files = arguments.models * -(-10 // len(arguments.models))  # at least ten objects
objects = [scene.add_model(file, size=0.2, on_floor=True) for file in files]
heights = [item.transform[1, 3] for item in objects]
lights = [scene.add_light("point") for _ in range(2)]
cells = 0.3 * np.mgrid[-1.5:2, -1:2].reshape(2, -1).T  # one object in each prevents intersections

with tiletrace.DatasetWriter(
    arguments.output, categories=sorted({file.stem for file in files})
) as dataset:
    for image_index in range(arguments.count):
        for item in objects:
            item.visible = False
        indices = rng.choice(len(objects), 10, replace=False)
        for index, (x, z) in zip(indices, rng.choice(cells, 10, replace=False), strict=True):
            angle = rng.uniform(0, 2 * np.pi)
            c, s, y = np.cos(angle), np.sin(angle), heights[index]
            objects[index].transform = [[c, 0, s, x], [0, 1, 0, y], [-s, 0, c, z], [0, 0, 0, 1]]
            objects[index].visible = True
        for light in lights:
            light.position = rng.uniform((-2, 1.5, -2), (2, 3, 2))
            light.strength = rng.uniform(3, 10) * rng.uniform(0.7, 1, 3)
        azimuth = rng.uniform(0, 2 * np.pi)
        eye = (1.4 * np.sin(azimuth), rng.uniform(0.5, 1.4), 1.4 * np.cos(azimuth))
        dataset.add_image(scene, eye=eye, target=(0, 0, 0), seed=image_index)
