"""A real Ray cluster of three nodes, and a host for an S3 server, in a `Network`."""

import os
import secrets
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil

from tests.cluster.network import Network

CPUS_PER_NODE = 2
NODES = "head", "east", "west"

_PROGRAMS = Path(sys.executable).parent


class Testbed(Network):
    __test__ = False

    def __init__(self):
        super().__init__(*NODES, "storage")
        self.head = self.hosts["head"]
        self.address = f"{self.head.address}:6379"
        self.variables = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        """Further ones for all that runs on a node."""
        self.flags = []
        """Further ones for `ray start`."""
        for host in self.hosts.values():
            # Without this file, Ray asks the metadata addresses which cloud it is in.
            (host.home / "ray_bootstrap_config.yaml").write_text("{}\n")

    def start_ray(self, dashboard=False):
        place = f"--temp-dir={self.local}/ray", "--port=6379"
        self._start_node(self.head, "--head", f"--include-dashboard={dashboard}", *place)
        with ThreadPoolExecutor() as pool:
            list(pool.map(self.join, [self.hosts["east"], self.hosts["west"]]))

    def join(self, host):
        self._start_node(host, f"--address={self.address}")

    def mend(self):
        """Heal every host, and start Ray again on a node that it has left or given up."""
        for host in self.hosts.values():
            host.heal()
        self.await_no_job()
        if not all(self._processes(self.hosts[name], "raylet") for name in NODES):
            # Ray would place work on a dead node until it noticed. A new cluster is quicker.
            for name in NODES:
                self.hosts[name].kill_all()
            self.start_ray()

    def await_no_job(self):
        deadline = time.monotonic() + 60
        while any(self.workers_on(host) + self.agents_on(host) for host in self.hosts.values()):
            assert time.monotonic() < deadline, "a job has left processes behind"
            time.sleep(0.05)

    def environment(self, host):
        return {
            "PATH": f"{_PROGRAMS}:{os.environ['PATH']}",
            "HOME": str(host.home),
            "TMPDIR": str(self.local),
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_raylet_start_wait_time_s": "120",
            "AWS_EC2_METADATA_DISABLED": "true",
            "OPENBLAS_NUM_THREADS": "1",
            **self.variables,
        }

    def on_head(self, *command, **options):
        """Start a command, such as a job's."""
        command = [*self.head.prefix, *map(str, command)]
        return subprocess.Popen(command, env=self.environment(self.head), text=True, **options)

    def workers_on(self, host):
        return self._processes(host, "ps-worker")

    def agents_on(self, host):
        return self._processes(host, "ray::Agent")

    def _processes(self, host, mark):
        found = []
        for process_id in host.process_ids():
            with suppress(psutil.Error):
                process = psutil.Process(process_id)
                if mark in " ".join([process.name(), *process.cmdline()]):
                    found.append(process)
        return found

    def _start_node(self, host, *arguments):
        command = ["ray", "start", f"--node-ip-address={host.address}", *arguments]
        command += [f"--num-cpus={CPUS_PER_NODE}", "--object-store-memory=100000000"]
        command += ["--disable-usage-stats", *self.flags]
        log = host.home / "start.log"
        with log.open("w") as file:
            outputs = {"capture_output": False, "stdout": file, "stderr": file, "timeout": 300}
            environment = self.environment(host)
            ended = host.run(*command, env=environment, check=False, **outputs)
        assert not ended.returncode, log.read_text()
