"""Which files a scene may read: the section "Reading" of docs/file-access.md."""

import pytest
from batches import read_log, read_statuses
from file_layouts import (
    GREEN,
    POSITIONS,
    QUAD,
    RED,
    SMALL_OPTIONS,
    create_link,
    format_plugin,
    format_textured_bsdf,
    write_file,
    write_gltf,
    write_mitsuba,
    write_mtllib,
    write_obj,
    write_ply,
    write_xml,
)

SECRET_TEXT = "hunter2"
IMAGE_WRITERS = [write_obj, write_ply, write_gltf, write_mitsuba]


@pytest.fixture
def private_directory(tmp_path):
    directory = tmp_path / "private"
    write_file(directory / "secret.ppm", RED)
    write_file(directory / "secret.txt", SECRET_TEXT)
    return directory


@pytest.fixture
def download_directory(tmp_path):
    return tmp_path / "download"


@pytest.fixture
def get_color(render):
    def get_dominant_channel(scene, *options):
        pixels = render(
            scene, *SMALL_OPTIONS, "--strict", "--eye=0,0,1", "--target=0,0,0", *options
        )
        red, green, _ = pixels.mean(axis=(0, 1))
        return "red" if red > 2 * green else "green" if green > 2 * red else "gray"

    return get_dominant_channel


@pytest.fixture
def assert_denied(tiletrace, tmp_path, private_directory):
    def assert_render_fails(scene, directory=private_directory):
        result = tiletrace("render", scene, *SMALL_OPTIONS, "-o", tmp_path / "denied.png")
        assert result.returncode == 1
        assert f"--allow-read {directory}\n" in result.stderr
        assert SECRET_TEXT not in result.stdout + result.stderr
        assert not (tmp_path / "denied.png").exists()
        return result.stderr

    return assert_render_fails


@pytest.mark.parametrize("write_scene", IMAGE_WRITERS)
@pytest.mark.parametrize(
    "name",
    [
        "../private/secret.ppm",
        "{private}/secret.ppm",
        "..\\PRIVATE\\Secret.PPM",
        "missing/../../private/secret.ppm",
        "link.ppm",
        "LINK.PPM",
        "textures/secret.ppm",
        "secret.ppm",
        "C:\\art\\secret.ppm",
        "textures/../private/secret.ppm",
    ],
)
def test_image_outside_the_roots_needs_allow_read(
    write_scene, name, download_directory, private_directory, assert_denied, get_color
):
    name = name.format(private=private_directory)
    if name.lower() == "link.ppm":
        create_link(download_directory / "link.ppm", private_directory / "secret.ppm")
    elif not name.startswith(("..", "/", "missing")):
        create_link(download_directory / "textures", private_directory)
    scene = write_scene(download_directory, name)
    assert name in assert_denied(scene)
    assert get_color(scene, "--allow-read", private_directory) == "red"


def test_percent_encoded_uri_is_checked_after_decoding(download_directory, assert_denied):
    assert_denied(write_gltf(download_directory, "%2e%2e%2fprivate%2fsecret.ppm"))


def test_sibling_with_the_same_prefix_is_outside(download_directory, tmp_path, assert_denied):
    image = write_file(tmp_path / "download2/a.ppm", RED)
    assert_denied(write_obj(download_directory, image), image.parent)


def test_other_references_need_allow_read(
    tiletrace, download_directory, private_directory, assert_denied
):
    write_file(private_directory / "a.bin", POSITIONS)
    write_file(private_directory / "a.mtl", "newmtl m\n")
    write_file(private_directory / "a.obj", QUAD)
    write_xml(private_directory, "", "a.xml")
    sphere = '<shape type="sphere"/>'
    for write_scene in [
        lambda: write_gltf(download_directory, buffer="../private/a.bin"),
        lambda: write_mtllib(download_directory, "../private/a.mtl"),
        lambda: write_xml(download_directory, format_plugin("shape", "obj", "../private/a.obj")),
        lambda: write_xml(download_directory, f'{sphere}<include filename="../private/a.xml"/>'),
        lambda: write_mitsuba(download_directory, "secret.ppm", '<path value="../private"/>'),
    ]:
        scene = write_scene()
        assert_denied(scene)
        result = tiletrace(
            "info", scene, "--allow-read", download_directory, "--allow-read", private_directory
        )
        assert result.returncode == 0, result.stderr


def test_messages_do_not_quote_forbidden_files(
    download_directory, private_directory, assert_denied
):
    spectrum = '<spectrum name="radiance" filename="../private/secret.txt"/>'
    assert_denied(write_xml(download_directory, f'<emitter type="constant">{spectrum}</emitter>'))
    for extension in ("scn", "obj", "ply", "stl", "gltf", "xml", "toml"):
        assert_denied(
            create_link(download_directory / f"x.{extension}", private_directory / "secret.txt")
        )


@pytest.mark.parametrize("write_scene", IMAGE_WRITERS)
@pytest.mark.parametrize("name", ["{private}/secret.ppm", "/home/artist/secret.ppm"])
def test_outside_reference_is_found_by_file_name(
    write_scene, name, download_directory, private_directory, get_color
):
    write_file(download_directory / "secret.ppm", GREEN)
    assert (
        get_color(write_scene(download_directory, name.format(private=private_directory)))
        == "green"
    )


def test_missing_outside_file_is_a_warning(tiletrace, download_directory, private_directory):
    result = tiletrace("info", write_obj(download_directory, private_directory / "missing.ppm"))
    assert result.returncode == 0
    assert "cannot find the image" in result.stderr
    assert "--allow-read" not in result.stderr


@pytest.mark.parametrize("name", ["wood/secret.ppm", "../private/secret.ppm"])
def test_unrelated_file_of_the_same_name_is_a_warning(
    tiletrace, name, download_directory, private_directory
):
    substitute = write_file(download_directory / "secret.ppm", b"P6 2 1 255 abcdef")
    result = tiletrace("info", write_obj(download_directory, name))
    assert result.returncode == 0
    assert name in result.stderr
    assert f"using {substitute}" in result.stderr


def test_directory_merged_into_its_parent_is_no_warning(download_directory, get_color):
    write_file(download_directory / "a.ppm", GREEN)
    write_obj(download_directory, "data/maps/a.ppm")
    assert get_color(write_mtllib(download_directory, "data/model.mtl")) == "green"


@pytest.mark.parametrize(
    ("model_directory", "image", "name"),
    [
        ("source", "textures/a.ppm", "../textures/a.ppm"),
        ("source", "textures/a.ppm", "textures/a.ppm"),
        ("Source", "Textures/a.ppm", "C:\\art\\a.ppm"),
        ("meshes", "materials/textures/a.ppm", "a.ppm"),
        ("models", "images/a.ppm", "../images/a.ppm"),
    ],
)
def test_dataset_layout_needs_no_option(
    model_directory, image, name, download_directory, get_color
):
    write_file(download_directory / image, GREEN)
    assert get_color(write_obj(download_directory / model_directory, name)) == "green"


def test_dataset_layout_permits_only_asset_directories(
    tmp_path, private_directory, assert_denied, monkeypatch
):
    assert_denied(write_obj(tmp_path / "models", "../private/secret.ppm"))
    create_link(tmp_path / "textures", private_directory)
    assert_denied(write_obj(tmp_path / "models", "../textures/secret.ppm"))
    write_file(tmp_path / "images/photo.ppm", RED)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert_denied(write_obj(tmp_path / "models", "../images/photo.ppm"), tmp_path / "images")


@pytest.mark.parametrize("write_scene", IMAGE_WRITERS)
def test_hugging_face_cache_needs_no_option(write_scene, download_directory, tmp_path, get_color):
    snapshot = download_directory / "snapshots/0123"
    write_file(snapshot / "a.ppm", GREEN)
    scene = write_scene(snapshot, "a.ppm")
    for index, file in enumerate(list(snapshot.iterdir())):
        write_file(download_directory / f"blobs/{index}", file.read_bytes())
        file.unlink()
        create_link(file, f"../../blobs/{index}")
    assert get_color(scene) == "green"
    assert get_color(create_link(tmp_path / "links" / scene.name, scene)) == "green"


def test_blobs_of_another_repository_are_outside(
    download_directory, private_directory, assert_denied
):
    snapshot = download_directory / "snapshots/0123"
    create_link(snapshot / "a.ppm", write_file(private_directory / "blobs/1", RED))
    assert_denied(write_obj(snapshot, "a.ppm"), private_directory / "blobs")


@pytest.mark.parametrize("write_scene", IMAGE_WRITERS)
def test_directory_of_links_needs_no_option(
    tiletrace, write_scene, download_directory, tmp_path, get_color
):
    write_file(download_directory / "a.ppm", GREEN)
    scene = write_scene(download_directory, "a.ppm")
    link = create_link(tmp_path / f"links/chair{scene.suffix}", scene)
    assert get_color(link) == "green"
    tiletrace("batch", link.parent, "-o", tmp_path / "out", "--strict", *SMALL_OPTIONS)
    assert read_statuses(tmp_path / "out") == {"chair": "rendered"}


def test_linked_model_does_not_expose_its_directory(
    download_directory, private_directory, assert_denied
):
    link = create_link(
        download_directory / "model.obj", write_mtllib(private_directory, "model.mtl")
    )
    write_file(
        download_directory / "model.mtl", f"newmtl m\nmap_Kd {private_directory}/secret.ppm\n"
    )
    assert_denied(link)


def test_batch_may_read_its_input_directory(tiletrace, download_directory, tmp_path):
    write_file(download_directory / "common/a.ppm", GREEN)
    write_obj(download_directory / "chair", "../common/a.ppm")
    tiletrace("batch", download_directory, "-o", tmp_path / "out", "--strict", *SMALL_OPTIONS)
    assert read_statuses(tmp_path / "out") == {"model": "rendered"}


@pytest.mark.parametrize(
    "entries",
    [
        'scene = "../private/model.obj"',
        'scene = "a.obj"\nenv = "../private/secret.ppm"',
        'scene = "a.obj"\nglare_image = "../private/secret.ppm"',
        'scene = "model.xml"\ndefine = "image=../private/secret.ppm"',
        'scene = "a.obj"\nenv = "../private/secret.ppm"\nallow-read = ["../private"]',
        'scene = "model.ply"\nALLOW_READ = "../private"',
    ],
)
def test_only_named_config_files_are_trusted(
    tiletrace, entries, download_directory, private_directory, tmp_path
):
    write_file(private_directory / "model.obj", QUAD)
    write_file(download_directory / "a.obj", QUAD)
    write_mitsuba(download_directory, "$image")
    write_ply(download_directory, "../private/secret.ppm")
    config = write_file(download_directory / "config.toml", entries)
    tiletrace("batch", download_directory, "-o", tmp_path / "discovered", *SMALL_OPTIONS)
    (entry,) = [entry for entry in read_log(tmp_path / "discovered") if entry["name"] == "config"]
    assert entry["status"] == "failed"
    assert f"--allow-read {private_directory}" in entry["reason"]
    tiletrace("batch", config, "-o", tmp_path / "named", *SMALL_OPTIONS)
    assert read_statuses(tmp_path / "named") == {"config": "rendered"}


def test_linked_subdirectory_needs_allow_read(
    tiletrace, download_directory, private_directory, tmp_path
):
    write_obj(private_directory, "secret.ppm")
    create_link(download_directory / "more", private_directory)
    tiletrace("batch", download_directory, "-o", tmp_path / "denied", *SMALL_OPTIONS)
    assert read_statuses(tmp_path / "denied") == {"more": "failed"}
    assert f"--allow-read {private_directory}" in read_log(tmp_path / "denied")[0]["reason"]
    tiletrace(
        "batch",
        download_directory,
        "-o",
        tmp_path / "allowed",
        "--allow-read",
        private_directory,
        *SMALL_OPTIONS,
    )
    assert read_statuses(tmp_path / "allowed") == {"model": "rendered"}


def test_allow_read_is_not_a_batch_setting(
    tiletrace, download_directory, private_directory, tmp_path
):
    scene = write_file(download_directory / "model.obj", QUAD.replace("usemtl m\n", ""))
    tiletrace("batch", scene, "-o", tmp_path / "out", *SMALL_OPTIONS)
    tiletrace(
        "batch", scene, "-o", tmp_path / "out", "--allow-read", private_directory, *SMALL_OPTIONS
    )
    assert read_statuses(tmp_path / "out") == {"model": "skipped"}


def test_allow_read_requires_a_directory(tiletrace, download_directory, private_directory):
    result = tiletrace(
        "info",
        write_obj(download_directory, "a.ppm"),
        "--allow-read",
        private_directory / "missing",
    )
    assert result.returncode == 2
    assert "--allow-read: expected an existing directory" in result.stderr


def test_referenced_but_unread_files_are_not_overwritten(tiletrace, download_directory):
    image = write_file(download_directory / "m.png", RED)
    sphere = '<shape type="sphere"/>'
    write_file(download_directory / "a.obj", QUAD)
    for scene in [
        write_xml(download_directory, sphere + format_textured_bsdf("m.png")),
        write_ply(download_directory, "m.png", uv_names="pq"),
        write_file(download_directory / "config.toml", 'scene = "a.obj"\nenv = "m.png"'),
    ]:
        result = tiletrace("render", scene, *SMALL_OPTIONS, "--env=1", "-o", image)
        assert result.returncode != 0
        assert "m.png" in result.stderr
        assert image.read_bytes() == RED
