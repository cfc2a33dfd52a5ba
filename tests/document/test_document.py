"""The terminal, Markdown and the page show one document, and each fits its reader's screen."""

import fcntl
import html
import json
import os
import pty
import re
import shlex
import struct
import subprocess
import termios
import unicodedata

import graphs
import markdown_it
import models
import pytest
from saved import case, save
from support import BRIEF, PROGRAM, ROOT, infermeter

RESULTS = ROOT / "tests/report/results"
SAVED = sorted(RESULTS.glob("*.json"))
QUANTITY = r"(?<![\w.])\d[\d.]* (?:[nµm]?s|[kMG]?B|GB/s)\b"


def terminal(*args, columns=None):
    env = {**os.environ, "COLUMNS": str(columns)} if columns else None
    return infermeter(*args, env=env).stdout


def page_of(*args):
    return infermeter(*args, "--export-html", "-").stdout


def text_of(markup):
    markup = re.sub(r"</?(b|strong|span)\b.*?>|<!---->", "", markup)
    return " ".join(html.unescape(re.sub("<.*?>", " ", markup)).split())


def texts(*args):
    """What a reader sees of each format, less the page's title and charts."""
    markdown = infermeter(*args, "--export-markdown", "-").stdout
    sections = re.findall("<section.*?</section>", page_of(*args), re.S)
    return {
        "terminal": " ".join(terminal(*args).split()),
        "markdown": text_of(markdown_it.MarkdownIt().enable("table").render(markdown)),
        "html": text_of("".join(s for s in sections if "<svg" not in s)),
    }


def width(line):
    return sum(
        0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1
        for c in line
    )


@pytest.fixture
def wide(tmp_path):
    """A long table of names in several scripts."""
    names = [
        "模型 量化 版本 甲",
        "cafe\u0301 model",
        "🚀 fast 🚀",
        "a rather long name for a model",
        "b",
    ]
    cases = [case(name, ns=1e6 * (1 + i)) for i, name in enumerate(names)]
    cases[0]["warnings"] = [{"code": "noise", "message": "噪声 很大 " * 20}]
    return save(tmp_path / "wide.json", *cases)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_the_formats_say_the_same(path):
    shown = texts("report", path)
    assert set(shown["terminal"].split()) <= set(shown["markdown"].split())
    assert shown["markdown"].replace(" Appendix ", " ") == shown["html"]


def test_a_kernels_speedup_reads_the_same_everywhere():
    path = RESULTS / "kernel.json"
    speedup = json.loads(path.read_text())["cases"][-1]["speedup"]["naive"]
    cell = "{ratio:.2f}x inconclusive ({low:.2f} to {high:.2f})".format(**speedup)
    assert all(cell in text for text in texts("report", path).values())
    inverse = f"{1 / speedup['ratio']:.3f}"
    assert not re.search(f"{inverse}x|{float(inverse):.2f}x", page_of("report", path))


@pytest.mark.parametrize(
    ("changes", "sentence"),
    [
        ({}, "scores 59.5: 1.86x the speed of naive, where 2.45x earns 100"),
        ({"score": 0}, "scores 0: it is right, but its time is not believed"),
        ({"score": 0, "passed_sizes": 1}, "scores 0: it passed 1 of 2 sizes"),
        ({"score": 0, "passed_sizes": 0, "judged": False}, "scores 0: it could not be judged"),
    ],
)
def test_a_score_comes_with_its_reason(tmp_path, changes, sentence):
    result = json.loads((RESULTS / "kernel.json").read_text())
    result["submissions"][0] |= changes
    (tmp_path / "r.json").write_text(json.dumps(result))
    shown = texts("report", tmp_path / "r.json")
    assert shown["terminal"].endswith(sentence)
    assert shown["markdown"].startswith(f"add.c {sentence}")


def test_the_real_time_factor_is_in_every_format():
    path = RESULTS / "speech.json"
    factor = json.loads(path.read_text())["cases"][0]["real_time_factor"]
    for text in texts("report", path).values():
        assert "real-time factor" in text and f"{factor:.3g}" in text


def test_a_figure_of_an_unknown_workload_is_shown_and_compared(tmp_path):
    def saved(name, value):
        figures = {
            "ttft_ms": {"value": value, "low": 0.99 * value, "high": 1.01 * value, "unit": "ms"}
        }
        return save(tmp_path / name, case(kind="later", figures=figures))

    old, new = saved("old.json", 12.5), saved("new.json", 37.5)
    for text in texts("report", old).values():
        assert "ttft_ms" in text and "12.5 ms (12.4 ms to 12.6 ms)" in text
    for text in texts("compare", old, new).values():
        assert re.search(r"ttft_ms 12\.5 ms \(.*?\) 37\.5 ms", text)


def test_only_what_was_varied_makes_a_sweep(tmp_path):
    model = models.dense(tmp_path / "m.onnx", 32)
    named = (model, model, "-n", "net epoch=1", "-n", "net epoch=2", *BRIEF)
    assert "Sweeps" not in page_of(*named, "--export-json", tmp_path / "r.json")
    assert "Sweeps" not in page_of("report", tmp_path / "r.json")

    curves = re.search("Sweeps(.*?)</section>", page_of(*named, "--batch-size", "1,2"), re.S)[1]
    labels = re.findall(">([^<>]+)</text>", curves)
    assert {"net epoch=1", "net epoch=2", "batch_size"} <= set(labels) and "epoch" not in labels


def test_a_model_that_is_named_twice_has_two_curves(tmp_path):
    model = models.dense(tmp_path / "m.onnx", 32)
    shown = page_of(model, model, "--batch-size", "1,2,4", *BRIEF)
    chart = re.search("Sweeps.*?<svg(.*?)</svg>", shown, re.S)[1]
    lines = re.findall(r'<polyline points="([^"]*)"[^>]*chart-series', chart)
    assert [len(points.split()) for points in lines] == [3, 3]


@pytest.mark.parametrize("columns", [30, 40, 57, 80, 120])
def test_the_terminal_fits_its_width_and_breaks_nothing(wide, columns):
    for path in [*SAVED, wide]:
        whole, narrow = terminal("report", path), terminal("report", path, columns=columns)
        for line in narrow.splitlines():
            assert width(line) <= columns or len(line.split()) == 1, line
        # Rows that become lists drop the headings that they can do without.
        lost = set(whole.split()) - set(narrow.split())
        headings = " ".join(re.findall("<thead>.*?</thead>", page_of("report", path), re.S))
        assert set(narrow.split()) <= set(whole.split()) and lost <= set(text_of(headings).split())
        assert set(re.findall(QUANTITY, whole)) == set(re.findall(QUANTITY, narrow))


def test_wide_characters_keep_a_table_in_line(wide):
    rows = [line for line in terminal("report", wide).splitlines() if "100 MB" in line]
    assert len(rows) == 5 and len({width(row.split("100 MB")[0]) for row in rows}) == 1


def test_a_terminal_gives_its_own_width():
    path = RESULTS / "kernel.json"
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 50, 0, 0))
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen([PROGRAM, "report", path], stdout=theirs, env=env):
        shown = b""
        while b"earns" not in shown or not shown.endswith(b"100\r\n"):
            shown += os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    plain = re.sub(r"\x1b\[[\d;]*m|\r", "", shown.decode())
    assert b"\x1b[1m" in shown and plain == terminal("report", path, columns=50)


def test_wrapped_flags_are_still_one_command(tmp_path):
    graph = "g (float[a,b] first, int64[c,d] second) => (float[] y) { y = Gather(first, second) }"
    path = graphs.write(tmp_path, graph)
    whole, narrow = (
        terminal("inspect", path, columns=columns).split("this choice\n")[1] for columns in (0, 30)
    )
    assert narrow.count("\n") == narrow.count(" \\\n") + 1 > 1
    assert max(map(len, narrow.splitlines())) <= 30
    assert shlex.split(narrow.replace("\\\n", "")) == shlex.split(whole)


CELLS_CUT_OFF = """[...document.querySelectorAll('td:not(:empty), th')].filter(cell => {
    const box = cell.getBoundingClientRect();
    return box.left < 0 || box.right > innerWidth || cell.scrollWidth > cell.clientWidth + 1;
}).map(cell => cell.textContent)"""


@pytest.mark.slow
def test_no_column_is_cut_off(tmp_path, page, wide):
    unbroken = save(tmp_path / "long.json", *(case("W" * 150 + str(i)) for i in range(4)))
    for path in [*SAVED, wide, unbroken]:
        written = tmp_path / "page.html"
        infermeter("report", path, "--export-html", written)
        for pixels in (1100, 700, 390):
            page.open(written, pixels)
            page.value("[...document.querySelectorAll('details')].map(fold => fold.open = true)")
            assert page.value(CELLS_CUT_OFF) == [], (path, pixels)
            assert page.value("document.documentElement.scrollWidth") == pixels
            # On a desktop, the main figures stay a grid.
            heads = page.value("document.querySelector('thead').getBoundingClientRect().height")
            assert heads or pixels < 1100


@pytest.mark.slow
def test_the_page_opens_with_what_was_asked(tmp_path, page):
    def top(selector):
        return page.value(f"document.querySelector('{selector}').getBoundingClientRect().top")

    for name, first in (("sweep", "svg"), ("kernel", ".answer"), ("compare", ".answer")):
        infermeter("report", RESULTS / f"{name}.json", "--export-html", tmp_path / "page.html")
        page.open(tmp_path / "page.html")
        assert top(first) < min(200, top("table"))
