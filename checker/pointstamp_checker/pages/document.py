"""Putting a page together from its assets."""

import base64
import hashlib
import json
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

_SHARED = files(__package__) / "assets"


class Page:
    """The ``assets`` of a package after the shared ones: `body.html`, the styles and the scripts.

    The scripts are joined into one module, which then calls their ``main`` with the page's data.
    So a page is the same whether a server sends it or a file holds it.
    """

    def __init__(self, package: str) -> None:
        own = files(package) / "assets"
        self._body = (own / "body.html").read_text(encoding="utf-8")
        self._style = _joined([_SHARED, own], ".css")
        self._script = _joined([_SHARED, own], ".js") + (
            '\nmain(JSON.parse(document.getElementById("data").textContent));\n'
        )

    def policy(self, is_served: bool) -> str:
        """Only these very scripts run, and they cannot turn a string into markup."""
        served = "; connect-src 'self'; frame-ancestors 'none'" if is_served else ""
        return (
            f"default-src 'none'; script-src {_digest(self._script)}; "
            f"style-src {_digest(self._style)}; img-src data:; base-uri 'none'; "
            f"form-action 'none'; require-trusted-types-for 'script'{served}"
        )

    def html(self, data: object, is_served: bool) -> str:
        """A server must send the `policy` as a header. A file carries its own."""
        policy = f'<meta http-equiv="Content-Security-Policy" content="{self.policy(False)}">\n'
        # With no "<" in it, no record can end the element.
        written = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
        return (
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
            f"{'' if is_served else policy}"
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            '<link rel="icon" href="data:,">\n<title>pointstamp</title>\n'
            f"<style>{self._style}</style>\n</head>\n<body>\n{self._body}"
            "<noscript>This page needs JavaScript.</noscript>\n"
            f'<script type="application/json" id="data">{written}</script>\n'
            f'<script type="module">{self._script}</script>\n</body>\n</html>\n'
        )


@cache
def page_of(package: str) -> Page:
    return Page(package)


def _joined(folders: Iterable[Traversable], ending: str) -> str:
    return "\n".join(
        file.read_text(encoding="utf-8")
        for folder in folders
        for file in sorted(folder.iterdir(), key=lambda each: each.name)
        if file.name.endswith(ending)
    )


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
