"""Listening on loopback, and opening the page."""

import errno
import os
import secrets
import socket
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING

from firth._core import files
from firth._core.errors import InputError
from firth.plots.figure import browser_code

if TYPE_CHECKING:
    from firth.web.session import Session

USUAL_PORT = 8642  # the same each time, so that bookmarks keep working


def listen(port: int | None) -> socket.socket:
    """A socket on loopback: at this port, or at the usual one or any that is free."""
    for choice in [USUAL_PORT, 0] if port is None else [port]:
        try:
            return socket.create_server(("127.0.0.1", choice))
        except OSError as error:
            cause = (
                "is in use"
                if error.errno == errno.EADDRINUSE
                else f"cannot be used ({error.strerror})"
            )
    raise InputError(f"Port {port} {cause}. Choose another with --port, or 0 for any.")


def prepare_pages() -> None:
    """Start putting Vega together, which takes a second, while the texts are read."""
    threading.Thread(target=browser_code, daemon=True).start()


def announce(listener: socket.socket, *, browser: bool) -> str:
    """Print the address, open it if asked, and return its token.

    The token is after the #, which browsers do not send. The browser is given a private file that
    leads on to the address, because other users can read a process's arguments.
    """
    token = secrets.token_urlsafe(24)
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/#token={token}"
    print(address, flush=True)
    print(
        "The workbench is at that address. Save the project before Ctrl-C stops it.",
        file=sys.stderr,
    )
    if browser:
        handle, name = tempfile.mkstemp(prefix="firth-", suffix=".html")
        files.unfinished.add(Path(name).unlink)
        with os.fdopen(handle, "w") as page:
            page.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={address}">')
        threading.Thread(target=webbrowser.open, args=[Path(name).as_uri()], daemon=True).start()
    return token


def serve(listener: socket.socket, token: str, session: "Session") -> None:
    """Answer requests until the process is stopped."""
    import uvicorn

    from firth.web.api import application

    app = application(session, token, listener.getsockname()[1])
    config = uvicorn.Config(
        app, log_level="error", lifespan="off", ws="none", proxy_headers=False, server_header=False
    )
    # On a thread, so that the main one hears Ctrl-C and need not wait for work under way.
    thread = threading.Thread(target=uvicorn.Server(config).run, args=[[listener]], daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.5)
