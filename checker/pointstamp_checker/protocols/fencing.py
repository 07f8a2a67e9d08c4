"""Small instances of the rules of fencing."""

from pointstamp_checker.protocols.instance import Instance

INSTANCES: tuple[Instance, ...] = ()
