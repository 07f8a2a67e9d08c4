"""How the checkpoints here were made, in a copy of this folder. They must never be made again."""

import os
import time
from contextlib import suppress

import pointstamp as ps

if __name__ == "__main__":
    os.environ["HOLD"] = "yes"
    for mode in ("snapshot", "log"):
        os.makedirs(mode)  # noqa: PTH103
        outputs = {name: f"{mode}/{name}.csv" for name in ("rounds", "totals", "counts")}
        options = {"checkpoint_dir": f"{mode}/checkpoints", "checkpoint_mode": mode}
        job = ps.start(
            "flow.py",
            {"numbers": "numbers.csv"},
            outputs,
            workers=2,
            epoch_size=2,
            checkpoint_every=0.2,
            **options,
        )
        with suppress(KeyboardInterrupt), job:
            job.input("extras").send_epoch([10])
            job.probe("totals").wait(0)
            job.input("extras").send(11)
            time.sleep(1)
            raise KeyboardInterrupt
