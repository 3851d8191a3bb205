"""The objects of a scene."""

import numpy as np
from numpy.typing import NDArray

from ._arrays import ArrayInput, FloatArray, convert_floats, convert_matrices
from ._collection import Handle
from ._engine import Engine
from ._materials import Material, get_material_name


class SceneObject(Handle):
    """A node of a scene's hierarchy. Edits other than of vertices include its descendants."""

    __slots__ = ()

    @property
    def transform(self) -> FloatArray:
        """The 4x4 object-to-world matrix. Reading returns a read-only copy."""
        with self._engine.acquire_scene() as scene:
            matrix = np.array(scene.get_transform(self._name), np.float32)
        matrix.flags.writeable = False  # an edit in place would have no effect
        return matrix

    @transform.setter
    def transform(self, value: ArrayInput) -> None:
        matrix = convert_matrices(value, "transform")
        with self._engine.acquire_scene() as scene:
            scene.set_transform(self._name, matrix)

    @property
    def vertices(self) -> FloatArray:
        """The V x 3 positions in object space. Reading returns a read-only copy."""
        with self._engine.acquire_scene() as scene:
            positions = scene.get_vertices(self._name)
        positions.flags.writeable = False
        return positions

    @vertices.setter
    def vertices(self, value: ArrayInput) -> None:
        self.set_vertices(value)

    def set_vertices(self, vertices: ArrayInput, normals: ArrayInput | None = None) -> None:
        """Moves the vertices. Without `normals`, a smooth mesh gets new ones."""
        positions = convert_floats(vertices, "vertices", ("V", 3))
        vertex_normals = (
            None if normals is None else convert_floats(normals, "normals", positions.shape)
        )
        with self._engine.acquire_scene() as scene:
            scene.set_vertices(self._name, positions, vertex_normals)

    @property
    def faces(self) -> NDArray[np.uint32]:
        """A copy of the F x 3 indices into `vertices`."""
        with self._engine.acquire_scene() as scene:
            return scene.get_faces(self._name)

    @property
    def bounds(self) -> FloatArray | None:
        """The 2 x 3 minimum and maximum of the world-space geometry, or None if there is none."""
        with self._engine.acquire_scene() as scene:
            corners = scene.compute_bounds(self._name)
        return None if corners is None else np.array(corners, np.float32)

    @property
    def visible(self) -> bool:
        """Whether any of the geometry is rendered. An invisible object casts no shadow."""
        with self._engine.acquire_scene() as scene:
            return scene.is_visible(self._name)

    @visible.setter
    def visible(self, value: bool) -> None:
        with self._engine.acquire_scene() as scene:
            scene.set_visible(self._name, bool(value))

    @property
    def dynamic(self) -> bool:
        """Whether the object has its own BVH, which makes edits cheap and rays a little slower.

        The first edit sets it. A change rebuilds the static geometry at the next render.
        """
        with self._engine.acquire_scene() as scene:
            return scene.is_dynamic(self._name)

    @dynamic.setter
    def dynamic(self, value: bool) -> None:
        with self._engine.acquire_scene() as scene:
            scene.set_dynamic(self._name, bool(value))

    @property
    def materials(self) -> list[Material]:
        """The materials of the object and of its descendants."""
        with self._engine.acquire_scene() as scene:
            names = scene.list_object_materials(self._name)
        return [Material(self._engine, name) for name in names]

    @property
    def material(self) -> Material | None:
        """The only one of `materials`, or else None. Assign a Material or its name."""
        materials = self.materials
        return materials[0] if len(materials) == 1 else None

    @material.setter
    def material(self, value: Material | str) -> None:
        name = get_material_name(value, self._engine)
        with self._engine.acquire_scene() as scene:
            scene.assign_material(self._name, name)

    @property
    def parent(self) -> "SceneObject | None":
        with self._engine.acquire_scene() as scene:
            name = scene.get_parent(self._name)
        return None if name is None else SceneObject(self._engine, name)

    @staticmethod
    def _list_names(engine: Engine) -> list[str]:
        with engine.acquire_scene() as scene:
            return scene.list_objects()

    def _is_in_scene(self) -> bool:
        with self._engine.acquire_scene() as scene:
            return scene.has_object(self._name)
