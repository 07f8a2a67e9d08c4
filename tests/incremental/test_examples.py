import csv
import gzip
from collections import Counter
from random import Random

import networkx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pointstamp as ps
from pointstamp.examples import mentions
from pointstamp.examples.incremental_components import build
from pointstamp_checker.suite.incremental_oracles import changing_components, top_hashtags
from tests.incremental.forms import FORMS, in_form
from tests.simulation import in_order, simulate


@pytest.mark.slow
def test_college_messages_under_a_sliding_window_equal_networkx_at_every_epoch(data):
    source, size, window = data / "snap" / "CollegeMsg.txt.gz", 2000, 3
    lines = gzip.decompress(source.read_bytes()).decode().splitlines()
    edges = [tuple(map(int, line.split()[:2])) for line in lines]
    params = {"diffs": False, "window": window}
    result = ps.run(
        "incremental-components", {"edges": source}, workers=2, epoch_size=size, params=params
    )
    labels = Counter()
    for epoch in range(len(edges) // size + window + 1):
        for node, label, diff in result["labels"].get(epoch, []):
            labels[node, label] += diff
        graph = networkx.Graph(edges[max(0, epoch + 1 - window) * size : (epoch + 1) * size])
        parts = networkx.connected_components(graph)
        assert labels == Counter((n, least) for p in parts for least in [min(p)] for n in p), epoch
    assert not labels.total()


node = st.integers(-2, 9) | st.sampled_from([2**63 - 1, -(2**63), 2**40])
edge_change = st.tuples(node, node, st.sampled_from([1, 1, 1, 2, -1]))


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=4)
@given(
    epochs=st.lists(st.lists(edge_change, min_size=4, max_size=12), min_size=1, max_size=3),
    ranked=st.booleans(),
)
def test_generated_graphs_with_huge_and_negative_ids(form, epochs, ranked):
    inputs = {"edges": [*epochs, [(src, dst, -diff) for src, dst, diff in epochs[0]]]}
    with in_form(form):
        found = simulate(build(ranked=ranked), inputs, batch_size=5)
    assert found["labels"] == in_order(changing_components(inputs)["labels"])


ODD_GRAPHS = {
    "an empty graph": ([[], []], {}),
    "a self-loop makes a node": ([[(4, 4, 1)], [(4, 4, -1)]], {0: [(4, 4, 1)], 1: [(4, 4, -1)]}),
    "a repeated edge stays until its last copy goes": (
        [[(1, 2, 1), (1, 2, 1)], [(1, 2, -1)], [(1, 2, -1)]],
        {0: [(1, 1, 1), (2, 1, 1)], 2: [(1, 1, -1), (2, 1, -1)]},
    ),
    "a retraction of what was never there cancels its next insertion": (
        [[(1, 2, -1)], [(1, 2, 1)], [(1, 2, 1)]],
        {2: [(1, 1, 1), (2, 1, 1)]},
    ),
    "an edge is not retracted by its reverse": (
        [[(1, 2, 1)], [(2, 1, -1)]],
        {0: [(1, 1, 1), (2, 1, 1)]},
    ),
}


@pytest.mark.parametrize("form", ["rows", "columns"])
@pytest.mark.parametrize("case", ODD_GRAPHS)
def test_odd_graphs(form, case):
    epochs, expected = ODD_GRAPHS[case]
    with in_form(form):
        assert simulate(build(), {"edges": epochs})["labels"] == expected


@pytest.mark.parametrize(("ids", "edge"), [("int", (1, None, 1)), ("text", ("a", " ", 1))])
def test_an_edge_without_an_end_is_refused(ids, edge):
    with pytest.raises(ps.InputError, match=r"the edge \(.*\) lacks one of its fields"):
        simulate(build(ids), {"edges": [[edge]]})


def test_a_text_id_is_the_same_with_spaces_around_it_or_its_accents_apart():
    found = simulate(build("text", epochs=True), {"edges": [[("a", "é ", 1), ("e\u0301", "z", 1)]]})
    assert found["labels"] == {0: [(0, node, "a", 1) for node in "azé"]}


def test_text_ids_from_a_file_with_a_diff_column_to_another(tmp_path):
    path = [(f"é{n:03}", f"é{n + 1:03}", 1) for n in range(3)]
    star = [("hub", f"n{n}", 1) for n in range(400)]
    with (tmp_path / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("src", "dst", "diff"), *path, *star, ("é001", "é002", -1)])
    files = {"edges": tmp_path / "in.csv"}, {"labels": tmp_path / "out.csv"}
    ps.run("incremental-components", *files, workers=2, epoch_size=403, params={"ids": "text"})
    header, *rows = (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()
    assert header == "node,label,diff"
    first = [f"é00{n},é000,1" for n in range(4)] + [f"n{n},hub,1" for n in range(400)]
    assert sorted(rows[:-4]) == sorted([*first, "hub,hub,1"])
    assert sorted(rows[-4:]) == ["é002,é000,-1", "é002,é002,1", "é003,é000,-1", "é003,é002,1"]


@pytest.mark.parametrize("form", ["rows", "mixed"])
def test_the_top_hashtag_of_each_component(form):
    chance, users = Random(1), [f"user{n}" for n in range(25)]

    def tweet():
        words = [f"@{chance.choice(users)}", *(f"#{tag}" for tag in chance.choices("abcd", k=2))]
        return chance.choice(users), " ".join(chance.sample(words, chance.randrange(4)))

    inputs = {
        "tweets": [[tweet() for _ in range(8)] for _ in range(6)],
        "fresh": [[(user,) for user in users]] * 6,
        "stale": [[(user,) for user in chance.choices(users, k=20)] for _ in range(5)],
    }
    with in_form(form):
        found = simulate(mentions.flow, inputs, batch_size=8)
    assert found == {name: in_order(epochs) for name, epochs in top_hashtags(inputs).items()}


TWEETS = {
    "case": ([("Al", "#Tea #TEA #jam")], "tea"),
    "an address is no mention": ([("al", "to me@bo"), ("bo", "#jam")], None),
    "a link or an entity is no hashtag": ([("al", "it&#39;s at a.org/#top or a.org#end")], None),
    "punctuation": ([(" @al ", "(@BO)"), ("bo", "I like #jam, really")], "jam"),
    "accents": ([("al", "#cafe\u0301 #café #bar")], "café"),
    "vowel marks": ([("al", "#हिन्दी")], "हिन्दी"),
    "no text": ([("al", None)], None),
}


@pytest.mark.parametrize("case", TWEETS)
def test_tweets_as_people_write_them(case):
    tweets, hashtag = TWEETS[case]
    found = simulate(mentions.flow, {"tweets": [tweets], "fresh": [[("AL",)]], "stale": []})
    assert found["fresh-answers"] == {0: [("AL", hashtag)]}


def test_a_stale_query_does_not_wait_for_the_open_epoch_and_a_fresh_one_does():
    with ps.start("mentions", workers=2) as job:
        tweets, fresh, stale = map(job.input, ("tweets", "fresh", "stale"))
        tweets.send_epoch([("al", "#tea"), ("bo", "#jam #jam")])
        tweets.send_batch([("bo", "hello @al!")])
        fresh.advance()
        fresh.send_epoch(["al"])
        stale.send_epoch(["al"])
        assert job.probe("stale-answers").wait(0, timeout=60)
        assert not job.probe("fresh-answers").passed(1)
        result = job.close()
    assert result["stale-answers"] == {0: [("al", "tea")]}
    assert result["fresh-answers"] == {1: [("al", "jam")]}
