"""Ray as a job's cluster manager: it reserves CPUs, and starts an agent on each node."""

import logging
import socket
import sys
import threading
from collections.abc import Collection
from contextlib import suppress
from importlib.util import find_spec
from queue import Empty, SimpleQueue
from time import monotonic, sleep
from typing import Any

from pointstamp.errors import InputError
from pointstamp.nodes.agent import Agent
from pointstamp.nodes.fleet import Node, ShortageError
from pointstamp.nodes.handshake import Address
from pointstamp.nodes.options import ClusterOptions

if find_spec("ray") is None:
    raise InputError("running on a cluster needs Ray: pip install 'pointstamp[ray]'")

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

_NODE_ID = "ray.io/node-id"
_KNOCK_SECONDS = 5
_JOIN_SECONDS = 30
_PAUSE_SECONDS = 0.05
# A job's runtime environment may have to be installed first, which Ray allows this long.
_FIRST_AGENTS_SECONDS = 600
_LATER_AGENTS_SECONDS = 60

_joining = threading.Lock()
# The CPUs are the workers', and the placement group holds them.
_AGENT: Any = ray.remote(num_cpus=0)(Agent)


class RayManager:
    def __init__(self, options: ClusterOptions) -> None:
        self._options = options
        self._group: Any = None
        self._actors: dict[Node, Any] = {}
        self._hosts: dict[Node, str] = {}
        self._agents_seconds = _FIRST_AGENTS_SECONDS

    def connect(self) -> None:
        """The connection stays open for later jobs, and Ray closes it when the program ends."""
        with _joining:
            if ray.is_initialized():
                _check_same_cluster(self._options)
            else:
                _knock(self._options)
                _keep_ray_off_standard_output()
                _join(self._options.ray)

    def reserve(self, workers: int, avoiding: Collection[Node], seconds: float) -> list[Node]:
        self._release()
        usable = [node for node in self._nodes() if node["NodeID"] not in avoiding]
        cpus = sum(int(node["Resources"].get("CPU", 0)) for node in usable)
        selector = {_NODE_ID: f"!in({','.join(avoiding)})"}
        # A request that cannot be met makes an autoscaler add nodes, but a restart cannot wait.
        if cpus >= workers or seconds >= self._options.ray_wait:
            self._request([selector if avoiding else {}] * workers)
            if placement := self._await_placement(seconds):
                return placement
            self._release()
        if cpus >= workers:
            raise ShortageError(
                f"{workers} of the cluster's {cpus} CPUs did not come free within {seconds:g} s"
            )
        shortage = f"{workers} workers need a CPU each, and the cluster has {cpus}"
        hint = ". If it grows on demand, raise --ray-wait"
        raise ShortageError(shortage + hint * (not avoiding))

    def hold(self, nodes: list[Node]) -> None:
        self._request([{_NODE_ID: node} for node in nodes])

    def start_agents(
        self, nodes: Collection[Node], versions: dict[str, str], commission: bytes
    ) -> dict[Node, Address | str]:
        answers = {}
        stored = ray.put(commission)  # Ray would keep a copy of the program for each call.
        for node in nodes:
            there = NodeAffinitySchedulingStrategy(node, soft=False)
            actor = self._actors[node] = _AGENT.options(scheduling_strategy=there).remote()
            answers[node] = actor.begin.remote(self._hosts[node], versions, stored)
        ray.wait(list(answers.values()), num_returns=len(answers), timeout=self._agents_seconds)
        self._agents_seconds = _LATER_AGENTS_SECONDS
        return {node: _outcome(answer) for node, answer in answers.items()}

    def dismiss(self, node: Node) -> None:
        # Ray ends an actor once its last handle is gone, and nothing here waits for that.
        self._actors.pop(node, None)

    def host_of(self, node: Node) -> str:
        return self._hosts[node]

    def close(self) -> None:
        self._actors.clear()
        if self._group and ray.is_initialized():
            with suppress(RayError):
                self._release()

    def _nodes(self) -> list[dict[str, Any]]:
        nodes = [node for node in ray.nodes() if node["Alive"]]
        self._hosts |= {node["NodeID"]: node["NodeManagerAddress"] for node in nodes}
        return nodes

    def _request(self, selectors: list[dict[str, str]]) -> None:
        self._group = ray.util.placement_group(
            [{"CPU": 1}] * len(selectors),
            strategy=self._options.placement.upper(),
            bundle_label_selector=selectors,
        )

    def _await_placement(self, seconds: float) -> list[Node] | None:
        """If a node dies just after Ray has placed the group, its bundles have none for a time."""
        deadline = monotonic() + seconds
        while (left := deadline - monotonic()) > 0 and self._group.wait(left):
            table = ray.util.placement_group_table(self._group)
            placement = list(table["bundles_to_node_id"].values())
            if {node["NodeID"] for node in self._nodes()}.issuperset(placement):
                return placement
            sleep(_PAUSE_SECONDS)
        return None

    def _release(self) -> None:
        group, self._group = self._group, None
        if group:
            ray.util.remove_placement_group(group)


def _outcome(answer: Any) -> Address | str:
    try:
        outcome: Address | str = ray.get(answer, timeout=0.1)
    except TimeoutError:
        return "Ray did not start a process there in time"
    except RayError as error:
        return _last_line(error)
    return outcome


def _knock(options: ClusterOptions) -> None:
    """Ray would go on trying for minutes."""
    if options.head:
        try:
            socket.create_connection(options.head, _KNOCK_SECONDS).close()
        except OSError as error:
            cause = error.strerror or error
            raise InputError(f"no Ray cluster can be reached at {options.ray}: {cause}") from None


def _keep_ray_off_standard_output() -> None:
    """Results go there. Ray would add its news of dead nodes, and has no option against that."""
    driver: Any = sys.modules.get("ray._private.worker")
    if show := getattr(driver, "print_worker_logs", None):
        driver.print_worker_logs = lambda lines, file, *rest: show(lines, sys.stderr, *rest)


def _join(address: str) -> None:
    # In a thread, which can be given up on, and from which Ray sets no handler for SIGTERM.
    outcome: SimpleQueue[Exception | None] = SimpleQueue()

    def join() -> None:
        try:
            if address != "auto":
                _check_that_a_node_is_here(address)
            ray.init(address, logging_level=logging.ERROR)
        except Exception as error:
            outcome.put(error)
        else:
            outcome.put(None)

    threading.Thread(target=join, name="pointstamp-ray", daemon=True).start()
    try:
        error = outcome.get(timeout=_JOIN_SECONDS)
    except Empty:
        raise InputError(
            f"Ray at {address} did not let this process join within {_JOIN_SECONDS} s. Is that "
            "the address of its head?"
        ) from None
    if error:
        raise InputError(f"the Ray cluster at {address} cannot be joined: {error}")


def _check_that_a_node_is_here(address: str) -> None:
    """Anywhere else, `ray.init` aborts the process. No public call lists the nodes before it."""
    try:
        nodes = ray._raylet.GcsClient(address=address).get_all_node_info(_KNOCK_SECONDS)
        hosts = {node.node_manager_address for node in nodes.values() if node.state == node.ALIVE}
    except Exception:
        return  # `ray.init` will say what is wrong.
    if not any(map(_is_this_machine, hosts)):
        raise InputError(
            "this machine is not one of its nodes. Make it one with `ray start --address "
            f"{address} --num-cpus 0`, or start the job with `ray job submit`"
        )


def _is_this_machine(host: str) -> bool:
    with suppress(OSError), socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as s:
        s.bind((host, 0))
        return True
    return False


def _check_same_cluster(options: ClusterOptions) -> None:
    joined = ray.get_runtime_context().gcs_address
    if options.head is None or options.ray == joined:
        return
    host, port = options.head
    names = {host}
    with suppress(OSError):
        names |= {str(found[4][0]) for found in socket.getaddrinfo(host, port)}
    if names & {"127.0.0.1", "::1"}:
        names.add(ray.util.get_node_ip_address())
    if joined.replace("[", "").replace("]", "") not in {f"{name}:{port}" for name in names}:
        raise InputError(
            f"this process has joined Ray at {joined}, and cannot also use {options.ray}"
        )


def _last_line(error: Exception) -> str:
    """Ray's errors carry a whole traceback."""
    return str(error).strip().splitlines()[-1]
