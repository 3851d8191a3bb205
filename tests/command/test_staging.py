"""Camera placement without coordinates, presets and material variants."""

import json

import numpy as np
import pytest
from cases import CASES, FLAT
from PIL import Image
from renders import read_json

BALL = CASES / "staging/ball.gltf"
WHITE_BOX = CASES / "staging/white_box.gltf"
VARIANTS = CASES / "staging/variants.gltf"
Z_UP = CASES / "cameras/zup.xml"
TINY = ("--size=16x16", "--spp=2")


@pytest.fixture
def run_command(tiletrace, tmp_path):
    def run_in_directory(*arguments):
        result = tiletrace(*arguments, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
        return result

    return run_in_directory


@pytest.fixture
def read_frame(run_command):
    return lambda *arguments: json.loads(run_command("info", "--json", *arguments).stdout)["frame"]


@pytest.fixture
def measure_margins(render):
    """Returns a function that measures the left, right, top and bottom margins, as fractions."""

    def measure_silhouette(scene, *options):
        is_covered = render(scene, "--env=1", "--max-bounces=0", "--spp=4", *options)[..., 0] < 1
        profiles = is_covered.any(axis=0), is_covered.any(axis=1)
        return [side.argmax() / len(side) for p in profiles for side in (p, p[::-1])]

    return measure_silhouette


@pytest.fixture
def two_cameras(tmp_path):
    document = json.loads(WHITE_BOX.read_text())
    lens = {"type": "perspective", "perspective": {"yfov": 0.6, "znear": 0.1}}
    document["cameras"] = [lens | {"name": "lens"}, lens | {"name": "far lens"}]
    document["nodes"] += [
        {"camera": 0, "translation": [0, 0, 3]},
        {"camera": 1, "translation": [0.2, 0, 6], "name": "far"},
    ]
    document["scenes"][0]["nodes"] += [1, 2]
    (tmp_path / "two.gltf").write_text(json.dumps(document))
    return tmp_path / "two.gltf"


def get_direction(frame):
    offset = np.subtract(frame["eye"], frame["target"])
    return offset / np.linalg.norm(offset)


@pytest.mark.parametrize("scene", [BALL, WHITE_BOX])
@pytest.mark.parametrize(
    "options",
    [("--size=160x96",), ("--size=80x160", "--fov=80"), ("--size=96x96", "--elevation=-50")],
)
def test_silhouette_is_fitted_and_centered(measure_margins, scene, options):
    left, right, top, bottom = measure_margins(scene, *options)
    assert (left, top) == pytest.approx((right, bottom), abs=0.013)
    assert min(left, top) == pytest.approx(0.07, abs=0.013)


def test_box_framing_leaves_a_sphere_smaller(measure_margins):
    assert measure_margins(BALL, "--size=160x96", "--framing=box")[2] > 0.2


def test_target_stays_at_the_image_center(read_frame, measure_margins):
    assert read_frame(WHITE_BOX, "--target=0,1,0")["target"] == pytest.approx([0, 1, 0], abs=1e-5)
    margins = measure_margins(WHITE_BOX, "--target=0,1,0", "--size=96x96")
    assert min(margins) == pytest.approx(0.07, abs=0.013)


@pytest.mark.parametrize("zoom", [0.5, 1.1])
def test_zoom_scales_the_image(measure_margins, zoom):
    top = measure_margins(BALL, "--size=96x96", f"--zoom={zoom}")[2]
    assert 1 - 2 * top == pytest.approx(0.86 * zoom, abs=0.025)


@pytest.mark.parametrize(
    ("scene", "options", "expected"),
    [
        (BALL, ("--azimuth=0", "--elevation=0"), (0, 0, 1)),
        (BALL, ("--azimuth=90", "--elevation=-30"), (0.866, -0.5, 0)),
        (BALL, ("--elevation=90",), (0, 1, 0)),
        (BALL, ("--eye=0,3,4", "--azimuth=-90"), (-0.8, 0.6, 0)),
        (Z_UP, ("--azimuth=0", "--elevation=30"), (0, -0.866, 0.5)),
        (Z_UP, ("--azimuth=90", "--elevation=0", "--camera=auto"), (1, 0, 0)),
    ],
)
def test_angles_set_the_view_direction(read_frame, scene, options, expected):
    assert get_direction(read_frame(scene, *options)) == pytest.approx(expected, abs=1e-3)


def test_scene_camera_orbits_its_subject(read_frame):
    frame = read_frame(Z_UP, "--azimuth=-45")
    assert frame["target"] == pytest.approx([0, 0, 0.8], abs=1e-4)
    assert frame["eye"] == pytest.approx([-4, -4, 3], abs=1e-4)


def test_batch_orbit_follows_the_subject_and_up_axis(run_command, tmp_path):
    run_command("batch", Z_UP, "--views=4", "--layout=orbit", *TINY, "-o", "out")
    frames = read_json(tmp_path / "out/zup/transforms.json")["frames"]
    poses = np.array([frame["transform_matrix"] for frame in frames])
    distance = np.linalg.norm([4, 4, 2.2])
    targets = poses[:, :3, 3] - distance * poses[:, :3, 2]
    assert targets == pytest.approx(np.tile([0, 0, 0.8], (4, 1)), abs=1e-4)
    assert poses[:, 2, 2] == pytest.approx(np.sin(np.radians(20)), abs=1e-5)
    assert poses[:, 2, 0] == pytest.approx(0, abs=1e-6)


def test_batch_applies_the_angles(run_command, read_frame, tmp_path):
    angles = ("--azimuth=90", "--elevation=30", *TINY)
    run_command("batch", BALL, *angles, "-o", "single")
    run_command("batch", BALL, *angles, "--views=2", "--layout=orbit", "-o", "orbit")
    for name in ("single", "orbit"):
        frame = read_json(tmp_path / name / "ball/transforms.json")["frames"][0]
        back = np.array(frame["transform_matrix"])[:3, 2]
        assert back == pytest.approx([0.866, 0.5, 0], abs=1e-3)


def test_camera_is_selected_by_name(read_frame, tiletrace, two_cameras):
    for name in ("1", "far", "far lens"):
        assert read_frame(two_cameras, "--camera", name)["eye"] == pytest.approx([0.2, 0, 6])
    assert read_frame(two_cameras, "--camera=auto") == read_frame(WHITE_BOX)
    result = tiletrace("info", two_cameras, "--camera=near")
    assert result.returncode == 2 and "the scene has 'lens', 'far'" in result.stderr


def test_named_sensor_selects_its_film(read_frame, tmp_path):
    sensors = "".join(
        f"""<sensor type="perspective" id="{name}"><film type="hdrfilm">
        <integer name="width" value="{width}"/></film></sensor>"""
        for name, width in (("first", 10), ("second", 20))
    )
    (tmp_path / "a.xml").write_text(f'<scene version="3.0.0">{sensors}</scene>')
    assert read_frame("a.xml", "--camera=second")["width"] == 20


def test_all_cameras_are_rendered(run_command, render, read_pfm, tmp_path, two_cameras):
    run_command("render", two_cameras, "--camera=all", *TINY, "-o", "a.pfm")
    for index in range(2):
        expected = render(two_cameras, f"--camera={index}", *TINY)
        assert (read_pfm(tmp_path / f"a_{index}.pfm") == expected).all()
    run_command("batch", two_cameras, BALL, "--camera=all", *TINY, "-o", "out")
    frames = read_json(tmp_path / "out/two/transforms.json")["frames"]
    assert [frame["transform_matrix"][2][3] for frame in frames] == [3, 6]
    assert len(read_json(tmp_path / "out/ball/transforms.json")["frames"]) == 1


def test_checkpoint_keeps_its_box_framing(render, tmp_path):
    checkpoint = ("--checkpoint", tmp_path / "a.ckpt")
    render(BALL, *TINY, "--framing=box", *checkpoint)
    expected = render(BALL, *TINY, "--spp=4", "--framing=box")
    assert (render(BALL, *TINY, "--spp=4", *checkpoint) == expected).all()


def test_product_preset_shows_a_white_model_on_white(run_command, tmp_path):
    run_command("render", WHITE_BOX, "--preset=product", "--size=48x48", "--spp=32", "-o", "a.png")
    image = np.array(Image.open(tmp_path / "a.png"))
    assert image.shape == (48, 48, 3)
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    assert border.min() >= 252
    assert 200 < image[20:28, 18:24].mean() < 245


def test_preset_has_the_lowest_priority(read_frame, tmp_path):
    (tmp_path / "base.toml").write_text('preset = "product"\nspp = 3\nmax_bounces = 4\n')
    (tmp_path / "a.toml").write_text(f'preset = "base.toml"\nscene = "{BALL}"\nmax-bounces = 5\n')
    keys = ("width", "spp", "max_bounces")
    for arguments, expected in [
        ((BALL, "--spp=7", "--preset=base.toml"), [1024, 7, 4]),
        (("a.toml",), [1024, 3, 5]),
        (("a.toml", "--preset=base.toml", "--size=9x9"), [9, 3, 5]),
    ]:
        frame = read_frame(*arguments)
        assert [frame[key] for key in keys] == expected


def test_preset_holds_batch_options(run_command, tiletrace, tmp_path):
    preset = tmp_path / "p.toml"
    preset.write_text('preset = "product"\n[batch]\nviews = 3\nlayout = "orbit"\nformat = "jpg"\n')
    arguments = ("batch", BALL, "--preset", preset, "--views=2", *TINY, "-o", tmp_path / "out")
    run_command(*arguments)
    assert len(list(tmp_path.glob("out/ball/*.jpg"))) == 2
    assert "1 already done" in run_command(*arguments).stdout
    run_command("render", BALL, "--preset", preset, *TINY, "-o", "a.png")
    preset.write_text("exposure = 1\n" + preset.read_text())
    assert "--exposure unset (now 1)" in tiletrace(*arguments).stderr


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("spp = 1\nscene = 'a.obj'", "p.toml:2: scene: not allowed in a preset"),
        ("\nzoom = 0", "p.toml:2: zoom: "),
        ("views = 2", "p.toml:1: views: unknown option"),
        ("preset = 'p.toml'", "p.toml:1: preset: only a built-in preset"),
        ("preset = 'other'", "p.toml:1: preset: expected "),
        ("[batch]\nspp = 2", "p.toml:2: spp: not an option of the [batch] table"),
    ],
)
def test_invalid_preset_names_its_line(tiletrace, tmp_path, text, expected_message):
    (tmp_path / "p.toml").write_text(text)
    result = tiletrace("batch", BALL, "--preset=p.toml", "-o", "out", cwd=tmp_path)
    assert result.returncode != 0 and expected_message in result.stderr


def test_discovered_config_file_cannot_name_a_preset_file(tiletrace, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "p.toml").write_text("spp = 1")
    (tmp_path / "in/a.toml").write_text('scene = "a.gltf"\npreset = "../p.toml"')
    (tmp_path / "in/a.gltf").write_text(BALL.read_text())
    result = tiletrace("batch", "in", *TINY, "-o", "out", cwd=tmp_path)
    assert result.returncode == 1 and "may name only a built-in preset" in result.stderr


def test_variant_selects_the_materials(render, run_command, tiletrace):
    options = (VARIANTS, *FLAT, *TINY)
    default = render(*options)
    assert default[8, 8].argmax() == 0
    assert (render(*options, "--variant=Red") == default).all()
    assert render(*options, "--variant=blue")[..., ::-1] == pytest.approx(default, abs=1e-5)
    assert json.loads(run_command("info", VARIANTS, "--json").stdout)["variants"] == ["Red", "Blue"]
    result = tiletrace("info", VARIANTS, "--variant=Green")
    assert result.returncode == 1 and "the file has 'Red', 'Blue'" in result.stderr
    assert "no material variants" in run_command("info", BALL, "--variant=Red").stderr


def test_batch_notices_a_changed_preset_file(tiletrace, scenes, tmp_path):
    (tmp_path / "a.toml").write_text(f'scene = "{scenes}/cornell/box.obj"\npreset = "style.toml"\n')
    arguments = ("batch", tmp_path / "a.toml", "-o", tmp_path / "out", "--size=8x8", "--spp=1")
    for exposure in (0, 1):
        (tmp_path / "style.toml").write_text(f"exposure = {exposure}\n")
        assert ": 1 rendered" in tiletrace(*arguments, "--overwrite").stdout
