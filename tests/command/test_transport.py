"""Back-face culling, shadow transmittance, nested media, dispersion and alpha tests."""

import numpy as np
import pytest
from box_scenes import (
    make_box,
    make_diffuse,
    make_glass,
    make_material,
    make_node,
    make_square,
    write_scene,
)
from cases import CASES, DARK, FLAT, SMALL, get_center_color
from PIL import Image

RED = (0.8, 0.1, 0.1)
FLOOR = (make_square(), make_diffuse((1, 1, 1)), make_node())
# Looks at FLOOR's center from below z = 1.
FLOOR_VIEW = ("--env=0", "--eye=0,-0.5,0.5", "--target=0,0,0", "--fov=1", "--size=8x8")
SUN = ({"type": "directional", "intensity": np.pi}, make_node())
POINT_LIGHT = ({"type": "point", "intensity": 9 * np.pi}, make_node((0, 0, 3)))


@pytest.fixture
def render_case(render, device):
    return lambda scene, *options: render(scene, *SMALL, *options, f"--device={device}")


@pytest.fixture
def render_objects(render_case, tmp_path):
    def render_scene(objects, *options, lights=()):
        return render_case(write_scene(tmp_path / "scene.gltf", objects, lights), *options)

    return render_scene


@pytest.fixture
def render_passes(tiletrace, tmp_path, device):
    def read_center_values(scene, *options):
        arguments = [*FLAT, *SMALL, "--passes=depth,object", f"--device={device}", *options]
        result = tiletrace("render", scene, "-o", tmp_path / "a.png", *arguments)
        assert result.returncode == 0, result.stderr
        images = [Image.open(tmp_path / f"a_{name}.png") for name in ("depth", "object")]
        return [image.getpixel((24, 23)) for image in images]

    return read_center_values


def make_pane(material, z=1):
    return (make_square(), material, make_node((0, 0, z), (20, 20, 1)))


def test_outline_shell_is_a_black_rim(render_case):
    image = render_case(CASES / "outline_shell/toon.glb", *FLAT, "--size=96x96")
    assert get_center_color(image) == pytest.approx(RED, abs=0.01)
    assert image[48, :8].max(axis=1).min() < 0.05


def test_backface_culling_can_be_disabled(render_case):
    image = render_case(CASES / "outline_shell/toon.glb", *FLAT, "--no-backface-culling")
    assert get_center_color(image).max() == 0


@pytest.mark.parametrize(("double_sided", "depth"), [(False, 5000), (True, 4000)])
def test_passes_cull_single_sided_faces(render_passes, tmp_path, double_sided, depth):
    back_face = make_square()[:, ::-1]
    wall = (back_face, make_diffuse(RED, doubleSided=double_sided), make_node((0, 0, 1)))
    assert render_passes(write_scene(tmp_path / "a.gltf", [FLOOR, wall]))[0] == depth


def test_culled_faces_are_not_bounces(render_objects):
    layers = [make_node((0, 0, 0.1 * i)) for i in range(1, 30)]
    walls = (make_square()[:, ::-1], make_diffuse(RED), *layers)
    emitter = (make_square(), make_diffuse((0, 0, 0), emissiveFactor=[0, 1, 0]), make_node())
    image = render_objects([emitter, walls], *DARK, "--max-bounces=0")
    assert get_center_color(image) == pytest.approx((0, 1, 0))


@pytest.mark.parametrize("winding", [1, -1])
@pytest.mark.parametrize("eye", ["0,0,1", "0,0,5"])
def test_single_sided_rooms_leak_no_light(render_objects, winding, eye):
    room = (make_box()[:, ::winding], make_diffuse((1, 1, 1)), make_node(scale=(3, 3, 3)))
    image = render_objects([FLOOR, room], *FLAT, f"--eye={eye}", lights=[SUN])
    sees_outer_wall = winding == 1 and eye == "0,0,5"
    assert (get_center_color(image).max() > 0) == sees_outer_wall


def test_point_light_in_a_glass_bulb_lights_the_floor(render_case):
    view = ("--eye=0,.5,2", "--target=0,0,0", "--env=0,0,0")
    floor, control = (
        get_center_color(render_case(CASES / "light_behind_glass" / name, *view))
        for name in ("bulb.glb", "control.glb")
    )
    assert floor / control == pytest.approx([0.96] * 3, abs=0.015)


@pytest.mark.parametrize("light", [SUN, POINT_LIGHT], ids=["sun", "point"])
@pytest.mark.parametrize(
    ("panes", "expected"),
    [
        ([make_glass((1, 0.5, 0.25))], (0.96, 0.48, 0.24)),
        ([make_glass(roughness=0.1)] * 3, [0.96**3] * 3),
        ([make_glass((1, 0, 0), alpha=0.5)], (0.98, 0.5, 0.5)),
        ([make_glass(), make_material((0, 0, 0), alpha=0.5)], [0.48] * 3),
        ([make_material((0, 0, 0), alpha=0.5), make_glass()], [0.48] * 3),
        ([make_glass(), make_diffuse((0, 0, 0))], (0, 0, 0)),
    ],
    ids=["tinted", "three", "blended", "glass-blend", "blend-glass", "opaque"],
)
def test_shadow_rays_cross_thin_glass(render_objects, light, panes, expected):
    objects = [FLOOR, *(make_pane(pane, 1 + 0.5 * i) for i, pane in enumerate(panes))]
    image = render_objects(objects, *FLOOR_VIEW, "--max-bounces=1", "--spp=256", lights=[light])
    assert image.mean(axis=(0, 1)) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("size", [0.02, 2, 10])
def test_area_light_behind_glass_is_counted_once(render_objects, size):
    emission = {"emissiveFactor": [1, 1, 1]}
    node = make_node((0, 0, 3), (size, size, 1))
    light = (make_square()[:, ::-1], make_diffuse((0, 0, 0), **emission), node)
    panes = [
        make_pane(make_glass((1, 0.5, 0.5), specular={"specularFactor": 0}), z) for z in (1, 2)
    ]
    options = (*FLOOR_VIEW, "--max-bounces=1", "--spp=512")
    control = render_objects([FLOOR, light], *options).mean(axis=(0, 1))
    color = render_objects([FLOOR, light, *panes], *options).mean(axis=(0, 1))
    assert color / control == pytest.approx((1, 0.25, 0.25), rel=0.02)


def test_leaving_an_inner_dielectric_restores_the_outer_medium(render_case):
    for name in ("same_inside_1.0.glb", "control_1.0.glb"):
        image = render_case(CASES / "nested_glass" / name, *FLAT)
        assert get_center_color(image).min() == pytest.approx(0.25, abs=0.005)


def make_solid(transmittance, z_range, ior=1.0, width=1.0):
    """Returns a box whose interior transmits `transmittance` per unit length."""
    volume = {"thicknessFactor": 1, "attenuationDistance": 1, "attenuationColor": transmittance}
    low, high = z_range
    node = make_node((0, 0, (low + high) / 2), (width, width, (high - low) / 2))
    return (make_box(), make_glass(ior=ior, volume=volume), node)


@pytest.mark.parametrize(
    ("inner_range", "expected"),
    [((-0.5, 0.5), (0.5, 0.5, 1)), ((-2, 0), (0.5, 0.25, 1))],
    ids=["nested", "overlapping"],
)
def test_the_innermost_medium_absorbs(render_objects, inner_range, expected):
    solids = [make_solid([0.5, 1, 1], (-1, 1)), make_solid([1, 0.5, 1], inner_range, width=0.5)]
    assert get_center_color(render_objects(solids, *FLAT)) == pytest.approx(expected, abs=0.01)


def test_glass_inside_the_same_glass_does_not_refract(render_objects):
    outer = make_solid([1, 1, 1], (-1, 1), ior=1.5)
    inner = make_solid([1, 1, 1], (-0.5, 0.5), ior=1.5, width=0.5)
    emitter = make_pane(make_diffuse((0, 0, 0), emissiveFactor=[1, 1, 1]), -2)
    color = get_center_color(render_objects([outer, inner, emitter], *DARK, "--spp=256"))
    assert color == pytest.approx([0.96 / 1.04] * 3, abs=0.015)


def test_dispersion_refracts_blue_more_and_keeps_energy(render_objects):
    def render_slab(dispersion):
        glass = make_glass(volume={"thicknessFactor": 1}, dispersion={"dispersion": dispersion})
        slab = (make_box(), glass, make_node(scale=(9, 9, 1)))
        strip = make_diffuse((0, 0, 0), emissiveFactor=[1, 1, 1])
        line = (make_square(), strip, make_node((0, 0, -1.5), (0.1, 9, 1)))
        view = ("--eye=5,0,3.5", "--target=0,0,-1.5", "--ortho=2", "--env=0", "--size=64x32")
        profile = render_objects([slab, line], *view, "--max-bounces=2").sum(axis=0)
        furnace = render_objects([slab], *FLAT)
        return furnace.mean(axis=(0, 1)), np.arange(64) @ profile / profile.sum(axis=0)

    assert np.ptp(render_slab(0)[1]) < 0.01
    albedo, (red, green, blue) = render_slab(10)
    assert red > green + 0.2 > blue + 0.4
    assert albedo == pytest.approx((1, 1, 1), abs=0.02)


def test_alpha_tests_are_independent_between_instances(render_objects):
    # The mesh is too large to be copied for each instance.
    nodes = [make_node((0, 0, 0.25 * i)) for i in range(4)]
    sheets = (make_square(210), make_material((0, 0, 0), alpha=0.5, unlit={}), *nodes)
    assert render_objects([sheets], *FLAT)[8:40, 8:40].mean() == pytest.approx(1 / 16, abs=0.005)


def test_passes_include_translucent_surfaces(render_passes):
    cup = CASES / "passes/cup.obj"
    assert render_passes(cup) == [5000, 1]
    assert render_passes(cup, "--pass-alpha-threshold=0.5") == [0, 0]


@pytest.mark.parametrize(
    ("alpha", "properties", "object_id"),
    [(0.04, {}, 1), (0.05, {}, 2), (0.4, {"alphaMode": "MASK"}, 1)],
)
def test_passes_apply_the_alpha_threshold(render_passes, tmp_path, alpha, properties, object_id):
    pane = make_pane(make_material(alpha=alpha, properties=properties))
    assert render_passes(write_scene(tmp_path / "a.gltf", [FLOOR, pane]))[1] == object_id
