"""The command line that the scripts share."""

import argparse
import warnings
from collections.abc import Callable, Collection, Mapping


def parser_for(description: str | None, parts: Collection[str] = ()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if parts:
        add_choice(parser, "--parts", parts)
    return parser


def add_choice(
    parser: argparse.ArgumentParser,
    flag: str,
    choices: Collection[str],
    default: Collection[str] | None = None,
) -> None:
    """An option that takes several of the choices, and by default all of them."""
    parser.add_argument(
        flag,
        nargs="+",
        choices=list(choices),
        default=list(choices if default is None else default),
        metavar="NAME",
        help="among %(choices)s",
    )


def run_parts(
    parts: Mapping[str, Callable[[argparse.Namespace], None]], options: argparse.Namespace
) -> None:
    """Those that --parts names. Warnings to users would break up the tables."""
    warnings.simplefilter("ignore", UserWarning)
    for part in options.parts:
        parts[part](options)
