"""Views as lines for a terminal."""

import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from pointstamp.support.wording import counted
from pointstamp_checker.explorer.views import (
    AboutView,
    ActionView,
    BranchView,
    ChangeView,
    CountView,
    NamedView,
    NotificationView,
    RuleView,
    StepView,
    View,
    WorkerView,
)

Lines = Iterator[str]

_WIDTH = 100


def visible(line: str) -> str:
    r"""A record or a name must not be able to drive the terminal.

    >>> print(visible("\x1b[2J é"))
    \x1b[2J é
    """
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)


def heading(about: AboutView) -> Lines:
    workers = [counted(about["workers"], "worker"), about["setting"]] if about["workers"] else []
    mutant = [f"mutant {about['mutant']}"] if about["mutant"] else []
    rules = [f"the model alone, under {about['rules']}"] if about["rules"] else []
    yield f"{about['name']}: {', '.join([*workers, *mutant, *rules])}"
    for name, epochs in about["inputs"].items():
        yield f"Input {name!r}, by epoch: {', '.join(epochs[:4])}{', ...' * (len(epochs) > 4)}"


def step(row: StepView) -> str:
    marks = f"  <- violates {', '.join(row['violates'])}" if row["violates"] else ""
    return f"{row['step']:>4}. {row['text']}{marks}"


def history(rows: Iterable[StepView], current: int) -> Lines:
    for row in rows:
        causes = ", ".join(f"{each['kind']} of step {each['step']}" for each in row["causes"])
        mark = "*" if row["step"] == current else " "
        yield f"{mark}{step(row)}" + (f"  ({causes})" if causes else "")


def position(view: View) -> Lines:
    yield f"At step {view['step']} of {view['steps']}."
    if view["last"]:
        yield step(view["last"])


def remarks(view: View, since: int) -> Lines:
    """What deserves a word about this moment, and the violations after step `since`."""
    yield from (f"      printed: {line}" for line in view["printed"].splitlines())
    for each in view["violations"]:
        if each["step"] > since:
            yield f"{each['property']} is violated at step {each['step']}."
            yield from _indented(each["explanation"].splitlines())
    yield from view["notes"]
    if view["status"] != "running":
        yield f"The run has {view['status']}."


def differences(view: View) -> Lines:
    for each in view["differences"]:
        yield from _titled(
            each["subject"], [f"model:   {each['model']}", f"runtime: {each['runtime']}"]
        )


def actions(views: Sequence[ActionView]) -> Lines:
    for number, action in enumerate(views, 1):
        yield f"{number:>4}  {action['id']}" + "  (the rules forbid it)" * action["is_forbidden"]


def worker(view: WorkerView) -> Lines:
    yield f"worker {view['worker']} is {view['status']}"
    announcements = [
        f"from worker {each['sender']}: {', '.join(map(_change, each['changes']))}"
        for each in view["announcements"]
    ]
    more = view["more_announcements"]
    sections = {
        "to feed": view["unfed"],
        "messages": [
            f"{each['records']} for {each['text']}, from worker {each['sender']}{_new(each)}"
            for each in view["messages"]
        ],
        "capabilities": [f"{c['count']} of {c['text']}{_new(c)}" for c in view["capabilities"]],
        "notifications": [
            f"{n['stage']} at {n['time']} {'is enabled' if n['is_enabled'] else 'waits'}{_new(n)}"
            for n in view["notifications"]
        ],
        "frontiers": [
            f"{f['stage']}.in{f['port']}: {_set(f['times'])}"
            + f", truly {_set(f['true_times'])}" * (f["times"] != f["true_times"])
            + _new(f)
            for f in view["frontiers"]
        ],
        "state": [
            f"{each['stage']}.{line}{_new(each)}"
            for each in view["vertices"]
            for line in each["state"]
        ],
        "unsent": [_change(each) + _new(each) for each in view["unsent"]],
        "to learn": announcements + [f"and {more} more"] * bool(more),
        "counts (its own, true)": [
            f"{c['count']:>2} {c['true_count']:>2}  {c['text']}{_new(c)}" for c in view["counts"]
        ],
    }
    for title, lines in sections.items():
        yield from _indented(_titled(title, lines))


def outputs(view: View) -> Lines:
    for each in view["outputs"]:
        yield f"{each['output']}, epoch {each['epoch']}, {each['status']}: {each['records']}"


def checkpoints(view: View) -> Lines:
    state = view["checkpoint"]
    if not state["is_on"]:
        yield "Checkpoints are off. The first crash or checkpoint switches them on."
        return
    yield f"commits: {state['commits']}, crashes: {state['crashes']}"
    groups = {"paused": state["paused"], "saved": state["saved"], "down": state["down"]}
    yield from (f"{title}: {_set(map(str, each))}" for title, each in groups.items() if each)
    if state["owes_output"]:
        yield "The last checkpoint's output may be unpublished."
    for number, image in enumerate(state["durable"]):
        yield from _titled(f"worker {number}'s durable image", image)


def waiting(notification: NotificationView) -> Lines:
    yield f"{notification['id']} waits:"
    yield from _indented(notification["reasons"])
    for blocker in notification["blockers"]:
        yield f"  for {blocker['text']}: {blocker['explanation']}"
        hops = [hop["text"] for hop in blocker["path"][1:] if hop["edge"]]
        yield from (f"    -> {hop}" for hop in hops)


def changes(views: Iterable[ChangeView]) -> Lines:
    for each in views:
        lines = [f"out: {x}" for x in each["removed"]] + [f"in:  {x}" for x in each["added"]]
        yield from _titled(each["cell"], lines or ["changed in a part that is not shown"])


def rule(view: RuleView) -> Lines:
    yield from textwrap.wrap(f"{view['name']}: {view['prose']}", _WIDTH, subsequent_indent="  ")
    values = [f"{each['name']} = {'; '.join(each['lines'])}" for each in view["values"]]
    guards = [each["text"] + "  (FALSE)" * (not each["holds"]) for each in view["guards"]]
    yield from _titled("where", values)
    yield from _titled("guards", guards)
    yield from _titled("updates", list(changes(view["updates"])))


def branches(views: Iterable[BranchView]) -> Lines:
    for each in views:
        origin = f"after step {each['leaves_after']}" if each["branch"] else "from the start"
        first = f": {each['first']}" if each["first"] else ""
        mark = "*" if each["is_current"] else " "
        yield f"{mark}{each['branch']:>3}  {counted(each['steps'], 'step')}; {origin}{first}"


def named(views: Sequence[NamedView]) -> Lines:
    width = max((len(each["name"]) for each in views), default=0)
    yield from (f"{each['name']:<{width}}  {each['description']}" for each in views)


def _titled(title: str, lines: Sequence[str]) -> Lines:
    if lines:
        yield f"{title}:"
        yield from _indented(lines)


def _indented(lines: Iterable[str]) -> Lines:
    return (f"  {line}" for line in lines)


def _change(count: CountView) -> str:
    return f"{count['count']:+} of {count['text']}"


def _set(members: Iterable[str]) -> str:
    return "{" + ", ".join(members) + "}"


def _new(view: Mapping[str, object]) -> str:
    return " *" if view["is_new"] else ""
