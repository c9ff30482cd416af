"""Runs a command so that any mistake, or a stream that is closed or full, gives one line."""

import errno
import io
import os
import sys
import warnings
from functools import cache
from typing import Any

import typer

from scantly.cli._app import app
from scantly.cli._terminal import say

# What the library raises about input, files, memory and missing extras.
_MISTAKES = (ValueError, TypeError, OSError, MemoryError, ImportError)


class _Outlet(io.FileIO):
    """Standard output or error. It fails only once, since Python would complain again at exit."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            if self.name == "stderr":
                # Notes that nobody can read are no reason to stop the work.
                return len(data)
            cause = "it is closed" if error.errno == errno.EBADF else error.strerror
            raise OSError(error.errno, cause, "Cannot write to standard output") from None


def _prepare(name: str) -> None:
    stream = getattr(sys, name)
    if stream is getattr(sys, f"__{name}__") and not (stream and stream.isatty()):
        # A stand-in that refuses writes keeps a closed stream's number from going to a file.
        number = stream.fileno() if stream else os.open(os.devnull, os.O_RDONLY)
        outlet = _Outlet(number, "w", closefd=False)
        outlet.name = name
        by_line = bool(stream and (stream.line_buffering or stream.write_through))
        stream = io.TextIOWrapper(io.BufferedWriter(outlet), "utf-8", line_buffering=by_line)
        setattr(sys, name, stream)
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def run(arguments: list[str]) -> int:
    """The exit status."""
    if sys.stdin is None:
        os.open(os.devnull, os.O_RDONLY)
    _prepare("stdout")
    _prepare("stderr")
    try:
        with warnings.catch_warnings(action="default", category=UserWarning):
            # Each is shown once, though every refit in a review repeats them.
            show = cache(lambda text: say(text.replace("\n", " "), label="Warning"))
            warnings.showwarning = lambda message, *where, **more: show(str(message))
            try:
                return app(arguments or ["--help"], prog_name="scantly", standalone_mode=False) or 0
            finally:
                sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        return 1
    except typer.Abort as error:
        # Nothing here prompts, so this is how Typer passes on an EOFError.
        say(f"An input ends too early: {error.__cause__}", label="Error")
        return 1
    except _MISTAKES as error:
        say(_describe(error), label="Error")
        return 1
    except Exception as error:
        # Typer's usage errors have no public base class in every supported release.
        if not hasattr(error, "format_message"):
            raise
        command = getattr(getattr(error, "ctx", None), "command_path", "scantly")
        say(f"{error.format_message()} See '{command} --help'.", label="Error")
        return 2


def _describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename is not None:
        return f"{error.filename}: {error.strerror}."
    return str(error).replace("\n", " ") or "There is not enough memory."
