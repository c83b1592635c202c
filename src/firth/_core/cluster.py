"""Running tasks on this machine's threads or on a Dask cluster, through one interface."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from firth._core.errors import FirthError, InputError
from firth._core.progress import quiet, stage
from firth._core.threads import in_order, thread_count

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE = 10  # seconds to reach the scheduler, and three times that for its first worker


@dataclass(frozen=True)
class Workers:
    """`count` tasks run at once, `per_machine` of them in one process that has `memory` bytes."""

    count: int
    per_machine: int
    memory: int | None = None
    client: Any = None

    @classmethod
    @contextmanager
    def at(cls, scheduler: str | None, threads: int | None) -> Iterator["Workers"]:
        """The workers of a scheduler or, with none, this machine's threads."""
        if scheduler is None:
            yield cls(thread_count(threads), thread_count(threads))
            return
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise InputError("A cluster needs Dask. Run: pip install 'dask[distributed]'") from None
        try:
            client = Client(scheduler, timeout=_PATIENCE, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(
                f"No Dask scheduler answers at {scheduler}. Start one with `dask scheduler`, and "
                "give its tcp://HOST:PORT."
            ) from None
        try:
            client.wait_for_workers(1, timeout=3 * _PATIENCE)
            about = client.run_on_scheduler(_workers_of)
            sizes = [size for size, _ in about]
            yield cls(
                sum(sizes),
                max(sizes),
                min((memory for _, memory in about if memory), default=None),
                client,
            )
        except TimeoutError:
            raise InputError(
                f"The scheduler at {scheduler} has no workers. Start some with `dask worker`."
            ) from None
        except KilledWorker:
            raise FirthError(
                "One task has killed several workers, most likely for want of memory. Lower "
                "--memory."
            ) from None
        except (CancelledError, ConnectionError) as error:
            if isinstance(error, BrokenPipeError):
                raise
            raise FirthError(
                f"The connection to the scheduler at {scheduler} was lost. Run it again."
            ) from None
        finally:
            client.close()

    def at_most(self, per_machine: int) -> "Workers":
        """Fewer tasks at once. A cluster's workers keep to their own number of threads."""
        return self if self.client else replace(self, count=min(self.count, per_machine))

    def map(self, title: str, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """map(task, items) as one stage of progress, taking only a few items ahead of
        the reader.
        """
        with stage(title, len(items) if isinstance(items, Sized) else None) as advance:
            for result in (
                self._on_cluster(task, items)
                if self.client
                else in_order(partial(_call, task), items, self.count)
            ):
                yield result
                advance(1)

    def _on_cluster(self, task: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        # The task is sent once. The scheduler keeps it, so it outlives any worker.
        sent, running = self.client.submit(partial(_same, task), pure=False), deque[Any]()
        try:
            for item in items:
                running.append(self.client.submit(partial(_call_sent, item), sent, pure=False))
                if len(running) > 4 * self.count:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            self.client.cancel(list(running))


def _workers_of(dask_scheduler: Any) -> list[tuple[int, int]]:
    return [(worker.nthreads, worker.memory_limit) for worker in dask_scheduler.workers.values()]


def _same(value: T) -> T:
    return value


def _call(task: Callable[[T], R], item: T) -> R:
    with quiet():
        return task(item)


def _call_sent(item: T, task: Callable[[T], R]) -> R:
    return task(item)
