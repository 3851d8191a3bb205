"""Feeds a PyTorch DataLoader with randomized images of a model, and with their masks."""

import argparse
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import tiletrace
from numpy.typing import NDArray


class RandomViews:
    """A map-style dataset. Each item depends only on its index."""

    def __init__(self, model_path: Path, item_count: int, size: int) -> None:
        self.model_path = model_path
        self.item_count = item_count
        self.size = size

    @cached_property
    def scene(self) -> tiletrace.Scene:
        """Each worker loads its own scene, when it renders its first item."""
        scene = tiletrace.Scene(size=self.size, spp=16, passes=["object"])
        model = scene.add_model(self.model_path, name="model", size=1)
        model.material = scene.add_material("paint")
        scene.add_light("sun", name="sun", strength=3)
        return scene

    def __len__(self) -> int:
        return self.item_count

    def __getitem__(self, index: int) -> tuple[NDArray[Any], NDArray[Any]]:
        random = np.random.default_rng(index)
        scene = self.scene
        scene.materials["paint"].set_parameters(
            base_color=random.random(3), roughness=random.uniform(0.1, 1)
        )
        scene.lights["sun"].direction = (random.normal(), -1, random.normal())
        scene.set_environment(random.uniform(0, 0.6, (4, 8, 3)))
        camera = tiletrace.Camera(azimuth=random.uniform(0, 360), elevation=random.uniform(0, 60))
        result = scene.render_image(camera=camera, seed=index, dtype="uint8")
        return np.asarray(result.color), np.asarray(result.object) > 0


def run_example() -> None:
    from torch.utils.data import DataLoader

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--count", type=int, default=256)
    parser.add_argument("--size", type=int, default=128)
    arguments = parser.parse_args()
    dataset: Any = RandomViews(arguments.model, arguments.count, arguments.size)
    # A forked worker cannot use CUDA once its parent has.
    loader = DataLoader(dataset, batch_size=8, num_workers=2, multiprocessing_context="spawn")
    for images, masks in loader:
        print(f"images {list(images.shape)}, mask coverage {masks.float().mean():.2f}")


if __name__ == "__main__":
    run_example()
