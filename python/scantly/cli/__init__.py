"""The `scantly` command. Results go to standard output, and everything else to standard error."""

import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import typer

from scantly.cli._app import app
from scantly.cli._terminal import say

__all__ = ["main"]

# What the library raises about input, files, memory and missing extras.
_MISTAKES = (ValueError, OSError, MemoryError, ImportError)
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line on `arguments`, by default those of the process, and exit."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    with warnings.catch_warnings(action="default", category=UserWarning):
        warnings.showwarning = _show_warning
        sys.exit(_run(list(sys.argv[1:] if arguments is None else arguments)))


def _run(arguments: list[str]) -> int:
    try:
        status = app(arguments or ["--help"], prog_name="scantly", standalone_mode=False)
        sys.stdout.flush()
        return status or 0
    except (KeyboardInterrupt, typer.Abort):
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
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
    return " ".join(str(error).split("\n")) or "There is not enough memory."


def _show_warning(message: Warning | str, *where: Any, **more: Any) -> None:
    say(" ".join(str(message).split("\n")), label="Warning")
