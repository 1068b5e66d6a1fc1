"""Errors that a user can act on. Each message is one line that names the cause and, where there is one, the fix."""

from enum import IntEnum


class Code(IntEnum):
    """Why a task ended. `ExecuteTask.action` carries the same numbers."""

    NONE = 0
    CANCELLED = 1
    TIMED_OUT = 2
    BUSY = 3
    BAD_REQUEST = 10
    NOT_FOUND = 20
    NO_SENSOR_DATA = 21
    NO_TRANSFORM = 22
    BAD_CHECKPOINT = 30
    NODE_SILENT = 31
    NO_PLAN = 32
    MOTION_DISABLED = 40
    UNSAFE_MOTION = 41
    ROBOT_UNREACHABLE = 42
    ROBOT_FAULT = 43


class SagaError(Exception):
    """Bad input or a refusal. Commands print it and exit with status 2; tasks end with its code."""

    def __init__(self, message: str, code: Code = Code.BAD_REQUEST) -> None:
        super().__init__(message)
        self.code = code
