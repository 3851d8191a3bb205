"""DatasetWriter, and the label passes of a scene that is edited."""

import json

import numpy as np
import pytest
import tiletrace
from PIL import Image
from pycocotools.coco import COCO

pytestmark = pytest.mark.filterwarnings("ignore:rendering on the CPU", "ignore:__array__")

VIEW = {"eye": (0, 0, 5), "target": (0, 0, 0), "size": (16, 16), "spp": 1}


@pytest.fixture
def tetrahedron(tmp_path):
    path = tmp_path / "tetrahedron.obj"
    path.write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    return path


def test_labeled_images_example(root, run_python, tetrahedron, tmp_path):
    script, output = root / "docs/examples/labeled_images.py", tmp_path / "out"
    assert len(script.read_text().splitlines()) < 50
    models = (tetrahedron, root / "scenes/cornell/box.obj")
    run_python(script, output, *models, "--count=10", "--size=64x48", "--spp=1")
    coco = COCO(output / "coco_annotations.json")
    assert [category["name"] for category in coco.cats.values()] == ["box", "tetrahedron"]
    assert len({(output / image["file_name"]).read_bytes() for image in coco.imgs.values()}) == 10
    cameras = json.loads((output / "scene_camera.json").read_text())
    for view, poses in json.loads((output / "scene_gt.json").read_text()).items():
        names = [pose["object_name"] for pose in poses]
        assert len(names) == 10
        assert len(coco.imgToAnns[int(view)]) > 5
        for annotation in coco.imgToAnns[int(view)]:
            index = names.index(annotation["object_name"])
            pose, mask = poses[index], coco.annToMask(annotation)
            mask_file = output / f"mask_visib/{int(view):06}_{index:06}.png"
            assert np.array_equal(255 * mask, np.asarray(Image.open(mask_file)))
            ply = (output / f"models/obj_{pose['obj_id']:06}.ply").read_bytes()
            header, body = ply.split(b"end_header\n")
            vertex_count = int(header.split(b"element vertex ")[1].split()[0])
            vertices = np.frombuffer(body, "<f4", 3 * vertex_count).reshape(-1, 3)
            points = vertices @ np.reshape(pose["cam_R_m2c"], (3, 3)).T + pose["cam_t_m2c"]
            x, y, z = np.reshape(cameras[view]["cam_K"], (3, 3)) @ points.T
            for projected, pixels in zip((y / z, x / z), mask.nonzero(), strict=True):
                assert projected.min() <= pixels.min() <= pixels.max() <= projected.max()


def test_a_dataset_overwrites_nothing(tetrahedron, tmp_path):
    with pytest.raises(FileExistsError):
        tiletrace.DatasetWriter(tmp_path)
    with pytest.raises(tiletrace.UsageError, match="coco, bop"):
        tiletrace.DatasetWriter(tmp_path / "out", export="yolo")
    scene = tiletrace.load_scene(tetrahedron, **VIEW)
    with tiletrace.DatasetWriter(tmp_path / "out", export="coco") as dataset:
        dataset.add_image(scene)
    with pytest.raises(tiletrace.UsageError, match="closed"):
        dataset.add_image(scene)
    assert len(COCO(tmp_path / "out/coco_annotations.json").anns) == 1


def test_label_passes_follow_edits(tetrahedron, tmp_path, device):
    scene = tiletrace.Scene(device=device, env=1, **VIEW)
    model = scene.add_model(tetrahedron, name="die", category="toy")
    scene.render_image()
    model.transform = [[0, -2, 0, 1], [2, 0, 0, -1], [0, 0, 2, 0], [0, 0, 0, 1]]
    result = scene.render_image(passes=["object", "position", "object_position", "uv"])
    is_hit = np.asarray(result.object) == 1
    x, y, z = np.asarray(result.position)[is_hit].T
    expected = np.stack([y + 1, 1 - x, z], axis=-1) / 2
    assert np.allclose(np.asarray(result.object_position)[is_hit], expected, atol=1e-5)
    assert np.asarray(result.uv)[is_hit].max() > 0.5
    result.write_image(tmp_path / "a.png")
    labels = json.loads((tmp_path / "a_labels.json").read_text())
    assert labels["objects"] == [{"id": 1, "name": "die", "category": "toy"}]
