import os
import queue
import webbrowser
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from controller.console.web.browser import opened_in_browser

ADDRESS = "http://127.0.0.1:1/0123secret/"


def test_the_browser_is_given_a_private_file_and_never_the_address(monkeypatch):
    given = queue.Queue()
    monkeypatch.setattr(webbrowser, "open", given.put)
    with opened_in_browser(ADDRESS):
        argument = given.get(timeout=10)
        page = Path(url2pathname(urlparse(argument).path))
        assert "secret" not in argument and f"url={ADDRESS}" in page.read_text()
        assert os.name == "nt" or page.parent.stat().st_mode & 0o077 == 0
    assert not page.parent.exists()
