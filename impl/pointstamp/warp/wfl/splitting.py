"""`to_splits`: a flow's rows as files for training, validation and testing."""

from pointstamp.warp.catalogue import named_path
from pointstamp.warp.learning.splits import SPLITS
from pointstamp.warp.wfl.calls import applied
from pointstamp.warp.wfl.evaluation import Formula
from pointstamp.warp.wfl.flows import Filtered
from pointstamp.warp.wfl.invocation import Invocation
from pointstamp.warp.wfl.library import LIBRARY
from pointstamp.warp.wfl.signatures import FLOAT, TEXT
from pointstamp.warp.wfl.terms import Constant, Term


def to_splits(call: Invocation) -> Term:
    call.expect(2, 4, '"folder", p => p.trip, 0.8, 0.1')
    name, key = call.constant(0, TEXT), call.formula(1)
    shares = [Constant.of(call.constant(index, FLOAT)) for index in range(2, len(call.arguments))]
    split = applied(LIBRARY["split_of"], [key.body, *shares], call.span)
    host, folder = call.compiler.host, named_path(name)
    rows = {}
    for each in SPLITS:
        is_in_split = applied(LIBRARY["=="], [split, Constant.of(each)], call.span)
        plan = Filtered(call.flow, Formula(key.row, is_in_split)).plan()
        rows[each] = host.export(plan, folder / f"{each}.parquet", "parquet", makes_folder=True)
    return Constant.of(rows)
