"""The manual's examples and the benchmark."""

import importlib
import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from PIL import Image

pytestmark = pytest.mark.filterwarnings("ignore:rendering on the CPU")


def test_parameter_study(root, run_python, tmp_path):
    run_python(root / "docs/examples/parameter_study.py", tmp_path, "--size=12")
    assert len({Image.open(path).tobytes() for path in tmp_path.glob("*.png")}) == 6


def test_simulator_poses(root, run_python):
    output = run_python(root / "docs/examples/simulator_poses.py", "--worlds=3", "--size=24").stdout
    depths = [float(line.split()[-1]) for line in output.splitlines()]
    assert len(depths) == 5
    assert 2.5 < depths[0] < depths[-1] < 3.5  # the spheres fall away from the camera


def test_training_images_do_not_depend_on_the_worker(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "docs/examples")
    example = importlib.import_module("training_images")
    dataset = example.RandomViews(root / "scenes/cornell/box.obj", item_count=3, size=12)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        image, mask = pool.submit(dataset.__getitem__, 2).result()
    assert not np.array_equal(dataset[0][0], image)
    assert np.array_equal(dataset[2][0], image)
    assert (image.shape, image.dtype) == ((12, 12, 3), np.uint8)
    assert 0 < mask.mean() < 1


def test_training_images_in_a_data_loader(root, run_python):
    pytest.importorskip("torch")
    script, model = root / "docs/examples/training_images.py", root / "scenes/cornell/box.obj"
    output = run_python(script, model, "--count=16", "--size=8").stdout
    assert output.count("images [8, 8, 8, 3]") == 2


def test_benchmark_of_views(root, run_python):
    script, model = root / "tools/benchmark_python.py", root / "scenes/cornell/box.obj"
    flags = ["--device=cpu", "--size=4", "--count=2", "--repeat=1"]
    rows = map(json.loads, run_python(script, "views", model, *flags).stdout.splitlines())
    assert [row["spp"] for row in rows if row["images_per_second"] > 0] == [16, 1]
