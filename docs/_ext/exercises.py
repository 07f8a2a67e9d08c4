"""Short runs of the code that the running example does not reach."""

from random import Random

import pointstamp as ps
from pointstamp.eventtime.computation import Alarm, Computation, Timer
from pointstamp.eventtime.forms import Record
from pointstamp.river.flows import from_text
from pointstamp.streams.messages import Floor, Parcel
from pointstamp.streams.receiver import Applied, Receiver
from pointstamp.streams.sender import Outstanding, Sender
from pointstamp_checker.bench import Bench, Conditions
from pointstamp_checker.choosers import no_preference
from pointstamp_checker.drills import nodes
from pointstamp_checker.scenario import users_scenario
from pointstamp_checker.schedule import Setting
from pointstamp_checker.strategies.drilling import scenario_of


class Reminder(Computation):
    in_order = True

    def on_record(self, record: Record) -> None:
        self.set_timer("soon", record.timestamp + 1)

    def on_timer(self, timer: Timer) -> None:
        self.set_alarm("now", self.now)

    def on_alarm(self, alarm: Alarm) -> None:
        self.produce(alarm.tag)


def keep_event_time() -> None:
    flow = ps.Dataflow()
    both = flow.events("left", time=int).concat(flow.events("right", time=int))
    both.key_by(bool).compute(Reminder()).output("reminders")
    scenario = users_scenario(flow, 1, None, {}, {"left": [[1], [3]], "right": [[2]]}, None)
    Bench(scenario, Conditions(frozenset())).run(Setting(), no_preference, lock_step=False)


def answer_a_query() -> None:
    flow = from_text("s : {n : int} stream; select istream(*) from s[range 1]", "cql")
    scenario = users_scenario(flow, 1, None, {}, {"s": [[(1, 7)], [(2, 7)]]}, None)
    Bench(scenario, Conditions(frozenset())).run(Setting(), no_preference, lock_step=False)


def cross_nodes() -> None:
    nodes.NodesDrill(scenario_of(nodes.halving, 2).program(Setting())).finish(Random(0))


def deliver_a_production() -> None:
    sender = Sender(run=1, is_weak=False, saved=Outstanding(), spooled=None)
    receiver = Receiver(drops_duplicates=True, saved=Applied())
    sender.connect("consumer")
    sender.produce(Parcel())
    sender.seal(sender.outstanding().last)
    for message in sender.due("consumer", now=0):
        if isinstance(message, Floor):
            receiver.hear(message)
        else:
            receiver.receive(message)
    receiver.secure(receiver.applied())
    sender.hear("consumer", receiver.take_acknowledgement() or 0)
    sender.release(["consumer"])
