"""The explorer's web application. No request names a file, or carries anything that is run."""

import json
from collections.abc import Callable
from typing import Any

from flask import Flask, Response, request
from werkzeug.exceptions import InternalServerError

from pointstamp import InputError
from pointstamp_checker.explorer.page.errands import Errands, Result
from pointstamp_checker.explorer.page.export import constants, replay_html
from pointstamp_checker.explorer.page.session import Session, StaleError
from pointstamp_checker.explorer.stepping import Explorer
from pointstamp_checker.pages.document import page_of


def application(explorer: Explorer, errands: Errands) -> Flask:
    """The explorer is touched only in `errands`, so by one request at a time."""
    app = Flask(__name__, static_folder=None)
    session, page = Session(explorer), page_of(__package__)

    def if_current(answer: Callable[[dict[str, Any]], Result]) -> Result:
        asked = _body()

        def errand() -> Result:
            session.expect(asked.get("version"))
            return answer(asked)

        return errands.call(errand)

    @app.get("/")
    def first_page() -> Response:
        data = errands.call(lambda: {**constants(explorer), "state": session.state()})
        policy = {"Content-Security-Policy": page.policy(is_served=True)}
        return Response(page.html(data, is_served=True), headers=policy)

    @app.get("/version")
    def version() -> Response:
        return _json(session.version)

    @app.get("/state")
    def state() -> Response:
        return _json(errands.call(session.state))

    @app.post("/command")
    def command() -> Response:
        return _json(
            if_current(lambda body: session.run(body.get("command"), body.get("argument")))
        )

    @app.post("/why-not")
    def why_not() -> Response:
        return _json(if_current(lambda body: explorer.why_not(str(body.get("id")))))

    @app.post("/schedule")
    def schedule() -> Response:
        return Response(if_current(lambda _: explorer.schedule_text()), mimetype="application/json")

    @app.post("/replay")
    def replay() -> Response:
        html = if_current(lambda _: replay_html(explorer))
        return Response(html, mimetype="application/octet-stream")

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        status = 409 if isinstance(error, StaleError) else 400
        return _json({"problem": str(error)}, status)

    @app.errorhandler(InternalServerError)
    def fail(error: InternalServerError) -> Response:
        cause = f"{error.original_exception!r:.200}"
        return _json({"problem": f"the explorer failed with {cause}; its terminal has more"}, 500)

    return app


def _body() -> dict[str, Any]:
    try:
        asked = json.loads(request.get_data())
    except (ValueError, RecursionError):
        asked = None
    if not isinstance(asked, dict):
        raise InputError("a request must be a JSON object")
    return asked


def _json(value: object, status: int = 200) -> Response:
    return Response(json.dumps(value, separators=(",", ":")), status, mimetype="application/json")
