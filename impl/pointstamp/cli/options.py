"""Option types that several commands share."""

from collections.abc import Sequence

import click

from pointstamp.io.paths import scheme_of


def named_values(
    context: click.Context, option: click.Parameter, values: Sequence[str]
) -> dict[str, str]:
    """A click callback that turns repeated ``NAME=VALUE`` options into a dictionary."""
    named: dict[str, str] = {}
    for text in values:
        name, equals, value = text.partition("=")
        if scheme := scheme_of(text):
            # The rest may hold a password.
            raise click.BadParameter(f"the {scheme}:// URL is not of the form {option.metavar}")
        if not name or not equals:
            raise click.BadParameter(f"{text!r} is not of the form {option.metavar}")
        if name in named:
            raise click.BadParameter(f"{name!r} is given twice")
        named[name] = value
    return named
