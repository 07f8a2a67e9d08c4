"""The errors that the specification's vocabulary can raise."""


class PointstampError(Exception):
    """The base of every error that pointstamp raises on purpose. Its text is for users."""


class FlowError(PointstampError):
    """A dataflow is malformed, or is used in a way that it cannot be."""
