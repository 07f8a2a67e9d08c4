from queue import SimpleQueue

from pointstamp.errors import JobError, LinkLostError, WorkerLostError
from pointstamp.nodes.verdict import News, await_verdict


def verdict(*stories):
    news = SimpleQueue()
    for story in stories:
        news.put(story)
    error, node = await_verdict(news)
    return str(error), node


def quarrel(one, other):
    return News(LinkLostError(f"{one} cannot reach {other}"), (one, other))


def test_a_cause_goes_before_the_broken_links_that_were_heard_of_first():
    assert verdict(News(LinkLostError("link")), News(JobError("cause"))) == ("cause", None)
    assert verdict(quarrel(2, 1), News(WorkerLostError("silent"), (1,))) == ("silent", 1)


def test_a_broken_link_alone_costs_no_node():
    assert verdict(News(LinkLostError("link"))) == ("link", None)


def test_the_node_that_most_others_cannot_reach_is_left_out():
    assert verdict(quarrel(3, 0), quarrel(0, 2), quarrel(0, 3)) == ("3 cannot reach 0", 0)
