"""The one workspace that a server has, and the progress and cancelling of work on it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from firth._core.errors import FirthError
from firth._core.progress import show_progress
from firth.web import corpus_views, map_views, model_views  # noqa: F401 (they add their views)
from firth.web.asking import Asker
from firth.web.registry import VIEWS
from firth.web.workspace import Workspace

T = TypeVar("T")


class CancelledError(Exception):
    """Raised inside work that the user has cancelled, at its next report of progress."""


@dataclass
class Job:
    stage: str = "Working"
    share: float | None = None
    cancelled: bool = False

    def __call__(self, stage: str, done: int, total: int | None) -> None:
        if self.cancelled:
            raise CancelledError
        self.stage, self.share = stage, min(done / total, 1) if total else None


class Session:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.jobs = workspace, dict[str, Job]()
        self.fault: str | None = None  # why the texts named at the start could not be opened
        self.started, self._changing = threading.Event(), threading.Lock()
        self.started.set()

    def run(self, name: str, work: Callable[[], T]) -> T:
        """Do some work as the job with this name."""
        job = self.jobs.setdefault(name, Job())
        try:
            with show_progress(job):
                return work()
        finally:
            self.jobs.pop(name, None)

    def change(self, name: str, edit: Callable[[Workspace], Workspace]) -> None:
        """Replace the workspace, unless the edit fails or is cancelled. Edits take turns."""

        def work() -> None:
            job = self.jobs[name]
            with self._changing:
                changed = edit(self.workspace)
                job("Finishing", 1, 1)
                self.workspace, self.fault = changed, None

        self.run(name, work)

    def start(
        self, opening: Callable[[Workspace], Workspace], failed: Callable[[str], None]
    ) -> None:
        """Open the first texts in the background, as the job "start"."""

        def work() -> None:
            try:
                self.change("start", opening)
            except FirthError as error:
                failed(fault := str(error))
                self.fault = fault
            except CancelledError:
                pass
            finally:
                self.started.set()
            time.sleep(2)  # the first page comes first
            _warm(self.workspace)

        self.started.clear()
        threading.Thread(target=work, daemon=True).start()


def _warm(workspace: Workspace) -> None:
    """Make the views that load a library or build a table the first time."""
    if workspace.text and len(workspace.text.index.ids) < 30_000_000:
        for name in "scatter", "phrases", "measures", "autocorrect", "tags", "chain", "game":
            with suppress(FirthError):
                VIEWS[name](Asker(workspace))
