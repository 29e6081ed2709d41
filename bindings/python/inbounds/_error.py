"""The one exception, and the statuses that it carries."""

import enum


class Status(enum.IntEnum):
    """Why a call failed: the `INB_ERROR_` values of inbounds.h."""

    NULL_POINTER = 1
    INVALID_ARGUMENT = 2
    SHAPE = 3
    DTYPE = 4
    TOO_LARGE = 5
    TOO_SMALL = 6
    OUT_OF_BOUNDS = 7
    MEMORY_KIND = 8
    DEVICE_MISMATCH = 9
    OVERLAP = 10
    OUT_OF_MEMORY = 11
    NO_GPU = 12
    DRIVER_TOO_OLD = 13
    UNSUPPORTED_GPU = 14
    CONTEXT_LOST = 15
    FORKED = 16
    CAPTURING = 17
    CUDA = 18
    INTERNAL = 19
    OUT_OF_RANGE = 20
    STOPPED = 21


class Error(ValueError):
    """A call was refused, or failed. The message names the argument, and `status` the reason."""

    def __init__(self, message: str, status: int = Status.INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.status = Status(status)
