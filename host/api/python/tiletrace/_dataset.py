"""Writes images with COCO and BOP annotations."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import _core
from ._core import UsageError
from ._engine import emit_warnings
from ._options import PathLike
from ._result import RenderResult
from ._scene import Scene


class DatasetWriter:
    """Renders images into a new or empty directory, with the annotations of `batch --export`.

    `export` lists the formats. `categories` lists the categories to annotate, which get ids from 1;
    by default, all are annotated, and their ids are hashes of their names. The dataset is complete
    after `close`, which a `with` statement calls.
    """

    def __init__(
        self,
        directory: PathLike,
        *,
        export: str | Sequence[str] = ("coco", "bop"),
        categories: Sequence[str] = (),
    ) -> None:
        if isinstance(categories, str) or len(set(categories)) != len(categories):
            raise UsageError(f"categories is {categories!r}, and must be a list of distinct names")
        path = Path(os.fsdecode(directory)).absolute()
        formats = export if isinstance(export, str) else ",".join(export)
        self._native: _core.Dataset | None
        self._native = _core.Dataset(os.fsencode(path), formats, list(categories))
        self._lock = threading.Lock()
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise FileExistsError(f"{path} is not empty, and DatasetWriter does not overwrite it")

    def add_image(self, scene: Scene, **arguments: Any) -> RenderResult:
        """Renders and annotates the next image, and writes its files in the background.

        `arguments` are those of `Scene.render_image`, except that the dtype is always uint8.
        """
        with self._lock, scene._engine.lock:
            if self._native is None:
                raise UsageError("the dataset is closed")
            result = scene.render_image(dtype="uint8", **arguments)
            with scene._engine.acquire_scene() as native_scene:
                self._native.add_image(native_scene, result._native)
            return result

    def close(self) -> None:
        """Waits for the images' files, and writes the JSON files that index them."""
        with self._lock:
            native, self._native = self._native, None
        if native is not None:
            emit_warnings(native.write_indexes())

    def __enter__(self) -> "DatasetWriter":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
