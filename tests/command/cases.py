"""The small scenes in tests/cases, each of which stands for a class of ordinary files."""

from pathlib import Path

CASES = Path(__file__).resolve().parents[1] / "cases"

FRONT_VIEW = ("--eye=0,0,5", "--target=0,0,0", "--ortho=2.2")
FLAT = ("--env=1,1,1", *FRONT_VIEW)
DARK = ("--env=0,0,0", *FRONT_VIEW)
SMALL = ("--size=48x48", "--spp=32")


def get_center_color(image, radius=2):
    """Returns the mean color of the square of pixels around the image's center."""
    row, column = image.shape[0] // 2, image.shape[1] // 2
    return image[row - radius : row + radius, column - radius : column + radius].mean(axis=(0, 1))
