"""Exchanges arrays with other libraries through DLPack."""

import operator
from collections.abc import Sequence
from typing import Any, Protocol, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._core import UsageError

# DLPack's device types, and its name for CUDA's legacy default stream.
DLPACK_CPU = 1
DLPACK_CUDA = 2
DLPACK_CUDA_MANAGED = 13
LEGACY_DEFAULT_STREAM = 1


class SupportsDLPack(Protocol):
    def __dlpack_device__(self) -> tuple[int, int]: ...


ArrayInput: TypeAlias = ArrayLike | SupportsDLPack
FloatArray: TypeAlias = NDArray[np.float32]
Vector: TypeAlias = tuple[float, float, float]
# A string names a dimension of any size.
Shape: TypeAlias = tuple[int | str, ...]


def import_array(value: Any) -> NDArray[Any]:
    """Returns a view of an array in host memory, or a copy of one in GPU memory."""
    if isinstance(value, list | tuple) and value and hasattr(value[0], "__dlpack__"):
        return np.array([import_array(item) for item in value])
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack__"):
        return np.asarray(value)
    if value.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_CUDA_MANAGED):
        # The producer makes this stream wait for its pending writes, and the copy runs on it.
        return _core.copy_gpu_array(value.__dlpack__(stream=LEGACY_DEFAULT_STREAM))
    return np.from_dlpack(value)


def read_array(value: ArrayInput, name: str) -> NDArray[Any]:
    """As import_array, for real numbers only. Errors name the argument `name`."""
    try:
        array = import_array(value)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise UsageError(f"{name} cannot be read as an array: {error}") from error
    if array.dtype.kind not in "fiu":
        raise TypeError(f"{name} must contain real numbers, but its dtype is {array.dtype}")
    return array


def check_shape(array: NDArray[Any], name: str, shapes: Sequence[Shape]) -> None:
    for shape in shapes:
        if len(shape) == array.ndim and all(
            isinstance(expected, str) or expected == actual
            for expected, actual in zip(shape, array.shape, strict=True)
        ):
            return
    expected_text = " or ".join(str(shape).replace("'", "") for shape in shapes)
    raise UsageError(f"{name} must have the shape {expected_text}, not {array.shape}")


def convert_floats(value: ArrayInput, name: str, *shapes: Shape) -> FloatArray:
    """Returns a contiguous array of finite values that has one of `shapes`."""
    array = read_array(value, name)
    check_shape(array, name, shapes)
    floats = np.asarray(array, np.float32, order="C")
    is_finite = np.isfinite(floats)
    if not is_finite.all():
        index = tuple(np.argwhere(~is_finite)[0].tolist())
        element = f"{name}{list(index) or ''}"
        raise UsageError(f"{element} is {array[index]}, and must be a finite 32-bit float")
    return floats


def convert_number(value: ArrayInput, name: str) -> float:
    return float(convert_floats(value, name, ()))


def convert_vector(value: ArrayInput, name: str) -> Vector:
    """Keeps double precision, which positions in georeferenced scenes need."""
    array = read_array(value, name)
    convert_floats(array, name, (3,))
    return cast(Vector, tuple(array.astype(np.float64).tolist()))


def convert_triple(value: ArrayInput, name: str) -> Vector:
    """As convert_vector, but repeats a single number."""
    array = convert_floats(value, name, (), (3,))
    return cast(Vector, tuple(np.broadcast_to(array, 3).tolist()))


def convert_matrices(value: ArrayInput, name: str, *leading_shape: int | str) -> FloatArray:
    """Returns affine 4x4 matrices."""
    matrices = convert_floats(value, name, (*leading_shape, 4, 4))
    # The tolerance admits the rounding error of a numerical inverse.
    if np.abs(matrices[..., 3, :] - np.array([0, 0, 0, 1], np.float32)).max(initial=0) > 1e-5:
        raise UsageError(
            f"the last row of {name} must be 0, 0, 0, 1; the translation is the last column"
        )
    return matrices


def convert_indices(value: ArrayInput, name: str, vertex_count: int) -> NDArray[np.uint32]:
    """Returns the vertex indices of triangles."""
    array = read_array(value, name)
    check_shape(array, name, [("F", 3)])
    if array.dtype.kind == "f":
        raise TypeError(f"{name} must contain integers, but its dtype is {array.dtype}")
    is_invalid = (array < 0) | (array >= vertex_count)
    if is_invalid.any():
        row, column = np.argwhere(is_invalid)[0]
        raise UsageError(
            f"{name}[{row}, {column}] is {array[row, column]}, "
            f"but there are {vertex_count} vertices"
        )
    return np.ascontiguousarray(array, np.uint32)


def convert_pixels(value: ArrayInput, name: str, *shapes: Shape) -> NDArray[Any]:
    """Returns an image or vertex colors as uint8 or as float32."""
    array = read_array(value, name)
    check_shape(array, name, shapes)
    if array.dtype == np.uint8:
        return np.ascontiguousarray(array)
    if array.dtype.kind != "f" and array.max(initial=0) > 1:
        raise TypeError(f"{name} must contain floats or uint8, but its dtype is {array.dtype}")
    return convert_floats(array, name, *shapes)


class Array:
    """Rendered values in the memory of the device that rendered them.

    `torch.from_dlpack`, `jax.numpy.from_dlpack` and `cupy.from_dlpack` share that memory without
    a copy. `numpy.asarray` copies GPU memory to the host. The memory stays valid as long as any
    array refers to it.
    """

    def __init__(self, storage: _core.ArrayStorage) -> None:
        self._storage = storage

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._storage.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._storage.dtype)

    @property
    def device(self) -> str:
        """Either "cpu" or "cuda:N"."""
        index = self._storage.gpu_index
        return "cpu" if index is None else f"cuda:{index}"

    def to_numpy(self) -> NDArray[Any]:
        """Returns a view of host memory, or a copy of GPU memory."""
        return np.asarray(self._storage.export_to_host())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and self.device != "cpu":
            raise ValueError(f"copy is False, but the array is on {self.device}")
        array = np.asarray(self.to_numpy(), dtype)
        return array.copy() if copy else array

    def __dlpack_device__(self) -> tuple[int, int]:
        index = self._storage.gpu_index
        return (DLPACK_CPU, 0) if index is None else (DLPACK_CUDA, index)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        device = self.__dlpack_device__()
        if (dl_device or device)[0] == DLPACK_CPU and (copy or device[0] != DLPACK_CPU):
            return self.__array__(copy=copy).__dlpack__()
        if stream != -1:  # -1 requests no synchronization
            self._storage.make_stream_wait(stream or LEGACY_DEFAULT_STREAM)
        exported = self._storage.export_in_place()
        return exported.__dlpack__(max_version=max_version, dl_device=dl_device, copy=copy)

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int) -> "Array":
        """Indexes the first dimension without a copy. Convert the array for other indexing."""
        if not hasattr(index, "__index__"):
            raise TypeError(
                f"the index must be an integer, not {index!r}; "
                "convert the array with numpy.asarray or torch.from_dlpack first"
            )
        return Array(self._storage.select_index(range(len(self))[operator.index(index)]))

    def __repr__(self) -> str:
        return f"tiletrace.Array(shape={self.shape}, dtype={self.dtype}, device={self.device!r})"
