"""Small instances of the rules of propagation."""

from pointstamp_checker.protocols.instance import Instance

INSTANCES: tuple[Instance, ...] = ()
