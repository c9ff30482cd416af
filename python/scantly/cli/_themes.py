"""The themes command."""

from pathlib import Path
from typing import Annotated

from typer import Option

from scantly._support.wording import counted
from scantly.cli import _options as option
from scantly.cli._reading import Reading, with_reading_options
from scantly.cli._terminal import console, say
from scantly.cli._writing import Sink


@with_reading_options
def themes(
    data: option.Data,
    n: Annotated[
        int | None, Option("-n", min=1, metavar="N", help="How many; by default, up to 20.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="Write them as labels that --vocabulary reads."),
    ] = None,
    format: option.OutputFormat = None,
    encoder: option.EncoderName = "auto",
    seed: option.Seed = 0,
    jobs: option.Jobs = None,
    *,
    reading: Reading,
) -> None:
    """Group the rows by what they are about, and name each group."""
    from scantly import _themes
    from scantly._workflow import rows, tasks
    from scantly.cli import _opening

    sink = Sink(format, output, data)
    sheet, _ = tasks.read_for(None, _opening.source_of(data), reading, by_content=True)
    if not rows.has_text(sheet):
        raise ValueError(f"Themes are found in text, and {data} has none. See `text_columns=`.")
    _opening.announce(sheet, data, "label")
    verbose = console(stderr=True).is_terminal
    chosen = _opening.encoder_of(encoder)
    found = _themes.themes(sheet.X, n, chosen, random_state=seed, n_jobs=jobs, verbose=verbose)
    if not (found := [theme for theme in found if theme.examples]):
        raise ValueError(f"{data} has no text in any row. See `text_columns=`.")
    if n_blank := len(sheet) - sum(len(theme.rows) for theme in found):
        say(f"No text in {counted(n_blank, 'row')}.")
    if output:
        named = zip(_themes.short_names(found), found, strict=True)
        sink.write(({"label": label, "description": own.name} for label, own in named), "theme")
        say(f"Edit the labels as you like, then pass --vocabulary {output} to review or fill.")
        return
    records = (
        {"theme": name, "rows": len(own), "example": rows.text_of(sheet, examples[0])["text"]}
        for name, own, examples in found
    )
    sink.write(records, "theme")
