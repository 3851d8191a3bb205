"""--export mesh and points, --splits and the preset nerf, read as their consumers read them."""

import numpy as np
import pytest
from animated_scenes import write_animated_scene
from PIL import Image
from renders import read_json
from test_views import project_points, read_exr

SMALL = ("--size=40x40", "--spp=4")
SPLITS = ("train", "val", "test")


@pytest.fixture
def run_batch(tiletrace, tmp_path):
    def render_sheets(*options, output="out"):
        scene = write_animated_scene(tmp_path / "sheets.gltf")
        result = tiletrace("batch", scene, "-o", tmp_path / output, *SMALL, *options)
        assert result.returncode == 0, result.stderr
        return tmp_path / output / "sheets"

    return render_sheets


def read_ply(path):
    """Returns the vertex records, and the faces' indices."""
    header, body = path.read_bytes().split(b"end_header\n", 1)
    lines = [line.split() for line in header.decode().splitlines()]
    types = {"float": "<f4", "uchar": "u1"}
    fields = [(w[2], types[w[1]]) for w in lines if w[0] == "property" and w[1] != "list"]
    vertices = np.frombuffer(body, fields, int(lines[2][2]))
    faces = np.frombuffer(body[vertices.nbytes :], [("count", "u1"), ("indices", "<i4", 3)])
    assert (faces["count"] == 3).all()
    return vertices, faces["indices"]


def stack_fields(records, *names):
    return np.stack([records[name] for name in names], axis=1).astype(float)


def measure_mesh_distances(points, mesh_path):
    """The distance from each point to the nearest triangle that contains its projection."""
    vertices, faces = read_ply(mesh_path)
    a, b, c = stack_fields(vertices, *"xyz")[faces].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    to_triangle = np.linalg.inv(np.stack([b - a, c - a, normals], axis=2))
    u, v, height = np.einsum("tij,ptj->ipt", to_triangle, points[:, None] - a)
    is_inside = (u > -1e-3) & (v > -1e-3) & (u + v < 1.001)
    return np.where(is_inside, abs(height), np.inf).min(axis=1)


def test_depth_reprojects_onto_the_posed_mesh(run_batch, device):
    options = ("--views=3", "--normalize", "--world-up=z", "--scene-time=0.8", f"--device={device}")
    directory = run_batch(*options, "--export=mesh", "--passes=depth", "--format=exr")
    positions = stack_fields(read_ply(directory / "mesh.ply")[0], *"xyz")
    assert np.ptp(positions, axis=0).max() == pytest.approx(1, abs=1e-5)
    for frame in read_json(directory / "transforms.json")["frames"]:
        depth = read_exr(directory / frame["file_path"])["depth.Z"]
        rows, columns = np.nonzero(depth)
        x = (columns + 0.5 - frame["cx"]) / frame["fl_x"]
        y = (frame["cy"] - rows - 0.5) / frame["fl_y"]
        local = np.c_[x, y, -np.ones_like(x)] * depth[rows, columns, None]
        pose = np.array(frame["transform_matrix"])
        points = local @ pose[:3, :3].T + pose[:3, 3]
        assert len(points) > 10
        assert measure_mesh_distances(points, directory / "mesh.ply").max() < 1e-4


def test_points_lie_on_the_mesh_of_the_first_frame(run_batch, device):
    options = ("--views=4", "--frames=1-2", "--fps=2", "--world-up=z", f"--device={device}")
    directory = run_batch(*options, "--export=mesh,points")
    points, _ = read_ply(directory / read_json(directory / "transforms.json")["ply_file_path"])
    assert len(points) > 100
    assert measure_mesh_distances(stack_fields(points, *"xyz"), directory / "mesh.ply").max() < 1e-4


def test_points_have_the_colors_of_their_pixels(run_batch):
    directory = run_batch("--export=points", "--transparent", "--exposure=-1")
    points, _ = read_ply(directory / "points3d.ply")
    frame = read_json(directory / "transforms.json")["frames"][0]
    pixels, _ = project_points(frame, stack_fields(points, *"xyz"))
    columns, rows = pixels.astype(int).T
    expected = np.asarray(Image.open(directory / "000.png"))[rows, columns, :3]
    assert expected.std() > 10
    assert np.array_equal(stack_fields(points, "red", "green", "blue"), expected)


def test_nerf_preset_has_disjoint_splits_that_depend_on_the_seed(run_batch):
    def read_eyes(directory):
        eyes = []
        for split, count in zip(SPLITS, (2, 2, 4), strict=True):
            contents = read_json(directory / f"transforms_{split}.json")
            assert len(contents["frames"]) == count
            assert contents["camera_angle_x"] == pytest.approx(np.radians(25))
            for frame in contents["frames"]:
                assert Image.open(directory / (frame["file_path"] + ".png")).mode == "RGBA"
                eyes.append(tuple(np.array(frame["transform_matrix"])[:3, 3]))
        return eyes

    directory = run_batch("--preset=nerf", "--views=8")
    eyes = read_eyes(directory)
    assert np.linalg.norm(eyes, axis=1) == pytest.approx(4)
    assert min(z for _, _, z in eyes) >= 0
    other_eyes = read_eyes(run_batch("--preset=nerf", "--views=8", "--seed=1", output="other"))
    assert len({*eyes, *other_eyes}) == 16
    points, _ = read_ply(directory / "points3d.ply")
    assert points.dtype.names == ("x", "y", "z", "nx", "ny", "nz", "red", "green", "blue")


@pytest.mark.parametrize(
    ("options", "message"),
    [(("--splits=1,1",), "TRAIN,VAL,TEST"), (("--splits=1,1,1", "--format=jpg"), "--format png")],
)
def test_invalid_splits_are_rejected(tiletrace, cornell_box, tmp_path, options, message):
    result = tiletrace("batch", cornell_box, "-o", tmp_path / "out", "--views=3", *options)
    assert result.returncode == 2 and message in result.stderr


def test_exports_are_not_inputs_of_the_next_run(tiletrace, tmp_path):
    write_animated_scene(tmp_path / "sheets.gltf")
    arguments = ("batch", tmp_path, "-o", tmp_path / "out", *SMALL, "--export=mesh,bop")
    assert tiletrace(*arguments).returncode == 0
    assert (tmp_path / "out/sheets/mesh.ply").exists()
    assert "0 rendered, 1 already done, 0 failed" in tiletrace(*arguments).stdout


def test_bop_models_include_point_clouds(tiletrace, scenes, tmp_path):
    points = scenes.parent / "tests/cases/staging/points.ply"
    assert tiletrace("batch", points, "-o", tmp_path, *SMALL, "--export=bop").returncode == 0
    (model,) = tmp_path.glob("points/models/*.ply")
    assert b"element vertex 4\n" in model.read_bytes()


def test_mesh_export_omits_points_as_its_warning_says(tiletrace, scenes, tmp_path):
    points = scenes.parent / "tests/cases/staging/points.ply"
    result = tiletrace("batch", points, "-o", tmp_path, *SMALL, "--export=mesh")
    assert "points and lines are omitted" in result.stderr
    assert b"element vertex 0\n" in (tmp_path / "points/mesh.ply").read_bytes()
