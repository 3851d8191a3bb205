"""The methods that add objects, materials and lights to a scene, and remove them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import numpy as np

from . import _core
from ._arrays import (
    ArrayInput,
    FloatArray,
    convert_floats,
    convert_indices,
    convert_matrices,
    convert_number,
    convert_pixels,
    convert_triple,
    convert_vector,
    read_array,
)
from ._collection import Collection
from ._core import UsageError
from ._engine import Engine, check_file, emit_warnings
from ._lights import Light
from ._materials import Material, convert_image, convert_parameters, get_material_name
from ._objects import SceneObject
from ._options import PathLike

IDENTITY = np.eye(4, dtype=np.float32)


def convert_transform(transform: ArrayInput | None) -> FloatArray:
    return IDENTITY if transform is None else convert_matrices(transform, "transform")


def convert_attribute(value: ArrayInput | None, name: str, *shape: int) -> FloatArray | None:
    return None if value is None else convert_floats(value, name, shape)


def get_handle_name(handle: SceneObject | Light | str) -> str:
    return handle if isinstance(handle, str) else handle.name


class SceneEditing:
    """The base class of Scene. The next render applies the edits."""

    _engine: Engine

    @property
    def objects(self) -> Mapping[str, SceneObject]:
        """The objects by name."""
        return Collection(self._engine, SceneObject)

    @property
    def materials(self) -> Mapping[str, Material]:
        """The materials by name."""
        return Collection(self._engine, Material)

    @property
    def lights(self) -> Mapping[str, Light]:
        """The point lights, spot lights and suns by name, without the default lighting."""
        return Collection(self._engine, Light)

    def add_model(
        self,
        path: PathLike,
        *,
        name: str | None = None,
        category: str | None = None,
        transform: ArrayInput | None = None,
        size: float | None = None,
        scale: ArrayInput = 1,
        z_up: bool = False,
        rotation: ArrayInput | None = None,
        position: ArrayInput | None = None,
        on_floor: bool = False,
    ) -> SceneObject:
        """Adds a file's geometry and materials, as an object with one id in the object pass.

        Its parts are named "NAME/PART". `size` (the longest side, which also centers the model),
        `scale` and `z_up` convert the model itself, so they survive changes of its transform.
        `rotation` (degrees about x, y and z), `position` and `on_floor` are an alternative to
        `transform`. `category` is the model's class in labels; the default is the file's base name.
        """
        if transform is not None and (rotation is not None or position is not None or on_floor):
            raise UsageError("transform cannot be combined with rotation, position or on_floor")
        file = check_file(path)
        base_name = Path(file.decode(errors="replace")).stem
        name = self._choose_object_name(name, base_name)
        if size is not None and convert_number(size, "size") <= 0:
            raise UsageError(f"size is {size}, and must be positive")
        placement = _core.make_placement(
            name,
            category or base_name,
            None if size is None else convert_number(size, "size"),
            convert_triple(scale, "scale"),
            bool(z_up),
            (0, 0, 0) if rotation is None else convert_vector(rotation, "rotation"),
            bool(on_floor),
        )
        pivot = (0, 0, 0) if position is None else convert_vector(position, "position")
        matrix = None if transform is None else convert_transform(transform)
        with self._engine.acquire_scene() as scene:
            messages = scene.add_model(file, placement, pivot, matrix)
        emit_warnings(messages)
        return SceneObject(self._engine, name)

    def add_mesh(
        self,
        vertices: ArrayInput,
        faces: ArrayInput,
        *,
        normals: ArrayInput | None = None,
        uvs: ArrayInput | None = None,
        colors: ArrayInput | None = None,
        smooth: bool = False,
        material: Material | str | None = None,
        name: str | None = None,
        transform: ArrayInput | None = None,
    ) -> SceneObject:
        """Adds V x 3 `vertices` and F x 3 `faces`, which wind counterclockwise from the front.

        `normals` are V x 3; without them, `smooth` computes vertex normals. `uvs` are V x 2, with
        (0, 0) at an image's top left corner. `colors` are V x 3 or V x 4, linear floats or sRGB
        uint8. Without `material`, the mesh gets a new one named "NAME/material".
        """
        positions = convert_floats(vertices, "vertices", ("V", 3))
        mesh = _core.make_triangle_mesh(
            positions,
            convert_indices(faces, "faces", len(positions)),
            convert_attribute(normals, "normals", len(positions), 3),
            convert_attribute(uvs, "uvs", len(positions), 2),
            bool(smooth),
        )
        name = self._choose_object_name(name, "mesh")
        return self._add_geometry(mesh, len(positions), colors, material, name, transform)

    def add_points(
        self,
        positions: ArrayInput,
        *,
        radius: ArrayInput | None = None,
        colors: ArrayInput | None = None,
        material: Material | str | None = None,
        name: str | None = None,
        transform: ArrayInput | None = None,
    ) -> SceneObject:
        """Adds a sphere at each of the V x 3 `positions`.

        `radius` is one number or V of them; the default depends on the spacing of the points. The
        other arguments are those of add_mesh.
        """
        centers = convert_floats(positions, "positions", ("V", 3))
        radii = None
        if radius is not None:
            radii = np.full(len(centers), convert_floats(radius, "radius", (), (len(centers),)))
        mesh = _core.make_point_mesh(centers, radii)
        name = self._choose_object_name(name, "points")
        return self._add_geometry(mesh, len(centers), colors, material, name, transform)

    def add_material(self, name: str | None = None, **parameters: ArrayInput) -> Material:
        """Adds a material. The keywords are the properties of Material, such as `base_color`."""
        converted = convert_parameters(parameters)
        name = Collection(self._engine, Material).choose_name(name, "material")
        with self._engine.acquire_scene() as scene:
            scene.add_material(name, converted)
        return Material(self._engine, name)

    def add_light(
        self,
        type: Literal["point", "spot", "sun"] = "point",
        *,
        name: str | None = None,
        strength: ArrayInput = 1,
        color: ArrayInput = 1,
        position: ArrayInput = (0, 0, 0),
        direction: ArrayInput = (0, -1, 0),
        inner_angle: float = 0,
        outer_angle: float = 45,
    ) -> Light:
        """Adds a light, and removes the default lighting.

        `color` multiplies `strength`. The other arguments are the properties of Light.
        """
        if type not in _core.LightKind.__members__:
            raise UsageError(f'type is {type!r}, and must be "point", "spot" or "sun"')
        light = describe_light(strength, color, position, direction)
        light.kind = _core.LightKind[type]
        light.inner_angle = convert_number(inner_angle, "inner_angle")
        light.outer_angle = convert_number(outer_angle, "outer_angle")
        name = Collection(self._engine, Light).choose_name(name, "light")
        with self._engine.acquire_scene() as scene:
            scene.set_light(len(self._engine.light_names), light)
            self._engine.light_names.append(name)
        return Light(self._engine, name)

    def add_area_light(
        self,
        *,
        name: str | None = None,
        size: ArrayInput = 1,
        strength: ArrayInput = 1,
        color: ArrayInput = 1,
        position: ArrayInput = (0, 0, 0),
        direction: ArrayInput = (0, -1, 0),
    ) -> SceneObject:
        """Adds a rectangle that the camera does not see, and removes the default lighting.

        It emits the radiance `strength` times `color`. `size` is its side, or its width and height.
        The result is an object, whose transform and material's emission can be edited.
        """
        width, height = np.broadcast_to(convert_floats(size, "size", (), (2,)), 2).tolist()
        if min(width, height) <= 0:
            raise UsageError(f"size is {width} by {height}, and must be positive")
        light = describe_light(strength, color, position, direction)
        name = self._choose_object_name(name, "area_light")
        with self._engine.acquire_scene() as scene:
            scene.add_area_light(name, light, width, height)
        return SceneObject(self._engine, name)

    def set_environment(
        self, source: PathLike | ArrayInput, *, strength: float = 1, rotation: float = 0
    ) -> None:
        """Replaces the environment, and removes the default lighting.

        `source` is a color, an equirectangular H x W x C image, or the path of one. `rotation` is
        in degrees about +y.
        """
        factor = convert_number(strength, "strength")
        degrees = convert_number(rotation, "rotation")
        color = (1.0, 1.0, 1.0)
        image = None
        if isinstance(source, str | os.PathLike):
            image = _core.read_image(check_file(source))
        elif (array := read_array(source, "source")).ndim > 1:
            image = _core.make_image(convert_image(array, "source"), "source")
        else:
            color = convert_triple(array, "source")
        with self._engine.acquire_scene() as scene:
            scene.set_environment(color, factor, image, degrees)

    def remove_object(self, scene_object: SceneObject | str) -> None:
        """Removes an object and its descendants. Their materials and textures stay."""
        with self._engine.acquire_scene() as scene:
            scene.remove_object(get_handle_name(scene_object))

    def remove_light(self, light: Light | str) -> None:
        """Removes a light, and the default lighting."""
        with self._engine.acquire_scene() as scene:
            index = Light(self._engine, get_handle_name(light))._find_index()
            scene.remove_light(index)
            del self._engine.light_names[index]

    def _choose_object_name(self, name: str | None, default_name: str) -> str:
        return Collection(self._engine, SceneObject).choose_name(name, default_name)

    def _add_geometry(
        self,
        mesh: _core.Mesh,
        vertex_count: int,
        colors: ArrayInput | None,
        material: Material | str | None,
        name: str,
        transform: ArrayInput | None,
    ) -> SceneObject:
        if colors is not None:
            mesh.set_colors(convert_pixels(colors, "colors", (vertex_count, 3), (vertex_count, 4)))
        material_name = None if material is None else get_material_name(material, self._engine)
        matrix = convert_transform(transform)
        with self._engine.acquire_scene() as scene:
            scene.add_mesh(name, mesh, material_name, matrix)
        return SceneObject(self._engine, name)


def describe_light(
    strength: ArrayInput, color: ArrayInput, position: ArrayInput, direction: ArrayInput
) -> _core.LightDescription:
    light = _core.LightDescription()
    light.strength = np.multiply(
        convert_triple(strength, "strength"), convert_triple(color, "color")
    ).tolist()
    light.position = convert_vector(position, "position")
    light.direction = convert_vector(direction, "direction")
    return light
