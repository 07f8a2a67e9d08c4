"""A real S3 server, in a folder of its own and with every port on one address.

It is MinIO, or else SeaweedFS 4.18 or later. That takes ten seconds over its first conditional
write, and whole seconds over each race.
"""

import json
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

ACCESS_KEY, SECRET_KEY = "testaccesskey", "testsecretkey"
BUCKET = "tests"

# It runs under the server's prefix, from where the server is sure to be in reach.
_AWAIT_BUCKET = """
import sys, time
import boto3, botocore.config

client = boto3.client("s3", config=botocore.config.Config(retries={"total_max_attempts": 1}))
deadline = time.monotonic() + 90
while True:
    key = f"ready-{time.monotonic()}"
    try:
        if not client.list_buckets()["Buckets"]:
            client.create_bucket(Bucket=sys.argv[1])
        client.put_object(Bucket=sys.argv[1], Key=key, Body=bytes(4096), IfNoneMatch="*")
        client.delete_object(Bucket=sys.argv[1], Key=key)
        break
    except Exception:
        if time.monotonic() > deadline:
            raise
        time.sleep(0.1)
"""


def client_environment(endpoint):
    """Variables that send a client to this endpoint, and to nowhere else for its credentials."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ENDPOINT_URL_S3": endpoint,
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "BOTO_CONFIG": os.devnull,
        "NO_PROXY": "*",
        "no_proxy": "*",
    }


class Server:
    """A context manager. Once it is entered, the bucket `BUCKET` exists and takes writes.

    `program` is the path of `minio` or `weed`. `prefix` goes before its command, such as
    ``["ip", "netns", "exec", "storage"]``, and must end by executing it, so that signals reach it.
    """

    def __init__(self, program, address="127.0.0.1", prefix=()):
        self._program = str(program)
        self._address = address
        self._prefix = list(prefix)
        self._ports = list(_free_ports(8))
        self.port = self._ports[0]
        self.endpoint = f"http://{address}:{self.port}"
        self.environment = client_environment(self.endpoint)

    def __enter__(self):
        # The path of a Unix socket has to be short.
        self._folder = Path(tempfile.mkdtemp(prefix="s3-", dir="/tmp"))
        is_minio = Path(self._program).name == "minio"
        arguments, settings = self._minio() if is_minio else self._seaweed()
        command = [*self._prefix, self._program, *arguments]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self._folder)}
        with (self._folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                command, cwd=self._folder, env=environment | settings, stdout=log, stderr=log
            )
        try:
            waiting = [*self._prefix, sys.executable, "-c", _AWAIT_BUCKET, BUCKET]
            subprocess.run(waiting, env=environment | self.environment, check=True, timeout=110)
        except BaseException as error:
            error.add_note((self._folder / "log").read_text()[-3000:])
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        shutil.rmtree(self._folder)

    def _minio(self):
        command = ["server", f"--address={self._address}:{self.port}", str(self._folder / "data")]
        return command, {
            "MINIO_ROOT_USER": ACCESS_KEY,
            "MINIO_ROOT_PASSWORD": SECRET_KEY,
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            "MINIO_CALLHOME_ENABLE": "off",
        }

    def _seaweed(self):
        identity = {
            "name": "tests",
            "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
            "actions": ["Admin", "Read", "Write", "List"],
        }
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        command = ["-logtostderr", "server", "-s3"]
        for service in "s3", "master", "volume", "filer":
            http, grpc = self._ports.pop(0), self._ports.pop(0)
            command += [f"-{service}.port={http}", f"-{service}.port.grpc={grpc}"]
        command += [
            f"-ip={self._address}",
            f"-ip.bind={self._address}",
            f"-dir={self._folder}",
            f"-s3.config={self._folder}/s3.json",
            f"-s3.localSocket={self._folder}/s3.sock",
            f"-filer.localSocket={self._folder}/filer.sock",
            "-s3.port.iceberg=0",
            "-master.telemetry=false",
            "-master.peers=none",
            "-master.volumeSizeLimitMB=256",
            "-volume.max=32",
            "-volume.minFreeSpace=64MiB",
        ]
        return command, {}


def _free_ports(count):
    """Below those that the system gives to clients, which could take one before the server does."""
    ports = set()
    while len(ports) < count:
        port = random.SystemRandom().randrange(20_000, 32_000)
        with socket.socket() as trial:
            try:
                trial.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.add(port)
    return ports
