"""The monitor's web application."""

import json
import os
from dataclasses import asdict

from flask import Flask, Response, request
from prometheus_client import CollectorRegistry, generate_latest

from pointstamp.monitoring.monitor import Monitor
from pointstamp_checker.live.metrics import JobCollector
from pointstamp_checker.live.page import first_page, worded
from pointstamp_checker.live.text import describe_sample
from pointstamp_checker.web import Server
from pointstamp_checker.web.server import check_token

TOKEN_VARIABLE = "POINTSTAMP_MONITOR_TOKEN"

_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


def serve(monitor: Monitor, port: int) -> Server:
    """The entry point by which the runtime finds this package."""
    # A scraper's configuration needs a token that lasts from one run to the next.
    token = os.environ.get(TOKEN_VARIABLE)
    if token is not None:
        check_token(token, TOKEN_VARIABLE)
    server = Server(application(monitor), port, token=token)
    server.start()
    return server


def application(monitor: Monitor) -> Flask:
    """The routes read the monitor's latest sample, so no request ever waits for the job."""
    app = Flask(__name__, static_folder=None)
    registry = CollectorRegistry()
    registry.register(JobCollector(monitor))

    @app.get("/")
    def page() -> Response:
        if request.accept_mimetypes.best_match(["text/plain", "text/html"]) == "text/html":
            return first_page(monitor)
        text = describe_sample(monitor.names.flow, monitor.sample)
        return Response(text.encode(errors="backslashreplace"), mimetype="text/plain")

    @app.get("/sample")
    def sample() -> Response:
        return Response(json.dumps(asdict(monitor.sample)), mimetype="application/json")

    @app.get("/shown")
    def shown() -> Response:
        """For the page alone, so its form may change with the page."""
        return Response(json.dumps(worded(monitor.sample)), mimetype="application/json")

    @app.get("/metrics")
    def metrics() -> Response:
        return Response(generate_latest(registry), content_type=_METRICS_TYPE)

    return app
