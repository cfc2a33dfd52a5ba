"""The docs' commands run, their links lead somewhere, and the options that they name exist."""

import os
import re
import shlex

import ggufs
import props
import pytest
import tokenizing  # noqa: F401 (it points tiktoken's cache at the rank files)
from grading import environment
from support import ROOT, infermeter

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
MEASURE_NOTHING = ("inspect", "report", "compare", "trend", "doctor")


def commands_of(page):
    """Those that start a line of a code block, or fill a cell of the README's table."""
    text = page.read_text()
    blocks = "".join(re.findall(r"^```\w*\n(.*?)^```", text, re.M | re.S))
    found = re.findall(r"^(?:\$ | *)infermeter (.*(?:\n +--.*)*)", blocks, re.M)
    if page.name == "README.md":
        found += re.findall(r"\| `infermeter (.*)` \|", text)
    return [shlex.split(line, comments=True) for line in found]


def shortened(words):
    """Later options win, so these make it brief."""
    words = [word.lstrip("$") for word in words]
    if words[0] == "kernel" and "--size" not in words:
        words += ["--size", "64x64" if "--problem" in words else "4096"]
    brief = ["--warmup=0", "--iterations=1", "--repeats=1"]
    return words if words[0] in MEASURE_NOTHING else words + brief


@pytest.mark.slow
@pytest.mark.parametrize(
    "words",
    [words for page in PAGES for words in commands_of(page)],
    ids=lambda words: " ".join(words)[:70],
)
def test_a_command_runs(words, tmp_path):
    if re.search("cuda|styletts2|ep_openvino", " ".join(words)):
        pytest.skip("no hardware: it needs a GPU, a Mac or an Intel device")
    words = shortened(words)
    props.furnish(tmp_path, words)
    path = f"{os.environ['PATH']}{os.pathsep}{ggufs.LLAMA / 'bin'}"
    done = infermeter(*words, cwd=tmp_path, env=environment(PATH=path), code=None)
    # So few calls leave a gate to chance.
    allowed = (0, 3, 4) if {"--fail-if-slower", "--limit", "--at-least"} & set(words) else (0,)
    assert done.returncode in allowed, done.stdout + done.stderr
    assert done.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_options_exist(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)
    known = set(re.findall(r"--[\w-]+", (ROOT / "docs/command-line.md").read_text()))
    assert set(re.findall(r"`(--[a-z][\w-]+)", text)) <= known


def test_the_pages_that_the_code_names_exist():
    sources = [*(ROOT / "src").rglob("*.[ch]"), *(ROOT / "python").rglob("*.py")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text())}
    assert named
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[.*?\]\((.*?)\)", PAGES[0].read_text(), re.M))
    assert listed == {str(page.relative_to(ROOT)) for page in PAGES[1:]}
