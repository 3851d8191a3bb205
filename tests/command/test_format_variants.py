"""Colors and textures in the less common forms that downloaded models have."""

import shutil
import unicodedata

import numpy as np
import pytest
from cases import CASES, FLAT, SMALL, get_center_color
from PIL import Image


@pytest.fixture
def render_center(render, device):
    def render_center_color(scene, *options):
        return get_center_color(render(scene, *SMALL, "--strict", "--device", device, *options))

    return render_center_color


@pytest.fixture
def write_textured_square(tmp_path):
    def write_obj(image_name, uv_offset=(0, 0)):
        corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
        vertices = "".join(
            f"v {2 * u - 1} {2 * v - 1} 0\nvt {u + uv_offset[0]} {v + uv_offset[1]}\n"
            for u, v in corners
        )
        (tmp_path / "a.mtl").write_text(f"newmtl a\nmap_Kd {image_name}\n")
        (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{vertices}usemtl a\nf 1/1 2/2 3/3 4/4\n")
        return tmp_path / "a.obj"

    return write_obj


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("stl_color/magics_faces.stl", FLAT, (1, 0, 0)),
        ("tiff_texture/scan.obj", FLAT, (1, 0, 0)),
        ("udim/token.obj", FLAT, (0, 1, 0)),
        ("mitsuba_vertex_color/scene.xml", (), (0.8, 0.1, 0.1)),
    ],
)
def test_colors(render_center, name, options, expected):
    assert render_center(CASES / name, *options) == pytest.approx(expected, abs=0.03)


def test_vrm_is_binary_gltf(render_center, tmp_path):
    avatar = CASES / "vrm_extension/avatar.vrm"
    expected = render_center(shutil.copy(avatar, tmp_path / "a.glb"), *FLAT)
    assert (render_center(avatar, *FLAT) == expected).all()


@pytest.mark.parametrize(
    ("header", "attribute", "expected"),
    [
        (b"VisCAM", 0x801F, (0, 0, 1)),
        (b"VisCAM", 0x001F, (0.8, 0.8, 0.8)),
        (b"COLOR=\x00\xff\x00\xff", 0x801F, (0, 1, 0)),
        (b"COLOR=\x00\xff\x00\xff", 0, (0, 1, 0)),
    ],
)
def test_stl_color_conventions(render_center, tmp_path, header, attribute, expected):
    data = bytearray((CASES / "stl_color/magics_faces.stl").read_bytes())
    data[:80] = header.ljust(80)
    data[132:134] = data[182:184] = attribute.to_bytes(2, "little")
    (tmp_path / "a.stl").write_bytes(data)
    assert render_center(tmp_path / "a.stl", *FLAT) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("pattern", ["t.<UDIM>.png", "t_<uvtile>.png"])
def test_udim_tiles_keep_their_positions(render, write_textured_square, tmp_path, pattern):
    tile = Image.new("RGB", (32, 32), "blue")
    tile.paste("red", (0, 0, 32, 16))
    names = ["t.1002.png", "t.1013.png"] if "UDIM" in pattern else ["t_u2_v1.png", "t_u3_v2.png"]
    Image.new("RGB", (2, 2), "lime").save(tmp_path / names[0])
    tile.save(tmp_path / names[1])
    for uv_offset, expected in [((1, 0), [(0, 1, 0)] * 2), ((2, 1), [(1, 0, 0), (0, 0, 1)])]:
        image = render(write_textured_square(pattern, uv_offset), *FLAT, *SMALL, "--strict")
        np.testing.assert_allclose(image[[12, 36], 20:28].mean(axis=1), expected, atol=0.03)


@pytest.mark.parametrize(
    ("reference", "file_name"),
    [
        ("Bérg.png", unicodedata.normalize("NFD", "Bérg.png")),
        (unicodedata.normalize("NFD", "BÉRG.png"), "bérg.png"),
        ("my%20wood.png", "my wood.png"),
        ("my wood.png", "my%20wood.png"),
    ],
)
def test_equivalent_file_names(
    render_center, write_textured_square, tmp_path, reference, file_name
):
    Image.new("RGB", (1, 1), "red").save(tmp_path / file_name)
    color = render_center(write_textured_square(reference), *FLAT)
    assert color == pytest.approx((1, 0, 0), abs=0.03)


@pytest.mark.parametrize(
    ("name", "mode", "settings"),
    [
        ("a.tif", "RGB", {"compression": "tiff_lzw", "strip_size": 200}),
        ("a.tif", "RGBA", {"big_tiff": True}),
        ("a.tif", "P", {}),
        ("a.tif", "L", {"compression": "tiff_adobe_deflate"}),
        ("a.tif", "RGB", {"compression": "jpeg", "quality": 100}),
        ("a.avif", "RGBA", {"quality": 100, "subsampling": "4:4:4"}),
    ],
)
def test_tiff_and_avif_match_png(render, write_textured_square, tmp_path, name, mode, settings):
    y, x = np.mgrid[:16, :24]
    image = Image.fromarray(np.uint8(np.dstack([10 * x, 15 * y, 0 * x + 60, 0 * x + 128])))
    image = image.convert("RGB").convert(mode) if mode == "P" else image.convert(mode)
    image.save(tmp_path / name, **settings)
    image.save(tmp_path / "a.png")
    actual, expected = (
        render(write_textured_square(file), *FLAT, "--size=16x16", "--spp=4", "--strict")
        for file in (name, "a.png")
    )
    np.testing.assert_allclose(actual, expected, atol=0.03)


@pytest.mark.parametrize(("texel", "expected"), [(np.uint16(32768), 0.214), (np.float32(2.5), 2.5)])
def test_deep_tiff_environments(render_center, tmp_path, texel, expected):
    Image.fromarray(np.full((2, 4), texel)).save(tmp_path / "a.tif")
    view = ("--eye=0,0,5", "--target=0,0,9", "--env", tmp_path / "a.tif")
    assert render_center(CASES / "images/far.obj", *view) == pytest.approx([expected] * 3, rel=0.01)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"\xabKTX 20\xbb\r\n\x1a\n", "ktx extract"),
        (b"II*\0\xff\xff\0\0", "cannot decode the TIFF image"),
        (b"\0\0\0\x20ftypavif", "cannot decode the AVIF image"),
    ],
)
def test_unreadable_images_name_their_cause(tiletrace, tmp_path, contents, message):
    (tmp_path / "image").write_bytes(contents)
    result = tiletrace("info", CASES / "images/far.obj", "--env", tmp_path / "image")
    assert result.returncode == 1
    assert message in result.stderr
