from xml.etree import ElementTree

from IPython.core.formatters import DisplayFormatter

import pointstamp as ps
from pointstamp_checker import Explorer


def displayed(thing):
    return DisplayFormatter().format(thing)[0]


def test_a_flow_is_drawn_at_each_stage_of_its_building_and_can_still_grow():
    flow = ps.Dataflow()
    assert set(displayed(flow)) == {"text/plain"}
    numbers = flow.input("in", sample=[[1]])
    displayed(flow)
    numbers.distinct(name="<b>once</b>").output("out")
    picture = ElementTree.fromstring(displayed(flow)["image/svg+xml"])
    names = {each.text for each in picture.findall(".//{*}text")}
    assert names == {"input(in)", "<b>once</b>", "output(out)"}
    assert ps.run(flow, {"in": [[2, 2]]})["out"] == {0: [2]}


def test_an_explorer_is_shown_in_a_frame_that_cannot_reach_the_notebook():
    assert 'sandbox="allow-scripts"' in displayed(Explorer("even-min"))["text/html"]
