"""Reports the progress of a render on a terminal, in a notebook or to a callback."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

ProgressCallback: TypeAlias = Callable[[float], object]
Progress: TypeAlias = bool | ProgressCallback | None

BAR_LENGTH = 30
AUTOMATIC_DELAY_SECONDS = 1.0


class ProgressBar:
    """Redraws one line of stderr with carriage returns, which notebooks also interpret."""

    def __init__(self, delay_seconds: float) -> None:
        self.delay_seconds = delay_seconds
        self.start_time = time.monotonic()
        self.is_visible = False

    def draw_fraction(self, fraction: float) -> None:
        seconds = time.monotonic() - self.start_time
        if seconds < self.delay_seconds:
            return
        bar = "#" * int(fraction * BAR_LENGTH)
        line = f"\rRendering [{bar:<{BAR_LENGTH}}] {fraction:4.0%} {seconds:.1f} s"
        print(line, end="", file=sys.stderr, flush=True)
        self.is_visible = True


def is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def open_progress(progress: Progress) -> Iterator[ProgressCallback | None]:
    """Yields the callback that the `progress` argument of a render selects."""
    if callable(progress):
        yield progress
    elif progress or (progress is None and is_interactive()):
        bar = ProgressBar(0 if progress else AUTOMATIC_DELAY_SECONDS)
        try:
            yield bar.draw_fraction
        finally:
            if bar.is_visible:
                print(file=sys.stderr)
    else:
        yield None
