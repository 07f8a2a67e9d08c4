"""Faults in the life of a job: zombies, damage, other numbers of workers, inputs and sinks."""

from dataclasses import replace
from typing import Any

from pointstamp_checker.mutants.mutant import Fault, mutant

LEDGER = "pointstamp.recovery.ledger:Ledger"
HANDOVER = "pointstamp.recovery.rescaling:Handover"


@mutant(LEDGER, "check_fence")
def fence_is_ignored(original: Fault, ledger: Any) -> None:
    """A run does not look for the claim of a newer one, so a zombie can commit."""


@mutant(LEDGER, "_is_garbage")
def collect_ahead(original: Fault, ledger: Any, name: str, confirmed: Any) -> Any:
    """Collection takes the objects that have been written for the next checkpoint."""
    return original(ledger, name, replace(confirmed, serial=confirmed.serial + 1))


@mutant("pointstamp.recovery.vault:Vault", "_check")
def damage_goes_unnoticed(original: Fault, vault: Any, name: str, header: Any, body: Any) -> None:
    """An object is read without its length, checksum or name being compared."""


@mutant(HANDOVER, "_move_table")
def rescale_drops_requests(original: Fault, move: Any, name: Any, table: Any, new: Any) -> bool:
    """Keys move to another worker, and their pending notifications do not."""
    original(move, name, table, new)
    return False


@mutant(HANDOVER, "_share_of_message")
def rescale_copies_messages(
    original: Fault, move: Any, name: str, batch: Any, is_placed: bool
) -> Any:
    """Each of an old worker's successors gets all of its queued messages."""
    original(move, name, batch, is_placed)
    return [batch]


@mutant("pointstamp.recovery.resuming", "moving_stages")
def move_leaves_state_behind(original: Fault, core: Any, old: Any) -> Any:
    """Key ranges change workers in a running job, and their state stays where it was."""
    return original(core, old) if old.workers != core.workers else set()


@mutant(HANDOVER, "_share_of_message")
def move_keeps_messages(original: Fault, move: Any, name: str, batch: Any, is_placed: bool) -> Any:
    """Key ranges change workers in a running job, and queued messages are not routed again."""
    shares = original(move, name, batch, is_placed)
    return shares if move._old.workers != move._new.workers else [batch] * move._is_heir


@mutant("pointstamp.recovery.core:RecoverableCore", "succeed")
def move_drops_input(original: Fault, core: Any, halted: Any) -> None:
    """After a move, a worker forgets the input that it had taken in and not yet fed."""
    halted.feedings = core.feedings
    original(core, halted)


@mutant("pointstamp.recovery.restoring", "_edge_after_edit")
def edit_strands_messages(original: Fault, plan: Any, sent_by: Any, meant_for: Any) -> None:
    """A saved message finds no edge once an edit has renamed its own."""


@mutant("pointstamp.worker.state:KeyedTable", "_note_deletion")
def deletion_goes_untracked(original: Fault, table: Any, key: Any) -> None:
    """A deleted key is not noted, so it comes back after a restart."""
    original(table, key)
    table._deleted.clear()


@mutant("pointstamp.recovery.keyed_chain:KeyedChain", "_sweep")
def sweep_writes_nothing(original: Fault, chain: Any, tables: Any, allowance: float) -> Any:
    """A sweep drops the old objects without writing their live keys again."""
    list(original(chain, tables, allowance))
    return iter(())


@mutant("pointstamp.recovery.input_log:InputLog", "_drop")
def fed_input_stays_logged(original: Fault, log: Any, entries: Any, records: int) -> None:
    """Logged input is sent again although the checkpoint holds it."""


@mutant("pointstamp.recovery.bookmarks:Bookmarks", "position")
def position_is_bookmark(original: Fault, bookmarks: Any, records: int) -> Any:
    """A source's position forgets the records that were taken since its last bookmark."""
    return original(bookmarks, records)._replace(records=0)


@mutant("pointstamp.recovery.outbox:_Deferred", "_remainder")
def plain_sink_repeats(original: Fault, sink: Any, transaction: Any) -> Any:
    """Recovery gives a plain sink the last checkpoint's records again."""
    return transaction


@mutant("pointstamp.recovery.outbox:PromptOutbox", "restore")
def held_output_is_lost(original: Fault, outbox: Any, part: Any, vault: Any) -> None:
    """At least once, recovery forgets the output that was waiting for its epoch's turn."""
    original(outbox, replace(part, held={}), vault)
