"""The JSON API. Each route checks its arguments, calls the library on a thread, and answers."""

import json
import secrets
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from firth._core.errors import FirthError, InputError, one_of
from firth._core.results import plain, to_json
from firth.plots.figure import browser_code
from firth.web import model_views
from firth.web.asking import Asker, Shown
from firth.web.guard import Guard
from firth.web.registry import VIEWS, checked, controls
from firth.web.session import CancelledError, Session
from firth.web.uploads import LARGEST_UPLOAD, with_upload
from firth.web.workspace import Workspace

STATIC = Path(__file__).parent / "static"
_TYPES = {"csv": "text/csv", "png": "image/png", "svg": "image/svg+xml"}
_MOST_ROWS_SENT = 20_000


def application(session: Session, token: str, port: int) -> ASGIApp:
    api = Api(session)
    routes = [
        Route("/", lambda _: FileResponse(STATIC / "index.html")),
        Route("/static/vega.js", lambda _: Response(browser_code(), media_type="text/javascript")),
        Mount("/static", _Pages(directory=STATIC)),
        Route("/api/state", api.state),
        Route("/api/views/{name}", api.view, methods=["POST"]),
        Route("/api/views/{name}/{format}", api.export, methods=["POST"]),
        Route("/api/jobs/{name}", api.job, methods=["GET", "DELETE"]),
        Route("/api/files", api.files, methods=["POST"]),
        Route("/api/stop-words", api.stop_words, methods=["POST"]),
        Route("/api/groups", api.groups, methods=["POST"]),
        Route("/api/train", api.train, methods=["POST"]),
        Route("/api/close", api.close, methods=["POST"]),
        Route("/api/project", api.project, methods=["POST"]),
    ]
    handlers = dict.fromkeys(
        [FirthError, CancelledError, ClientDisconnect, MemoryError, Exception], _failure
    )
    return Guard(Starlette(routes=routes, exception_handlers=handlers), token, port)


class _Pages(StaticFiles):
    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        if str(full_path).endswith(".js"):  # Windows may call it plain text, which browsers refuse
            response.headers["content-type"] = "text/javascript; charset=utf-8"
        return response


def _json(value: Any, status: int = 200) -> Response:
    return Response(to_json(value), status, media_type="application/json")


def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, FirthError):
        return _json({"error": str(error)}, 400)
    if isinstance(error, CancelledError | ClientDisconnect):
        return _json({"error": "Cancelled."}, 409)
    cause = (
        "The machine ran out of memory"
        if isinstance(error, MemoryError)
        else f"firth has a fault ({type(error).__name__})"
    )
    return _json({"error": f"{cause}. Nothing that is open was changed."}, 500)


async def _arguments(request: Request) -> dict[str, Any]:
    try:
        if isinstance(given := json.loads(await request.body() or b"{}"), dict):
            return given
    except (ValueError, RecursionError):
        pass
    raise InputError("The request is not a JSON object. Send one.")


def _job(request: Request) -> str:
    return request.headers.get("x-job") or secrets.token_hex(8)


class Api:
    def __init__(self, session: Session) -> None:
        self._session = session

    async def state(self, _: Request | None = None) -> Response:
        session = self._session
        views = {name: controls(function) for name, function in VIEWS.items()} | {
            "train": controls(model_views.train)
        }
        await run_in_threadpool(session.started.wait, 0.5)
        about = {
            "starting": not session.started.is_set(),
            "fault": session.fault,
            "views": views,
            "largest_upload": LARGEST_UPLOAD,
        }
        return _json(about | await run_in_threadpool(session.workspace.state))

    async def view(self, request: Request) -> Response:
        def answer(ask: Asker, shown: Shown) -> Response:
            rows = shown.rows.shown()
            table = {"columns": rows.columns, "rows": plain(rows[:_MOST_ROWS_SENT])}
            table |= {
                "note": getattr(shown.rows, "note", ""),
                "total": getattr(shown.rows, "total", None),
            }
            code = {"python": "\n".join(ask.python), "command": "\n".join(ask.commands)}
            return _json(
                {
                    "table": table,
                    "figure": shown.figure and shown.figure.spec,
                    "data": shown.data,
                    **code,
                }
            )

        return await self._ask(request, answer, whole=False)

    async def export(self, request: Request) -> Response:
        kind = one_of("The format", request.path_params["format"], _TYPES)

        def answer(_: Asker, shown: Shown) -> Response:
            if kind == "csv":
                return Response(
                    shown.rows.to_csv().encode("utf-8-sig", "replace"), media_type=_TYPES[kind]
                )
            if shown.figure is None:
                raise InputError("This view has no picture. Export its rows instead.")
            return Response(shown.figure.render("." + kind), media_type=_TYPES[kind])

        return await self._ask(request, answer, whole=True)

    async def _ask(
        self, request: Request, answer: Callable[[Asker, Shown], Response], *, whole: bool
    ) -> Response:
        function, given = (
            VIEWS[one_of("The view", request.path_params["name"], VIEWS)],
            await _arguments(request),
        )
        arguments, ask = (
            checked(function, given),
            Asker(self._session.workspace, str(given.get("where") or ""), whole),
        )
        return await run_in_threadpool(
            self._session.run, _job(request), lambda: answer(ask, function(ask, **arguments))
        )

    async def job(self, request: Request) -> Response:
        job = self._session.jobs.get(request.path_params["name"])
        if job and request.method == "DELETE":
            job.cancelled = True
        return _json(job and vars(job))

    async def files(self, request: Request) -> Response:
        with tempfile.TemporaryDirectory(prefix="firth-", ignore_cleanup_errors=True) as folder:
            with (body := Path(folder, "body")).open("wb") as file:
                async for chunk in request.stream():
                    file.write(chunk)
            column = request.query_params.get("column") or None
            return await self._change(
                request, lambda workspace: with_upload(workspace, body, column)
            )

    async def stop_words(self, request: Request) -> Response:
        words = str((await _arguments(request)).get("words", "")).replace(",", " ").split()
        return await self._change(request, lambda workspace: workspace.with_stop_words(words))

    async def groups(self, request: Request) -> Response:
        given = await _arguments(request)
        try:
            values = {
                int(number): str(value) for number, value in dict(given.get("values", {})).items()
            }
        except (TypeError, ValueError):
            raise InputError("values must map documents' numbers to their groups.") from None
        key, pattern = (str(given.get(name, "")) for name in ("key", "pattern"))
        return await self._change(
            request, lambda workspace: workspace.with_groups(key, values, pattern)
        )

    async def train(self, request: Request) -> Response:
        arguments, session = checked(model_views.train, await _arguments(request)), self._session
        # Training takes no turn, so that the texts and the stop list can be edited meanwhile.
        trained = await run_in_threadpool(
            session.run, _job(request), lambda: model_views.train(session.workspace, **arguments)
        )
        return await self._change(request, lambda workspace: workspace.with_model(*trained))

    async def close(self, request: Request) -> Response:
        return await self._change(
            request, lambda workspace: Workspace(contextual=workspace.contextual)
        )

    async def project(self, request: Request) -> Response:
        folder, workspace = tempfile.mkdtemp(prefix="firth-"), self._session.workspace
        try:
            await run_in_threadpool(
                self._session.run, _job(request), lambda: workspace.save(Path(folder, "p"))
            )
        except BaseException:
            shutil.rmtree(folder)
            raise
        return FileResponse(Path(folder, "p"), background=BackgroundTask(shutil.rmtree, folder))

    async def _change(self, request: Request, edit: Callable[[Workspace], Workspace]) -> Response:
        await run_in_threadpool(self._session.change, _job(request), edit)
        return await self.state()
