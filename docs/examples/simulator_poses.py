"""Renders color and depth for many simulated worlds at once, each with its own poses."""

import argparse
from typing import Any

import numpy as np
import tiletrace
from numpy.typing import NDArray

GRAVITY = 9.81
TIME_STEP = 0.1
RADIUS = 0.2


def make_poses(positions: NDArray[Any]) -> NDArray[Any]:
    poses = np.tile(np.eye(4), (len(positions), 1, 1))
    poses[:, :3, 3] = positions
    return poses


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--worlds", type=int, default=256)
parser.add_argument("--size", type=int, default=128)
arguments = parser.parse_args()

scene = tiletrace.Scene(size=arguments.size, spp=4, max_bounces=2, passes=["depth", "object"])
corners = [(-3, 0, 3), (3, 0, 3), (3, 0, -3), (-3, 0, -3)]
scene.add_mesh(corners, [(0, 1, 2), (0, 2, 3)], name="table")
scene.add_points([(0, 0, 0)], radius=RADIUS, colors=[(0.8, 0.1, 0.1)], name="sphere")
cameras = [tiletrace.Camera(eye=(0, 1.5, 3), target=(0, 0.6, 0))] * arguments.worlds

# The simulator drops one sphere in each world. Its state could equally be a tensor on the GPU.
positions = np.random.default_rng(0).uniform((-0.5, 0.5, -0.5), (0.5, 1.2, 0.5), (len(cameras), 3))
speed = 0.0
for step in range(5):
    views = scene.render_views(cameras, transforms={"sphere": make_poses(positions)})
    ids = {name: object_id for object_id, name in views.object_names.items()}
    # torch.from_dlpack(views.depth) would leave the N x H x W values on the GPU.
    depths = np.asarray(views.depth)[np.asarray(views.object) == ids["sphere"]]
    print(f"step {step}: color {views.color.shape}, mean depth of the spheres {depths.mean():.3f}")
    speed += GRAVITY * TIME_STEP
    positions[:, 1] = np.maximum(positions[:, 1] - speed * TIME_STEP, RADIUS)
