"""Running kernels on several cores. Each call has a pool of its own, so forks are safe."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from firth._core.errors import whole_number
from firth._core.progress import stage

T = TypeVar("T")
R = TypeVar("R")


def thread_count(threads: int | None) -> int:
    """`threads`, or the number of cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, 1024)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def in_order(task: Callable[[T], R], items: Iterable[T], threads: int | None) -> Iterator[R]:
    """map(task, items) on several threads, taking only a few items ahead of the reader."""
    workers, items = thread_count(threads), iter(items)
    head = list(islice(items, 2))
    if workers == 1 or len(head) < 2:
        yield from map(task, chain(head, items))
        return
    pool = ThreadPoolExecutor(workers)
    running: deque[Future[R]] = deque()
    try:
        for item in chain(head, items):
            running.append(pool.submit(task, item))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def run(title: str, task: Callable[[T], R], items: Sequence[T], threads: int | None) -> list[R]:
    """[task(item) for item in items] on several threads, as one stage of progress."""
    results: list[R] = []
    with stage(title, len(items)) as advance:
        if (workers := min(thread_count(threads), len(items))) <= 1:
            for item in items:
                results.append(task(item))
                advance(1)
            return results
        pool = ThreadPoolExecutor(workers)
        try:
            for result in pool.map(task, items):
                results.append(result)
                advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
    return results
