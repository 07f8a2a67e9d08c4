"""A local web server, for one user at this machine.

Write the routes as a Flask application, and give it to `Server`, which guards all of them.
"""

from pointstamp_checker.web.server import Server

__all__ = ["Server"]
