"""`batch --export coco,bop`."""

import numpy as np
import pytest
from batches import read_statuses
from composed_scenes import BOX_CORNERS, format_table, write_composition
from PIL import Image
from pycocotools import mask as coco_masks
from pycocotools.coco import COCO
from renders import read_json

# pycocotools' decoder predates NumPy 2.
pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")

FRONT_CAMERA = format_table("camera", eye=[0, 0, 4], target=[0, 0, 0], fov=90)
BOXES = (
    format_table("object", file="box.obj", category="crate", size=2, rotation=[20, 40, 60],
                 position=[-1.5, 0.5, 0]),
    format_table("object", file="box.obj", category="mirrored crate", scale=[0.3, -0.5, 0.8],
                 position=[-2.5, -1.5, -4]),
    format_table("camera", eye=[0, 0, 5], target=[0, 0, 0], fov=50),
    format_table("camera", eye=[1, 4, -4], target=[0, 0, 0], up=[0.3, 1, 0], fov=50),
)  # fmt: skip


@pytest.fixture
def export(tiletrace, tmp_path):
    def run_batch(sections, *options, formats="coco,bop", expected_status=0):
        config = write_composition(tmp_path / "in/a.toml", *sections)
        options = ("--size=64x48", "--spp=1", "--env=1", f"--export={formats}", *options)
        result = tiletrace("batch", config, "-o", tmp_path / "out", *options)
        assert result.returncode == expected_status, result.stderr
        return tmp_path / "out/a", result.stderr

    return run_batch


def read_pixels(path):
    return np.asarray(Image.open(path))


def read_ply_vertices(path):
    header, body = path.read_bytes().split(b"end_header\n")
    vertex_count = int(header.split(b"element vertex ")[1].split()[0])
    return np.frombuffer(body, "<f4", 3 * vertex_count).reshape(-1, 3)


def test_coco_masks_equal_the_object_pass(export, device):
    directory, _ = export(BOXES, "--passes=object", "--device", device)
    coco = COCO(directory / "coco_annotations.json")
    assert sorted(coco.anns) == [1, 2, 3, 4]
    objects = {item["id"]: item for item in read_json(directory / "labels.json")["objects"]}
    for annotation in coco.anns.values():
        image_name = coco.imgs[annotation["image_id"]]["file_name"]
        ids = read_pixels(directory / image_name.replace(".png", "_object.png"))
        assert np.array_equal(coco.annToMask(annotation), ids == annotation["object_id"])
        assert annotation["bbox"] == coco_masks.toBbox(annotation["segmentation"]).tolist()
        assert annotation["area"] == coco_masks.area(annotation["segmentation"]) > 20
        category = coco.cats[annotation["category_id"]]["name"]
        assert category == objects[annotation["object_id"]]["category"]


@pytest.mark.parametrize("options", [(), ("--world-up=z", "--normalize", "--crop=8,4,50,40")])
def test_bop_poses_project_the_models_onto_their_masks(export, device, options):
    directory, _ = export(BOXES, "--device", device, *options)
    cameras = read_json(directory / "scene_camera.json")
    visibilities = read_json(directory / "scene_gt_info.json")
    frames = read_json(directory / "transforms.json")["frames"]
    models = read_json(directory / "models/models_info.json")
    assert list(cameras) == ["0", "1"]
    for view, poses in read_json(directory / "scene_gt.json").items():
        camera = cameras[view]
        intrinsics = np.reshape(camera["cam_K"], (3, 3))
        to_camera = np.diag([1, -1, -1, 1]) @ np.linalg.inv(frames[int(view)]["transform_matrix"])
        assert np.allclose(camera["cam_R_w2c"], to_camera[:3, :3].flat, atol=1e-5)
        assert np.allclose(camera["cam_t_w2c"], 1000 * to_camera[:3, 3], atol=0.01)
        depths = read_pixels(directory / f"depth/{int(view):06}.png") * camera["depth_scale"]
        assert len(poses) == 2
        for index, (pose, visibility) in enumerate(zip(poses, visibilities[view], strict=True)):
            rotation = np.reshape(pose["cam_R_m2c"], (3, 3))
            assert np.allclose(rotation @ rotation.T, np.eye(3), atol=1e-5)
            assert np.linalg.det(rotation) > 0
            vertices = read_ply_vertices(directory / f"models/obj_{pose['obj_id']:06}.ply")
            corners = BOX_CORNERS * pose["model_scale"]
            low, high = corners.min(axis=0), corners.max(axis=0)
            assert np.allclose([vertices.min(axis=0), vertices.max(axis=0)], [low, high], atol=0.1)
            diameter = models[str(pose["obj_id"])]["diameter"]
            assert diameter == pytest.approx(np.linalg.norm(high - low), 1e-4)

            points = (vertices @ rotation.T + pose["cam_t_m2c"]) @ intrinsics.T
            pixels = points[:, :2] / points[:, 2:]
            x, y, width, height = visibility["bbox_obj"]
            margins = [*((x, y) - pixels.min(axis=0)), *(pixels.max(axis=0) - (x, y))]
            margins -= np.array([0, 0, width - 1, height - 1])
            assert ((margins > -0.01) & (margins < 2)).all()

            # Each visible pixel, moved to its depth, lies on a face of the box.
            mask = read_pixels(directory / f"mask_visib/{int(view):06}_{index:06}.png")
            rows, columns = mask.nonzero()
            rays = np.stack([columns, rows, 0 * rows + 1], axis=-1) @ np.linalg.inv(intrinsics).T
            local = (rays * depths[rows, columns, None] - pose["cam_t_m2c"]) @ rotation
            assert np.abs(np.maximum(low - local, local - high).max(axis=1)).max() < 1


def test_visible_fractions_count_occlusion_and_truncation(export, device):
    # At z = 0, a pixel is 1/6 unit wide, so a card covers 12x12 pixels.
    positions = [[0, 0, 0], [1, 0, -0.001], [0, 4.5, 0], [0, 0, -1], [0, 0, 9]]
    cards = [format_table("object", file="card.obj", position=item) for item in positions]
    directory, _ = export([*cards, FRONT_CAMERA], "--device", device)
    entries = read_json(directory / "scene_gt_info.json")["0"]
    assert [entry["visib_fract"] for entry in entries] == [1, 0.5, 0.25, 0, 0]
    assert [entry["px_count_all"] for entry in entries] == [144, 144, 144, 100, 0]
    assert [entry["px_count_valid"] for entry in entries] == [144, 144, 36, 100, 0]
    assert [entries[2]["bbox_obj"], entries[2]["bbox_visib"]] == [[26, -9, 12, 12], [26, 0, 12, 3]]
    assert entries[3]["bbox_visib"] == [-1] * 4
    assert (read_pixels(directory / "mask/000000_000001.png") == 255).sum() == 144
    assert len(read_json(directory / "coco_annotations.json")["annotations"]) == 3
    assert (directory / "rgb/000000.png").read_bytes() == (directory / "000.png").read_bytes()


def test_category_ids_are_independent_of_the_scene(export):
    def read_category_ids(sections, *options):
        directory, _ = export(sections, *options)
        coco = read_json(directory / "coco_annotations.json")
        names = {category["id"]: category["name"] for category in coco["categories"]}
        return {names[item["category_id"]]: item["category_id"] for item in coco["annotations"]}

    assert read_category_ids(BOXES[1:]).items() < read_category_ids(BOXES).items()
    listed = read_category_ids(BOXES, "--categories=cup, mirrored crate", "--overwrite")
    assert listed == {"mirrored crate": 2}


def test_replacing_an_export_keeps_only_the_users_files(export):
    directory, _ = export(BOXES)
    export(BOXES)
    assert read_statuses(directory.parent) == {"a": "skipped"}
    (directory / "mask/notes.txt").write_text("mine")
    export(BOXES[1:3])
    names = sorted(path.name for path in (directory / "mask").iterdir())
    assert names == ["000000_000000.png", "notes.txt"]
    export(BOXES, "--overwrite", formats="coco")
    assert [path.name for path in directory.glob("*/*")] == ["notes.txt"]
    (directory / "rgb").write_text("mine")
    assert "not a directory" in export(BOXES, "--overwrite", expected_status=1)[1]
    assert (directory / "rgb").read_text() == "mine"


def test_export_errors_and_warnings(export):
    assert "coco, bop" in export(BOXES, formats="yolo", expected_status=2)[1]
    assert "orthographic" in export(BOXES, "--ortho=5", expected_status=1)[1]
    assert "differ in size" in export([BOXES[0].replace("size = 2", "size = 1"), *BOXES])[1]
