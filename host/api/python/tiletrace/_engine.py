"""Serializes access to the native scene, and forwards its warnings."""

import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from . import _core
from ._core import Error, UsageError
from ._cuda import FORK_MESSAGE, get_current_gpu_index
from ._options import OptionValue, PathLike, format_options, rename_flags


class RenderWarning(UserWarning):
    """A non-fatal problem, such as a missing texture or a fallback to the CPU."""


@contextmanager
def rename_flags_in_errors() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        error.args = (rename_flags(str(error)),)
        raise


def check_file(path: PathLike) -> bytes:
    """Returns `path` as bytes. Raises OSError, such as FileNotFoundError, if it is missing."""
    os.stat(os.fspath(path))
    return os.fsencode(path)


def emit_warnings(messages: list[str], stack_level: int = 1) -> None:
    """`stack_level` counts the frames from this function's caller to the user's code."""
    for message in messages:
        warnings.warn(rename_flags(message), RenderWarning, stacklevel=stack_level + 2)


class Engine:
    """The state that a Scene shares with its objects, materials and lights."""

    def __init__(self, path: PathLike | None, options: Mapping[str, OptionValue]) -> None:
        arguments = format_options(options)
        device = dict(arguments).get("device", b"auto").strip().lower()
        gpu_index = 0 if device == b"cpu" else get_current_gpu_index()
        if device == b"cuda":
            arguments.append(("device", b"cuda:%d" % gpu_index))
        file = None if path is None else check_file(path)
        with rename_flags_in_errors():
            self._native, messages = _core.load_scene(file, arguments, gpu_index)
        emit_warnings(messages, stack_level=2)
        self._process_id = os.getpid()
        self.lock = threading.RLock()
        self._is_in_use = False
        self.gpu_index = self._native.get_gpu_index()
        self.light_names = [f"light_{index}" for index in range(self._native.count_lights())]

    @contextmanager
    def acquire_scene(self) -> Iterator[_core.Scene]:
        """Waits for other threads, since the native scene releases the GIL while it works."""
        if self.gpu_index is not None and os.getpid() != self._process_id:
            raise Error(FORK_MESSAGE)
        with self.lock, rename_flags_in_errors():
            if self._is_in_use:
                raise Error("a progress callback or signal handler cannot use a rendering scene")
            try:
                self._is_in_use = True
                yield self._native
            finally:
                self._is_in_use = False
