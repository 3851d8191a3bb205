"""The mapping type of a scene's objects, materials and lights."""

import difflib
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

from ._core import UsageError
from ._engine import Engine


class Handle(ABC):
    """Refers to a part of a scene by name. Assigning to an unknown attribute is an error."""

    __slots__ = ("_engine", "_name")

    def __init__(self, engine: Engine, name: str) -> None:
        self._engine = engine
        self._name = name

    @property
    def name(self) -> str:
        return self._name

    @staticmethod
    @abstractmethod
    def _list_names(engine: Engine) -> list[str]: ...

    def _is_in_scene(self) -> bool:
        return self._name in self._list_names(self._engine)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and (other._engine, other._name) == (
            self._engine,
            self._name,
        )

    def __hash__(self) -> int:
        return hash((self._engine, self._name))

    def __repr__(self) -> str:
        return f"tiletrace.{type(self).__name__}({self._name!r})"


HandleType = TypeVar("HandleType", bound=Handle)


class Collection(Mapping[str, HandleType], Generic[HandleType]):
    """A live view of the handles of one type, by name."""

    def __init__(self, engine: Engine, handle_type: type[HandleType]) -> None:
        self._engine = engine
        self._handle_type = handle_type

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._handle_type(self._engine, name)._is_in_scene()

    def __getitem__(self, name: str) -> HandleType:
        if name in self:
            return self._handle_type(self._engine, name)
        matches = difflib.get_close_matches(str(name), list(self), 1)
        advice = f"; did you mean {matches[0]!r}?" if matches else ""
        raise KeyError(f"the scene has no {self._handle_type.__name__} named {name!r}{advice}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._handle_type._list_names(self._engine))

    def __len__(self) -> int:
        return len(self._handle_type._list_names(self._engine))

    def __repr__(self) -> str:
        return f"<{self._handle_type.__name__} names: {list(self)}>"

    def choose_name(self, name: str | None, default_name: str) -> str:
        """Returns `name`, which must be unused, or else `default_name` with a suffix if needed."""
        if name is None:
            suffixed = (f"{default_name}.{index:03}" for index in itertools.count(len(self)))
            return next(c for c in itertools.chain([default_name], suffixed) if c not in self)
        if not isinstance(name, str) or not name:
            raise UsageError(f"name is {name!r}, and must be a nonempty string")
        if name in self:
            raise UsageError(f"the scene already has a {self._handle_type.__name__} named {name!r}")
        return name
