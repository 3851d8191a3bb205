"""The point lights, spot lights and suns of a scene."""

from typing import Any

from . import _core
from ._arrays import ArrayInput, Vector, convert_number, convert_triple, convert_vector
from ._collection import Handle
from ._engine import Engine


class Light(Handle):
    """A point light, a spot light or a sun. An edit removes the default lighting."""

    __slots__ = ()

    def _find_index(self) -> int:
        if not self._is_in_scene():
            raise _core.UsageError(f"the scene has no light named {self._name!r}")
        return self._engine.light_names.index(self._name)

    def _get_description(self) -> _core.LightDescription:
        with self._engine.acquire_scene() as scene:
            return scene.get_light(self._find_index())

    def _set_field(self, field_name: str, value: Any) -> None:
        with self._engine.acquire_scene() as scene:
            description = scene.get_light(self._find_index())
            setattr(description, field_name, value)
            scene.set_light(self._find_index(), description)

    @property
    def type(self) -> str:
        """One of "point", "spot" and "sun"."""
        return self._get_description().kind.name

    @property
    def strength(self) -> Vector:
        """The RGB radiant intensity, or a sun's irradiance. A number sets all three channels."""
        return convert_triple(self._get_description().strength, "strength")

    @strength.setter
    def strength(self, value: ArrayInput) -> None:
        self._set_field("strength", convert_triple(value, "strength"))

    @property
    def position(self) -> Vector:
        """The position in world space. A sun ignores it."""
        return convert_vector(self._get_description().position, "position")

    @position.setter
    def position(self, value: ArrayInput) -> None:
        self._set_field("position", convert_vector(value, "position"))

    @property
    def direction(self) -> Vector:
        """The direction in which the light travels. A point light ignores it."""
        return convert_vector(self._get_description().direction, "direction")

    @direction.setter
    def direction(self, value: ArrayInput) -> None:
        self._set_field("direction", convert_vector(value, "direction"))

    @property
    def inner_angle(self) -> float:
        """The angle from a spot light's axis, in degrees, at which the falloff begins."""
        return self._get_description().inner_angle

    @inner_angle.setter
    def inner_angle(self, value: float) -> None:
        self._set_field("inner_angle", convert_number(value, "inner_angle"))

    @property
    def outer_angle(self) -> float:
        """The angle from a spot light's axis, in degrees, at which the intensity reaches zero."""
        return self._get_description().outer_angle

    @outer_angle.setter
    def outer_angle(self, value: float) -> None:
        self._set_field("outer_angle", convert_number(value, "outer_angle"))

    @staticmethod
    def _list_names(engine: Engine) -> list[str]:
        return list(engine.light_names)
