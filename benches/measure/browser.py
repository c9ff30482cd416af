"""The page of a real `scantly review`. Needs Playwright, and `chromium` on PATH."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright


@contextmanager
def review_page(sheet: Path, *options: str) -> Iterator[tuple[Page, int]]:
    """The page, and the id of the server's process."""
    command = [sys.executable, "-m", "scantly", "review", str(sheet), *options]
    with sync_playwright() as playwright, subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
            page = browser.new_page()
            page.goto(run.stdout.readline().decode().strip())
            page.wait_for_selector("#card")
            yield page, run.pid
        finally:
            run.kill()
