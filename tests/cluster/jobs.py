"""The `pointstamp` command, run on the head of a testbed."""

import json
import subprocess
import time
from contextlib import suppress


class Command:
    """A context manager, which leaves nothing running."""

    def __init__(self, testbed, folder, *arguments, program="pointstamp"):
        self._files = folder / "stdout", folder / "stderr"
        with self._files[0].open("w") as stdout, self._files[1].open("w") as stderr:
            streams = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": stderr}
            self.process = testbed.on_head(program, *arguments, cwd=folder, **streams)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        with suppress(BrokenPipeError):
            self.process.stdin.close()

    @property
    def output(self):
        return self._files[0].read_text()

    @property
    def errors(self):
        return self._files[1].read_text()

    def feed(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def until(self, condition, seconds=120):
        deadline = time.monotonic() + seconds
        while not condition():
            assert self.process.poll() is None, self.errors
            assert time.monotonic() < deadline, self.errors
            time.sleep(0.02)

    def status(self, seconds=180):
        self.process.stdin.close()
        return self.process.wait(seconds)

    def figures(self):
        """What `--json` prints, once the command has succeeded."""
        assert self.status() == 0, self.errors
        return json.loads(self.output)
