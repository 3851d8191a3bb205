"""Compares rendered images with analytic results, the other device and reference images."""

import json
import math

import numpy as np
import pytest

CUBE_VERTICES = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
OUTWARD_FACES = [(1, 2, 4, 3), (5, 7, 8, 6), (1, 5, 6, 2), (3, 4, 8, 7), (1, 3, 7, 5), (2, 6, 8, 4)]
INWARD_FACES = [face[::-1] for face in OUTWARD_FACES]
SMALL_OPTIONS = ("--size=32x32", "--spp=64")


def write_obj(directory, points, faces, material="Kd 0.5 0.5 0.5", normals=()):
    lines = ["mtllib a.mtl", "usemtl a"]
    lines += ["v {:.9g} {:.9g} {:.9g}".format(*point) for point in points]
    lines += ["vn {} {} {}".format(*normal) for normal in normals]
    lines += ["f " + " ".join(f"{i}//{i}" if normals else str(i) for i in face) for face in faces]
    (directory / "a.mtl").write_text(f"newmtl a\n{material}\n")
    (directory / "a.obj").write_text("\n".join(lines))
    return directory / "a.obj"


def make_sphere(ring_count):
    segment_count = 2 * ring_count
    angles = [
        (math.pi * i / ring_count, math.pi * j / ring_count)
        for i in range(ring_count + 1)
        for j in range(segment_count)
    ]
    points = [
        (math.sin(a) * math.cos(b), math.cos(a), math.sin(a) * math.sin(b)) for a, b in angles
    ]

    def get_vertex_index(i, j):
        return i * segment_count + j % segment_count + 1

    pairs = [(i, j) for i in range(ring_count) for j in range(segment_count)]
    return points, [
        (
            get_vertex_index(i, j),
            get_vertex_index(i, j + 1),
            get_vertex_index(i + 1, j + 1),
            get_vertex_index(i + 1, j),
        )
        for i, j in pairs
    ]


def format_point_option(name, point):
    return "--{}={:.9g},{:.9g},{:.9g}".format(name, *point)


@pytest.mark.parametrize(("bounces", "expected"), [(0, 1), (1, 1.5), (2, 1.75), (100, 2)])
def test_emissive_box_matches_the_geometric_series(render, tmp_path, device, bounces, expected):
    box = write_obj(tmp_path, CUBE_VERTICES, INWARD_FACES, "Kd 0.5 0.5 0.5\nKe 1 1 1")
    view = ("--eye=0.2,0.1,0", "--target=1,1,1", "--fov=100")
    image = render(box, *SMALL_OPTIONS, *view, "--max-bounces", bounces, "--device", device)
    assert image.mean() == pytest.approx(expected, 0.004)


def test_white_furnace_conserves_energy(render, tmp_path, device):
    box = write_obj(tmp_path, CUBE_VERTICES, INWARD_FACES[:5], "Kd 1 1 1")
    options = (*SMALL_OPTIONS, "--env=1", "--max-bounces=1000", "--device", device)
    assert render(box, *options, "--no-roulette") == pytest.approx(1, abs=1e-4)
    assert render(box, *options).mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1e-3, 0), (1e3, 0), (1e6, 0), (1, 2e4)])
def test_no_self_intersection_or_light_leaks_at_any_scale(render, tmp_path, device, scale, shift):
    rotation = np.linalg.qr(np.random.default_rng(1).normal(size=(3, 3)))[0]
    cube = write_obj(tmp_path, (np.array(CUBE_VERTICES) @ rotation + shift) * scale, OUTWARD_FACES)
    options = (
        *SMALL_OPTIONS,
        "--env=1",
        format_point_option("target", [shift * scale] * 3),
        "--device",
        device,
    )
    outside = render(
        cube, *options, "--fov=8", format_point_option("eye", np.add([0, 1, 6], shift) * scale)
    )
    assert outside == pytest.approx(0.5, abs=0.02) and outside.mean() == pytest.approx(0.5, 2e-4)
    inside = render(
        cube,
        *options,
        "--fov=120",
        format_point_option("eye", np.add([0, 0.2, 0.5], shift) * scale),
    )
    assert inside.mean() < (1e-3 if shift else 2e-5)


def test_duplicate_faces_are_not_black(render, tmp_path, device):
    view = (*SMALL_OPTIONS, "--eye=2,3,7", "--target=0,0,0", "--fov=8", "--device", device)
    duplicated = write_obj(tmp_path, CUBE_VERTICES, INWARD_FACES + OUTWARD_FACES)
    assert render(duplicated, *view, "--env=1") == pytest.approx(0.5, abs=1e-4)
    emitter = write_obj(tmp_path, CUBE_VERTICES, INWARD_FACES + OUTWARD_FACES, "Kd 0 0 0\nKe 2 2 2")
    assert render(emitter, *view) == pytest.approx(2)


@pytest.mark.parametrize("material", ["Kd 1 1 1", "Kd 1 1 1\nPm 1\nPr 0.05"])
def test_smooth_shaded_sphere_has_no_black_silhouette(render, tmp_path, device, material):
    points, faces = make_sphere(5)
    model = write_obj(tmp_path, points, faces, material, normals=points)
    image = render(model, "--size=48x48", "--spp=64", "--env=1", "--device", device)
    assert image.min() > 0.9 and image.mean() == pytest.approx(1, abs=0.005)


def test_smooth_shaded_sphere_has_no_shadow_terminator_artifact(render, tmp_path, device):
    points, faces = make_sphere(8)
    model = write_obj(tmp_path, points, faces, normals=points)
    environment = np.zeros((128, 256, 3), "<f4")
    environment[80, 70] = 300
    (tmp_path / "sun.pfm").write_bytes(b"PF\n256 128\n-1\n" + environment.tobytes())
    view = ("--eye=0,0,5", "--target=0,0,0", "--ortho=1.2", "--size=64x64", "--max-bounces=1")

    def get_max_gradient(scene):
        image = render(scene, *view, "--spp=256", "--env", tmp_path / "sun.pfm", "--device", device)
        image = np.minimum(image / image.max(), 0.3)
        return np.abs(np.diff(image, axis=1)).max()

    # Mitsuba scenes have no shadow terminator offset, so they show the artifact.
    (tmp_path / "a.xml").write_text(
        '<scene version="3.0.0"><shape type="obj"><string name="filename" value="a.obj"/></shape>'
        '<sensor type="perspective"><film type="hdrfilm"><rfilter type="box"/></film>'
        "</sensor></scene>"
    )
    assert get_max_gradient(model) < 0.06 < get_max_gradient(tmp_path / "a.xml")


def test_degenerate_triangles_and_zero_normals_cause_no_artifacts(render, tmp_path, device):
    faces = [*OUTWARD_FACES, (1, 1, 1), (1, 2, 2), (1, 9, 2)]
    model = write_obj(tmp_path, [*CUBE_VERTICES, (-1, -1, 0)], faces, normals=[(0, 0, 0)] * 9)
    image = render(model, *SMALL_OPTIONS, "--eye=2,3,7", "--fov=8", "--env=1", "--device", device)
    assert image == pytest.approx(0.5, abs=1e-4)


def test_model_without_camera_or_lights_gets_defaults(render, tmp_path, device):
    model = write_obj(tmp_path, np.array(CUBE_VERTICES) * 40 + 500, OUTWARD_FACES, "Kd 0.8 0 0")
    image = render(model, "--size=80x48", "--spp=16", "--device", device)
    red = image[..., 1] == 0
    assert 0.15 < red.mean() < 0.6 and red[1:-1, 1:-1].sum() == red.sum()
    assert 0.2 < image[red, 0].mean() < 0.8 and image[red, 0].std() > 0.05


def test_ten_thousand_instances_share_their_geometry(tiletrace, tmp_path, device):
    write_obj(tmp_path, *make_sphere(160))
    instances = "".join(
        f'<shape type="instance"><ref id="a"/><transform name="to_world">'
        f'<translate x="{i % 100 * 3}" z="{i // 100 * 3}"/></transform></shape>'
        for i in range(10000)
    )
    (tmp_path / "a.xml").write_text(
        '<scene version="3.0.0"><shape type="shapegroup" id="a"><shape type="obj">'
        f'<string name="filename" value="a.obj"/></shape></shape>{instances}</scene>'
    )
    outputs = ("--eye=150,30,100", "-o", tmp_path / "a.pfm", "--stats", tmp_path / "s.json")
    result = tiletrace(
        "render", tmp_path / "a.xml", *SMALL_OPTIONS, *outputs, "--env=1", "--device", device
    )
    assert result.returncode == 0, result.stderr
    stats = json.loads((tmp_path / "s.json").read_text())
    assert stats["memory"]["scene_bytes"] < 30e6 and stats["rays"] > 1.1 * stats["paths"]


def compute_relative_mse(image, reference):
    errors = np.sort(((image - reference) ** 2 / (reference**2 + 0.01)).mean(2), None)
    return errors[: errors.size - errors.size // 1000].mean()


@pytest.mark.parametrize("name", ["cornell.toml", "materials.xml", "colonnade.xml", "lamps.xml"])
def test_gpu_matches_cpu(render, scenes, gpu, name):
    options = (scenes / name, "--size=96x48", "--spp=256")
    cpu = render(*options, "--device=cpu")
    noise = compute_relative_mse(render(*options, "--device=cuda", "--seed=1"), cpu)
    assert compute_relative_mse(render(*options, "--device=cuda"), cpu) < noise / 4


# The maximum relative MSE of each scene at 16,384 samples per pixel.
MAX_RELATIVE_MSE = {
    "cornell-box": 1.89e-4 / 6,
    "veach-mis": 3.71e-4 / 6,
    "classroom": 2.83e-2 / 6,
    "living-room": 8.27e-3 / 6,
    "staircase": 7.25e-4 / 6,
    "bmw": 1.25e-3 / 6,
    "grey-staircase": 5e-5,
    "grey-classroom": 5e-5,
}


@pytest.mark.parametrize("name", MAX_RELATIVE_MSE)
def test_benchmark_scenes_match_their_references(render, read_pfm, test_data, device, name):
    directory = test_data / "benchmark" / name
    reference = read_pfm(directory.parent / "reference" / f"{name}.pfm")
    scene = [directory / "scene.xml"]
    if name.startswith("grey"):
        scene = [directory / "scene.obj", *(directory / "options.txt").read_text().split()]
    sample_count, tolerance = (16384, 0.005) if device == "cuda" else (32, 0.015)
    size = "{1}x{0}".format(*reference.shape)
    image = render(*scene, "--size", size, "--spp", sample_count, "--device", device)
    assert image.mean((0, 1)) == pytest.approx(reference.mean((0, 1)), tolerance)
    assert compute_relative_mse(image, reference) < MAX_RELATIVE_MSE[name] * 16384 / sample_count


def test_weak_emission_keeps_the_studio_environment(render, tmp_path):
    assert (
        render(
            write_obj(tmp_path, CUBE_VERTICES, OUTWARD_FACES, "Ke 0 0 0.1"), *SMALL_OPTIONS
        ).min()
        > 0.05
    )
    assert (
        render(write_obj(tmp_path, CUBE_VERTICES, OUTWARD_FACES, "Ke 0 0 5"), *SMALL_OPTIONS).min()
        == 0
    )
