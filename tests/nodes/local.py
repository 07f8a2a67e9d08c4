"""Real agents on loopback, under a stand-in for Ray. `tests/cluster` has Ray itself."""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress

from pointstamp.nodes.fleet import ShortageError

_AGENT = """
import os, pickle, sys
from pointstamp.nodes.agent import Agent

agent = Agent()
with open(int(sys.argv[1]), "wb") as answer:
    pickle.dump(agent.begin(*pickle.load(sys.stdin.buffer)), answer)
sys.stdin.read()
"""


class LocalNodes:
    """Node n is a process group. `cpus` says how many workers each may be given."""

    def __init__(self, cpus):
        self.cpus = {str(node): count for node, count in enumerate(cpus)}
        self.agents = {}
        self.addresses = {}
        self.environments = {}
        """Further variables for a node's agent."""
        self._started = []

    def signal(self, node, number):
        os.killpg(self.agents[str(node)].pid, number)

    def connect(self):
        pass

    def reserve(self, workers, avoiding, seconds):
        usable = {node: count for node, count in self.cpus.items() if node not in avoiding}
        slots = sorted((slot, node) for node, count in usable.items() for slot in range(count))
        if len(slots) < workers:
            raise ShortageError(f"there are {len(slots)} CPUs")
        return [node for _, node in slots[:workers]]

    def hold(self, nodes):
        pass

    def start_agents(self, nodes, versions, commission):
        answers = {node: self._start(node, versions, commission) for node in nodes}
        for node, answer in answers.items():
            with answer:
                self.addresses[node] = pickle.load(answer)
        return {node: self.addresses[node] for node in nodes}

    def dismiss(self, node):
        pass

    def host_of(self, node):
        # Only Linux has more than one loopback address.
        return f"127.0.0.{int(node) + 1}" if sys.platform == "linux" else "127.0.0.1"

    def close(self):
        while self._started:
            agent = self._started.pop()
            agent.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                agent.wait(2)
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(agent.pid, signal.SIGKILL)
            agent.wait()

    def _start(self, node, versions, commission):
        reader, writer = os.pipe()
        agent = self.agents[node] = subprocess.Popen(
            # -P keeps the working directory off the path, as on a machine that lacks it.
            [sys.executable, "-P", "-c", _AGENT, str(writer)],
            stdin=subprocess.PIPE,
            pass_fds=[writer],
            env=os.environ | self.environments.get(node, {}),
            start_new_session=True,
        )
        self._started.append(agent)
        os.close(writer)
        pickle.dump((self.host_of(node), versions, commission), agent.stdin)
        agent.stdin.flush()
        return os.fdopen(reader, "rb")
