"""Hosts in network namespaces, on a bridge that leads nowhere else. Making them needs root."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

# These addresses are set aside for examples, and no host has a route beyond them.
_NETWORK = "192.0.2"

# `ip netns exec` gives each command mounts of its own, so these are seen by nothing else.
_MOUNTING = """
set -e
mount --bind "$1/resolv.conf" /etc/resolv.conf
mount --bind "$1/hosts" /etc/hosts
mount --bind "$1/local" "$2"
shift 2
exec "$@"
"""

_FILTER = """
table inet faults {{
    chain incoming {{ type filter hook input priority 0; {incoming} }}
    chain outgoing {{ type filter hook output priority 0; {outgoing} }}
}}
"""


def _ip(*arguments):
    return subprocess.run(["ip", *arguments], check=True, capture_output=True, text=True).stdout


class Host:
    def __init__(self, network, name, number):
        self.namespace = f"{network.name}-{name}"
        self.address = f"{_NETWORK}.{number}"
        self.home = network.folder / name
        self.prefix = ["ip", "netns", "exec", self.namespace]
        self.prefix += ["sh", "-c", _MOUNTING, "sh", str(self.home), str(network.local)]
        (self.home / "local").mkdir(parents=True)
        (self.home / "resolv.conf").write_text("nameserver 127.0.0.1\n")
        hosts = f"127.0.0.1 localhost\n{self.address} {socket.gethostname()}\n"
        (self.home / "hosts").write_text(hosts)

    def run(self, *command, **options):
        options = {"check": True, "capture_output": True, "text": True, "timeout": 120} | options
        return subprocess.run([*self.prefix, *map(str, command)], **options)

    def process_ids(self):
        return list(map(int, _ip("netns", "pids", self.namespace).split()))

    def cut_off(self, only_from=None):
        other = only_from.address if only_from else "0.0.0.0/0"
        self._filter(
            incoming=f'iifname "eth0" ip saddr {other} drop;',
            outgoing=f'oifname "eth0" ip daddr {other} drop;',
        )

    def reset_connections(self, ports):
        """Each is given by its port here and its port at the other end."""
        rules = (f"tcp dport {own} tcp sport {far} reject with tcp reset;" for own, far in ports)
        self._filter(incoming=" ".join(rules), outgoing="")

    def refuse_all(self):
        self._filter(incoming='iifname "eth0" meta l4proto tcp reject with tcp reset;', outgoing="")

    def heal(self):
        self.run("nft", "flush", "ruleset")

    def power_off(self):
        """Nobody is told, as a kernel would tell the peers of a process that is killed."""
        self.cut_off()
        self.kill_all()

    def kill_all(self):
        while process_ids := self.process_ids():
            for process_id in process_ids:
                with suppress(ProcessLookupError):
                    os.kill(process_id, signal.SIGKILL)
            time.sleep(0.02)

    def _filter(self, **rules):
        self.run("nft", "-f", "-", input=_FILTER.format(**rules))


class Network:
    """A context manager. All hosts see `shared`, and each has a `local` of its own at that path."""

    def __init__(self, *names):
        self.name = f"pointstamp-{secrets.token_hex(3)}"
        # The path of a Unix socket has to be short.
        self.folder = Path(tempfile.mkdtemp(prefix="ps", dir="/tmp"))
        self.shared, self.local = self.folder / "shared", self.folder / "l"
        self.shared.mkdir()
        self.local.mkdir()
        self.hosts = {name: Host(self, name, n) for n, name in enumerate(names, start=1)}
        self._made = []

    def __enter__(self):
        try:
            self._build()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error):
        for host in self.hosts.values():
            if host.namespace in self._made:
                host.kill_all()
        for namespace in self._made:
            _ip("netns", "delete", namespace)
        shutil.rmtree(self.folder)

    def _build(self):
        for namespace in (self.name, *(host.namespace for host in self.hosts.values())):
            _ip("netns", "add", namespace)
            self._made.append(namespace)
        _ip("-n", self.name, "link", "add", "switch", "up", "type", "bridge")
        for name, host in self.hosts.items():
            far_end = "peer", "name", "eth0", "netns", host.namespace
            _ip("-n", self.name, "link", "add", f"to-{name}", "type", "veth", *far_end)
            _ip("-n", self.name, "link", "set", f"to-{name}", "master", "switch", "up")
            _ip("-n", host.namespace, "address", "add", f"{host.address}/24", "dev", "eth0")
            for device in "lo", "eth0":
                _ip("-n", host.namespace, "link", "set", device, "up")
