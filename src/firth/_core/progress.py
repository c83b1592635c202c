"""One way for long work to say how far it is, and the display of that on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

Listener: TypeAlias = Callable[[str, int, int | None], None]
"""Called with a stage's title, the work done and the total, if known. It may raise to cancel."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def stage(title: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """A named step of work. Call the yielded function with each amount done."""
    listener, done = _listener.get(), 0

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        if listener:
            listener(title, done, total)

    advance(0)
    yield advance


@contextmanager
def show_progress(listener: Listener | None = None) -> Iterator[None]:
    """Report the progress of the enclosed work to `listener`, or on standard error."""
    display = _Display()
    token = _listener.set(listener or display)
    try:
        yield
    finally:
        _listener.reset(token)
        display.close()


@contextmanager
def quiet() -> Iterator[None]:
    """Hide the stages of work that is itself one step of a larger stage."""
    with show_progress(lambda *_: None):
        yield


class _Display:
    """Silent for quick jobs; then a bar on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._due = time.monotonic() + (0.7 if self._terminal else 5.0)
        self._bar: Any = None
        self._title = ""

    def __call__(self, title: str, done: int, total: int | None) -> None:
        if time.monotonic() < self._due:
            return
        if not self._terminal:
            self._due = time.monotonic() + 5.0
            print(title + (f": {min(done / total, 1):.0%}" if total else ""), file=sys.stderr)
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            self._bar = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self._bar.start()
        if title != self._title:
            for task in self._bar.task_ids:
                self._bar.remove_task(task)
            self._title = title
            self._bar.add_task(title, total=total)
        self._bar.update(self._bar.task_ids[0], completed=done)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()
