"""Starts the `tiletrace` command of a wheel.

It is a separate package, so that the command starts without importing NumPy and the module.
"""

import os
import signal
import sys


def run_command() -> None:
    """Replaces this process with the executable."""
    # Python ignores these signals, and the executable would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    site_directory = os.path.dirname(os.path.dirname(__file__))
    executable = os.path.join(site_directory, "tiletrace", "bin", "tiletrace")
    os.execv(executable, [executable, *sys.argv[1:]])
