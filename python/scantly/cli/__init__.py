"""The `scantly` command. Results go to standard output, and everything else to standard error."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

__all__ = ["main"]

_INTERRUPTED = 130
# Python's own 700 has the collector search the libraries' objects over and over as they load.
_NEW_OBJECTS_BEFORE_COLLECTING = 20_000


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command line on `arguments`, by default those of the process, and exit."""
    # A caller in Python keeps its own handler, and a background job goes on ignoring Ctrl-C.
    is_ours = arguments is None and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if arguments is None:
        gc.set_threshold(_NEW_OBJECTS_BEFORE_COLLECTING)
    try:
        if is_ours:
            signal.signal(signal.SIGINT, _interrupt)
        # Only now, so that Ctrl-C is as quiet while the libraries load as it is later.
        from scantly.cli._running import run

        status = run(list(sys.argv[1:] if arguments is None else arguments))
    except KeyboardInterrupt:
        status = _INTERRUPTED
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
    if arguments is None:
        # The last collection would only delay the exit.
        gc.freeze()
    sys.exit(status)


def _interrupt(number: int, frame: FrameType | None) -> NoReturn:
    """Within an import, exit at once: a library may lose the exception, or report another."""
    while frame:
        if frame.f_code.co_name == "_find_and_load":
            os._exit(_INTERRUPTED)
        frame = frame.f_back
    raise KeyboardInterrupt
