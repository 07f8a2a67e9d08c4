"""Looking at streams from outside, and adding and removing their peers. It unpickles nothing."""

from dataclasses import dataclass
from pathlib import Path

from pointstamp.errors import InputError
from pointstamp.streams.folder import Claim, Peer, Role, StreamFolder, names_in
from pointstamp.streams.spool import Spool
from pointstamp.support.wording import counted


@dataclass(frozen=True)
class PeerListing:
    name: str
    state: str
    """Up, down or ended."""
    backlog: int
    """Records in spools: those that a producer keeps for someone, or that a consumer lacks."""
    bytes: int


@dataclass(frozen=True)
class StreamListing:
    name: str
    producers: list[PeerListing]
    consumers: list[PeerListing]


def list_streams(folder: Path) -> list[StreamListing]:
    """The streams in a folder, or the one that it is."""
    paths = [folder, *(folder / name for name in sorted(names_in(folder)))]
    return [_listing(StreamFolder(path)) for path in paths if StreamFolder.exists(path)]


def add_consumer(path: Path, name: str) -> None:
    peer = StreamFolder(path, create=True).peer("consumer", name)
    claim = peer.newest()
    if claim is None or claim.state != "running":
        peer.subscribe()


def remove(path: Path, role: Role, name: str, force: bool) -> None:
    stream = StreamFolder(path)
    present = {peer.name: claim for peer, claim in _present(stream, role).items()}
    peer = stream.peer(role, name)
    if name not in present:
        raise InputError(f"{stream} has no {role} {name!r}; it has: {', '.join(present) or 'none'}")
    if not force and peer.is_up(present[name].run):
        raise InputError(f"{peer} is up. Stop it first, or give --force")
    if not force and role == "producer":
        records, _ = _backlogs(peer, [stream.least_receipts().get(name, 0)])[0]
        if records:
            raise InputError(
                f"{peer} keeps {counted(records, 'unacknowledged record')}. Let the consumers "
                "catch up, or give --force to lose what they lack"
            )
    peer.claim("removed")
    if role == "producer":
        spool = Spool(peer.path)
        spool.delete(spool.segments())
    gone = stream.least_receipts()
    for producer, claim in stream.peers("producer").items():
        if claim.state == "ended":
            Spool(producer.path).collect_ended(claim.run, claim.last, gone.get(producer.name, 0))


def _listing(stream: StreamFolder) -> StreamListing:
    consumers = _present(stream, "consumer")
    receipts = [peer.receipts() for peer in consumers]
    producers, lacking = [], []
    for peer, claim in _present(stream, "producer").items():
        backlogs = _backlogs(peer, [each.get(peer.name, 0) for each in receipts] or [0])
        producers.append(PeerListing(peer.name, _state(peer, claim), *max(backlogs)))
        lacking.append(backlogs)
    listed = []
    for number, (peer, claim) in enumerate(consumers.items()):
        records, size = (sum(each[number][field] for each in lacking) for field in (0, 1))
        listed.append(PeerListing(peer.name, _state(peer, claim), records, size))
    return StreamListing(stream.path.name, producers, listed)


def _present(stream: StreamFolder, role: Role) -> dict[Peer, Claim]:
    gone = ("removed", "ended") if role == "consumer" else ("removed",)
    return {peer: claim for peer, claim in stream.peers(role).items() if claim.state not in gone}


def _state(peer: Peer, claim: Claim) -> str:
    return "ended" if claim.state == "ended" else "up" if peer.is_up(claim.run) else "down"


def _backlogs(producer: Peer, ids: list[int]) -> list[tuple[int, int]]:
    """For each id, the records and the bytes that the spool has after it."""
    records, sizes = [0] * len(ids), [0] * len(ids)
    for production in Spool(producer.path):
        for number, last in enumerate(ids):
            if production.id > last:
                records[number] += production.parcel.records
                sizes[number] += len(production.parcel.body)
    return list(zip(records, sizes, strict=True))
