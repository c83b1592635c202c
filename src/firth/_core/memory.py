"""Refusing a job that cannot fit in memory, before it starts."""

import os
from contextlib import suppress
from pathlib import Path

from firth._core.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int | None:
    """The bytes of memory that this machine or container has, where the system says."""
    limits = []
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(ValueError, OSError):
            limits.append(int(Path(path).read_text()))
    return min(limits, default=None)


def require_memory(size: int, job: str, cure: str) -> None:
    """Stop if `job` needs more bytes than there are."""
    if (limit := memory_limit()) is not None and size > limit:
        raise InputError(
            f"{job} needs about {size / 1e9:,.1f} GB of memory, and there is "
            f"{limit / 1e9:,.1f} GB. {cure}"
        )
