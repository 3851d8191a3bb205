"""Control characters and invalid UTF-8 in users' text are escaped in messages and reports."""

import csv
import html
import json
import os
import unicodedata

import pytest

TRIANGLE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
SMALL_OPTIONS = ["--size=8x8", "--spp=1", "--device=cpu"]


def find_control_characters(text):
    return {c for c in text if unicodedata.category(c) == "Cc" and c != "\n"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        pytest.param(b"\x1b]0;title\x07", r"\x1b]0;title\x07", id="escape sequence"),
        pytest.param(b"\r\n\t\x7f", r"\x0d\x0a\x09\x7f", id="C0 and DEL"),
        pytest.param(b"\xc2\x80\xc2\x9f", r"\xc2\x80\xc2\x9f", id="C1"),
        pytest.param(b"caf\xe9 \x9b", r"caf\xe9 \x9b", id="Latin-1"),
        pytest.param(b"\xe2\x82\xc3\xa9", r"\xe2\x82é", id="truncated"),
        pytest.param(b"\xc0\xaf\xe0\x9f\xbf", r"\xc0\xaf\xe0\x9f\xbf", id="overlong"),
        pytest.param(b"\xed\xa0\x80", r"\xed\xa0\x80", id="surrogate"),
        pytest.param(b"\xf4\x90\x80\x80\xff", r"\xf4\x90\x80\x80\xff", id="above U+10FFFF"),
        pytest.param("~\xa0é椅子🪑".encode(), "~\xa0é椅子🪑", id="printable"),
    ],
)
def test_errors_escape_file_names(tiletrace, tmp_path, name, expected):
    result = tiletrace("info", os.fsdecode(b"a" + name + b".obj"), cwd=tmp_path)
    assert result.returncode == 1
    assert f"a{expected}.obj" in result.stderr
    assert result.stderr.count("\n") == 1


def test_warnings_escape_scene_contents(tiletrace, tmp_path):
    (tmp_path / "a.obj").write_bytes(b"mtllib a\xc2\x9b2J\xff.mtl\n" + TRIANGLE.encode())
    result = tiletrace("render", "a.obj", "-o", "a.png", *SMALL_OPTIONS, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert r"a\xc2\x9b2J\xff.mtl" in result.stderr


def test_errors_escape_mitsuba_attributes(tiletrace, tmp_path):
    scene = '<scene version="3.0.0"><shape type="a&#27;[2J&#155;2J"/></scene>'
    (tmp_path / "a.xml").write_text(scene)
    result = tiletrace("render", "a.xml", "-o", "a.png", "--strict", *SMALL_OPTIONS, cwd=tmp_path)
    assert r"[2J\xc2\x9b2J" in result.stderr
    assert not find_control_characters(result.stderr)


@pytest.mark.parametrize(
    "command", [["bench", "--repeats=1"], ["sweep", "--streams=1"], ["tune", "--budget=0.3"]]
)
def test_reports_escape_scene_names(tiletrace, tmp_path, command):
    name = os.fsdecode(b"=1+\x1b[2J\xe9\n<b>\xc2\x9b.obj")
    expected = r"=1+\x1b[2J\xe9\x0a<b>\xc2\x9b.obj"
    (tmp_path / name).write_text(TRIANGLE)
    outputs = ["--json=a.json", "--csv=a.csv", "--html=a.html"]
    result = tiletrace(*command, name, *SMALL_OPTIONS, *outputs, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    csv_text, page, json_text = (
        (tmp_path / f"a.{extension}").read_text("utf-8") for extension in ("csv", "html", "json")
    )
    assert expected in result.stdout
    assert next(csv.DictReader(csv_text.splitlines()))["scene"] == "'" + expected
    assert expected in html.unescape(page) and "<b>" not in page
    assert json.loads(json_text)["results"]
    assert not find_control_characters(result.stdout + result.stderr + csv_text + page)
