"""Stands on loopback between a client and the server, and makes the faults that S3 documents."""

import http.client
import threading
from collections import defaultdict
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from tests.s3.server import ACCESS_KEY, SECRET_KEY

_OWN_HEADERS = ("host", "authorization", "expect", "x-amz-date", "x-amz-content-sha256")


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes

    def __str__(self):
        return f"{self.method} {unquote(self.target)}"


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes


class Proxy(ThreadingHTTPServer):
    """A fault is a function of a request and `forward`. It gives an answer, or None to hang up."""

    request_queue_size = 128

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.faults_made = 0
        self._upstream = server
        self._rules = []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def inject(self, fault, *words, times=float("inf")):
        """For the next requests whose method and target have all these words."""
        self._rules.append([fault, words, times])

    def heal(self):
        self._rules = []

    def seen(self, *words):
        return [each for each in self.requests if all(word in str(each) for word in words)]

    def answer(self, request):
        with self._lock:
            self.requests.append(request)
            rules = (rule for rule in self._rules if rule[2] > 0)
            rule = next((r for r in rules if all(word in str(request) for word in r[1])), None)
            if rule:
                rule[2] -= 1
                self.faults_made += 1
        return rule[0](request, self._forward) if rule else self._forward(request)

    def handle_error(self, request, address):
        pass  # Clients are killed in mid-request.

    def _forward(self, request):
        """It is signed again, since a fault may have changed it."""
        headers = {k: v for k, v in request.headers.items() if k not in _OWN_HEADERS}
        url = self._upstream.endpoint + request.target
        signed = AWSRequest(request.method, url, headers, request.body)
        S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", "us-east-1").add_auth(signed)
        connection = http.client.HTTPConnection("127.0.0.1", self._upstream.port)
        try:
            connection.request(request.method, request.target, request.body, dict(signed.headers))
            response = connection.getresponse()
            headers = {name.lower(): value for name, value in response.getheaders()}
            headers.pop("transfer-encoding", None)
            return Answer(response.status, headers, response.read())
        finally:
            connection.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.command, self.path, headers, body)
        answer = self.server.answer(request) if len(body) == length else None
        if answer is None:
            self.close_connection = True
            return
        promised = int(answer.headers.setdefault("content-length", str(len(answer.body))))
        self.send_response_only(answer.status)
        for name, value in answer.headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(answer.body)
            self.close_connection = len(answer.body) < promised

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _serve  # noqa: N815

    def log_message(self, *arguments):
        pass


def hang_up(request, forward):
    return None


def lose_the_answer(request, forward):
    forward(request)


def cut_short(request, forward):
    answer = forward(request)
    answer.body = answer.body[: len(answer.body) // 2]
    return answer


def refuse(status, code):
    body = f"<Error><Code>{code}</Code><Message>Injected</Message></Error>".encode()
    return lambda request, forward: Answer(status, {}, body)


def ignore_the_condition(request, forward):
    request.headers.pop("if-none-match", None)
    return forward(request)


def check_the_condition_too_early(rivals):
    """The first few puts all find the key absent, as in a store that checks and then writes."""
    arrivals = defaultdict(list)

    def fault(request, forward):
        arrivals[request.target].append(request)
        if len(arrivals[request.target]) <= rivals:
            return ignore_the_condition(request, forward)
        return forward(request)

    return fault


def short_pages(size):
    """Every other page is empty, and only says where to go on."""

    def fault(request, forward):
        path, _, query = request.target.partition("?")
        fields = dict(field.partition("=")[::2] for field in query.split("&"))
        token = unquote(fields.pop("continuation-token", ""))
        if not token.startswith("after-empty:"):
            page = (
                "<ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>"
                f"after-empty:{token}</NextContinuationToken></ListBucketResult>"
            )
            return Answer(200, {}, page.encode())
        if token := token.removeprefix("after-empty:"):
            fields["continuation-token"] = quote(token, safe="")
        fields["max-keys"] = size
        request.target = path + "?" + "&".join(f"{k}={v}" for k, v in fields.items())
        return forward(request)

    return fault
