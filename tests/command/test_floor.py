"""The floor, the shadow catcher and transparent glass."""

import json
import shutil

import numpy as np
import pytest
from cases import CASES, FLAT
from PIL import Image

BALL = CASES / "staging/ball.gltf"
WHITE_BOX = CASES / "staging/white_box.gltf"
RED_BOX = CASES / "staging/variants.gltf"
WINDOW = CASES / "glass_alpha/window.glb"
VIEW = ("--eye=2,2.5,3", "--target=0,-0.4,0", "--size=40x32")


@pytest.fixture
def render_png(tiletrace, tmp_path):
    """Returns a function that renders a scene and returns its 8-bit pixels."""

    def render_pixels(scene, *options):
        result = tiletrace("render", scene, *options, "-o", tmp_path / "a.png")
        assert result.returncode == 0, result.stderr
        return np.array(Image.open(tmp_path / "a.png"))

    return render_pixels


def get_floor_mask(render, scene, *options):
    return render(scene, *options, "--env=1", "--max-bounces=0", "--spp=16")[..., 0] == 1


def compute_block_errors(image, expected, mask):
    """Returns the relative errors of the means of 8x8 blocks, within the mask."""

    def sum_blocks(pixels):
        return (pixels * mask[..., None]).reshape(4, 8, 5, 8, -1).sum(axis=(1, 3))

    is_covered = sum_blocks(np.ones_like(image))[..., 0] >= 16
    return np.abs(sum_blocks(image)[is_covered] / sum_blocks(expected)[is_covered] - 1)


def write_lit_box(path, lights):
    """Writes a Mitsuba scene with a colored cube."""
    path.write_text(f"""<scene version="3.0.0">{lights}<shape type="cube">
      <transform name="to_world"><scale value="0.5"/></transform>
      <bsdf type="diffuse"><rgb name="reflectance" value="0.8,0.5,0.2"/></bsdf></shape></scene>""")
    return path


SUN = '<emitter type="directional"><vector name="direction" value="1,-1.5,0.2"/></emitter>'
POINT = """<emitter type="point"><point name="position" value="{}"/>
  <rgb name="intensity" value="20"/></emitter>"""
AREA = """<shape type="sphere"><point name="center" value="-4,6,1"/>
  <float name="radius" value="0.2"/>
  <emitter type="area"><rgb name="radiance" value="750"/></emitter></shape>"""
LIGHTS = {
    "constant": ("", "--env=1"),
    "image": ("", "--env=softbox"),
    "sun_and_environment": (SUN, "--env=0.3"),
    "point_lights": (POINT.format("-3,4,0") + POINT.format("1,4,-3"), "--env=0"),
    "area_light_and_image": (AREA, "--env=softbox"),
}


@pytest.mark.parametrize("name", LIGHTS)
def test_shadow_catcher_matches_the_floor(render, tmp_path, device, name):
    lights, environment = LIGHTS[name]
    scene = write_lit_box(tmp_path / "box.xml", lights)
    options = (*VIEW, environment, "--spp=256", "--filter=box", f"--device={device}")
    floor = render(scene, *options, "--floor=0.5,0.6,0.7")
    caught = render(scene, *options, "--floor=shadow", "--background=0.5,0.6,0.7")
    empty = tmp_path / "empty.xml"
    empty.write_text(f'<scene version="3.0.0">{lights}</scene>')
    unshadowed = render(empty, *options, "--floor=0.5,0.6,0.7", "--floor-height=-0.5")
    mask = get_floor_mask(render, scene, *VIEW, "--filter=box")
    assert compute_block_errors(floor, unshadowed, mask).max() > 0.1
    image = caught / (0.5, 0.6, 0.7) * unshadowed
    assert compute_block_errors(image, floor, mask).max() < 0.02


# Color bleeding is exact only over the catcher's own color.
@pytest.mark.parametrize(("scene", "gray"), [(WHITE_BOX, 0.7), (RED_BOX, 0.8)])
def test_composited_png_matches_the_floor(render, render_png, scene, gray):
    options = (*VIEW, "--env=1", "--spp=256")
    pixels = render_png(scene, *options, "--floor=shadow") / 255
    color, alpha = pixels[..., :3], pixels[..., 3:]
    linear = np.where(color > 0.04045, ((color + 0.055) / 1.055) ** 2.4, color / 12.92)
    mask = get_floor_mask(render, scene, *VIEW)
    assert alpha[mask].max() > 0.1
    composited = linear * alpha + gray * (1 - alpha)
    expected = render(scene, *options, f"--floor={gray}")
    assert compute_block_errors(composited, expected, mask).max() < 0.02


def test_floor_reaches_the_horizon_and_blocks_light_from_below(render, tmp_path, device):
    options = ("--eye=0,0,1000", "--target=0,0,2000", "--size=8x16", "--env=1", "--spp=4")
    image = render(BALL, *options, "--floor=0.2,0.4,0.6", f"--device={device}")
    assert (image[:8] == 1).all()
    assert image[8:] == pytest.approx(np.broadcast_to((0.2, 0.4, 0.6), (8, 8, 3)), abs=1e-5)
    scene = write_lit_box(tmp_path / "box.xml", POINT.format("3,-2,3"))
    assert render(scene, *VIEW, "--spp=4", f"--device={device}").any()
    assert not render(scene, *VIEW, "--spp=4", "--floor=1", f"--device={device}").any()


@pytest.mark.parametrize("options", [(), ("--ortho=4", "--elevation=5"), ("--fov=70",)])
def test_automatic_view_shows_no_edge_of_the_floor(render, options):
    image = render(BALL, *options, "--floor=0", "--env=1", "--max-bounces=0", "--size=24x24")
    assert not image.any()


def test_floor_is_invisible_from_below(render):
    options = (BALL, "--elevation=-40", "--env=1", "--size=16x16", "--spp=4")
    assert (render(*options, "--floor=0")[0] == 1).all()


def test_floor_follows_the_up_axis(render, tmp_path):
    text = (CASES / "cameras/zup.xml").read_text()
    plane = next(line for line in text.splitlines() if "rectangle" in line)
    (tmp_path / "a.xml").write_text(text.replace(plane, ""))
    (tmp_path / "b.xml").write_text(text.replace('scale value="10"', 'scale value="1000"'))
    options = ("--size=16x16", "--spp=256")
    expected = render(tmp_path / "b.xml", *options)
    assert np.abs(render(tmp_path / "a.xml", *options, "--floor=0.5") - expected).mean() < 0.01


def test_shadow_fades_at_the_border(render_png, device):
    options = (BALL, "--floor=shadow", "--env=1", "--elevation=90", "--zoom=0.7", "--size=64x48")
    options += ("--spp=16", f"--device={device}")
    unfaded = render_png(*options)
    image = render_png(*options, "--shadow-fade=0.25")
    assert unfaded[0, :, 3].mean() > 5
    assert max(image[[0, -1], :, 3].mean(), image[:, [0, -1], 3].mean()) < 0.5
    assert (image[12:36, 16:48] == unfaded[12:36, 16:48]).all()


def test_floor_bounce_scales_the_light_on_the_model(render):
    options = (WHITE_BOX, *VIEW, "--env=1", "--spp=4")
    caught = render(*options, "--floor=shadow", "--background=1", "--floor-bounce=0.25")
    assert caught[12:16, 19:21] == pytest.approx(render(*options, "--floor=0.25")[12:16, 19:21])


def test_opaque_shadow_catcher_darkens_the_environment(render):
    options = (RED_BOX, *VIEW, "--env=0.5", "--floor=shadow", "--spp=8", "--max-bounces=1")
    mask = get_floor_mask(render, RED_BOX, *VIEW)
    expected = render(*options, "--background=0.5")
    assert render(*options, "--transparent=false")[mask] == pytest.approx(expected[mask], abs=0.13)


@pytest.mark.parametrize("floor", ["shadow", "0.5"])
def test_crops_and_checkpoints_are_bitwise_identical(render, tiletrace, tmp_path, device, floor):
    options = (RED_BOX, *VIEW, f"--floor={floor}", "--background=0.7", f"--device={device}")
    expected = render(*options, "--spp=8")
    assert (render(*options, "--spp=8", "--crop=5,9,30,20") == expected[9:29, 5:35]).all()
    checkpoint = ("--checkpoint", tmp_path / "a.ckpt")
    render(*options, "--spp=3", *checkpoint)
    assert (render(*options, "--spp=8", *checkpoint) == expected).all()
    result = tiletrace("render", *options, "--floor=0.1", *checkpoint, "-o", tmp_path / "a.png")
    assert result.returncode == 1 and "another --floor" in result.stderr


@pytest.mark.parametrize("floor", ["shadow", "0.5"])
def test_floor_changes_no_camera_or_pass(tiletrace, tmp_path, device, floor):
    shutil.copy(RED_BOX, tmp_path)
    options = ("--views=2", "--normalize", "--size=16x16", "--spp=1", f"--device={device}")
    options += ("--passes=depth,normal,object,material",)
    for name, value in (("with", floor), ("without", "none")):
        output = ("-o", tmp_path / name)
        result = tiletrace("batch", tmp_path / RED_BOX.name, *options, f"--floor={value}", *output)
        assert result.returncode == 0, result.stderr
    paths = sorted((tmp_path / "with").glob("*/00?_*.png"))
    assert len(paths) == 8
    for path in (*paths, tmp_path / "with/variants/transforms.json"):
        assert path.read_bytes() == (tmp_path / "without/variants" / path.name).read_bytes()
    images = [tmp_path / name / "variants/000.png" for name in ("with", "without")]
    assert images[0].read_bytes() != images[1].read_bytes()


def test_window_is_transparent_on_request(render_png, device):
    options = (WINDOW, *FLAT, "--size=16x16", "--transparent", f"--device={device}")
    assert (render_png(*options)[4:12, 4:12, 3] == 255).all()
    alpha = render_png(*options, "--transparent-glass")[4:12, 4:12, 3] / 255
    assert alpha.mean() == pytest.approx(0.05, abs=0.03)


@pytest.mark.parametrize("thickness", [0, 1])
@pytest.mark.parametrize("roughness", [0, 0.1])
def test_tinted_glass_is_exact_over_the_background(
    render, render_png, tmp_path, device, thickness, roughness
):
    document = json.loads(BALL.read_text())
    pbr = {"baseColorFactor": [0.6, 0.9, 0.7, 1], "metallicFactor": 0, "roughnessFactor": roughness}
    extensions = {
        "KHR_materials_transmission": {"transmissionFactor": 1},
        "KHR_materials_volume": {"thicknessFactor": thickness},
    }
    document["materials"] = [{"pbrMetallicRoughness": pbr, "extensions": extensions}]
    document["meshes"][0]["primitives"][0]["material"] = 0
    (tmp_path / "a.gltf").write_text(json.dumps(document))
    options = (tmp_path / "a.gltf", "--env=0.8", "--size=12x12", f"--device={device}")
    composited = render(*options, "--transparent-glass", "--background=0.8")
    assert composited == pytest.approx(render(*options), abs=0.06)
    assert 50 < render_png(*options, "--transparent-glass")[6, 6, 3] < 200


@pytest.mark.parametrize("value", ["white", "1,1", "2", ""])
def test_invalid_floor_is_a_usage_error(tiletrace, tmp_path, value):
    result = tiletrace("render", BALL, "--floor", value, "-o", tmp_path / "a.png")
    assert result.returncode == 2 and "--floor" in result.stderr
