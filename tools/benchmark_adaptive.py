#!/usr/bin/env python3
"""Measures the speedup of adaptive sampling over a fixed sample count, at equal error.

Further arguments are render options. The time of a fixed count is interpolated between powers of
two, which biases the result in its favor.
"""

import argparse
import json
import math
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Result:
    spp: float
    seconds: float
    error: float


def interpolate_result(error: float, fixed: list[Result]) -> Result:
    """Interpolates in log space between the two results that are nearest to `error`."""
    a, b = sorted(fixed, key=lambda result: abs(math.log(result.error / error)))[:2]
    fraction = math.log(error / a.error) / math.log(b.error / a.error)
    spp = a.spp * (b.spp / a.spp) ** fraction
    return Result(spp, a.seconds * (b.seconds / a.seconds) ** fraction, error)


def run_benchmark(options: argparse.Namespace, render_options: list[str], directory: Path) -> None:
    image, stats = directory / "image.pfm", directory / "stats.json"

    def run_program(*arguments: object) -> str:
        return subprocess.check_output([options.program, *map(str, arguments)], text=True)

    def measure_render(sampling_limit: str) -> Result:
        outputs = ["-o", image, "--stats", stats]
        run_program("render", options.scene, *render_options, sampling_limit, *outputs)
        metrics = json.loads(stats.read_text())
        error = float(run_program("compare", image, options.reference).split()[1])
        return Result(metrics["spp"], metrics["seconds"]["render"], error)

    fixed = [measure_render(f"--spp={options.spp * 2**i // 2}") for i in range(3)]
    adaptive = measure_render(f"--noise-threshold={math.sqrt(fixed[1].error)}")
    equivalent = interpolate_result(adaptive.error, fixed)
    print(
        f"{options.scene}: error {adaptive.error:.3g} in {adaptive.seconds:.3f} s at "
        f"{adaptive.spp:.0f} spp; {equivalent.spp / adaptive.spp:.2f}x fewer samples, "
        f"{equivalent.seconds / adaptive.seconds:.2f}x faster"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("scene", type=Path)
    parser.add_argument("reference", type=Path, help="an image with far more samples")
    parser.add_argument(
        "--spp", type=int, default=1024, help="the count that sets the target error"
    )
    parser.add_argument("--program", default="build/tiletrace")
    options, render_options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as directory:
        run_benchmark(options, render_options, Path(directory))


if __name__ == "__main__":
    main()
