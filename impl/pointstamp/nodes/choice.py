"""From a job's options to its site. Ray is imported only for a job that asks for it."""

from collections.abc import Iterable

from pointstamp.io.source import Source
from pointstamp.nodes.fleet import Fleet, Manager
from pointstamp.nodes.needs import Needs, SharedFile
from pointstamp.nodes.options import ClusterOptions
from pointstamp.recovery.store import Store


def fleet_for(
    options: ClusterOptions, workers: int, sources: Iterable[Source], store: Store | None
) -> Fleet:
    files = [file for source in sources if source.parallel for file in source._local_files()]
    needs = Needs([SharedFile.at(path, size) for path, size in files], store)
    return Fleet(manager_for(options), options, workers, needs)


def manager_for(options: ClusterOptions) -> Manager:
    from pointstamp.nodes.on_ray import RayManager

    return RayManager(options)
