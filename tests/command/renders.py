"""Helpers for the checkpoint, adaptive sampling and denoising tests."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.float32]
Render = Callable[..., Pixels]
Run = Callable[..., subprocess.CompletedProcess[str]]

# Odd dimensions produce partial blocks and tiles.
SMALL_OPTIONS = ("--size=37x23",)


def compute_relative_mse(image: Pixels, reference: Pixels) -> float:
    return float(np.mean((image - reference) ** 2 / (reference**2 + 0.01)))


def read_json(path: Path) -> Any:
    return json.loads(path.read_text())
