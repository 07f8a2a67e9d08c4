"""The explorer in a browser.

`routes` serves one `session` to any number of tabs. `export` writes the same page as one file that
replays a run with no server. The page itself is in ``assets``, and only shows what it is sent.
"""

import threading
import webbrowser
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pointstamp_checker.explorer.stepping import Explorer


def serve(explorer: "Explorer", port: int | None = None, open_browser: bool = True) -> None:
    """Print the page's URL, and answer until Ctrl-C."""
    # An export needs no server, and a failed check should not wait for Flask to load.
    from pointstamp_checker.explorer.page.errands import Errands
    from pointstamp_checker.explorer.page.routes import application
    from pointstamp_checker.web import Server

    errands = Errands()
    with Server(application(explorer, errands), port or 0) as server:
        print(server.url, flush=True)
        if open_browser:
            # A browser that runs in the terminal does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        errands.run()
