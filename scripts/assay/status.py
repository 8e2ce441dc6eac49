"""Exit statuses, and the error that carries one."""

import sys
from collections.abc import Iterable
from enum import IntEnum


class Status(IntEnum):
    OK = 0
    WRONG_ANSWER = 1
    BAD_INPUT = 2
    CANNOT_RUN = 3
    SLOWER = 4


class AssayError(Exception):
    def __init__(self, message: str, status: Status = Status.BAD_INPUT) -> None:
        super().__init__(message)
        self.status = status


def gravest(statuses: Iterable[Status]) -> Status:
    """Bad input comes last, so that one damaged file in a history hides nothing else."""
    order = [Status.WRONG_ANSWER, Status.CANNOT_RUN, Status.SLOWER, Status.BAD_INPUT, Status.OK]
    return min(statuses, key=order.index, default=Status.OK)


def say(message: str) -> None:
    print(f"assay: {message}", file=sys.stderr, flush=True)
