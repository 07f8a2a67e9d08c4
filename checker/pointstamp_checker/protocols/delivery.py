"""Small instances of the rules of delivery. Each is rich in one respect, and bare in the others."""

from collections.abc import Sequence

from pointstamp_checker.protocols.delivery_breaches import breach
from pointstamp_checker.protocols.instance import Instance, Narrowed, firings
from pointstamp_model.machine import Domains, Machine
from pointstamp_model.state import State
from pointstamp_spec import delivery
from pointstamp_spec.language.terms import Sort, Variable
from pointstamp_spec.rulebook import DELIVERY, Rulebook

_MOST_EFFECTS = 2


def instance(
    name: str, records: str, ids: int, settings: Sequence[Variable] = (), leaving_out: str = ""
) -> Instance:
    """Each letter of `records` is one. Its runs take no step of the rules in `leaving_out`."""
    # Only a changed rule has a use for the id 0, or for the one after the last.
    domains: Domains = {
        Sort.RECORD: records,
        Sort.NUMBER: range(ids + 2),
        Sort.TRUTH: (False, True),
    }
    offered = {**domains, Sort.NUMBER: range(ids + 1)}
    menu = [
        firing
        for rule in delivery.RULES
        if rule.name not in leaving_out.split()
        for firing in firings(rule.name, *(offered[each.sort] for each in rule.parameters))
        if firing.arguments[:1] != (0,) or rule is delivery.ACCEPT
    ]

    def machine(rulebook: Rulebook) -> Machine:
        rule_set = DELIVERY.under(rulebook)._replace(initially=delivery.settings(*settings))
        return Narrowed(rule_set, domains, menu)

    def in_bounds(state: State) -> bool:
        # Under the rules as they stand, the floor is never above the last id.
        last = max(state.read(delivery.issued), state.read(delivery.promised))
        applied = sum(state.read(delivery.effects, record) for record in records)
        return bool(last <= ids and applied <= max(_MOST_EFFECTS, len(records)))

    bounds = (
        f"{len(records)} records and {ids} ids, "
        f"{' and '.join(each.name for each in settings) or 'strong, with the table'}"
        + (f", without {', '.join(leaving_out.split())}" if leaving_out else "")
    )
    return Instance(name, bounds, machine, breach, in_bounds)


_NOISE = "refilter lose mislay"

INSTANCES = (
    instance("delivery-one-record", "a", ids=1),
    instance("delivery-two-records", "ab", ids=2, leaving_out=f"{_NOISE} vouch"),
    instance("delivery-weak", "a", ids=2, settings=[delivery.weak], leaving_out=_NOISE),
    instance(
        "delivery-weak-ids",
        "ab",
        ids=2,
        settings=[delivery.weak],
        leaving_out=f"{_NOISE} vouch promise collect revert",
    ),
    instance("delivery-lenient", "a", ids=1, settings=[delivery.lenient], leaving_out=_NOISE),
)
