"""Installs and packages the existing build, and uses the results outside the build directory."""

import json
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cases import CASES
from model_files import write_collada

ROOT = Path(__file__).resolve().parents[2]
SMALL_OPTIONS = ["--size=48x32", "--spp=4"]
C_LIBRARY = re.compile(r"lib(c|m|dl|rt|pthread)\.so")


def run_command(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def require_programs(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"no {program}")


@pytest.fixture(scope="module")
def build_directory(binary):
    require_programs("cmake")
    if not (binary.parent / "CPackConfig.cmake").exists():
        pytest.skip("the command is not in a build directory")
    return binary.parent


@pytest.fixture(scope="module")
def install_prefix(build_directory, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("a prefix")
    # Naming the component preserves the manifest of a real installation.
    run_command("cmake", "--install", build_directory, "--prefix", prefix, "--component", "main")
    return prefix


def build_package(build_directory, generator, directory):
    require_programs("dpkg-query")
    run_command(
        "cpack", "--config", build_directory / "CPackConfig.cmake", "-G", generator, "-B", directory
    )
    return next(directory.glob("tiletrace*"))


@pytest.fixture(scope="module")
def tarball_prefix(build_directory, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("unpacked")
    tarball = build_package(build_directory, "TGZ", tmp_path_factory.mktemp("tarball"))
    run_command("tar", "-xf", tarball, "-C", prefix, "--strip-components=1")
    return prefix


@pytest.fixture(params=["install_prefix", "tarball_prefix"])
def prefix(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def expected_image(render, scenes):
    return render(scenes / "cornell.toml", *SMALL_OPTIONS)


def test_the_command_renders_and_finds_its_scenes(prefix, expected_image, read_pfm, tmp_path):
    command = tmp_path / "link"
    command.symlink_to(prefix / "bin/tiletrace")
    installed_scenes = prefix / "share/tiletrace/scenes"
    run_command(
        command,
        "render",
        installed_scenes / "cornell.toml",
        *SMALL_OPTIONS,
        "-o",
        "a.pfm",
        cwd=tmp_path,
    )
    assert (read_pfm(tmp_path / "a.pfm") == expected_image).all()

    bench = [command, "bench", "--size=8x8", "--spp=1", "--json", "bench.json"]
    run_command(*bench, cwd=tmp_path)
    assert "cornell.toml" in (tmp_path / "bench.json").read_text()
    hidden = installed_scenes.rename(installed_scenes.with_name("hidden"))
    result = subprocess.run(bench, cwd=tmp_path, capture_output=True, text=True, check=False)
    hidden.rename(installed_scenes)
    assert result.returncode == 1
    assert str(installed_scenes) in result.stderr


def test_the_command_finds_its_helper_and_its_codecs(prefix, tmp_path):
    for scene in (write_collada(tmp_path / "a.dae"), CASES / "tiff_texture/scan.obj"):
        run_command(prefix / "bin/tiletrace", "info", scene, "--strict")


def test_a_separate_project_renders(prefix, expected_image, read_pfm, scenes, tmp_path):
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    run_command("cmake", "-GNinja", "-S", ROOT / "tests/consumer", "-B", tmp_path, *settings)
    run_command("cmake", "--build", tmp_path)
    run_command(tmp_path / "consumer", scenes / "cornell.toml", cwd=tmp_path)
    assert (read_pfm(tmp_path / "scene.pfm") == expected_image).all()
    assert (tmp_path / "pyramid.png").exists()
    [entry] = json.loads((tmp_path / "compile_commands.json").read_text())
    assert not re.search(r" -(W|march|f|D)", entry["command"])


def test_the_tarball_needs_only_the_c_library(tarball_prefix):
    [library] = tarball_prefix.glob("lib*/**/libtiletrace.so")
    helper, codecs = sorted(tarball_prefix.glob("libexec/tiletrace/*"), reverse=True)
    for file in (tarball_prefix / "bin/tiletrace", library, helper, codecs):
        dependencies = dict(re.findall(r"(\S+) => (\S+)", run_command("ldd", file)))
        external_names = [
            name for name, path in dependencies.items() if not path.startswith(str(tarball_prefix))
        ]
        assert "libstdc++.so.6" in dependencies
        assert all(C_LIBRARY.match(name) for name in external_names), external_names
    notices = {path.name for path in (tarball_prefix / "share/doc/tiletrace/third-party").iterdir()}
    assert {"libtbb12.txt", "libstb-dev.txt", "common-licenses"} <= notices


def test_the_deb_depends_on_libraries_and_bundles_none(build_directory, tmp_path):
    require_programs("dpkg-shlibdeps", "file")
    deb = build_package(build_directory, "DEB", tmp_path)
    dependencies = run_command("dpkg-deb", "--field", deb, "Depends")
    assert all(name in dependencies for name in ("libtbb12", "libassimp", "libtiff", "libavif"))
    contents = run_command("dpkg-deb", "--contents", deb)
    assert "./usr/bin/tiletrace" in contents
    assert "./usr/share/doc/tiletrace/docs/install.md" in contents
    assert ".sbatch" in contents
    assert "libtbb.so" not in contents


def test_the_man_page_and_completion_list_every_option(install_prefix, tiletrace):
    def get_completions(*words):
        script = '. "$0"; COMP_WORDS=(x "$@"); COMP_CWORD=$#; _tiletrace; echo "${COMPREPLY[@]}"'
        file = install_prefix / "share/bash-completion/completions/tiletrace"
        return run_command("bash", "-c", script, file, *words).split()

    manual = (install_prefix / "share/man/man1/tiletrace.1").read_text().replace("\\-", "-")
    assert get_completions("ren") == ["render"]
    assert get_completions("render", "scene.") == []
    for name in [word for word in get_completions("") if not word.startswith("-")]:
        flags = set(re.findall(r"--[a-z][a-z0-9-]+", tiletrace(name, "--help").stdout))
        completions = set(get_completions(name, "--"))
        assert completions <= flags
        assert all(flag in manual for flag in completions - {"--help"})
    assert {"--spp", "--output", "--block-size"} <= set(get_completions("render", "--"))


def test_a_cpu_without_avx2_is_reported(build_directory, binary):
    require_programs("qemu-x86_64")
    if (
        platform.machine() != "x86_64"
        or "AVX2:BOOL=ON" not in (build_directory / "CMakeCache.txt").read_text()
    ):
        pytest.skip("not an AVX2 build")
    command = ["qemu-x86_64", "-cpu", "Nehalem", binary, "--version"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "needs a processor with AVX2" in result.stderr
