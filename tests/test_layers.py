"""Every source file includes only its own layer and the layers before it."""

import re
from pathlib import Path

RENDERER = "math sampling scene bvh textures camera geometry materials media lights integrator"
HOST = "support image scene import device scene_build render postprocess engine batch benchmark api"
LAYERS = [
    *(f"renderer/{name}/" for name in RENDERER.split()),
    "cuda/",
    *(f"host/{name}/" for name in HOST.split()),
    "tools/",
]


def find_layer_index(path):
    return next((index for index, layer in enumerate(LAYERS) if path.startswith(layer)), None)


def find_violations(root):
    violations = []
    for directory in ("renderer", "cuda", "host", "tools"):
        for path in sorted((root / directory).rglob("*")):
            if path.suffix not in (".h", ".cpp", ".cu", ".cuh"):
                continue
            name = path.relative_to(root).as_posix()
            layer_index = find_layer_index(name)
            if layer_index is None:
                violations.append(f"{name}: the file is in no layer")
                continue
            for included in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
                included_index = find_layer_index(included)
                if included_index is None or included_index > layer_index:
                    violations.append(f"{name}: {LAYERS[layer_index]} may not include {included}")
    return violations


def test_includes_respect_the_layers():
    assert find_violations(Path(__file__).resolve().parents[1]) == []


def test_a_violation_is_detected(tmp_path):
    for name, included in [("host/render", "host/engine/a.h"), ("host/other", "host/support/a.h")]:
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "b.h").write_text(f'#include "{included}"\n')
    assert find_violations(tmp_path) == [
        "host/other/b.h: the file is in no layer",
        "host/render/b.h: host/render/ may not include host/engine/a.h",
    ]
