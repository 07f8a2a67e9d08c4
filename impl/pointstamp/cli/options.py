"""Option types that several commands share."""

from collections.abc import Mapping, Sequence

import click

from pointstamp.errors import InputError
from pointstamp.io.options import File, file_from_text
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


param_option = click.option(
    "--param",
    "params",
    metavar="KEY=VALUE",
    multiple=True,
    callback=named_values,
    help="An argument of the flow's build function, or a parameter of its program.",
)


def with_options(
    kind: str, paths: Mapping[str, str], options: Mapping[str, str]
) -> dict[str, str | File]:
    """The paths of the inputs or the outputs, with any options like ``NAME.OPTION=VALUE``."""
    by_name: dict[str, dict[str, str]] = {}
    for key, value in options.items():
        name, _, option = key.rpartition(".")
        if name not in paths:
            raise InputError(
                f"--{kind}-option takes NAME.OPTION=VALUE, and {key!r} names no bound {kind}; "
                f"there are: {', '.join(paths) or 'none'}"
            )
        by_name.setdefault(name, {})[option] = value
    return {n: file_from_text(p, by_name[n]) if n in by_name else p for n, p in paths.items()}
