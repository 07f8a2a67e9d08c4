import pytest

from pointstamp.warp.wfl.completion import complete


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("roads|", ["roads"]),
        ('fdb("|', ["points", "roads"]),
        ('fdb("r|").limit(1)', ["roads"]),
        ("points.so|", ["sort_asc", "sort_desc"]),
        ("points.find(spe|", ["speed"]),
        ("points.find(n BETWEEN spe|", ["speed"]),
        ("points.map(p => {a: p.lo|", ["loc", "lon"]),
        ("points.map(p => if (p.ok) p.car.|", ["make", "seats"]),
        ("points.map(p => {\n s = p.stops # (\n s.|})", ["id", "wait"]),
        ("points.aggregate(trip, {mean: avg(speed)})\n  .sort_desc(p => p.|", ["mean", "trip"]),
        ("points.aggregate(p => p.tr|", ["trip"]),
        ("points.join(roads, p => p.ro|", ["road"]),
        ("points.join(roads, road, r => r.|", ["id", "length", "name"]),
        ("points.sub_flow(p => roads.find(id == p.ro|", ["road"]),
        ("points.map(p => p.trip.upp|", ["upper"]),
        ("points.map(is_week|", ["is_weekday"]),
        ("points.find(speed BETW|", ["BETWEEN"]),
        ('points.find(trip == "r|', ["red", "rose"]),
        ("points.filter(p => p.car.make IN ['a', '|", ["a", "b"]),
        ('points.find(note.has_words("s|', ["slow"]),
        ("points.collect().save('x'); roads.collect().map(r => r.na|", ["name"]),
        ("points # .so|", []),
    ],
)
def test_choices(wfl, text, expected):
    cursor = text.index("|")
    start, choices = complete(wfl, text.replace("|", ""), cursor)
    assert choices == expected
    assert all(choice.startswith(text[start:cursor]) for choice in choices)
    assert wfl.host.plans == wfl.host.written == []
