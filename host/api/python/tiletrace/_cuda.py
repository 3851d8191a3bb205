"""Queries the state that other libraries have left in the CUDA driver."""

import ctypes
import os

from ._core import Error

CUDA_SUCCESS = 0
CUDA_ERROR_NOT_INITIALIZED = 3

FORK_MESSAGE = (
    "CUDA is unusable in this process, which was forked after its parent initialized CUDA; "
    'start it with the "spawn" method (multiprocessing_context="spawn" in a DataLoader) and load '
    'the scene there, or pass device="cpu"'
)


def get_current_gpu_index() -> int:
    """Returns the calling thread's CUDA device, or 0. Raises Error after an unusable fork."""
    try:
        driver = ctypes.CDLL("libcuda.so.1", mode=os.RTLD_NOLOAD)
    except OSError:
        return 0  # no library in this process has used CUDA
    if driver.cuInit(0) == CUDA_ERROR_NOT_INITIALIZED:
        raise Error(FORK_MESSAGE)
    index = ctypes.c_int()
    return index.value if driver.cuCtxGetDevice(ctypes.byref(index)) == CUDA_SUCCESS else 0
