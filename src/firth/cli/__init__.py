"""The `firth` command. Commands parse, call the library and print; they import it only when run."""

import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from firth._core import files
from firth._core.errors import FirthError
from firth._core.progress import show_progress


def main() -> NoReturn:
    """Run the command line as a process of its own."""
    gc.set_threshold(200_000)  # importing Numba makes many objects and no garbage
    for stream in sys.stdout, sys.stderr:
        with suppress(AttributeError):
            errors = "surrogateescape" if stream is sys.stdout else "backslashreplace"
            stream.reconfigure(encoding="utf-8", errors=errors)  # type: ignore[union-attr]
    for stop in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, _stop_now)
    status = run(sys.argv[1:])
    gc.freeze()  # or leaving would spend 0.1 s taking Numba apart
    sys.exit(status)


def run(arguments: Sequence[str]) -> int:
    """Run one command and return its exit status. A user's mistake gets one message."""
    from firth.cli.app import app
    from firth.cli.kenlm import PROGRAMS

    notes = logging.StreamHandler()
    notes.setFormatter(logging.Formatter("firth: note: %(message)s"))
    logging.getLogger("firth").addHandler(notes)
    try:
        with warnings.catch_warnings(), show_progress():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            try:
                if arguments and arguments[0] in PROGRAMS:
                    PROGRAMS[arguments[0]](list(arguments[1:]))
                    return 0
                app(_gather_lists(arguments), prog_name="firth")
            finally:
                sys.stdout.flush()
    except SystemExit as stop:
        # Typer makes a failure of a closed pipe, but the reader has all it wants.
        return 0 if isinstance(stop.__context__, BrokenPipeError) else int(stop.code or 0)
    except FirthError as error:
        _say(f"error: {error}")
    except MemoryError:
        _say("error: out of memory. Use less text or a lower order, or a larger machine.")
    except OSError as error:
        _abandon_output()
        if isinstance(error, BrokenPipeError):  # the reader has all it wants
            return 0
        _say(f"error: {files.file_error('write', error.filename or 'standard output', error)}")
    finally:
        logging.getLogger("firth").removeHandler(notes)
    return 1


def _gather_lists(arguments: Sequence[str]) -> list[str]:
    """Let an option take several values, as in `--prune 0 0 1`, by joining them."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-2:-1] == ["--states"] and argument[:1] != "-" and not os.path.isfile(argument):
            joined[-1] += f" {argument}"
            continue
        listing = joined[-2:-1] in (["--prune"], ["--orders"], ["--weights"], ["--min-counts"])
        if listing and argument.replace(".", "", 1).isdigit() and not os.path.exists(argument):
            joined[-1] += f",{argument}"
        else:
            joined.append(argument)
    return joined


def _say(message: str) -> None:
    print(f"firth: {message}", file=sys.stderr)


def _abandon_output() -> None:
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _stop_now(number: int, _: Any) -> NoReturn:
    """Leave without waiting for threads or the compiler, which do not hear Ctrl-C."""
    for remove in list(files.unfinished):
        with suppress(Exception):
            remove()
    os.write(2, b"\n\x1b[?25hfirth: stopped\n" if os.isatty(2) else b"firth: stopped\n")
    os._exit(128 + number)
