"""Checkpoints of other renderer revisions."""

import ctypes
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from cases import CASES
from renders import read_json

RELEASED_DIRECTORY = Path(__file__).resolve().parents[1] / "released" / "0.1.0"
HEADER_SIZE = 64
PIXEL_SUM = np.dtype([("color", "<u8", 3), ("opaque_count", "<u4"), ("count", "<u4")])


def compute_checksum(sections):
    hash_bytes = ctypes.CDLL("libxxhash.so.0").XXH3_64bits_withSeed
    hash_bytes.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64]
    hash_bytes.restype = ctypes.c_uint64
    checksum = 0
    for section in sections:
        checksum = hash_bytes(section, len(section), checksum)
    return struct.pack("<Q", checksum)


def read_sections(path):
    """Returns the header, the fingerprint, the sums and the blocks of a version 2 file."""
    data = path.read_bytes()
    version, fingerprint_size, _, _, width, height = struct.unpack_from("<6I", data, 16)
    assert version == 2
    start = HEADER_SIZE + 4 + fingerprint_size
    sums = np.frombuffer(data, PIXEL_SUM, width * height, start).reshape(height, width).copy()
    return data[:HEADER_SIZE], data[HEADER_SIZE + 4 : start], sums, data[start + sums.nbytes : -8]


def convert_to_version_1(path, scale=1, region=np.s_[:], samples_from=None):
    """Simulates an older renderer, whose colors in `region` were `scale` times as bright."""
    header, fingerprint, sums, blocks = read_sections(path)
    if samples_from:
        sums = read_sections(samples_from)[2]
    if scale != 1:
        sums["color"][region] = sums["color"][region] * np.array(scale)
    sections = [
        header[:16] + struct.pack("<I", 1) + header[20:],
        fingerprint,
        sums.tobytes(),
        blocks,
    ]
    path.write_bytes(b"".join(sections) + compute_checksum(sections))


@pytest.fixture
def run_render(tiletrace, cornell_box, tmp_path):
    def render_box(*options, checkpoint="a.ckpt"):
        output = () if any("--part" in option for option in options) else ("-o", "a.pfm")
        arguments = ("--size=48x40", "--checkpoint", checkpoint, "--stats=stats.json", *output)
        return tiletrace("render", cornell_box, *arguments, *options, cwd=tmp_path)

    return render_box


def assert_rejected_as_changed(result):
    assert result.returncode == 1 and "a fix has changed this scene's image" in result.stderr


@pytest.mark.parametrize(
    ("first_options", "next_options"),
    [
        (("--spp=8",), ("--spp=12",)),
        (("--spp=8", "--crop=5,3,31,27"), ("--spp=12", "--crop=5,3,31,27")),
        (("--noise-threshold=0.04", "--spp=128"), ("--spp=128",)),
        (("--spp=8", "--part=0/2"), ("--spp=12", "--part=0/2")),
    ],
)
def test_unchanged_image_resumes_and_is_upgraded(
    run_render, tmp_path, device, first_options, next_options
):
    run_render(*first_options, f"--device={device}")
    convert_to_version_1(tmp_path / "a.ckpt")
    assert run_render(*next_options, f"--device={device}").returncode == 0
    run_render(*next_options, f"--device={device}", checkpoint="expected.ckpt")
    resumed, expected = (tmp_path / name for name in ("a.ckpt", "expected.ckpt"))
    assert np.array_equal(read_sections(resumed)[2], read_sections(expected)[2])
    assert resumed.read_bytes()[: HEADER_SIZE + 4] == expected.read_bytes()[: HEADER_SIZE + 4]


@pytest.mark.parametrize(
    ("scale", "region"), [(1.01, np.s_[:]), ((1, 1, 0.9), np.s_[:]), (0.5, np.s_[13:23, 19:29])]
)
@pytest.mark.parametrize("options", [("--spp=8",), ("--noise-threshold=0.1",)])
def test_changed_image_takes_no_more_samples(
    run_render, read_pfm, tmp_path, options, scale, region
):
    checkpoint = tmp_path / "a.ckpt"
    run_render(*options)
    expected = read_pfm(tmp_path / "a.pfm").copy()
    expected[region] *= np.array(scale)
    convert_to_version_1(checkpoint, scale, region)
    saved = checkpoint.read_bytes()

    assert_rejected_as_changed(run_render("--spp=64"))
    assert run_render(*options).returncode == 0
    assert read_pfm(tmp_path / "a.pfm") == pytest.approx(expected, abs=1e-5)
    assert checkpoint.read_bytes() == saved
    assert run_render("--spp=64", "--overwrite").returncode == 0
    assert read_json(tmp_path / "stats.json")["paths"] == 64 * 48 * 40


@pytest.mark.parametrize("scale", [1, 0.9])
def test_large_checkpoint_is_screened(run_render, tmp_path, device, scale):
    options = ("--size=256x256", "--max-bounces=0", "--env=1", "--fov=120", f"--device={device}")
    run_render(*options, "--spp=128")
    convert_to_version_1(tmp_path / "a.ckpt", scale, np.s_[200:212, 35:47])
    result = run_render(*options, "--spp=129")
    if scale == 1:
        assert result.returncode == 0, result.stderr
    else:
        assert_rejected_as_changed(result)


@pytest.mark.parametrize("sample_count", [1, 16])
def test_other_noise_is_not_a_change(run_render, tmp_path, sample_count):
    run_render(f"--spp={sample_count}", "--seed=1", checkpoint="other.ckpt")
    run_render(f"--spp={sample_count}")
    convert_to_version_1(tmp_path / "a.ckpt", samples_from=tmp_path / "other.ckpt")
    assert run_render("--spp=20").returncode == 0


@pytest.mark.parametrize("scale", [1, 0.9])
def test_merge_compares_parts_of_different_revisions(tiletrace, run_render, tmp_path, scale):
    for index in range(2):
        run_render("--spp=32", f"--part={index}/2", checkpoint=f"{index}.ckpt")
    convert_to_version_1(tmp_path / "1.ckpt", scale)
    result = tiletrace("merge", "0.ckpt", "1.ckpt", "-o", "merged.pfm", cwd=tmp_path)
    if scale == 1:
        run_render("--spp=32")
        assert (tmp_path / "merged.pfm").read_bytes() == (tmp_path / "a.pfm").read_bytes()
    else:
        assert_rejected_as_changed(result)


def test_merged_checkpoint_keeps_the_revision_of_its_parts(tiletrace, run_render, tmp_path):
    for index in range(2):
        run_render("--spp=8", f"--part={index}/2", checkpoint=f"{index}.ckpt")
        convert_to_version_1(tmp_path / f"{index}.ckpt", 0.9)
    assert (
        tiletrace("merge", "0.ckpt", "1.ckpt", "--checkpoint=a.ckpt", cwd=tmp_path).returncode == 0
    )
    assert_rejected_as_changed(run_render("--spp=9"))


@pytest.mark.parametrize(("name", "scene"), [("speck", "stray_geometry/speck.obj")])
def test_released_checkpoint_of_a_fixed_scene_is_kept(tiletrace, tmp_path, name, scene):
    released = RELEASED_DIRECTORY / f"{name}.ckpt"
    checkpoint = Path(shutil.copy(released, tmp_path))
    outputs = ("--checkpoint", checkpoint, "-o", tmp_path / "a.pfm")
    result = tiletrace("render", CASES / scene, "--size=16x16", "--spp=32", *outputs)
    assert_rejected_as_changed(result)
    assert checkpoint.read_bytes() == released.read_bytes()
    assert tiletrace("merge", checkpoint, "-o", tmp_path / "a.pfm").returncode == 0


def test_released_checkpoint_resumes_with_the_option_that_restores_its_image(tiletrace, tmp_path):
    checkpoint = shutil.copy(RELEASED_DIRECTORY / "toon.ckpt", tmp_path)
    options = ("--size=32x32", "--spp=72", "--checkpoint", checkpoint, "-o", tmp_path / "a.pfm")
    assert_rejected_as_changed(tiletrace("render", RELEASED_DIRECTORY / "toon.glb", *options))
    result = tiletrace("render", RELEASED_DIRECTORY / "toon.glb", *options, "--no-backface-culling")
    assert result.returncode == 0, result.stderr
