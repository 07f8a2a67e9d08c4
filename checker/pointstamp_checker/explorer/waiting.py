"""Why a notification is not enabled."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

from pointstamp.support.wording import counted
from pointstamp_checker.explorer.frames import Frame
from pointstamp_checker.explorer.naming import id_of
from pointstamp_checker.explorer.paths import Paths, point_view
from pointstamp_checker.explorer.rule_views import written
from pointstamp_checker.explorer.views import BlockerView, NotificationView
from pointstamp_model import State
from pointstamp_model.compile import Compiler
from pointstamp_spec import rules
from pointstamp_spec.actions import Notify
from pointstamp_spec.pointstamps import Claim, Pointstamp
from pointstamp_spec.time import Time

_MOST_OF_ONE = 4
_MOST_OF_A_WORKER = 16
"""How many blockers a view lists. Hundreds of notifications may wait, each for dozens."""


def requests_of(state: State, worker: int) -> tuple[Notify, ...]:
    return _requests(state.read(rules.claims, worker), worker)


@lru_cache(256)
def _requests(claims: frozenset[Claim], worker: int) -> tuple[Notify, ...]:
    asked = {(claim.stage, claim.guarantee) for claim in claims if claim.guarantee}
    in_order = sorted(asked, key=lambda request: (request[0], *request[1]))
    return tuple(Notify(worker, stage, time) for stage, time in in_order)


class Waiting:
    """The requested notifications of one frame."""

    def __init__(self, paths: Paths, frame: Frame, before: State) -> None:
        assert frame.state is not None
        self._paths, self._model = paths, paths.model
        self._state, self._before = frame.state, before
        self._enabled = set(frame.enabled)
        self._has_failed = frame.has_failed
        self._workers = range(self._model.program.workers)
        self._explanations: dict[tuple[int, Pointstamp], str] = {}
        self._asked: defaultdict[tuple[int, str], list[Time]] = defaultdict(list)
        for request in (each for w in self._workers for each in requests_of(self._state, w)):
            self._asked[request.worker, request.stage].append(request.time)
        self.true_counts = self._model.true_counts(self._state)

    def notifications(self, worker: int) -> list[NotificationView]:
        """Each with a few of its blockers, of which the earliest times get theirs first."""
        requests, earlier = requests_of(self._state, worker), set(requests_of(self._before, worker))
        causes = self._paths.numbered(self._state.read(rules.view, worker))
        share = min(max(_MOST_OF_A_WORKER // max(len(requests), 1), 1), _MOST_OF_ONE)
        favoured = set(sorted(requests, key=lambda each: tuple(each.time))[:_MOST_OF_A_WORKER])
        return [
            self._view(each, causes, share * (each in favoured), each not in earlier)
            for each in requests
        ]

    def in_full(self, request: Notify) -> NotificationView:
        causes = self._paths.numbered(self._state.read(rules.view, request.worker))
        is_new = request not in requests_of(self._before, request.worker)
        return self._view(request, causes, len(causes), is_new)

    def _view(
        self, request: Notify, causes: dict[int, Pointstamp], most: int, is_new: bool
    ) -> NotificationView:
        stage, time, is_enabled = request.stage, request.time, request in self._enabled
        blocking = set() if is_enabled else self._paths.reaching(causes, stage, time)
        nearest = sorted(
            [causes[number] for number in blocking] if most else [],
            key=lambda x: (self._paths.distance(x, stage, time), x.location, *x.time),
        )
        shown = [self._blocker(request, cause) for cause in nearest[:most]]
        return NotificationView(
            id=id_of(request),
            worker=request.worker,
            stage=stage,
            time=str(time),
            is_enabled=is_enabled,
            is_new=is_new,
            reasons=[] if is_enabled else self._reasons(request, bool(blocking)),
            blockers=shown,
            more_blockers=len(blocking) - len(shown),
        )

    def _reasons(self, request: Notify, is_blocked: bool) -> list[str]:
        state, stage, reasons = self._state, request.stage, []
        if self._has_failed:
            reasons.append("the run has failed")
        if down := state.read(rules.down):
            reasons.append(f"worker {min(down)} has yet to recover")
        if request.worker in state.read(rules.paused):
            reasons.append(f"worker {request.worker} has paused for a checkpoint")
        if sooner := [time for time in self._asked[request.worker, stage] if time < request.time]:
            reasons.append(f"{stage} is to be notified at {sooner[0]} first")
        if self._model.rules[Notify] is not rules.NOTIFY:
            reasons += self._false_guards(request)
        elif not reasons and not is_blocked:
            reasons.append("the rules allow it, but the runtime does not offer it")
        return reasons

    def _false_guards(self, request: Notify) -> Iterator[str]:
        rule = self._model.rules[Notify]
        bindings = {each.name: getattr(request, each.name) for each in rule.parameters}
        for guard in rule.guards:
            if guard not in rules.NOTIFY.guards:
                try:
                    holds = self._compiler.term(guard)(self._state, bindings)
                except Exception:
                    holds = False
                yield from [] if holds else [f"a changed guard is false: {written(guard)}"]

    @cached_property
    def _compiler(self) -> Compiler:
        return Compiler(self._model.order, len(self._workers))

    def _blocker(self, request: Notify, cause: Pointstamp) -> BlockerView:
        worker, true_count = request.worker, self.true_counts[cause]
        if (worker, cause) not in self._explanations:
            told = self._holders(cause) if true_count > 0 else self._news(worker, cause)
            self._explanations[worker, cause] = told
        return {
            **point_view(cause),
            "count": self._state.read(rules.view, worker)[cause],
            "true_count": true_count,
            "is_real": true_count > 0,
            "explanation": self._explanations[worker, cause],
            "path": self._paths.path(cause, request.stage, request.time),
        }

    def _holders(self, cause: Pointstamp) -> str:
        if cause.location.side == "out":
            holders = [w for w in self._workers if self._state.read(rules.held, w)[cause] > 0]
            return f"a capability held by {_workers(holders)}"
        messages = [m for m in self._state.read(rules.network) if m.pointstamp == cause]
        receivers = sorted({message.channel.receiver for message in messages})
        return f"{counted(len(messages), 'message')} on the way to {_workers(receivers)}"

    def _news(self, worker: int, cause: Pointstamp) -> str:
        read = self._state.read
        silent = [w for w in self._workers if read(rules.unsent, w)[cause] < 0]
        unheard = [
            sender
            for sender in self._workers
            if any(changes[cause] < 0 for changes in read(rules.announced, sender, worker))
        ]
        steps = [f"{_workers(silent)} must flush"] if silent else []
        steps += [f"worker {worker} must learn from {_workers(unheard)}"] if unheard else []
        return f"gone, but {' and '.join(steps) or 'nobody is going to say so'}"


def _workers(numbers: list[int]) -> str:
    return f"worker{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
