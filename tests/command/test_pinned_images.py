"""Guards against unintended changes of pixels, with a scene for each kernel variant.

The hashes are those of the CPU. To compare with another build instead, on the GPU too,
set TILETRACE_REFERENCE_BINARY to its path.
"""

import hashlib
import json
import os
import platform
import re
import subprocess
from pathlib import Path

import pinned_scenes as generated
import pytest

SCENES = Path(__file__).resolve().parents[2] / "scenes"

# name: (function of a directory that returns the scene and its options, variants of the trace,
# shade and megakernel modules)
CASES = {
    "cornell": (lambda _: [SCENES / "cornell.toml"], {"diffuse"}),
    "diffuse": (
        lambda path: [*generated.write_obj(path), "--env=1,1,1", "--transparent"],
        {"triangles", "diffuse"},
    ),
    "obj_bump": (
        lambda path: [*generated.write_obj(path, "bump height.png"), "--env=environment.png"],
        {"triangles", "model", "full"},
    ),
    "materials": (lambda _: [SCENES / "materials.xml"], {"cutouts", "classic"}),
    "many_lights": (lambda _: [SCENES / "lamps.xml", "--no-roulette"], {"cutouts", "classic"}),
    "colonnade": (lambda _: [SCENES / "colonnade.xml", "--max-bounces=2"], {"cutouts", "classic"}),
    "gltf_model": (
        lambda path: generated.write_gltf(path, generated.MODEL_MATERIALS),
        {"cutouts", "model", "full"},
    ),
    "gltf_coated": (
        lambda path: generated.write_gltf(path, generated.COATED_MATERIALS),
        {"triangles", "coated", "full"},
    ),
    "gltf_thin_glass": (
        lambda path: generated.write_gltf(path, generated.THIN_GLASS_MATERIALS),
        {"triangles", "cutouts", "glass", "full"},
    ),
    "gltf_glass": (
        lambda path: generated.write_gltf(path, generated.GLASS_AND_ANISOTROPIC_MATERIALS),
        {"triangles", "full"},
    ),
    # Too many triangles to be merged into the world BVH.
    "gltf_instances": (
        lambda path: generated.write_gltf(path, generated.MODEL_MATERIALS[1:4], 20, 20),
        {"instances", "full"},
    ),
    "mitsuba_classic": (
        lambda path: generated.write_mitsuba(path, generated.ANALYTIC_BSDFS),
        {"cutouts", "classic"},
    ),
    "mitsuba_nested": (
        lambda path: generated.write_mitsuba(path, generated.NESTED_BSDFS, hide_emitters=True),
        {"cutouts", "full"},
    ),
}

# name: (hash of the image, hash of its passes)
EXPECTED_HASHES = {
    "cornell": ("1540f1089a2eec62", "64c423ac5a87d737"),
    "diffuse": ("81f399055893a1cd", "f05f05d4742f2fce"),
    "obj_bump": ("3c892f047483c2e4", "754cccb562ad5e3d"),
    "materials": ("26a63efeb844c4c0", "970ffa1a0daa920b"),
    "many_lights": ("9934cc8cd94c6e85", "73ad8f80b6d89048"),
    "colonnade": ("03ede4f6a81e98a3", "1167f6dcc889b618"),
    "gltf_model": ("b47e44a35c088b64", "32b450aed559202d"),
    "gltf_coated": ("667b0a7d61cb941e", "1698ad6ff5cc239c"),
    "gltf_thin_glass": ("f876ee80019cdfb6", "35a7c38fb2cb1bba"),
    "gltf_glass": ("853ee9aa60921035", "4f670207fe75fef9"),
    "gltf_instances": ("c8c9dc2af9cc2b62", "bba64a2662030109"),
    "mitsuba_classic": ("6b30aa34871e9256", "4ac8a645b81fa686"),
    "mitsuba_nested": ("6ceb785a8a228daa", "5472a3e2088cba43"),
}

BENCHMARK_SCENES = ["bmw", "classroom", "cornell-box", "living-room", "staircase", "veach-mis"]


def hash_files(paths):
    assert paths
    data = b"".join(path.read_bytes() for path in paths)
    # A pass's signature chunk, with its length and checksum, is not part of its pixels.
    data = re.sub(rb"(?s).{4}tEXtSoftware\0tiletrace \w{16}.{4}", b"", data)
    return hashlib.sha256(data).hexdigest()[:16]


def render_hashes(binary, directory, arguments, device):
    """Returns the hashes of the image and of its passes. Also writes `directory`/stats.json."""
    size = ["--size=48x32", "--spp=8"] if device == "cpu" else ["--size=384x256", "--spp=32"]
    command = [binary, "render", *arguments, *size, f"--device={device}", "--passes=all"]
    command += ["-o", "output.pfm", "--stats=stats.json"]
    result = subprocess.run(
        command, cwd=directory, timeout=300, capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stderr
    image = directory / "output.pfm"
    passes = sorted(directory.glob("output*.png"))
    hashes = hash_files([image]), hash_files(passes)
    for path in (image, *passes):
        path.unlink()
    return hashes


def write_case(directory, name):
    generated.write_textures(directory)
    return CASES[name][0](directory)


@pytest.fixture
def assert_matches_reference(binary, tmp_path, device):
    if "TILETRACE_REFERENCE_BINARY" not in os.environ:
        pytest.skip("TILETRACE_REFERENCE_BINARY is not set")
    reference = Path(os.environ["TILETRACE_REFERENCE_BINARY"]).resolve()

    def compare_hashes(*arguments):
        expected = render_hashes(reference, tmp_path, arguments, device)
        assert render_hashes(binary, tmp_path, arguments, device) == expected, arguments

    return compare_hashes


# Arithmetic is IEEE 754 without contraction, so the CPU model and the thread count have no effect.
# The rounding of acosf, atan2f and others depends on the C library's version.
@pytest.mark.skipif(
    (platform.machine(), *platform.libc_ver()) != ("x86_64", "glibc", "2.36"),
    reason="the hashes were recorded with glibc 2.36 (Debian 12) on x86-64",
)
@pytest.mark.parametrize("name", CASES)
def test_cpu_pixels_match_the_pinned_hashes(binary, tmp_path, name):
    hashes = render_hashes(binary, tmp_path, write_case(tmp_path, name), "cpu")
    assert hashes == EXPECTED_HASHES[name]


@pytest.mark.parametrize("name", CASES)
def test_both_bvh_builders_give_the_same_pixels(binary, tmp_path, device, name):
    arguments = write_case(tmp_path, name)
    expected = render_hashes(binary, tmp_path, [*arguments, "--bvh-builder=sbvh"], device)
    assert render_hashes(binary, tmp_path, [*arguments, "--bvh-builder=ploc"], device) == expected


@pytest.mark.parametrize("name", BENCHMARK_SCENES)
def test_both_bvh_builders_agree_on_benchmark_scenes(binary, tmp_path, test_data, device, name):
    scene = test_data.resolve() / "benchmark" / name / "scene.xml"
    expected = render_hashes(binary, tmp_path, [scene, "--bvh-builder=sbvh"], device)
    assert render_hashes(binary, tmp_path, [scene, "--bvh-builder=ploc"], device) == expected


@pytest.mark.parametrize("name", CASES)
def test_pinned_scenes_select_the_expected_kernel_variants(binary, tmp_path, gpu, name):
    render_hashes(binary, tmp_path, write_case(tmp_path, name), "cuda")
    kernels = json.loads((tmp_path / "stats.json").read_text())["launch"]["kernels"]
    assert {kernel["variant"] for kernel in kernels} == CASES[name][1]


@pytest.mark.parametrize("name", CASES)
def test_pinned_scenes_match_the_reference_binary(assert_matches_reference, tmp_path, name):
    assert_matches_reference(*write_case(tmp_path, name))


@pytest.mark.parametrize("name", BENCHMARK_SCENES)
def test_benchmark_scenes_match_the_reference_binary(assert_matches_reference, test_data, name):
    assert_matches_reference(test_data.resolve() / "benchmark" / name / "scene.xml")


def test_gltf_samples_match_the_reference_binary(assert_matches_reference, test_data):
    samples = test_data.resolve() / "samples"
    models = sorted(samples.glob("gltf/khronos/**/*.glb"))
    assert models
    for model in models:
        assert_matches_reference(model, "--env", samples / "env" / "kloppenheim_05_1k.hdr")
