"""Models and config files for the tests of composition and labels."""

import itertools
import json
from pathlib import Path

import numpy as np
from PIL import Image

# Off-center and not a cube, so that a wrong pivot or axis changes the bounds.
BOX_CORNERS = np.array(list(itertools.product((10, 14), (-3, -1), (5, 6))), float)
BOX_FACES = ("1 2 4 3", "5 7 8 6", "1 5 6 2", "3 4 8 7", "1 3 7 5", "2 6 8 4")
CARD = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"


def write_box(path: Path) -> None:
    """The file has two objects, with three faces each."""
    lines = [f"v {x} {y} {z}" for x, y, z in BOX_CORNERS]
    faces = [f"f {face}" for face in BOX_FACES]
    path.write_text("\n".join([*lines, "o first", *faces[:3], "o second", *faces[3:]]))


def write_card(path: Path, texture_color: tuple[int, int, int] = (255, 255, 255)) -> None:
    """Writes a textured square from -1 to 1 in the plane z = 0."""
    Image.new("RGB", (2, 2), texture_color).save(path.with_suffix(".png"))
    path.with_suffix(".mtl").write_text(f"newmtl paint\nKd 1 1 1\nmap_Kd {path.stem}.png\n")
    path.write_text(f"mtllib {path.stem}.mtl\nusemtl paint\n{CARD}")


def format_table(table_name: str, **values: object) -> str:
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in values.items()]
    return f"[[{table_name}]]\n" + "".join(lines)


def write_composition(path: Path, *sections: str) -> Path:
    """Also writes box.obj and card.obj beside the config file, unless they exist."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.with_name("box.obj").exists():
        write_box(path.with_name("box.obj"))
        write_card(path.with_name("card.obj"))
    path.write_text("".join(sections))
    return path
