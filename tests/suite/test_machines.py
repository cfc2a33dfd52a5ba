"""--on, against two real sshd and two real slurmd."""

import hashlib
import json
import os
import signal
import sys

import models
import onnx
import pytest
import servers
import stages
from processes import wait_until
from support import BRIEF, PROGRAM, measure

pytestmark = pytest.mark.slow

ODD = '-it\'s "$(touch x)" `b`; é.onnx'
FEW = {"warmup": 1, "iterations": 3, "repeats": 1}
# Its tag finds its process.
ENDLESS = {"warmup": "1h", "tag": "endless=1"}


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    with servers.network(tmp_path_factory.mktemp("net")) as made:
        for name, port in ("one", 2201), ("two", 2202):
            made.start_sshd(name, port)
        # The other has to be sent the program.
        (made.folder / "two/bin/infermeter").symlink_to(PROGRAM)
        yield made


@pytest.fixture(scope="module")
def nodes(net):
    return net.start_slurm()


def start(net, folder, *words):
    return net.start(PROGRAM, words[0], "--export-json=-", *words[1:], cwd=folder)


def finish(process, code=0):
    output, errors = process.communicate(timeout=120)
    assert process.returncode == code, errors
    return json.loads(output), errors


def write_suite(folder, *runs):
    models.unary(folder / "a.onnx")
    models.unary(folder / ODD, "Neg")
    runs = [{"targets": ["a.onnx"], **run} for run in runs]
    (folder / "suite.json").write_text(json.dumps({"settings": FEW, "runs": runs}))


def statuses(result):
    return {
        result["sources"][result["groups"][c["group"]]["source"]]["file"]: c["status"]
        for c in result["cases"]
    }


def stored(net, host):
    return {p.name: p.stat().st_ino for p in net.folder.glob(f"{host}/.cache/infermeter/files/*")}


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def measuring(net, count):
    """The endless runs, once that many have a worker."""

    def runs():
        found = [pid for pid in net.running("--tag=endless") if servers.children(pid)]
        return len(found) >= count and len(net.running("infermeter-worker")) >= count and found

    return wait_until(runs)


def wait_until_clean(net):
    wait_until(lambda: not net.running("infermeter") and not list(net.folder.rglob("run.*")))


def test_a_suite_runs_on_two_hosts_with_its_files_and_its_text(net, tmp_path):
    folder = tmp_path / "a b"
    folder.mkdir()
    heavy = onnx.load(models.dense(tmp_path / "heavy.onnx", 32, 2))
    onnx.save(heavy, tmp_path / "heavy.onnx", save_as_external_data=True, location="weights")
    stages.dense(folder / "dense.onnx")
    manifest = stages.manifest(folder, [{"model": "dense.onnx"}])
    write_suite(
        folder,
        {"name": "-pair 'x'", "targets": ["a.onnx", ODD], "settings": {"tag": {"-k": ODD}}},
        {"name": "outside", "targets": ["../heavy.onnx", str(tmp_path / "heavy.onnx")]},
        {"name": "chain", "command": "pipeline", "targets": [manifest.name]},
    )
    result, printed = finish(start(net, folder, "suite", "suite.json", "--on=ssh://one,two"))
    here = measure("suite", "suite.json", cwd=folder)
    for index, host in enumerate(("ssh://one", "ssh://two")):
        assert [s["on"] for s in result["sources"][index::2]] == [host] * 3
        cases = [c for c in result["cases"] if result["groups"][c["group"]]["source"] % 2 == index]
        assert [(c["id"], c["artifact"]) for c in cases] == [
            (c["id"], c["artifact"]) for c in here["cases"]
        ]
    assert result["sources"][0]["tags"] == {"-k": ODD}
    assert any(line.split()[-2:] == ["ssh://one", "ssh://two"] for line in printed.splitlines())
    assert digest(PROGRAM) in stored(net, "one")
    assert digest(PROGRAM) not in stored(net, "two")

    before = stored(net, "one")
    models.unary(folder / "a.onnx", "Abs")
    lone, _ = finish(start(net, folder, "run", "a.onnx", *BRIEF, "--on=ssh://one", "--output=f"))
    assert lone["cases"][0]["artifact"]["sha256"] == digest(folder / "a.onnx")
    assert json.loads((folder / "f").read_text())["artifact"] == "a.onnx"
    assert dict(stored(net, "one").items() - before.items()).keys() == {digest(folder / "a.onnx")}
    wait_until_clean(net)


def test_a_host_that_dies_or_is_not_there_fails_only_its_runs(net, tmp_path):
    doomed = net.start_sshd("doomed", 2203)
    (net.folder / "doomed/bin/infermeter").symlink_to(PROGRAM)
    # It waits only on the doomed host.
    (tmp_path / "wait.py").write_text(
        "import os, time\ndef make():\n"
        "    if 'doomed' in os.environ['HOME']:\n"
        "        open(os.environ['HOME'] + '/waiting', 'w').close(), time.sleep(3600)\n"
        "    return lambda: None\n"
    )
    middle = {"name": "b", "targets": ["python:wait:make"], "settings": {"python": sys.executable}}
    write_suite(tmp_path, {"name": "a"}, middle, {"name": "c"})
    places = "--on=ssh://doomed,ssh://two,ssh://127.0.0.1:2299"
    process = start(net, tmp_path, "suite", "suite.json", places)
    wait_until((net.folder / "doomed/waiting").exists)
    for pid in [*servers.children(doomed), doomed]:
        os.kill(pid, signal.SIGKILL)
    result, _ = finish(process, code=1)
    assert [name for name, status in statuses(result).items() if status == "ok"] == [
        "a on ssh://doomed",
        *(f"{name} on ssh://two" for name in "abc"),
    ]
    errors = {s["file"]: s.get("error") for s in result["sources"]}
    assert "broke off" in errors["b on ssh://doomed"]
    assert "Connection refused" in errors["c on ssh://doomed"]
    assert "Connection refused" in errors["a on ssh://127.0.0.1:2299"]
    assert len(list(tmp_path.glob("suite.results/*"))) == 4
    wait_until_clean(net)


def test_a_host_of_another_architecture_needs_its_own_program(net, tmp_path):
    models.unary(tmp_path / "a.onnx")
    uname = net.folder / "one/bin/uname"
    uname.write_text("#!/bin/sh\necho Plan9 mips")
    uname.chmod(0o755)
    result, _ = finish(start(net, tmp_path, "run", "a.onnx", "--on=ssh://one"), code=1)
    uname.unlink()
    assert "it is Plan9 mips, so this program cannot be sent" in result["cases"][0]["error"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_our_own_end_leaves_nothing_running(net, nodes, tmp_path, number):
    write_suite(tmp_path, *({"name": name, "settings": ENDLESS} for name in "abc"))
    process = start(net, tmp_path, "suite", "suite.json", "--on=ssh://two,slurm")
    measuring(net, 3)
    os.kill(servers.inner(process), number)
    if number == signal.SIGINT:
        assert finish(process, code=130)[0]["interrupted"]
    wait_until_clean(net)
    wait_until(lambda: not net.run("squeue", "-h"))
    assert not list(net.folder.rglob("jobs.*"))


def test_a_partition_that_is_not_there_is_named(net, nodes, tmp_path):
    models.unary(tmp_path / "a.onnx")
    result, _ = finish(start(net, tmp_path, "run", "a.onnx", "--on=slurm:-no 'such'"), code=1)
    assert "invalid partition specified: -no 'such'" in result["cases"][0]["error"]


def test_a_node_that_dies_fails_only_its_job(net, nodes, tmp_path):
    others = [{"name": name, "targets": ["a.onnx", ODD]} for name in "bc"]
    write_suite(tmp_path, {"name": "a", "settings": ENDLESS}, *others)
    process = start(net, tmp_path, "suite", "suite.json", "--on=slurm:both")
    wait_until(lambda: len(list(tmp_path.glob("suite.results/*"))) == 2)
    (run,) = measuring(net, 1)
    node = net.run("squeue", "-h", "--states=RUNNING", "-o", "%N").strip()
    wait_until(lambda: len(net.running("slurmstepd")) == 1)
    for pid in nodes[node], *net.running("slurmstepd"), run:
        os.kill(pid, signal.SIGKILL)
    # The controller would take minutes to notice.
    net.run("scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=dead")
    result, _ = finish(process, code=1)
    assert list(statuses(result).values()) == ["failed", "ok", "ok"]
    assert len(result["comparisons"]) == 2
    wait_until_clean(net)

    write_suite(tmp_path, {"name": "a"}, *others)
    result, _ = finish(start(net, tmp_path, "suite", "suite.json", "--on=slurm:both"))
    assert result["suite"]["reused"] == 2
