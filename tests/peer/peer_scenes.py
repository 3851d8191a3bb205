"""Small Mitsuba scenes that each isolate one feature, and the files that they reference."""

from pathlib import Path

import numpy as np

WIDTH, HEIGHT = 32, 24

Value = bool | int | float | str | tuple[float, float, float]
VECTOR_PARAMETERS = ("center", "position", "direction", "p0", "p1")


def make_plugin(tag: str, plugin_type: str, *children: str, **values: Value) -> str:
    """Returns a plugin's XML. A value that is itself XML becomes the parameter of that name."""
    parts = list(children)
    for name, value in values.items():
        if isinstance(value, tuple):
            element = "vector" if name in VECTOR_PARAMETERS else "rgb"
            parts.append(f'<{element} name="{name}" value="{value[0]} {value[1]} {value[2]}"/>')
        elif isinstance(value, str) and value.startswith("<"):
            parts.append(value.replace(" ", f' name="{name}" ', 1))
        else:
            element = {bool: "boolean", int: "integer", float: "float", str: "string"}[type(value)]
            text = str(value).lower() if isinstance(value, bool) else value
            parts.append(f'<{element} name="{name}" value="{text}"/>')
    return f'<{tag} type="{plugin_type}">{"".join(parts)}</{tag}>'


def make_bsdf(plugin_type: str, *children: str, **values: Value) -> str:
    return make_plugin("bsdf", plugin_type, *children, **values)


def make_shape(plugin_type: str, *children: str, **values: Value) -> str:
    return make_plugin("shape", plugin_type, *children, **values)


def make_emitter(plugin_type: str, *children: str, **values: Value) -> str:
    return make_plugin("emitter", plugin_type, *children, **values)


def make_bitmap(filename: str, *children: str, **values: Value) -> str:
    return make_plugin("texture", "bitmap", *children, filename=filename, **values)


def make_transform(operations: str, name: str = "to_world") -> str:
    return f'<transform name="{name}">{operations}</transform>'


def make_look_at(origin: str, target: str = "0 0 0", before: str = "") -> str:
    return make_transform(f'{before}<lookat origin="{origin}" target="{target}" up="0 1 0"/>')


def make_sensor(
    plugin_type: str = "perspective",
    *,
    pose: str = make_look_at("0.6 1.4 3.6"),
    film: str = "",
    rfilter: str = "box",
    **values: Value,
) -> str:
    # Without its border samples, Mitsuba truncates wide filters at the image's edge.
    hdrfilm = make_plugin(
        "film",
        "hdrfilm",
        film,
        make_plugin("rfilter", rfilter),
        width=WIDTH,
        height=HEIGHT,
        sample_border=True,
    )
    return make_plugin("sensor", plugin_type, pose, hdrfilm, **values)


CHECKERBOARD = make_plugin(
    "texture",
    "checkerboard",
    make_transform('<scale value="3"/>', "to_uv"),
    color0=(0.8, 0.7, 0.2),
    color1=(0.1, 0.2, 0.5),
)
RED = make_bsdf("diffuse", reflectance=(0.8, 0.2, 0.1))
BLUE = make_bsdf("diffuse", reflectance=(0.1, 0.3, 0.8))
TEXTURED = make_bsdf("diffuse", reflectance=make_bitmap("colors.png"))
ANISOTROPIC = make_bsdf("roughconductor", alpha_u=0.1, alpha_v=0.5, distribution="ggx")
FLOOR = make_shape(
    "rectangle",
    make_transform('<scale value="3"/><rotate x="1" angle="-90"/><translate y="-1.01"/>'),
    make_bsdf("diffuse", reflectance=CHECKERBOARD),
)
# Large and dim, since a small emitter's caustics are too rare for their noise to be measured.
AREA_LIGHT = make_shape(
    "rectangle",
    make_look_at("-3 4 2", before='<scale value="3.5"/>'),
    make_emitter("area", radiance=(1.8, 1.5, 1.2)),
)
ENVIRONMENT = make_emitter("constant", radiance=(0.2, 0.25, 0.3))
DIRECTIONAL_LIGHT = make_emitter("directional", direction=(1, -0.7, -0.6), irradiance=(3, 2, 1))
TILT = make_transform(
    '<rotate y="1" angle="35"/><rotate x="1" angle="-15"/><scale x="0.9" y="0.6" z="0.7"/>'
)
MIRROR = make_transform('<scale x="-1"/><rotate y="1" angle="20"/>')
BACK_FACING = make_transform('<rotate y="1" angle="160"/>')
NORMALS = make_bitmap("normals.png", raw=True)
HEIGHTS = make_bitmap("gray.png", raw=True)
UV_TRANSFORM = make_transform(
    '<scale x="2.2" y="1.6"/><rotate z="1" angle="20"/><translate x="-0.4"/>', "to_uv"
)
SPHERE = make_shape("sphere", RED)
SENSOR = make_sensor(fov=45.0)


def make_scene(
    shapes: str = SPHERE,
    *,
    lights: str = AREA_LIGHT + ENVIRONMENT,
    sensor: str = SENSOR,
    integrator: str = make_plugin("integrator", "path", max_depth=6),
) -> str:
    return f'<scene version="3.0.0">{integrator}{sensor}{FLOOR}{shapes}{lights}</scene>'


def make_sphere_scene(plugin_type: str, *children: str, **values: Value) -> str:
    return make_scene(make_shape("sphere", make_bsdf(plugin_type, *children, **values)))


def make_rectangle_scene(*children: str, lights: str = AREA_LIGHT + ENVIRONMENT) -> str:
    return make_scene(make_shape("rectangle", *children), lights=lights)


def make_mesh(filename: str, *children: str, **values: Value) -> str:
    return make_shape(filename.split(".")[1], *children, filename=filename, **values)


def make_instances(members: str) -> str:
    group = f'<shape type="shapegroup" id="group">{members}</shape>'
    left = make_transform('<scale value="0.5"/><rotate y="1" angle="30"/><translate x="-0.7"/>')
    right = make_transform('<scale x="-0.6" y="0.6" z="0.6"/><translate x="0.7"/>')
    return group + "".join(
        make_shape("instance", '<ref id="group"/>', transform) for transform in (left, right)
    )


SCENES = {
    "diffuse": make_scene(),
    "conductor": make_sphere_scene("conductor", material="Au"),
    "conductor-beckmann": make_sphere_scene("roughconductor", material="Cu", alpha=0.3),
    "conductor-anisotropic": make_scene(make_shape("sphere", ANISOTROPIC)),
    "conductor-textured": make_sphere_scene(
        "roughconductor", alpha=HEIGHTS, specular_reflectance=CHECKERBOARD
    ),
    "dielectric": make_sphere_scene(
        "dielectric", int_ior="water", specular_transmittance=(0.9, 0.7, 0.5)
    ),
    "dielectric-ggx": make_sphere_scene("roughdielectric", alpha=0.3, distribution="ggx"),
    "dielectric-beckmann": make_sphere_scene("roughdielectric", alpha=0.2, int_ior=1.8),
    "dielectric-thin": make_sphere_scene("thindielectric", int_ior="diamond"),
    "plastic": make_sphere_scene("plastic", diffuse_reflectance=(0.1, 0.5, 0.8)),
    "plastic-rough": make_sphere_scene(
        "roughplastic", alpha=0.25, nonlinear=True, diffuse_reflectance=CHECKERBOARD
    ),
    "principled": make_sphere_scene(
        "principled", base_color=(0.8, 0.3, 0.1), metallic=0.4, specular=0.9
    ),
    "principled-coat": make_sphere_scene(
        "principled", clearcoat=1.0, clearcoat_gloss=0.3, sheen=0.8, flatness=0.5
    ),
    "principled-glass": make_sphere_scene(
        "principled", spec_trans=0.8, eta=1.4, roughness=0.4, anisotropic=0.5
    ),
    "blend": make_sphere_scene("blendbsdf", RED, ANISOTROPIC, weight=HEIGHTS),
    "blend-checkerboard": make_sphere_scene("blendbsdf", RED, BLUE, weight=CHECKERBOARD),
    "blend-null": make_sphere_scene("blendbsdf", RED, make_bsdf("null"), weight=0.3),
    "one-sided": make_rectangle_scene(BACK_FACING, RED),
    "two-sided": make_rectangle_scene(BACK_FACING, make_bsdf("twosided", ANISOTROPIC)),
    "front-and-back": make_rectangle_scene(BACK_FACING, make_bsdf("twosided", RED, BLUE)),
    "mask": make_sphere_scene(
        "mask", make_bsdf("twosided", RED), opacity=make_bitmap("colors.png")
    ),
    "null": make_sphere_scene("null"),
    "absorption": make_scene(
        make_shape(
            "sphere",
            make_bsdf("dielectric"),
            interior=make_plugin("medium", "homogeneous", albedo=0.0, sigma_t=(0.1, 0.4, 1)),
        ),
        integrator=make_plugin("integrator", "volpath", max_depth=8),
    ),
    "spectrum": make_scene(
        make_shape(
            "sphere",
            make_bsdf("diffuse", reflectance='<spectrum value="400:0.2, 550:0.4, 700:0.8"/>'),
        ),
        lights=make_emitter("constant", radiance='<spectrum value="0.8"/>'),
    ),
    "bitmap": make_rectangle_scene(TEXTURED),
    "bitmap-repeat": make_rectangle_scene(
        make_bsdf("diffuse", reflectance=make_bitmap("colors.png", UV_TRANSFORM, raw=True))
    ),
    "bitmap-mirror": make_rectangle_scene(
        make_bsdf(
            "diffuse", reflectance=make_bitmap("colors.png", UV_TRANSFORM, wrap_mode="mirror")
        )
    ),
    "bitmap-clamp": make_rectangle_scene(
        make_bsdf(
            "diffuse",
            reflectance=make_bitmap(
                "colors.png", UV_TRANSFORM, wrap_mode="clamp", filter_type="nearest"
            ),
        )
    ),
    "normal-map": make_rectangle_scene(
        make_bsdf("normalmap", RED, normalmap=NORMALS), lights=DIRECTIONAL_LIGHT + ENVIRONMENT
    ),
    "normal-map-sphere": make_sphere_scene(
        "normalmap", make_bsdf("roughconductor", alpha=0.3), normalmap=NORMALS
    ),
    "normal-map-obj": make_scene(
        make_mesh("tent.obj", make_bsdf("normalmap", RED, normalmap=NORMALS)),
        lights=DIRECTIONAL_LIGHT,
    ),
    "normal-map-behind": make_rectangle_scene(
        BACK_FACING,
        make_bsdf("normalmap", make_bsdf("twosided", RED), normalmap=NORMALS),
        lights=DIRECTIONAL_LIGHT,
    ),
    "bump-map": make_rectangle_scene(
        TILT,
        make_bsdf("bumpmap", RED, make_bitmap("gray.png", UV_TRANSFORM, raw=True), scale=0.1),
        lights=DIRECTIONAL_LIGHT + ENVIRONMENT,
    ),
    "bump-map-sphere": make_sphere_scene("bumpmap", RED, HEIGHTS, scale=0.6),
    "sphere": make_scene(
        make_shape(
            "sphere",
            make_transform('<rotate value="1 0 0" angle="70"/><scale value="2"/>'),
            TEXTURED,
            radius=0.4,
            center=(0.1, 0, 0),
        )
    ),
    "cube": make_scene(make_shape("cube", TILT, TEXTURED)),
    "cube-tangents": make_scene(make_shape("cube", TILT, ANISOTROPIC)),
    "disk": make_scene(make_shape("disk", TILT, TEXTURED)),
    "cylinder": make_scene(
        make_shape(
            "cylinder",
            make_bsdf("twosided", TEXTURED),
            p0=(-0.8, -0.3, 0.5),
            p1=(0.7, 0.4, 0),
            radius=0.5,
        )
    ),
    "obj": make_scene(make_mesh("tent.obj", TILT, TEXTURED)),
    "obj-flat": make_scene(
        make_mesh("tent.obj", TEXTURED, face_normals=True, flip_tex_coords=False)
    ),
    "obj-mirrored": make_scene(make_mesh("tent.obj", MIRROR, make_bsdf("twosided", RED, BLUE))),
    "obj-without-uvs": make_scene(make_mesh("bare.obj", ANISOTROPIC)),
    "obj-normals-against-winding": make_scene(make_mesh("backward.obj", RED)),
    "ply": make_scene(make_mesh("tent.ply", TEXTURED)),
    "rectangle-mirrored": make_rectangle_scene(MIRROR, TEXTURED),
    "flip-normals": make_scene(make_shape("rectangle", BACK_FACING, TEXTURED, flip_normals=True)),
    "instances": make_scene(
        make_instances(
            make_mesh("tent.obj", TILT, TEXTURED)
            + make_shape("sphere", BLUE, center=(0, 1.2, 0), radius=0.5)
        )
    ),
    "point": make_scene(lights=make_emitter("point", position=(2, 2, 2), intensity=(20, 15, 10))),
    "spot": make_scene(
        lights=make_emitter(
            "spot", make_look_at("2 3 2"), intensity=40.0, cutoff_angle=30.0, beam_width=8.0
        )
    ),
    "directional": make_scene(lights=DIRECTIONAL_LIGHT),
    "envmap": make_scene(
        lights=make_emitter(
            "envmap",
            make_transform('<rotate y="1" angle="50"/><rotate x="1" angle="25"/>'),
            filename="colors.png",
            scale=2.0,
        )
    ),
    "sphere-emitter": make_scene(
        make_shape("sphere", make_emitter("area", radiance=(3, 2, 1)), radius=0.5), lights=""
    ),
    "sphere-emitter-inside": make_scene(
        lights=make_shape("sphere", make_emitter("area"), radius=9.0, flip_normals=True)
    ),
    "textured-emitter": make_rectangle_scene(
        make_emitter("area", radiance=make_bitmap("colors.png")), lights=""
    ),
    "mesh-emitter": make_scene(
        make_mesh(
            "tent.obj", TILT, RED, make_emitter("area", radiance=(1, 2, 3)), face_normals=True
        ),
        lights="",
    ),
    "hide-emitters": make_scene(
        make_shape("sphere", make_emitter("area"), radius=0.5),
        integrator=make_plugin("integrator", "path", max_depth=12, hide_emitters=True),
    ),
    "direct": make_scene(integrator=make_plugin("integrator", "direct")),
    "fov-smaller": make_scene(sensor=make_sensor(fov=45.0, fov_axis="smaller")),
    "focal-length": make_scene(sensor=make_sensor(focal_length="30mm")),
    "principal-point": make_scene(
        sensor=make_sensor(fov=45.0, principal_point_offset_x=0.2, principal_point_offset_y=-0.1)
    ),
    "clipping": make_scene(sensor=make_sensor(fov=60.0, near_clip=3.1, far_clip=5.5)),
    "thin-lens": make_scene(
        sensor=make_sensor("thinlens", fov=45.0, aperture_radius=0.3, focus_distance=2.0)
    ),
    "orthographic": make_scene(
        sensor=make_sensor(
            "orthographic", pose=make_look_at("1 2 4", before='<scale x="2" y="2"/>')
        )
    ),
    "crop": make_scene(
        sensor=make_sensor(
            fov=45.0,
            film="".join(
                f'<integer name="crop_{name}" value="{value}"/>'
                for name, value in {"offset_x": 9, "offset_y": 3, "width": 16, "height": 12}.items()
            ),
        )
    ),
    "filter-tent": make_scene(
        lights=DIRECTIONAL_LIGHT, sensor=make_sensor(fov=45.0, rfilter="tent")
    ),
    "filter-gaussian": make_scene(
        lights=DIRECTIONAL_LIGHT, sensor=make_sensor(fov=45.0, rfilter="gaussian")
    ),
}

# The scenes of each pair differ slightly, and the comparison must detect the difference.
PERTURBED_PAIRS = {
    "albedo": (
        make_scene(),
        make_scene(make_shape("sphere", make_bsdf("diffuse", reflectance=(0.76, 0.2, 0.1)))),
    ),
    "distribution": (
        make_sphere_scene("roughconductor", alpha=0.3),
        make_sphere_scene("roughconductor", alpha=0.3, distribution="ggx"),
    ),
    "filter": (make_scene(lights=DIRECTIONAL_LIGHT), SCENES["filter-tent"]),
    "field-of-view": (make_scene(), make_scene(sensor=make_sensor(fov=45.5))),
}


def write_assets(directory: Path) -> None:
    import mitsuba as mi

    generator = np.random.default_rng(1)
    normals = np.concatenate([generator.uniform(-0.8, 0.8, (4, 4, 2)), np.ones((4, 4, 1))], axis=2)
    images = {
        "colors.png": generator.uniform(0.1, 1, (4, 6, 3)),
        "gray.png": generator.uniform(0.15, 0.9, (5, 4, 1)),
        "normals.png": normals / np.linalg.norm(normals, axis=2, keepdims=True) / 2 + 0.5,
    }
    for name, values in images.items():
        mi.Bitmap((values * 255).astype(np.uint8)).write(str(directory / name))

    # Four faces that rise to an off-center peak.
    points = [(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0), (0.3, 0.2, 0.7)]
    rows = [(f"{x} {y} {z}", f"{(x + 1) / 2} {(y + 1) / 2}") for x, y, z in points]
    faces = [(i, (i + 1) % 4, 4) for i in range(4)]
    for name, extra, corner, step in (
        ("tent", [f"vt {uv}" for _, uv in rows], "{0}/{0}", 1),
        ("bare", [], "{0}", 1),
        ("backward", ["vn 0 0 1"], "{0}//1", -1),
    ):
        lines = [f"v {position}" for position, _ in rows] + extra
        lines += ["f " + " ".join(corner.format(i + 1) for i in face[::step]) for face in faces]
        (directory / f"{name}.obj").write_text("\n".join(lines) + "\n")
    ply = ["ply", "format ascii 1.0", "element vertex 5", *(f"property float {p}" for p in "xyzuv")]
    ply += ["element face 4", "property list uchar int vertex_indices", "end_header"]
    ply += [" ".join(row) for row in rows] + [f"3 {a} {b} {c}" for a, b, c in faces]
    (directory / "tent.ply").write_text("\n".join(ply) + "\n")
