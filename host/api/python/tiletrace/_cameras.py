"""Camera descriptions. The native scene resolves them to poses."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ._arrays import ArrayInput, FloatArray, convert_matrices, convert_number, convert_vector
from ._core import UsageError

# The fields of a Camera in their order, as the native module reads them.
CameraValues: TypeAlias = tuple[Any, ...]


@dataclass(frozen=True)
class Camera:
    """A camera that looks at `target`, whose default is the center of the scene.

    It is at `eye`, or else on an orbit around the target, at `azimuth` and `elevation` degrees. The
    default `distance` fits the scene into the image from every direction. `fov` is the vertical
    field of view in degrees, and defaults to that of the render.
    """

    eye: ArrayInput | None = None
    target: ArrayInput | None = None
    up: ArrayInput | None = None
    fov: float | None = None
    azimuth: float = 0
    elevation: float = 0
    distance: float | None = None
    _values: CameraValues = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        values: list[Any] = []
        for name in ("eye", "target", "up", "fov", "azimuth", "elevation", "distance"):
            convert = convert_vector if name in ("eye", "target", "up") else convert_number
            value = getattr(self, name)
            values.append(None if value is None else convert(value, name))
            object.__setattr__(self, name, values[-1])
        object.__setattr__(self, "_values", tuple(values))
        if self.fov is not None and not 0 < self.fov < 180:
            raise UsageError(f"fov is {self.fov}, and must be between 0 and 180 degrees")
        if self.distance is not None and self.distance <= 0:
            raise UsageError(f"distance is {self.distance}, and must be positive")
        if self.eye is not None and (self.azimuth or self.elevation or self.distance):
            raise UsageError("eye cannot be combined with azimuth, elevation or distance")


CamerasInput: TypeAlias = Sequence[Camera] | Sequence[ArrayInput] | ArrayInput


def make_orbit_cameras(
    count: int,
    *,
    elevation: float = 20,
    distance: float | None = None,
    target: ArrayInput | None = None,
    fov: float | None = None,
) -> list[Camera]:
    """Returns `count` cameras at equal steps of azimuth. The other arguments are Camera's."""
    if operator.index(count) < 1:
        raise UsageError(f"count is {count}, and must be at least 1")
    return [
        Camera(
            target=target, fov=fov, azimuth=360 * i / count, elevation=elevation, distance=distance
        )
        for i in range(count)
    ]


def convert_cameras(cameras: CamerasInput) -> list[CameraValues] | FloatArray:
    """Returns descriptions, or camera-to-world matrices."""
    if not isinstance(cameras, Sequence):
        return convert_matrices(cameras, "cameras", "N")
    values = [camera._values for camera in cameras if isinstance(camera, Camera)]
    if len(values) == len(cameras):
        return values
    if values:
        raise TypeError("cameras must contain either Camera objects or matrices, not both")
    return convert_matrices(cameras, "cameras", "N")  # type: ignore[arg-type]
