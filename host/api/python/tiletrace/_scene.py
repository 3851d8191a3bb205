"""Loads scenes and renders them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import ArrayInput, FloatArray, convert_floats, convert_matrices
from ._cameras import Camera, CamerasInput, CameraValues, convert_cameras
from ._core import UsageError
from ._editing import SceneEditing, get_handle_name
from ._engine import Engine
from ._objects import SceneObject
from ._options import OptionValue, PathLike, format_options
from ._progress import Progress, open_progress
from ._result import RenderResult

POSE_OPTIONS = ("camera", "eye", "azimuth", "elevation")


def convert_intrinsics(intrinsics: ArrayInput | None, view_count: int) -> FloatArray | None:
    if intrinsics is None:
        return None
    matrices = convert_floats(intrinsics, "intrinsics", (3, 3), (view_count, 3, 3))
    return np.ascontiguousarray(np.broadcast_to(matrices, (view_count, 3, 3)))


def is_srgb_dtype(dtype: DTypeLike) -> bool:
    if np.dtype(dtype) not in (np.float32, np.uint8):
        raise UsageError(f"dtype is {dtype}, and must be float32 or uint8")
    return bool(np.dtype(dtype) == np.uint8)


class Scene(SceneEditing):
    """A scene that stays on the device. `Scene()` is empty, and `load_scene` reads a file.

    The keywords are the options of `tiletrace render`, which `list_options` describes. They are the
    defaults of every render. Threads may share a scene, and then use it one at a time.
    """

    def __init__(self, **options: OptionValue) -> None:
        self._engine = Engine(None, options)

    @property
    def device(self) -> str:
        """Where the scene renders and its results are stored: "cpu" or "cuda:N"."""
        index = self._engine.gpu_index
        return "cpu" if index is None else f"cuda:{index}"

    def render_image(
        self,
        *,
        camera: Camera | ArrayInput | int | str | None = None,
        intrinsics: ArrayInput | None = None,
        dtype: DTypeLike = np.float32,
        progress: Progress = None,
        **options: OptionValue,
    ) -> RenderResult:
        """Renders one image, without the GIL. Ctrl-C raises KeyboardInterrupt.

        `options`, such as size=(width, height), spp, eye and passes, apply to this render only.
        `camera` is a Camera, a 4x4 camera-to-world matrix, or the index or name of one of the
        file's cameras. `intrinsics` is a 3x3 matrix, as in RenderResult. With dtype="uint8", the
        color has the sRGB values of a PNG file. `progress` is a function that receives the
        completed fraction, or whether to draw a bar; by default, long renders draw one on a
        terminal and in a notebook.
        """
        cameras: list[CameraValues] | FloatArray | None = None
        if isinstance(camera, Camera):
            cameras = convert_cameras([camera])
        elif camera is None or isinstance(camera, int | str | np.integer):
            options["camera"] = camera
        else:
            cameras = convert_matrices(camera, "camera")[None]
        native = self._render_arrays(options, cameras, intrinsics, [], dtype, progress)
        return RenderResult(native, 0)

    def render_views(
        self,
        cameras: CamerasInput,
        *,
        transforms: Mapping[str, ArrayInput] | Mapping[SceneObject, ArrayInput] | None = None,
        intrinsics: ArrayInput | None = None,
        dtype: DTypeLike = np.float32,
        progress: Progress = None,
        **options: OptionValue,
    ) -> RenderResult:
        """Renders N images in shared launches, into arrays whose first dimension is N.

        `cameras` is a list of Camera objects, or N x 4 x 4 camera-to-world matrices. `transforms`
        maps objects to their N x 4 x 4 transforms, which apply to this render only. `intrinsics`
        is 3 x 3 or N x 3 x 3. View i uses the seed plus i. The other arguments are those of
        render_image.
        """
        converted = convert_cameras(cameras)
        view_count = len(converted)
        if not isinstance(transforms, Mapping | None):
            raise TypeError("transforms must map object names to N x 4 x 4 arrays")
        object_transforms = []
        for key, matrices in (transforms or {}).items():
            name = get_handle_name(key)
            argument_name = f"transforms[{name!r}]"
            object_transforms.append((name, convert_matrices(matrices, argument_name, view_count)))
        native = self._render_arrays(
            options, converted, intrinsics, object_transforms, dtype, progress
        )
        return RenderResult(native, None)

    def _render_arrays(
        self,
        options: Mapping[str, OptionValue],
        cameras: list[CameraValues] | FloatArray | None,
        intrinsics: ArrayInput | None,
        transforms: list[tuple[str, FloatArray]],
        dtype: DTypeLike,
        progress: Progress,
    ) -> _core.Result:
        for name in POSE_OPTIONS if cameras is not None else ():
            if options.get(name) is not None:
                raise UsageError(f"{name} cannot be combined with a Camera or a camera matrix")
        arguments = format_options(options)
        matrices = convert_intrinsics(intrinsics, 1 if cameras is None else len(cameras))
        is_srgb = is_srgb_dtype(dtype)
        with self._engine.acquire_scene() as scene, open_progress(progress) as callback:
            return scene.render_arrays(arguments, cameras, matrices, transforms, is_srgb, callback)

    def __reduce__(self) -> Any:
        raise TypeError("a Scene cannot be pickled; load it in the process that renders it")

    def __repr__(self) -> str:
        return f"<tiletrace.Scene on {self.device} with {len(self.objects)} objects>"


def load_scene(path: PathLike, **options: OptionValue) -> Scene:
    """Loads a scene or a config file. The keywords are those of Scene."""
    scene = Scene.__new__(Scene)
    scene._engine = Engine(path, options)
    return scene
