"""The arrays and the metadata of a render."""

import operator
import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import Array, FloatArray
from ._core import UsageError
from ._engine import emit_warnings, rename_flags_in_errors
from ._options import PathLike


class RenderResult:
    """One image from `Scene.render_image`, or N images from `Scene.render_views`.

    With N images, every array has a first dimension of size N, and `result[i]` is one image. Each
    pass is an attribute, such as `result.depth`. As an array, the result is its `color`. It stays
    valid after later renders, and after its scene is deleted.
    """

    def __init__(self, native: _core.Result, view_index: int | None) -> None:
        self._native = native
        self._view_index = view_index

    def _select_array(self, storage: _core.ArrayStorage) -> Array:
        index = self._view_index
        return Array(storage if index is None else storage.select_index(index))

    def _select_matrices(self, matrices: FloatArray) -> FloatArray:
        return matrices if self._view_index is None else matrices[self._view_index]

    @cached_property
    def color(self) -> Array:
        """H x W x 4 linear floats with premultiplied alpha, before exposure and tone mapping.

        With dtype="uint8", it has the values and the channels of a PNG file instead.
        """
        return self._select_array(self._native.get_color())

    @cached_property
    def passes(self) -> dict[str, Array]:
        """The requested passes by name, each H x W or H x W x C. Ids are int32."""
        return {name: self._select_array(storage) for name, storage in self._native.list_passes()}

    @cached_property
    def object_names(self) -> dict[int, str]:
        """The key in `Scene.objects` for each id of the object pass. The background has id 0."""
        return {i + 1: name for i, name in enumerate(self._native.list_object_names()) if name}

    @cached_property
    def material_names(self) -> dict[int, str]:
        """The key in `Scene.materials` for each id of the material pass."""
        return dict(enumerate(self._native.list_material_names(), 1))

    @property
    def camera_to_world(self) -> FloatArray:
        """The 4x4 pose. As in OpenGL, the camera looks along -z, with +x right and +y up."""
        return self._select_matrices(self._native.compute_poses())

    @property
    def intrinsics(self) -> FloatArray:
        """[[fx, 0, cx], [0, fy, cy], [0, 0, 1]] in pixels, from the image's top left corner.

        For an orthographic camera, fx and fy are pixels per unit of length.
        """
        return self._select_matrices(self._native.compute_intrinsics())

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of `color`."""
        return self.color.shape

    def write_image(self, path: PathLike) -> None:
        """Writes one image and its passes as `tiletrace render` does, in the extension's format."""
        if self._view_index is None:
            raise UsageError(f"the result has {len(self)} views; use result[i].write_image(path)")
        with rename_flags_in_errors():
            emit_warnings(self._native.write_image(self._view_index, os.fsencode(path)))

    def __getattr__(self, name: str) -> Array:
        if name.startswith("_") or name not in self.passes:
            raise AttributeError(f"{name!r} is neither an attribute nor one of the rendered passes")
        return self.passes[name]

    def __len__(self) -> int:
        if self._view_index is not None:
            raise TypeError("the result is a single image, and has no views")
        return self.shape[0]

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, index: int) -> "RenderResult":
        return RenderResult(self._native, range(len(self))[operator.index(index)])

    def __iter__(self) -> Iterator["RenderResult"]:
        return (self[index] for index in range(len(self)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.color.__array__(dtype, copy)

    def __dlpack__(self, **arguments: Any) -> Any:
        return self.color.__dlpack__(**arguments)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.color.__dlpack_device__()

    def _repr_png_(self) -> bytes:
        """Notebooks display this image. Of many views, it is the first."""
        return self._native.encode_png(self._view_index or 0)

    def __repr__(self) -> str:
        return f"tiletrace.RenderResult(color={self.color}, passes={list(self.passes)})"
