"""Opening the console in a browser, with its secret address on no command line."""

import html
import shutil
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_FORWARDER = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={address}">
<title>pavctl</title>
<a href="{address}">Open the console</a>
"""


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """Give the browser a file that only this account can read, and that forwards to `address`."""
    # A browser that was installed as a snap sees neither /tmp nor hidden folders.
    parent = Path.home() if shutil.which("snap") else None
    with tempfile.TemporaryDirectory("", "pavctl-", parent, ignore_cleanup_errors=True) as folder:
        page = Path(folder, "console.html")
        page.write_text(_FORWARDER.format(address=html.escape(address)), "utf-8")
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
