"""What only one operating system has stays in its folder of src/host.

tools/cross.sh finds the calls that the other system lacks. This finds what would compile there.
"""

import re

import pytest
from support import ROOT

NAMES = {
    "linux": r"""
        __linux__ | __GLIBC__ | <linux/ | <sys/(prctl|syscall|sysinfo|epoll|eventfd)\.h>
        | "(%s)?/(proc|sys)/ | /etc/os-release | /dev/(shm|nvidia|dxg) | \btaskset\b
        | \b(prctl|memfd_create|process_vm_readv|pipe2|sched_[gs]etaffinity)\(
        | MADV_(HUGEPAGE|COLLAPSE) | F_ADD_SEALS | _SC_LEVEL\d | \bst_[acm]tim\b
    """,
    "macos": r"""
        <(mach|mach-o)/ | <libproc\.h> | <sys/(event|sysctl)\.h>
        | \b(sysctlbyname|kqueue|proc_pid\w+)\( | \bst_[acm]timespec\b
    """,
}


@pytest.mark.parametrize("system", NAMES)
def test_a_systems_own_names_stay_in_its_folder(system):
    pattern = re.compile(NAMES[system], re.X)
    folder = ROOT / "src/host" / system
    found = [
        (path, match[0])
        for path in (ROOT / "src").rglob("*.[ch]")
        for match in pattern.finditer(path.read_text())
    ]
    assert any(path.parent == folder for path, _ in found)
    assert [(path, name) for path, name in found if path.parent != folder] == []
