"""The commands and their flags, the names that those take, and the pytest plugin's flags."""

from types import SimpleNamespace

import click

from pointstamp.cli.main import main
from pointstamp.examples import EXAMPLES
from pointstamp_checker import pytest_plugin
from tests.surface.pins import assert_pinned


def describe(command, path):
    yield path
    for parameter in command.params:
        yield f"    {described(parameter)}"
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from describe(command.get_command(context, name), f"{path} {name}")


def described(parameter):
    if isinstance(parameter, click.Argument):
        words = ["ARGUMENT"]
    else:
        words = ["/".join(parameter.opts + parameter.secondary_opts)]
        words += [] if parameter.is_flag else ["VALUE"]
    if isinstance(parameter.type, click.Choice):
        words[-1] = "|".join(parameter.type.choices)
    words += ["..."] * (parameter.multiple or parameter.nargs == -1)
    words += ["(required)"] * parameter.required
    # How click says that there is no default depends on its version.
    if type(parameter.default) in (int, float, str) or parameter.default is True:
        words.append(f"(by default {parameter.default})")
    return " ".join(words)


def test_commands_and_flags():
    assert_pinned("commands.txt", describe(main, "pointstamp"))


def test_the_bundled_examples():
    assert_pinned("examples.txt", sorted(EXAMPLES))


def test_the_pytest_plugin(request):
    flags = []
    group = SimpleNamespace(addoption=lambda flag, **_: flags.append(flag))
    pytest_plugin.pytest_addoption(SimpleNamespace(getgroup=lambda *_: group))
    assert callable(request.getfixturevalue("check_flow"))
    assert_pinned("pytest.txt", flags)
