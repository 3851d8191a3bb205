"""Scenes for Mitsuba's less common conventions: the files of tests/cases/mitsuba, and variants."""

from pathlib import Path

from peer_scenes import (
    ANISOTROPIC,
    AREA_LIGHT,
    BACK_FACING,
    BLUE,
    CHECKERBOARD,
    DIRECTIONAL_LIGHT,
    ENVIRONMENT,
    HEIGHTS,
    NORMALS,
    RED,
    TILT,
    UV_TRANSFORM,
    Value,
    make_bitmap,
    make_bsdf,
    make_emitter,
    make_look_at,
    make_plugin,
    make_rectangle_scene,
    make_scene,
    make_shape,
    make_transform,
)

CASES = Path(__file__).resolve().parents[1] / "cases/mitsuba"

POINT_LIGHT = make_emitter("point", position=(2, 2, 2), intensity=(20, 15, 10))
ALL_LIGHTS = POINT_LIGHT + AREA_LIGHT + ENVIRONMENT
NULL = make_bsdf("null")
TWO_SIDED_RED = make_bsdf("twosided", RED)
MASK = make_bsdf("mask", TWO_SIDED_RED, opacity=0.4)
THIN_GLASS = make_bsdf("thindielectric", int_ior="diamond", specular_transmittance=(0.9, 0.6, 0.4))
MEDIUM = make_plugin("medium", "homogeneous", albedo=0.0, sigma_t=(0.2, 0.5, 1))


def make_direct_scene(bsdf: str, **sample_counts: Value) -> str:
    integrator = make_plugin("integrator", "direct", **sample_counts)
    return make_scene(make_shape("sphere", bsdf), lights=ALL_LIGHTS, integrator=integrator)


def make_volume_scene(
    shapes: str, lights: str = ALL_LIGHTS, max_depth: int = 6, plugin_type: str = "volpath"
) -> str:
    integrator = make_plugin("integrator", plugin_type, max_depth=max_depth)
    return make_scene(shapes, lights=lights, integrator=integrator)


def make_bump_map(nested: str, scale: float = 0.3) -> str:
    return make_bsdf("bumpmap", nested, HEIGHTS, scale=scale)


def make_mapped_scene(bsdf: str) -> str:
    return make_rectangle_scene(bsdf, lights=DIRECTIONAL_LIGHT)


def make_spot(scale: str = "", origin: str = "2 3 2", **values: Value) -> str:
    return make_emitter("spot", make_look_at(origin, before=scale), intensity=40.0, **values)


def make_envmap(operations: str) -> str:
    return make_emitter("envmap", make_transform(operations), filename="colors.png")


def set_version(scene: str, version: str) -> str:
    return scene.replace('version="3.0.0"', f'version="{version}"')


SURFACE_VARIANTS = {
    "old-names-1.0": set_version(
        make_rectangle_scene(make_bsdf("diffuse", diffuseReflectance=CHECKERBOARD)), "1.0.0"
    ),
    "old-uv-checkerboard": set_version(
        make_rectangle_scene(
            make_bsdf(
                "diffuse",
                reflectance=make_plugin(
                    "texture", "checkerboard", uscale=3.0, vscale=-2.0, uoffset=0.1, voffset=0.15
                ),
            )
        ),
        "0.5.0",
    ),
    "bitmap-exr-alpha": make_rectangle_scene(
        make_bsdf("diffuse", reflectance=make_bitmap("rgba.exr"))
    ),
    "bitmap-exr-chromaticities": make_rectangle_scene(
        make_bsdf("diffuse", reflectance=make_bitmap("aces.exr"))
    ),
    "bitmap-gray-alpha": make_rectangle_scene(
        make_bsdf("diffuse", reflectance=make_bitmap("la.png"))
    ),
    "bump-nearest": make_mapped_scene(
        make_bsdf("bumpmap", RED, make_bitmap("gray.png", raw=True, filter_type="nearest"))
    ),
    "bump-around-bump": make_mapped_scene(
        make_bsdf("bumpmap", make_bump_map(RED), make_bitmap("gray.png", UV_TRANSFORM), scale=0.3)
    ),
    "bump-around-normal-map": make_mapped_scene(
        make_bump_map(make_bsdf("normalmap", RED, normalmap=NORMALS))
    ),
    "bump-inside-normal-map": make_mapped_scene(
        make_bsdf("normalmap", make_bump_map(RED), normalmap=NORMALS)
    ),
    "bump-around-blend": make_mapped_scene(
        make_bump_map(make_bsdf("blendbsdf", RED, BLUE, weight=0.3), scale=0.8)
    ),
    "mask-around-mask": make_rectangle_scene(
        make_bsdf("mask", make_bsdf("mask", RED, opacity=HEIGHTS), opacity=CHECKERBOARD)
    ),
    "direct-many-samples": make_direct_scene(RED, emitter_samples=3, bsdf_samples=2),
    "direct-shading-samples": make_direct_scene(RED, shading_samples=2),
    "direct-no-emitter-samples": make_direct_scene(RED, emitter_samples=0),
    "direct-no-bsdf-plastic": make_direct_scene(make_bsdf("plastic"), bsdf_samples=0),
    "direct-no-bsdf-rough": make_direct_scene(ANISOTROPIC, bsdf_samples=0),
    "direct-no-bsdf-glass": make_direct_scene(THIN_GLASS, bsdf_samples=0),
    "direct-no-bsdf-mask": make_rectangle_scene(MASK).replace(
        make_plugin("integrator", "path", max_depth=6),
        make_plugin("integrator", "direct", bsdf_samples=0),
    ),
    "zero-sampling-weight": make_scene(
        lights=make_emitter("point", position=(2, 2, 2), intensity=20.0, sampling_weight=0.0)
        + AREA_LIGHT
    ),
}

SHEAR = '<matrix value="1 0.4 0.3  0 0.8 0  0.2 0 1.5"/>'
EMITTER_VARIANTS = {
    "spot-bitmap": make_scene(
        lights=make_spot(texture=make_bitmap("colors.png", UV_TRANSFORM), cutoff_angle=35.0)
    ),
    "spot-mirrored-bitmap": make_scene(
        lights=make_spot('<scale x="-2" y="2" z="2"/>', texture=make_bitmap("colors.png"))
    ),
    "spot-sheared": make_scene(lights=make_spot(SHEAR, cutoff_angle=40.0, beam_width=5.0)),
    "spot-wide": make_scene(lights=make_spot('<scale z="3"/>', "1 0 2", cutoff_angle=110.0)),
    "spot-several": make_scene(
        lights=make_spot('<scale z="0.5"/>', texture=CHECKERBOARD)
        + make_spot(origin="-2 3 2", texture=HEIGHTS)
        + make_spot(origin="0 3 3")
    ),
    "directional-stretched": make_scene(
        lights=make_emitter(
            "directional", make_look_at("2 3 2", before='<scale x="4" z="0.7"/>'), irradiance=2.0
        )
    ),
    "envmap-enlarged": make_scene(lights=make_envmap('<scale value="2"/>')),
    "envmap-flattened": make_scene(
        lights=make_envmap('<scale y="0.6"/><rotate x="1" angle="25"/>')
    ),
    "envmap-mirrored": make_scene(lights=make_envmap('<scale x="-1"/>')),
    "envmap-sheared-with-lights": make_scene(lights=make_envmap(SHEAR) + AREA_LIGHT + POINT_LIGHT),
}

VOLUME_VARIANTS = {
    "volpath-mask": make_volume_scene(make_shape("sphere", MASK)),
    "volpath-mask-textured": make_volume_scene(
        make_shape("cube", TILT, make_bsdf("mask", TWO_SIDED_RED, opacity=HEIGHTS))
    ),
    "volpath-mask-back-face": make_volume_scene(
        make_shape("rectangle", BACK_FACING, make_bsdf("mask", RED, opacity=0.4))
    ),
    "volpath-mask-depth-2": make_volume_scene(make_shape("sphere", MASK), max_depth=2),
    "volpath-mask-depth-3": make_volume_scene(make_shape("sphere", MASK), max_depth=3),
    "volpath-mask-emitter": make_volume_scene(
        make_shape("rectangle", MASK, make_emitter("area", radiance=(1, 2, 3))), lights=POINT_LIGHT
    ),
    "volpath-blend-null": make_volume_scene(
        make_shape("sphere", make_bsdf("blendbsdf", TWO_SIDED_RED, NULL, weight=HEIGHTS))
    ),
    "volpath-blend-masks": make_volume_scene(
        make_shape("sphere", make_bsdf("blendbsdf", MASK, make_bsdf("twosided", BLUE), weight=0.3))
    ),
    # Mitsuba darkens the smooth reflection of this blend, so only direct lighting can match.
    "volpath-blend-thin-glass": make_volume_scene(
        make_shape("sphere", make_bsdf("blendbsdf", THIN_GLASS, TWO_SIDED_RED, weight=0.3)),
        lights=POINT_LIGHT,
        max_depth=2,
    ),
    "volpath-mask-thin-glass": make_volume_scene(
        make_shape("sphere", make_bsdf("mask", THIN_GLASS, opacity=0.6))
    ),
    "volpath-thin-glass": make_volume_scene(make_shape("sphere", THIN_GLASS)),
    "volpath-thin-glass-depth-2": make_volume_scene(make_shape("sphere", THIN_GLASS), max_depth=2),
    "volpath-medium-point-light": make_volume_scene(
        make_shape("sphere", NULL, interior=MEDIUM), lights=POINT_LIGHT
    ),
    "volpath-medium-depth-2": make_volume_scene(
        make_shape("sphere", NULL, interior=MEDIUM), max_depth=2
    ),
    "volpath-medium-volume": make_volume_scene(
        make_shape(
            "cube",
            TILT,
            NULL,
            interior=make_plugin(
                "medium",
                "homogeneous",
                albedo=0.0,
                sigma_t=make_plugin("volume", "constvolume", value=(1, 0.5, 0.2)),
            ),
        )
    ),
    "volpathmis-medium": make_volume_scene(
        make_shape("sphere", NULL, interior=MEDIUM), plugin_type="volpathmis"
    ),
}

VARIANTS = SURFACE_VARIANTS | EMITTER_VARIANTS | VOLUME_VARIANTS
