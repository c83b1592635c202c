"""Refusing a job that cannot fit in memory, before it starts."""

import os
import re
from contextlib import suppress
from pathlib import Path

from firth._core.errors import InputError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> int | None:
    """The bytes of memory that this machine or container has, where the system says."""
    limits = []
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    own: list[Path] = []
    with suppress(OSError, IndexError):  # a job's own control group, and those above it
        group = Path(
            "/sys/fs/cgroup" + Path("/proc/self/cgroup").read_text().split("0::")[1].strip()
        )
        own = [folder / "memory.max" for folder in (group, *group.parents[:-3])]
    for path in [*map(Path, _CONTAINER_LIMITS), *own]:
        with suppress(ValueError, OSError):
            limits.append(int(path.read_text()))
    return min(limits, default=None)


def bytes_in(size: int | str, bare_unit: str = "") -> int:
    """A size such as 512M, 4G or 80% in bytes. The units are powers of 1,024."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?(%|[kmgtp]?)(i?b)?", str(size).lower())
    if not found or not float(found[1]):
        raise InputError(f"The memory is {size!r}. Give a size such as 512M, 4G or 80%.")
    if found[2] == "%":
        return int(float(found[1]) / 100 * (memory_limit() or 8 << 30))
    unit = found[2] or ("" if found[3] else bare_unit)
    return int(float(found[1]) * 1024 ** ("kmgtp".index(unit) + 1 if unit else 0))


def require_memory(size: int, job: str, cure: str) -> None:
    """Stop if `job` needs more bytes than there are."""
    if (limit := memory_limit()) is not None and size > limit:
        raise InputError(
            f"{job} needs about {size / 1e9:,.1f} GB of memory, and there is "
            f"{limit / 1e9:,.1f} GB. {cure}"
        )
