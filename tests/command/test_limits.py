"""Small files that describe huge scenes load in linear time and memory, or fail at a limit."""

import base64
import json
import resource
import struct
import subprocess
import zlib

import numpy as np
import pytest
from test_views import read_exr

MEMORY_LIMIT_BYTES = 3 * 2**30


@pytest.fixture
def run_limited(binary, tmp_path):
    """Runs the command in tmp_path under RLIMIT_AS."""

    def run_command(*arguments, limit_bytes=MEMORY_LIMIT_BYTES):
        return subprocess.run(
            [binary, *map(str, arguments)],
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit_bytes, limit_bytes)),
            cwd=tmp_path,
            timeout=300,
            capture_output=True,
            text=True,
            check=False,
        )

    return run_command


@pytest.fixture
def render_limited(run_limited):
    """Renders a few pixels on the CPU; the CUDA driver alone exceeds the address space limit."""

    def render_scene(scene, **limit):
        options = ["--device=cpu", "--size=8x8", "--spp=1", "-o", "output.pfm"]
        return run_limited("render", scene, *options, **limit)

    return render_scene


def assert_fails(result, *fragments):
    assert result.returncode == 1, result.stderr
    for fragment in fragments:
        assert fragment in result.stderr


def parse_info(result):
    assert result.returncode == 0, result.stderr
    return {line[:20].strip(): line[20:].strip() for line in result.stdout.splitlines()}


def parse_bounds(fields):
    return np.array([corner.split(",") for corner in fields["bounds"].split(" to ")], float)


def write_mitsuba(path, body):
    path.write_text(f'<scene version="3.0.0">{body}</scene>')
    return path


def encode_png(edge_length, pixel_data=None, bit_depth=1):
    """A black grayscale image."""

    def encode_chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", edge_length, edge_length, bit_depth, 0, 0, 0, 0)
    pixel_data = pixel_data or zlib.compress(
        bytes(edge_length * (1 + edge_length * bit_depth // 8))
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(encode_chunk, [header, b"IDAT" + pixel_data, b"IEND"])
    )


def encode_jpeg_header(edge_length):
    """A progressive image without coefficients, padded to a plausible file size."""

    def encode_segment(marker, body):
        return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body

    components = b"".join(bytes([index, 0x11, 0]) for index in (1, 2, 3))
    return b"".join(
        [
            b"\xff\xd8",
            encode_segment(0xDB, b"\0" + b"\1" * 64),
            encode_segment(0xC2, struct.pack(">BHHB", 8, edge_length, edge_length, 3) + components),
            encode_segment(0xC4, b"\0\1" + bytes(16)),
            encode_segment(0xDA, bytes([3, 1, 0, 2, 0, 3, 0, 0, 0, 0])),
            bytes(edge_length * edge_length // 8000),
        ]
    )


def encode_webp(edge_length):
    """A lossless image whose five prefix codes have one symbol each, so pixels take no bits."""
    bits = (edge_length - 1) | (edge_length - 1) << 14 | 0x11111 << 35
    chunk = b"VP8L" + struct.pack("<I", 16) + b"\x2f" + bits.to_bytes(15, "little")
    return b"RIFF" + struct.pack("<I", 4 + len(chunk)) + b"WEBP" + chunk


def encode_exr_header(edge_length, channel_count=3):
    def encode_attribute(name, kind, value):
        return f"{name}\0{kind}\0".encode() + struct.pack("<I", len(value)) + value

    channel_format = struct.pack("<4I", 2, 0, 1, 1)
    channels = b"".join(b"C%04d\0" % index + channel_format for index in range(channel_count))
    window = struct.pack("<4i", 0, 0, edge_length - 1, edge_length - 1)
    return b"".join(
        [
            b"\x76\x2f\x31\x01\2\0\0\0",
            encode_attribute("channels", "chlist", channels + b"\0"),
            encode_attribute("dataWindow", "box2i", window),
            encode_attribute("displayWindow", "box2i", window),
            bytes(edge_length * edge_length // 8000),
        ]
    )


def write_textured_scene(directory, encoded_image, texture_count):
    shapes = ""
    for index in range(texture_count):
        (directory / f"{index}.png").write_bytes(encoded_image)
        shapes += f"""<shape type="cube"><bsdf type="diffuse">
          <texture type="bitmap" name="reflectance"><string name="filename" value="{index}.png"/>
          </texture></bsdf></shape>"""
    return write_mitsuba(directory / "scene.xml", shapes)


@pytest.mark.parametrize(
    ("encode", "edge_length"),
    [
        (encode_png, 8192),
        (encode_jpeg_header, 8192),
        (encode_webp, 8192),
        (encode_exr_header, 4096),
    ],
)
def test_total_texture_memory_is_limited(render_limited, tmp_path, encode, edge_length):
    result = render_limited(write_textured_scene(tmp_path, encode(edge_length), 10))
    assert_fails(result, "total texture memory is 2.50 GiB", "limit of 2.25 GiB")


def test_texture_memory_is_limited_without_a_process_limit(tiletrace, tmp_path):
    result = tiletrace("info", write_textured_scene(tmp_path, encode_webp(16384), 65))
    assert_fails(result, "total texture memory is 65.00 GiB", "exceeds the limit")


@pytest.mark.parametrize("encode", [encode_png, encode_webp])
def test_large_textures_within_the_limit_load(render_limited, tmp_path, encode):
    result = render_limited(write_textured_scene(tmp_path, encode(8192), 2))
    assert result.returncode == 0, result.stderr
    assert "warning" not in result.stderr


@pytest.mark.parametrize("encode", [encode_png, encode_jpeg_header, encode_webp])
def test_decoder_allocation_failure_fails_the_scene(render_limited, tmp_path, encode):
    # The 1 GiB bitmap passes the check, but the decoder's own buffers do not fit beside it.
    scene = write_textured_scene(tmp_path, encode(16384), 1)
    result = render_limited(scene, limit_bytes=3 * 2**29)
    assert_fails(result, "0.png", "out of memory while decoding", "1.50 GiB")
    assert not (tmp_path / "output.pfm").exists()


def test_environment_image_size_is_limited(run_limited, tmp_path):
    (tmp_path / "environment.exr").write_bytes(encode_exr_header(16384))
    scene = write_mitsuba(tmp_path / "scene.xml", '<shape type="cube"/>')
    result = run_limited("info", scene, "--env", "environment.exr")
    assert_fails(
        result, "environment.exr", "decompressed size of the image is 4.00 GiB", "2.25 GiB"
    )


def test_exr_channel_data_is_limited(run_limited, tmp_path):
    scene = write_textured_scene(tmp_path, encode_exr_header(2048, channel_count=1000), 1)
    assert_fails(run_limited("info", scene, "--strict"), "EXR channels", "limit of 8.00 GiB")


def compress_with_zeros(prefix, zero_mebibytes):
    """A zlib stream, built from one compressed mebibyte of zeros."""
    compressor = zlib.compressobj()
    head = compressor.compress(prefix) + compressor.flush(zlib.Z_FULL_FLUSH)
    block = compressor.compress(bytes(2**20)) + compressor.flush(zlib.Z_FULL_FLUSH)
    high, low = divmod(zlib.adler32(prefix), 2**16)
    high = (high + low * zero_mebibytes * 2**20) % 65521
    return head + block * zero_mebibytes + b"\3\0" + struct.pack(">HH", high, low)


def test_png_pixel_data_is_limited_by_its_header(run_limited, tmp_path):
    image = encode_png(8, compress_with_zeros(b"", 3072))
    result = run_limited("info", write_textured_scene(tmp_path, image, 1), "--strict")
    assert_fails(result, "0.png", "cannot read the image")


def write_sphere_instances(path, members, transforms, extra=""):
    instances = "".join(
        f'<shape type="instance"><ref id="group"/><transform name="to_world">{transform}'
        "</transform></shape>"
        for transform in transforms
    )
    return write_mitsuba(
        path, f'{extra}<shape type="shapegroup" id="group">{members}</shape>{instances}'
    )


def format_sphere(x, y, z, radius, bsdf=""):
    return (
        f'<shape type="sphere"><point name="center" value="{x},{y},{z}"/>'
        f'<float name="radius" value="{radius}"/>{bsdf}</shape>'
    )


def test_sphere_groups_are_instanced(run_limited, render_limited, tmp_path):
    members = "".join(format_sphere(x, 0, 0, 0.5) for x in range(3000))
    transforms = [f'<translate y="{y}"/>' for y in range(3000)]
    scene = write_sphere_instances(tmp_path / "scene.xml", members, transforms)
    result = render_limited(scene)
    assert result.returncode == 0, result.stderr
    fields = parse_info(run_limited("info", scene))
    assert fields["spheres"] == "9000000"
    expected = [[-0.5, -0.5, -0.5], [2999.5, 2999.5, 0.5]]
    np.testing.assert_allclose(parse_bounds(fields), expected, atol=0.01)


# Distant members and instances, whose product is too large for the spheres to be copied.
DISTANT_MEMBERS = "".join(format_sphere(0, 0, 100 + index, 0.01) for index in range(600))
DISTANT_TRANSFORMS = [f'<translate z="{100 + index}"/>' for index in range(600)]
ORTHOGRAPHIC_VIEW = """<emitter type="constant"/><sensor type="orthographic">
  <transform name="to_world"><scale x="4" y="4"/>
  <lookat origin="0,0,-10" target="0,0,0" up="0,1,0"/>
  </transform><film type="hdrfilm"><rfilter type="box"/></film></sensor>"""


@pytest.fixture
def render_passes(tiletrace, device):
    """Returns the color, normal, depth and albedo, each with a last axis of channels."""

    def render_scene(scene):
        output = scene.with_suffix(".exr")
        options = ["--device", device, "--size=48x48", "--spp=16", "--passes=normal,depth,albedo"]
        result = tiletrace("render", scene, *options, "--strict", "-o", output)
        assert result.returncode == 0, result.stderr
        channels = read_exr(output)
        layers = {"": "RGB", "normal.": "XYZ", "depth.": "Z", "albedo.": "RGB"}
        return [np.dstack([channels[layer + name] for name in layers[layer]]) for layer in layers]

    return render_scene


def test_instanced_spheres_match_copied_spheres(render_passes, tmp_path):
    bsdf = """<bsdf type="normalmap"><texture type="bitmap" name="normalmap">
      <string name="filename" value="normal.ppm"/><boolean name="raw" value="true"/></texture>
      <bsdf type="diffuse"><texture type="checkerboard" name="reflectance"/></bsdf></bsdf>"""
    (tmp_path / "normal.ppm").write_bytes(b"P6 1 1 255\n" + bytes([170, 100, 240]))
    members = format_sphere(0.5, 0, 0, 0.6, bsdf) + format_sphere(-0.6, 0.2, 0, 0.4)
    members += '<shape type="rectangle"><transform name="to_world"><scale value="0.5"/>'
    members += "</transform></shape>"
    transforms = [
        '<scale value="2"/><rotate x="1" y="1" angle="50"/><translate x="1" y="1.5"/>',
        '<rotate y="1" angle="160"/><translate x="-1.5" y="-2" z="1"/>',
    ]
    copied = write_sphere_instances(tmp_path / "copied.xml", members, transforms, ORTHOGRAPHIC_VIEW)
    instanced = write_sphere_instances(
        tmp_path / "instanced.xml",
        members + DISTANT_MEMBERS,
        transforms + [f'<translate x="50"/>{transform}' for transform in DISTANT_TRANSFORMS],
        ORTHOGRAPHIC_VIEW,
    )
    for actual, expected in zip(render_passes(instanced), render_passes(copied), strict=True):
        assert expected.std() > 0.05
        # A few rays hit a distant member, or round to the other side of an edge.
        assert np.mean(np.abs(actual - expected) > 2e-3) < 0.01


def test_nonuniformly_scaled_sphere_instance_is_an_ellipsoid(render_passes, tmp_path):
    scene = write_sphere_instances(
        tmp_path / "scene.xml",
        format_sphere(0, 0, 0, 1) + DISTANT_MEMBERS,
        ['<scale x="3" y="1" z="2"/>'] + [f'<translate x="50"/>{t}' for t in DISTANT_TRANSFORMS],
        ORTHOGRAPHIC_VIEW,
    )
    _, normal, depth, _ = render_passes(scene)
    x, y = np.meshgrid(*[4 - (np.arange(48) + 0.5) / 6] * 2)
    z_squared = 4 * (1 - (x / 3) ** 2 - y**2)
    inside = z_squared > 0.1
    z = -np.sqrt(z_squared[inside])
    gradient = np.stack([x[inside] / 9, y[inside], z / 4], axis=1)
    expected_normal = gradient / np.linalg.norm(gradient, axis=1, keepdims=True)
    np.testing.assert_allclose(depth[inside, 0], 10 + z, atol=1e-3)
    np.testing.assert_allclose(normal[inside], expected_normal, atol=1e-3)
    assert not depth[z_squared < 0].any()


def write_serialized_scene(directory, vertex_count, data, zero_mebibytes):
    header = struct.pack("<I5sQQ", 0x1000, b"name", vertex_count, 1)
    stream = compress_with_zeros(header + data, zero_mebibytes)
    (directory / "mesh.serialized").write_bytes(b"\x1c\4\4\0" + stream + struct.pack("<QI", 0, 1))
    shape = """<shape type="serialized"><string name="filename" value="mesh.serialized"/>
      <boolean name="face_normals" value="true"/></shape>"""
    return write_mitsuba(directory / "scene.xml", shape)


TRIANGLE = struct.pack("<9f", 0, 0, 0, 1, 0, 0, 0, 1, 0)


def test_data_after_a_serialized_mesh_is_not_decompressed(run_limited, tmp_path):
    scene = write_serialized_scene(tmp_path, 3, TRIANGLE + struct.pack("<3I", 0, 1, 2), 3072)
    assert parse_info(run_limited("info", scene))["triangles"] == "1"


def test_serialized_mesh_size_is_limited(run_limited, tmp_path):
    result = run_limited("info", write_serialized_scene(tmp_path, 2**28, b"", 3073))
    assert_fails(result, "mesh.serialized", "size of the mesh is 3.00 GiB", "limit of 2.25 GiB")


def test_serialized_vertex_count_cannot_overflow(run_limited, tmp_path):
    result = run_limited("info", write_serialized_scene(tmp_path, 2**62, b"", 1))
    assert_fails(result, "mesh.serialized", "is truncated")


def encode_data_uri(data):
    return {"uri": "data:;base64," + base64.b64encode(data).decode(), "byteLength": len(data)}


def write_gltf(directory, **members):
    """One triangle bound to joint 0. The arguments replace top-level members."""
    data = TRIANGLE + struct.pack("<4f", 1, 0, 0, 0) * 3
    document = {
        "asset": {"version": "2.0"},
        "buffers": [encode_data_uri(data)],
        "bufferViews": [{"buffer": 0, "byteLength": len(data)}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "type": "VEC4", "count": 3},
            {"componentType": 5121, "type": "VEC4", "count": 3},
        ],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 2}}]}
        ],
        "nodes": [{"mesh": 0}],
    }
    (directory / "scene.gltf").write_text(json.dumps(document | members))
    return directory / "scene.gltf"


def test_nodes_share_the_joints_of_their_skin(run_limited, tmp_path):
    # A copy of the joint matrices for each node would take 4.8 GB.
    nodes = [{"mesh": 0, "skin": 0, "translation": [index + 5, 0, 0]} for index in range(10000)]
    nodes[-1]["skin"] = 1
    skins = [{"joints": list(range(10000))}, {"joints": [2]}]
    fields = parse_info(run_limited("info", write_gltf(tmp_path, nodes=nodes, skins=skins)))
    assert fields["triangles"] == "10000"
    np.testing.assert_allclose(parse_bounds(fields), [[5, 0, 0], [8, 1, 0]])


@pytest.mark.parametrize("is_sparse", [False, True])
def test_accessors_without_buffer_views_are_limited(run_limited, tmp_path, is_sparse):
    accessor = {"componentType": 5126, "type": "VEC3", "count": 999_999}
    if is_sparse:
        indices = {"bufferView": 0, "componentType": 5121}
        accessor["sparse"] = {"count": 1, "indices": indices, "values": {"bufferView": 0}}
    meshes = [{"primitives": [{"attributes": {"POSITION": 0}}] * 1000}]
    result = run_limited("info", write_gltf(tmp_path, accessors=[accessor], meshes=meshes))
    assert_fails(result, "decoded size of the geometry is 14.90 GiB", "limit of 2.25 GiB")


def test_meshopt_views_are_limited_in_total(run_limited, tmp_path):
    compressed = {"buffer": 0, "byteLength": 2**16, "byteStride": 16, "count": 2**18}
    view = {"extensions": {"EXT_meshopt_compression": compressed | {"mode": "ATTRIBUTES"}}}
    scene = write_gltf(tmp_path, buffers=[encode_data_uri(bytes(2**16))], bufferViews=[view] * 1024)
    assert_fails(run_limited("info", scene), "meshopt buffer views is 4.00 GiB", "2.25 GiB")


VARINT_2_POW_28 = b"\x80\x80\x80\x80\1"


@pytest.mark.parametrize(
    "header",
    [
        b"\2\2\1\0\0\0" + VARINT_2_POW_28 + b"\3",
        b"\2\1\1\0\0\0" + struct.pack("<II", 2**28, 3),
        b"\2\2\1\1\0\0" + b"\0\3" + VARINT_2_POW_28,
        b"\2\2\1\1\0\x80" + b"\0\0\0" + b"\0\3" + VARINT_2_POW_28,
    ],
    ids=["sequential", "version_2_1", "edgebreaker", "metadata"],
)
def test_draco_size_is_read_from_its_header(run_limited, tmp_path, header):
    data = (b"DRACO" + header).ljust(84, b"\0")
    extensions = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}}
    meshes = [{"primitives": [{"attributes": {"POSITION": 0}, "extensions": extensions}]}]
    scene = write_gltf(tmp_path, buffers=[encode_data_uri(data)], meshes=meshes)
    assert_fails(run_limited("info", scene), "Draco mesh is 12.00 GiB", "limit of 2.25 GiB")


def test_gltf_nesting_depth_is_limited(run_limited, tmp_path):
    scene = write_gltf(tmp_path, extras="[" * 1000)
    assert run_limited("info", scene).returncode == 0
    scene.write_text(
        scene.read_text()[:-1] + ',\n"extensions":' + "[" * 200_000 + "]" * 200_000 + "}"
    )
    assert_fails(run_limited("info", scene), "scene.gltf:2", "depth exceeds the limit of 256")


def make_glass(ior, has_roughness_texture=True, has_anisotropy_texture=False):
    pbr = {"metallicFactor": 0, "roughnessFactor": 0.7}
    anisotropy = {"anisotropyStrength": 0.6}
    if has_roughness_texture:
        pbr["metallicRoughnessTexture"] = {"index": 0}
    if has_anisotropy_texture:
        anisotropy["anisotropyTexture"] = {"index": 0}
    extensions = {
        "KHR_materials_anisotropy": anisotropy,
        "KHR_materials_transmission": {"transmissionFactor": 1},
        "KHR_materials_volume": {"thicknessFactor": 1},
        "KHR_materials_ior": {"ior": ior},
    }
    return {"pbrMetallicRoughness": pbr, "extensions": extensions}


def write_glass_scene(directory, materials):
    """Only the first material is visible; the others' meshes are scaled to zero."""
    indices = range(len(materials))
    return write_gltf(
        directory,
        materials=materials,
        meshes=[{"primitives": [{"attributes": {"POSITION": 0}, "material": i}]} for i in indices],
        nodes=[{"mesh": i, "scale": [int(i == 0)] * 3} for i in indices],
        textures=[{"source": 0}],
        images=[{"uri": encode_data_uri(b"P6 1 1 255\n\xc0\x90\xb0")["uri"]}],
    )


@pytest.mark.parametrize("textures", [(True, False), (False, True)])
def test_partial_glass_table_matches_the_complete_table(render, device, tmp_path, textures):
    options = ["--device", device, "--size=16x16", "--spp=4"]
    materials = [make_glass(1.4, *textures), make_glass(1.4, True, True)]
    expected = render(write_glass_scene(tmp_path, materials), *options)
    assert expected.std() > 0
    actual = render(write_glass_scene(tmp_path, materials[:1]), *options)
    np.testing.assert_array_equal(actual, expected)


def test_many_anisotropic_glass_materials_render(render_limited, tmp_path):
    materials = [make_glass(1.2 + index / 1000) for index in range(100)]
    result = render_limited(write_glass_scene(tmp_path, materials))
    assert result.returncode == 0, result.stderr


def test_anisotropic_glass_tables_are_limited(render_limited, tmp_path):
    materials = [make_glass(1.2 + index / 1000) for index in range(2001)]
    assert_fails(render_limited(write_glass_scene(tmp_path, materials)), "IORs", "maximum is 2000")
