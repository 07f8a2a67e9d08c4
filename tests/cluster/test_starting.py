"""What cannot run on a cluster fails at the start, with the cause, and touches no output."""

import signal
import sys

import pytest

from tests.cluster.jobs import Command


def refusal(testbed, folder, *arguments, lines="lines.txt"):
    (folder / "lines.txt").write_text("to be or not to be\n")
    (folder / "counts.csv").write_text("precious\n")
    common = "run", "wordcount", f"--input=lines={lines}", "--output=counts=counts.csv"
    with Command(testbed, folder, *common, *arguments) as job:
        assert job.status() == 2, job.errors
    assert (folder / "counts.csv").read_text() == "precious\n"
    assert "Traceback" not in job.errors
    return " ".join(job.errors.split())


@pytest.mark.parametrize(
    ("host", "cause"), [("head", "Connection refused"), ("storage", "timed out")]
)
def test_an_unreachable_cluster(testbed, folder, host, cause):
    testbed.hosts["storage"].cut_off()
    address = f"{testbed.hosts[host].address}:6380"
    message = refusal(testbed, folder, f"--ray={address}")
    assert f"no Ray cluster can be reached at {address}: {cause}" in message


def test_a_command_on_a_machine_that_is_no_node(testbed, folder):
    (folder / "lines.txt").write_text("a\n")
    outsider = testbed.hosts["storage"]
    command = "pointstamp", "run", "wordcount", "--input=lines=lines.txt", "--ray", testbed.address
    ended = outsider.run(*command, cwd=folder, env=testbed.environment(outsider), check=False)
    assert ended.returncode == 2, ended.stderr
    assert "this machine is not one of its nodes" in ended.stderr


def test_too_few_cpus(testbed, folder):
    message = refusal(testbed, folder, "--ray=auto", "--workers=20", "--ray-wait=1")
    assert "20 workers need a CPU each, and the cluster has" in message


def test_a_checkpoint_folder_that_only_the_head_has(testbed, folder):
    state = testbed.local / "state"
    message = refusal(testbed, folder, "--ray=auto", "--workers=3", f"--checkpoint-dir={state}")
    assert f"cannot see the checkpoints in {state}" in message
    assert not list((testbed.head.home / "local" / "state").iterdir())


def test_an_input_that_is_another_file_on_another_node(testbed, folder):
    for name, host in testbed.hosts.items():
        (host.home / "local" / "lines.txt").write_text(f"from the {name}\n")
    lines = testbed.local / "lines.txt"
    message = refusal(testbed, folder, "--ray=auto", "--workers=3", lines=lines)
    assert f"the input {lines} is another file there" in message


JOINED = """
import sys, ray, pointstamp as ps

ray.init(sys.argv[1], runtime_env={"env_vars": {"PYTHONPATH": sys.argv[2]}})
try:
    ps.run("wordcount", {"lines": [["a"]]}, ray=sys.argv[1])
except ps.InputError as error:
    print(error)
"""


def test_a_node_with_another_version_in_a_program_that_has_joined_ray(testbed, folder):
    record = folder / "elsewhere" / "pyarrow-18.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Name: pyarrow\nVersion: 18.0\n")
    arguments = "-c", JOINED, testbed.address, record.parent
    with Command(testbed, folder, *arguments, program=sys.executable) as job:
        assert job.status() == 0, job.errors
    assert "it has pyarrow 18.0, where this command has" in job.output


def test_sigterm_leaves_no_process_and_the_job_resumes_on_one_machine(testbed, folder):
    output = folder / "counts.csv"
    common = "run", "wordcount", "--input=lines=-", f"--output=counts={output}"
    common += "--epoch-size=1", "--checkpoint-dir=state"
    cluster = "--ray=auto", "--workers=2", "--placement=pack", "--node-timeout=20"
    with Command(testbed, folder, *common, *cluster) as job:
        job.feed("a a\n")
        job.until(lambda: output.exists() and "a,2" in output.read_text())
        assert sorted(len(testbed.workers_on(host)) for host in testbed.hosts.values())[-1] == 2
        job.process.send_signal(signal.SIGTERM)
        assert job.process.wait(60) == 143, job.errors
    testbed.await_no_job()
    with Command(testbed, folder, *common) as job:
        job.feed("b\n")
        assert job.status() == 0, job.errors
    assert output.read_text().split() == ["word,count", "a,2", "b,1"]
