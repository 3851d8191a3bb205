"""Small scenes whose pixels are known analytically."""

import numpy as np
import tiletrace

# A square of side 2 in the plane z = 0, facing +z.
VERTICES = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], np.float32)
FACES = np.array([(0, 1, 2), (0, 2, 3)])
UVS = np.array([(0, 1), (1, 1), (1, 0), (0, 0)], np.float32)


def make_scene(device="cpu", **options):
    """An empty scene, whose 8x8 image covers -2 to 2 in x and y from z = 5."""
    camera = {"size": 8, "spp": 4, "eye": (0, 0, 5), "target": (0, 0, 0), "ortho": 4}
    return tiletrace.Scene(device=device, **camera | options)


def make_quad_scene(device="cpu", **options):
    scene = make_scene(device, **options)
    scene.add_mesh(VERTICES, FACES, uvs=UVS, name="quad")
    return scene


def make_translation(x=0, y=0, z=0):
    matrix = np.eye(4)
    matrix[:3, 3] = x, y, z
    return matrix


def render_pass(scene, name, **options):
    return np.asarray(scene.render_image(passes=[name], **options).passes[name])


def render_color(scene, **options):
    return np.asarray(scene.render_image(**options).color)
