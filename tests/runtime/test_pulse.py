import os
import signal
import subprocess
import sys
import time

import pytest

from pointstamp.runtime.pulse import Patience, Watch


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a process computes")
def test_a_silent_worker_that_computes_is_in_a_callback_and_a_stopped_one_is_not():
    def verdict(process):
        watch = Watch({0: process.pid}, Patience(silence=0.3, step=1.5))
        while not (found := watch.find_hung()):
            time.sleep(0.1)
        return found

    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            assert "in one callback" in verdict(process)
            os.kill(process.pid, signal.SIGSTOP)
            assert "no sign of life" in verdict(process)
        finally:
            process.kill()
