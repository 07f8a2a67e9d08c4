"""From GPS points to a map and a model. Its argument is the folder of the three CSV files."""

import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from skl2onnx import to_onnx
from sklearn.tree import DecisionTreeRegressor

from pointstamp import warp

FILES = {"points": "points", "vertices": "road_vertices", "edges": "road_edges"}


def text_of(name):
    return Path(__file__).with_name(f"{name}.wfl").read_text()


def train():
    examples = pq.read_table("examples/train.parquet")
    features = np.array(examples["features"].to_pylist(), np.float32)
    tree = DecisionTreeRegressor(min_samples_leaf=50, random_state=0)
    tree.fit(features, examples["speed"])
    Path("speed.onnx").write_bytes(to_onnx(tree, features[:1]).SerializeToString())
    return tree


def analyse(session, folder):
    for name, file in FILES.items():
        warp.ingest(folder / f"{file}.csv.gz", name)
        session.attach(name, name)
    session.query(text_of("speeds"))
    variation = session.query(text_of("variation"))
    variation.map("variation").save("variation.html")
    session.query(text_of("examples"))
    return variation, train(), session.query(text_of("errors"))


if __name__ == "__main__":
    with warp.Session() as session:
        *_, errors = analyse(session, Path(sys.argv[1]))
        print(errors)
