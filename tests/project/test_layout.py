"""The source tree keeps to the order that docs/architecture.md gives."""

import re

from support import ROOT


def test_includes_never_point_back():
    rows = re.findall(r"^\| ((?:`\w+` ?)+) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
    order = re.findall(r"\w+", " ".join(rows))
    assert sorted(order) == sorted(folder.name for folder in (ROOT / "src").iterdir())
    backwards = []
    for path in (ROOT / "src").rglob("*.[ch]"):
        folder = path.relative_to(ROOT / "src").parts[0]
        for used in re.findall(r'^#include "(\w+)/', path.read_text(), re.M):
            if order.index(used) > order.index(folder):
                backwards.append(f"{path.relative_to(ROOT)} includes {used}")
    assert backwards == []
