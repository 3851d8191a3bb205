"""The materials of a scene."""

from collections.abc import Mapping
from typing import Any, Generic, TypeVar, cast, overload

from numpy.typing import NDArray

from . import _core
from ._arrays import ArrayInput, Shape, Vector, convert_floats, convert_pixels, read_array
from ._collection import Handle
from ._engine import Engine

IMAGE_SHAPES: list[Shape] = [("H", "W"), ("H", "W", 1), ("H", "W", 3), ("H", "W", 4)]
CHANNEL_COUNTS = dict(_core.list_material_parameters())

Value = TypeVar("Value", float, Vector)


def convert_image(value: ArrayInput, name: str) -> NDArray[Any]:
    """Returns an H x W x C array."""
    image = convert_pixels(value, name, *IMAGE_SHAPES)
    return image if image.ndim == 3 else image[..., None]


def convert_parameter(name: str, value: ArrayInput) -> NDArray[Any]:
    """Returns a constant with one dimension, or an image with three."""
    if name not in CHANNEL_COUNTS:
        raise TypeError(
            f"unknown material parameter {name!r}; expected {', '.join(CHANNEL_COUNTS)}"
        )
    array = read_array(value, name)
    if array.ndim > 1:
        return convert_image(array, name)
    shapes: list[Shape] = [(), (3,)] if CHANNEL_COUNTS[name] == 3 else [()]
    return convert_floats(array, name, *shapes).reshape(-1)


def convert_parameters(parameters: Mapping[str, ArrayInput]) -> list[tuple[str, NDArray[Any]]]:
    return [(name, convert_parameter(name, value)) for name, value in parameters.items()]


class Parameter(Generic[Value]):
    """A property that reads a parameter's factor, and accepts a constant or an image."""

    def __init__(self, description: str) -> None:
        self.__doc__ = description

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    @overload
    def __get__(self, material: None, owner: type) -> "Parameter[Value]": ...
    @overload
    def __get__(self, material: "Material", owner: type) -> Value: ...
    def __get__(self, material: "Material | None", owner: type) -> "Value | Parameter[Value]":
        if material is None:
            return self
        with material._engine.acquire_scene() as scene:
            factor = scene.get_material_factor(material.name, self.name)
        return cast(Value, tuple(factor) if CHANNEL_COUNTS[self.name] == 3 else factor[0])

    def __set__(self, material: "Material", value: ArrayInput) -> None:
        material.set_parameters(**{self.name: value})


class Material(Handle):
    """A material of a scene, with the parameters of glTF's metallic-roughness model.

    Assigning a number, a color or an H x W (x C) image replaces a parameter's previous factor and
    texture. Floats are linear; a uint8 image of a color is sRGB. Reading returns the factor.
    """

    __slots__ = ()

    base_color = Parameter[Vector]("The color, from 0 to 1. Vertex colors multiply it.")
    emission = Parameter[Vector]("The radiance that the front face emits.")
    roughness = Parameter[float]("From 0 for a mirror to 1.")
    metallic = Parameter[float]("From 0 for a dielectric to 1 for a metal.")
    specular = Parameter[float]("The strength of a dielectric's reflection, from 0 to 1.")
    transmission = Parameter[float]("From 0 to 1, which makes a closed mesh solid glass.")
    ior = Parameter[float]("The index of refraction, from 1 to 10. It cannot be an image.")
    opacity = Parameter[float]("From 0 for an invisible surface to 1.")
    clearcoat = Parameter[float]("The strength of a clear layer on top, from 0 to 1.")
    clearcoat_roughness = Parameter[float]("The roughness of the clear layer.")
    sheen_color = Parameter[Vector]("The color of a cloth-like reflection at grazing angles.")
    sheen_roughness = Parameter[float]("The roughness of the sheen.")
    normal_map = Parameter[float]("An image of tangent-space normals. A number removes it.")

    def set_parameters(self, **parameters: ArrayInput) -> None:
        """Assigns several parameters. If one is invalid, none changes."""
        converted = convert_parameters(parameters)
        with self._engine.acquire_scene() as scene:
            scene.edit_material(self._name, converted, keeps_textures=False)

    def set_factors(self, **parameters: ArrayInput) -> None:
        """As set_parameters, but a constant multiplies the parameter's texture, which is kept."""
        converted = convert_parameters(parameters)
        with self._engine.acquire_scene() as scene:
            scene.edit_material(self._name, converted, keeps_textures=True)

    @staticmethod
    def _list_names(engine: Engine) -> list[str]:
        with engine.acquire_scene() as scene:
            return scene.list_materials()

    def _is_in_scene(self) -> bool:
        with self._engine.acquire_scene() as scene:
            return scene.has_material(self._name)


def get_material_name(material: Material | str, engine: Engine) -> str:
    if isinstance(material, str):
        return material
    if not isinstance(material, Material):
        raise TypeError(f"material must be a Material or a name, not {type(material).__name__}")
    if material._engine is not engine:
        raise _core.UsageError(f"material {material.name!r} belongs to another scene")
    return material.name
