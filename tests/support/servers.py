"""Real sshd and Slurm daemons on loopback, with keys and settings of their own.

They run in network and PID namespaces of their own, so they take no port of this machine, reach
nothing, and all end with the test however it ends.
"""

import contextlib
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from processes import wait_until

SEARCH = f"{os.environ['PATH']}:/usr/sbin:/sbin"
NEEDED = [
    "ssh",
    "ssh-keygen",
    "sshd",
    "sbatch",
    "slurmctld",
    "slurmd",
    "munged",
    "mungekey",
    "ip",
    "ss",
    "unshare",
    "nsenter",
]

# sshd wants /run/sshd, and Slurm an address besides 127.0.0.1.
PREPARE = """
mount -t tmpfs none /run && mkdir /run/sshd
ip link set lo up && ip address add 127.0.0.2/8 dev lo
echo ready; read line
"""

SSHD = """
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
PidFile none
StrictModes no
PasswordAuthentication no
SetEnv HOME={home} PATH={home}/bin:/usr/bin:/bin
"""

CLIENT = """
Host {name}
  HostName 127.0.0.1
  Port {port}
  IdentityFile {folder}/user
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile {folder}/known
"""

SLURM = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=1,batch_sched_delay=0
ReturnToService=2
KillWait=5
NodeName=n1 NodeHostname={host} NodeAddr=127.0.0.1 Port=7001 CPUs=1
NodeName=n2 NodeHostname={host} NodeAddr=127.0.0.1 Port=7002 CPUs=1
PartitionName=both Nodes=n1,n2 Default=YES State=UP
"""


class Network:
    """Process ids are those of this machine's own namespace."""

    def __init__(self, folder, keeper):
        self.folder = folder
        self.keeper = keeper
        self.started = []
        self.environment = {
            **{k: v for k, v in os.environ.items() if not k.startswith(("SLURM", "SBATCH"))},
            "PATH": f"{folder}/bin:{SEARCH}",
            "SLURM_CONF": f"{folder}/slurm.conf",
            "XDG_CACHE_HOME": f"{folder}/cache",
        }

    def start(self, *words, cwd="/", **options):
        enter = ["nsenter", f"--target={self.keeper}", "--net", "--mount", "--pid", f"--wd={cwd}"]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        process = subprocess.Popen([*enter, *map(str, words)], env=self.environment, **options)
        self.started.append(process)
        return process

    def run(self, *words, **options):
        return self.start(*words, **options).communicate(timeout=120)[0]

    def serve(self, name, *words):
        with (self.folder / f"{name}.log").open("w") as log:
            return inner(self.start(*words, stdout=log, stderr=log))

    def running(self, word):
        """The processes in the namespace that have the word in their command line."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (entry / "ns/pid").samefile(f"/proc/{self.keeper}/ns/pid"):
                    found += [int(entry.name)] * (word.encode() in (entry / "cmdline").read_bytes())
        return found

    def start_sshd(self, name, port):
        """Its user's home is the folder of that name. Returns its process id."""
        folder, home = self.folder, self.folder / name
        (home / "bin").mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.conf").write_text(SSHD.format(folder=folder, port=port, home=home))
        with (folder / "client").open("a") as client, (folder / "known").open("a") as known:
            client.write(CLIENT.format(name=name, port=port, folder=folder))
            known.write(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
        pid = self.serve(name, shutil.which("sshd", path=SEARCH), "-De", "-f", f"{home}.conf")
        wait_until(lambda: f":{port}" in self.run("ss", "-ltn"))
        return pid

    def start_slurm(self):
        """Returns the process id of each node's slurmd."""
        folder = self.folder
        host = socket.gethostname().partition(".")[0]
        (folder / "slurm.conf").write_text(SLURM.format(folder=folder, host=host))
        (folder / "state").mkdir()
        self.run("mungekey", "--create", f"--keyfile={folder}/munge.key")
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        self.serve("munged", "munged", "-Ff", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        self.serve("slurmctld", "slurmctld", "-D")
        wait_until(lambda: ":6817" in self.run("ss", "-ltn"))
        nodes = {node: self.serve(node, "slurmd", "-D", "-N", node) for node in ("n1", "n2")}
        wait_until(lambda: self.run("sinfo", "-hN", "-o", "%t").split() == ["idle", "idle"])
        return nodes


def children(pid):
    with contextlib.suppress(OSError):
        return [int(p) for p in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return []


def inner(process):
    """nsenter and unshare start their command as a child."""
    return wait_until(lambda: children(process.pid))[0]


@contextlib.contextmanager
def network(folder):
    if missing := [name for name in NEEDED if not shutil.which(name, path=SEARCH)]:
        pytest.skip(f"not installed: {' '.join(missing)}; .ci/run lists the packages")
    if os.getuid() != 0:
        pytest.skip("only root can make the namespaces that the test's servers run in")
    for key in "host", "user":
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", folder / key], check=True)
    # ssh finds ~/.ssh by the user's id, whatever HOME is.
    (folder / "bin").mkdir()
    (folder / "bin/ssh").write_text(
        f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/client "$@"'
    )
    (folder / "bin/ssh").chmod(0o755)
    command = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", PREPARE]
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(command, env={"PATH": SEARCH}, **pipes) as keeper:
        if keeper.stdout.readline() != b"ready\n":
            pytest.skip("this machine allows no namespaces for the test's servers to run in")
        made = Network(folder, inner(keeper))
        try:
            yield made
        finally:
            keeper.stdin.close()
            for process in made.started:
                with process:
                    pass
