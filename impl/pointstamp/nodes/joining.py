"""How a worker on a node takes up its links: by shared memory within the node, else by TCP."""

import socket
from functools import partial
from typing import NoReturn

from pointstamp.errors import LinkLostError
from pointstamp.nodes.credentials import Credentials
from pointstamp.nodes.logs import writer_over
from pointstamp.nodes.orders import Orders
from pointstamp.nodes.tcp_link import TcpLink
from pointstamp.runtime.bootstrap import take_over, take_over_link
from pointstamp.runtime.link import Link


def live_on_node(
    orders: Orders, credentials: Credentials, worker: int, agent: socket.socket
) -> None:
    """A `Life`. It takes its connections in the order in which `Shift` hands them over."""
    node = orders.layout[worker]

    def take() -> socket.socket:
        return socket.socket(fileno=take_over(agent)[0])

    def link(connection: socket.socket, other: str, is_caller: bool = False) -> Link:
        def complain() -> NoReturn:
            raise LinkLostError(f"worker {worker} lost its connection to {other}")

        try:
            return TcpLink(connection, credentials, is_caller, complain)
        except OSError:
            complain()

    peers = {p: take_over_link(agent, worker, p) for p in orders.workers_on(node) if p != worker}
    to_supervisor = take()
    to_log = take() if orders.is_traced else None
    to_peers = {peer: take() for peer in orders.workers_off(node)}

    # A TLS handshake waits for the other end. All go in one order, so none waits in a circle.
    supervisor = link(to_supervisor, "the supervisor")
    main = orders.main
    if to_log:
        main = partial(main, log=writer_over(link(to_log, "the trace")))
    for peer, connection in to_peers.items():
        peers[peer] = link(connection, f"worker {peer}", is_caller=worker < peer)
    for peer, peer_link in peers.items():
        peer_link.node, peer_link.own_node = orders.layout[peer], node
    main(worker, supervisor, dict(sorted(peers.items())))
