"""Real worker processes of one machine, whose links say that they are on several."""

from functools import partial

from pointstamp.runtime.site import Site


def pretend(monkeypatch, nodes):
    start = Site.start

    def start_on_nodes(site, main, *arguments):
        return start(site, partial(main_on_nodes, nodes, main), *arguments)

    monkeypatch.setattr(Site, "start", start_on_nodes)


def main_on_nodes(nodes, main, worker, supervisor, peers, **options):
    for peer, link in peers.items():
        link.node, link.own_node = nodes[peer], nodes[worker]
    main(worker, supervisor, peers, **options)
