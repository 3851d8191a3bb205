"""Converts keyword arguments to the rows of the option table, which parses and validates them."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._arrays import ArrayInput, read_array

PathLike: TypeAlias = str | os.PathLike[str]
OptionValue: TypeAlias = PathLike | Sequence[PathLike] | Mapping[str, Any] | ArrayInput | None


class Option(NamedTuple):
    """An option of `tiletrace render`, with underscores in place of hyphens."""

    name: str
    syntax: str  # of the value on the command line; empty for a boolean
    help: str
    is_load_option: bool  # only load_scene and Scene accept it


def rename_flags(text: str) -> str:
    """Rewrites each --long-flag in `text` as a keyword."""
    return re.sub(r"(?<!\S)--([a-z][a-z-]*)", lambda match: match[1].replace("-", "_"), text)


def list_options() -> list[Option]:
    """Returns the options that loading and rendering accept as keyword arguments."""
    return [
        Option(name.replace("-", "_"), syntax, rename_flags(help_text), is_load_option)
        for name, syntax, help_text, is_load_option in _core.list_options()
    ]


OPTIONS = {option.name: option for option in list_options()}


def format_value(value: Any, name: str) -> str:
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, int | float):
        return str(value)
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Sequence | set):
        return ",".join(format_value(item, name) for item in value)
    array = read_array(value, name)
    if array.ndim > 1:
        raise TypeError(f"{name} must be a number or a vector, but its shape is {array.shape}")
    return format_value(array.tolist(), name)


def format_values(name: str, value: Any) -> Iterator[str]:
    """Yields one value for each time that the command line would repeat the option."""
    if isinstance(value, Mapping):
        yield from (f"{key}={format_value(item, name)}" for key, item in value.items())
    elif isinstance(value, list | tuple) and OPTIONS[name].syntax in ("DIR", "NAME=VALUE"):
        yield from (format_value(item, name) for item in value)
    elif name == "size" and isinstance(value, int | np.integer):
        yield f"{value}x{value}"
    else:
        yield format_value(value, name) or ("none" if name == "passes" else "")


def format_options(options: Mapping[str, OptionValue]) -> list[tuple[str, bytes]]:
    """Returns names and values in command-line syntax. An option that is None stays unset."""
    arguments: list[tuple[str, bytes]] = []
    for name, value in options.items():
        if name not in OPTIONS:
            matches = difflib.get_close_matches(name, OPTIONS, 1)
            advice = f"did you mean {matches[0]!r}?" if matches else "see tiletrace.list_options()"
            raise TypeError(f"unknown option {name!r}; {advice}")
        if value is not None:
            arguments += [
                (name.replace("_", "-"), os.fsencode(text)) for text in format_values(name, value)
            ]
    return arguments
