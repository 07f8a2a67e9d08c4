"""Label each node with the least id in its connected component, for each epoch's edges.

This is union-find by messages. A message is a *link* ``(node, other)``, which says that the two
are connected, and goes to the worker that owns `node`. In each round:

- A node takes the least id that it has heard of as its label.
- It links every greater candidate, its old label included, to the new label. So nothing that it
  knew is lost.
- If its label changed, it *follows* that label: it sends the label a link to itself.
- A node that is not its own label passes its followers on to that label.

Following halves every chain of labels each time round, so that even a long path takes few rounds.
When no link is left, every label is a node that kept its own id: the least of its component.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

import pointstamp as ps

Ids = NDArray[np.int64]
LINKS, LABELS = 0, 1


def as_links(edges: pa.RecordBatch) -> dict[str, Ids]:
    if edges["src"].null_count or edges["dst"].null_count:
        raise ps.InputError("input 'edges': an edge lacks its src or dst")
    src, dst = edges["src"].to_numpy(), edges["dst"].to_numpy()
    return {"node": np.maximum(src, dst), "other": np.minimum(src, dst)}


class UnionFind(ps.Vertex):
    """Keeps one row for each node: its id, its label, and in a second table its followers."""

    wants_arrow = True

    def on_batch(self, port: int, batch: pa.RecordBatch, time: ps.Time) -> None:
        self.context.column_state("links", ["node"], time).append(batch)
        self.notify_at(time)
        self.notify_at(time.end_of_loop())

    def on_notify(self, time: ps.Time) -> None:
        if time == time.end_of_loop():
            for labels in self.context.column_state("labels", ["node"], time):
                self.send_batch(LABELS, labels, time)
        else:
            self.send_batch(LINKS, self.take_round(time), time)
        self.context.discard_state(time)

    def take_round(self, time: ps.Time) -> pa.RecordBatch:
        end = time.end_of_loop()
        known, known_labels = self.take("labels", end)
        node, other = self.take("links", time)
        leader, follower = self.take("followers", end)

        # Number the nodes densely. Those that are already known keep their places.
        encoded = pc.dictionary_encode(pa.array(np.concatenate([known, node, leader])))
        ids, places = encoded.dictionary.to_numpy(), encoded.indices.to_numpy()[len(known) :]
        other = np.concatenate([other, follower])
        old = np.concatenate([known_labels, ids[len(known) :]])
        new = old.copy()
        np.minimum.at(new, places, other)

        node, label = ids[places], new[places]
        waits = (other > node) & (label == node)
        passed_on = (other != node) & (other != label) & ~waits
        changed = new != old
        outgrown = changed & (old != ids)
        self.keep("labels", end, node=ids, label=new)
        self.keep("followers", end, node=node[waits], other=other[waits])

        links = pa.table(
            {
                "node": np.concatenate([other[passed_on], old[outgrown], new[changed]]),
                "other": np.concatenate([label[passed_on], new[outgrown], ids[changed]]),
            }
        )
        distinct = links.group_by(["node", "other"], use_threads=False).aggregate([])
        return pa.record_batch(
            {name: distinct[name].combine_chunks() for name in ("node", "other")}
        )

    def take(self, table: str, time: ps.Time) -> tuple[Ids, Ids]:
        """Remove a table's rows, and return its two columns."""
        batches = self.context.column_state(table, ["node"], time)
        first, second = (
            np.concatenate([np.empty(0, np.int64), *(batch[i].to_numpy() for batch in batches)])
            for i in (0, 1)
        )
        batches.clear()
        return first, second

    def keep(self, table: str, time: ps.Time, **columns: Ids) -> None:
        self.context.column_state(table, ["node"], time).append(pa.record_batch(columns))


def unite(links: ps.ColumnStream) -> tuple[ps.ColumnStream, ps.ColumnStream]:
    again, labels = links.exchange("node").apply(UnionFind, outputs=2)
    return again, labels


flow = ps.Dataflow()
edges = flow.input(
    "edges", columns={"src": int, "dst": int}, sample=[[(2, 3), (1, 3), (7, 8)], [(5, 4)]]
)
labels = edges.to_columns().map_batches(as_links).iterate(unite)
labels.output("labels", columns=["node", "label"])
