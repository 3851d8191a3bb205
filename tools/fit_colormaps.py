#!/usr/bin/env python3
"""Prints the polynomial fits of host/image/colormap.cpp. Needs NumPy and Matplotlib."""

import matplotlib
import numpy as np

NAMES = ["viridis", "plasma", "inferno", "magma", "cividis", "turbo", "coolwarm"]
DEGREE = 9


def main() -> None:
    positions = np.linspace(-1, 1, 256)
    for name in NAMES:
        colors = matplotlib.colormaps[name](np.arange(256))[:, :3]
        coefficients = np.polyfit(positions, colors, DEGREE).round(3)
        fitted = np.clip(np.vander(positions, DEGREE + 1) @ coefficients, 0, 1)
        print(f"// The maximum error is {255 * abs(fitted - colors).max():.0f} of 255.")
        rows = ("{" + ", ".join(f"{value + 0:g}" for value in row) + "}" for row in coefficients.T)
        print(f'{{"{name}", {{{", ".join(rows)}}}}},')


if __name__ == "__main__":
    main()
