"""Plans: a query's operators, before they have queues, variables and annotations."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pointstamp.river import templates
from pointstamp.river.cql.costs import FREE, Cost
from pointstamp.river.cql.periods import Period
from pointstamp.river.program import Function, Keys
from pointstamp.syntax.source import Span

NO_STATE: Any = object()


@dataclass(frozen=True, eq=False)
class Step:
    """An operator. Without a function, it is the input of its name."""

    name: str
    statement: str = ""
    function: Function | None = None
    inputs: tuple["Step", ...] = ()
    variables: dict[str, Any] = field(default_factory=dict)
    keys: Keys | None = None
    """With no fields, its state cannot be divided. With None, dividing it would gain nothing."""
    cost: Cost = FREE
    is_summary: bool = False
    """Whether its rows are those of groups, so that a join finds few of them for a key."""
    is_costly: bool = False
    """Whether a row is likely to cost it more than sending that row to another worker does."""
    keeps_input_order: bool = False
    """Whether the rows of an instant are in the order of one input."""
    span: Span | None = None


class Plan:
    """Steps, each after its inputs."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._statement = ""
        self._span: Span | None = None
        self._uses: Counter[str] = Counter()

    def begin(self, statement: str, span: Span) -> None:
        """The next steps are this statement's."""
        self._statement, self._span = statement, span

    def add(
        self,
        kind: str,
        work: Callable[..., Period],
        inputs: Sequence[Step],
        state: Any = NO_STATE,
        **properties: Any,
    ) -> Step:
        """`work` is given the state, if there is any, and then a period of each input."""
        name = f"{self._statement}.{kind}"
        self._uses[name] += 1
        if self._uses[name] > 1:
            name += f".{self._uses[name]}"
        variables = {} if state is NO_STATE else {f"{name}.state": state}
        if len(inputs) > 1:
            function = templates.zipping(work)
            variables = {f"{name}.waiting": templates.no_items(len(inputs)), **variables}
        else:
            function = templates.stepping(work) if variables else templates.mapping(work)
        step = Step(
            name, self._statement, function, tuple(inputs), variables, span=self._span, **properties
        )
        self.steps.append(step)
        return step
