"""Invalid arguments raise errors that name them."""

import pickle
import re

import numpy as np
import pytest
import tiletrace
from quad_scenes import FACES, VERTICES, make_quad_scene, make_translation
from tiletrace import Camera, UsageError

NAN_VERTICES = np.where(np.arange(12).reshape(4, 3) == 7, np.nan, VERTICES)

# Each statement runs with `scene`, its object `quad` and that object's `material`.
CASES = [
    ("scene.render_image(sp=4)", TypeError, "unknown option 'sp'; did you mean 'spp'?"),
    ("scene.render_image(max_bounces=-1)", UsageError, "max_bounces: "),
    ("scene.render_image(z_up=True)", UsageError, "z_up cannot change after loading"),
    ("scene.render_image(passes=['dept'])", UsageError, "passes: "),
    ("scene.render_image(eye=np.eye(3))", TypeError, "eye must be a number or a vector"),
    ("scene.render_image(dtype='int16')", UsageError, "dtype is int16"),
    ("scene.render_image(camera=np.diag([2, 1, 1, 1]))", UsageError, "must be rigid"),
    ("scene.render_image(intrinsics=np.zeros((3, 3)))", UsageError, "intrinsics must be"),
    ("scene.render_image(camera=Camera(), eye=(0, 0, 1))", UsageError, "eye cannot be combined"),
    ("scene.render_image().write_image('a.xyz')", UsageError, "a.xyz"),
    ("scene.render_views([])", UsageError, "cameras has 0 entries"),
    ("scene.render_views([Camera(), np.eye(4)])", TypeError, "cameras must contain either"),
    ("scene.render_views([Camera(eye=(0, 0, 0))])", UsageError, "camera 0: eye and target"),
    ("scene.render_views([Camera()]).write_image('a.png')", UsageError, "use result[i]"),
    (
        "scene.render_views([Camera()] * 2, transforms={'quad': [np.eye(4)]})",
        UsageError,
        "transforms['quad'] must have the shape (2, 4, 4), not (1, 4, 4)",
    ),
    ("scene.render_views([Camera()], transforms={'a': [np.eye(4)]})", UsageError, "object named"),
    ("scene.add_mesh(VERTICES[:, :2], FACES)", UsageError, "vertices must have the shape (V, 3)"),
    ("scene.add_mesh(NAN_VERTICES, FACES)", UsageError, "vertices[2, 1] is nan"),
    ("scene.add_mesh(VERTICES, FACES + 1)", UsageError, "faces[1, 2] is 4, but there are 4"),
    ("scene.add_mesh(VERTICES, FACES - 1)", UsageError, "faces[0, 0] is -1"),
    ("scene.add_mesh(VERTICES, FACES / 1)", TypeError, "faces must contain integers"),
    ("scene.add_mesh(VERTICES * 1j, FACES)", TypeError, "vertices must contain real numbers"),
    ("scene.add_mesh([(0, 0), (0, 0, 0)], FACES)", UsageError, "vertices cannot be read"),
    ("scene.add_mesh(VERTICES, FACES, uvs=VERTICES)", UsageError, "uvs must have the shape (4, 2)"),
    ("scene.add_mesh(VERTICES, FACES, colors=VERTICES)", UsageError, "colors is -1"),
    ("scene.add_mesh(VERTICES, FACES, name='quad')", UsageError, "already has"),
    ("scene.add_mesh(VERTICES, FACES, material='a')", UsageError, "no material named"),
    ("scene.add_points(VERTICES, radius=0)", UsageError, "radius is 0"),
    ("scene.add_model('missing.obj')", FileNotFoundError, "missing.obj"),
    ("scene.add_material(color=1)", TypeError, "unknown material parameter 'color'"),
    ("scene.add_light('laser')", UsageError, "type is 'laser'"),
    ("scene.add_light('spot', direction=(0, 0, 0))", UsageError, "direction is zero"),
    ("scene.set_environment(-np.ones((2, 4, 3)))", UsageError, "source is -1"),
    ("scene.objects['qaud']", KeyError, "did you mean 'quad'?"),
    ("quad.transform = make_translation(x=1).T", UsageError, "the last row of transform"),
    ("quad.transform[0, 3] = 1", ValueError, "read-only"),
    ("quad.vertices = VERTICES[:3]", UsageError, "has 4 vertices"),
    ("quad.visble = False", AttributeError, "visble"),
    ("quad.material = make_quad_scene().add_material()", UsageError, "belongs to another scene"),
    ("scene.remove_object(quad); quad.visible", UsageError, "no object named"),
    ("material.base_color = np.full((2, 2, 3), 255.0)", UsageError, "base_color is 255"),
    ("material.base_color = np.zeros((3, 8, 8))", UsageError, "base_color must have the shape"),
    ("material.base_color = np.zeros((0, 2, 3))", UsageError, "base_color is 2x0 pixels"),
    ("pickle.dumps(scene)", TypeError, "cannot be pickled"),
]


@pytest.mark.parametrize(("statement", "error_type", "message"), CASES)
def test_invalid_argument(statement, error_type, message):
    scene = make_quad_scene()
    quad = scene.objects["quad"]
    names = {"scene": scene, "quad": quad, "material": quad.material}
    with pytest.raises(error_type, match=re.escape(message)):
        exec(
            statement, globals() | names | {"Camera": Camera, "make_translation": make_translation}
        )
    assert scene.render_image().shape == (8, 8, 4)


def test_corrupt_file_is_reported_with_its_line(tmp_path):
    path = tmp_path / "a\udcff.xml"  # the name is not UTF-8
    path.write_text('<scene version="3.0.0">\n<shape type="unknown"/>\n</scene>')
    with pytest.raises(tiletrace.Error, match=r"\.xml:2"):
        tiletrace.load_scene(path, device="cpu", strict=True)


def test_errors_cross_process_boundaries():
    error = pickle.loads(pickle.dumps(UsageError("text")))
    assert isinstance(error, tiletrace.Error)
    assert isinstance(error, ValueError)


def test_faces_are_checked_before_they_are_narrowed():
    with pytest.raises(UsageError, match="4294967296"):
        make_quad_scene().add_mesh(VERTICES, FACES + 2**32)
