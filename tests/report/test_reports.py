"""Saved results, and the reports that are built from them."""

import csv
import html
import io
import json
import re
import shlex
import shutil
import string

import graphs
import markdown_it
import models
import numpy as np
import pytest
from saved import case, result, save
from support import ROOT, infermeter, measure, refusal

FORMAT_1 = sorted((ROOT / "tests/report/results").glob("*.json"))
FORMATS = ("json", "csv", "markdown", "html")
NAMES = (
    "<script>alert(1)</script><img src=x>",
    "a|b \\| `c` *d* _e_ ~~f~~ [g](h) &amp; \"i\" 'j' $k$",
    "two\nlines \x1b[31m\u202e",
    "=1+1",
    "# @someone #1 :smile: www.example.com http://example.com",
    "</svg></style></pre>```",
)


def exports(folder, *args, code=0):
    """What the program prints, and writes in each format."""
    folder.mkdir()
    flags = [word for name in FORMATS for word in (f"--export-{name}", folder / name)]
    printed = infermeter(*args, *flags, code=code).stdout
    return {"terminal": printed, **{name: (folder / name).read_text() for name in FORMATS}}


def shown(name):
    return name.replace("\n", "\\x0a").replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")


@pytest.fixture
def hostile(tmp_path):
    cases = [
        case(name, warnings=[{"code": "noise", "message": name}], inputs=[{"name": name}])
        for name in NAMES
    ]
    path = save(tmp_path / "hostile.json", *cases, command=list(NAMES))
    return exports(tmp_path / "out", "report", path, "--limit", "p50=1ns", code=3)


def sweep(folder):
    first, second = (models.dense(folder / f"{s}.onnx", 32, scale=s) for s in (0.1, 0.2))
    return 0, (first, second, "--batch-size", "1,2", "--limit", "peak=9GB", "--profile")


def failure(folder):
    broken = models.unary(folder / "broken.onnx", "NoSuchOperator")
    return 1, (broken, models.unary(folder / "a.onnx"))


def tokenizers(folder):
    (folder / "text.txt").write_text("Some words to count.\n" * 50)
    (folder / "words.py").write_text(
        "def make():\n    return lambda t: list(map(len, t.split()))\n"
    )
    words = f"python:{folder / 'words.py'}:make"
    return 0, ("tokenizers", words, words, "--text", folder / "text.txt")


def speech(folder):
    sizes = {"n_mels": 40, "max_seconds": 1.0, "sample_rate": 16000, "hop_length": 160}
    names = {"input_features_name": "x", "endpoint_output_name": "y"}
    (folder / "model_metadata.json").write_text(json.dumps(sizes | names))
    return 0, (models.unary(folder / "m.onnx", shape=(1, 40, "t")), "--include-frontend")


def pipeline(folder):
    models.dense(folder / "m.onnx", 32)
    stages = [
        {"name": "a", "model": "m.onnx"},
        {"name": "b", "model": "m.onnx", "inputs": {"x": "a.y"}},
    ]
    (folder / "pipeline.json").write_text(json.dumps({"stages": stages}))
    return 0, ("pipeline", folder / "pipeline.json", "--limit", "p50=1s")


def kernel(folder):
    return 0, ("kernel", ROOT / "examples/vector-add/add.c", "--size", 4096)


@pytest.mark.slow
@pytest.mark.parametrize("make", [sweep, failure, tokenizers, speech, pipeline, kernel])
def test_a_rebuilt_report_equals_the_live_one(tmp_path, make):
    code, args = make(tmp_path)
    live = exports(tmp_path / "live", *args, "-w", 1, "-r", 3, "--repeats", 2, code=code)
    assert exports(tmp_path / "again", "report", tmp_path / "live/json") == live


def one_model(folder):
    return 0, (models.dense(folder / "m.onnx", 32),)


def by_length(folder):
    vocabulary = {character: number for number, character in enumerate(string.ascii_lowercase)}
    model = {"type": "WordPiece", "vocab": {"[UNK]": 26, **vocabulary}, "unk_token": "[UNK]"}
    model |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    layout = {"model": model, "pre_tokenizer": {"type": "BertPreTokenizer"}}
    (folder / "tokenizer.json").write_text(json.dumps(layout))
    graph = "g (int64[1,n] input_ids) => (float[] y) { y = Gather(table, input_ids) }"
    path = graphs.write(folder, graph, table=(27, 2))
    return 0, (path, "--tokenizer", folder / "tokenizer.json", "--lengths", "4,8")


def tokenizers_on_a_device(folder):
    return 0, (*tokenizers(folder)[1], "--device=auto")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "option", "count"),
    [
        (one_model, "--output", 1),
        (speech, "--output", 1),
        (by_length, "--output", 1),
        (tokenizers_on_a_device, "--out", 9),
        (kernel, "--output-path", 2),
    ],
)
def test_a_rebuilt_flat_report_equals_the_live_one(tmp_path, make, option, count):
    def files(*args):
        infermeter(*args, option, "flat/report", cwd=tmp_path)
        paths = [path for path in (tmp_path / "flat").rglob("*") if path.is_file()]
        found = {path.name: path.read_bytes() for path in paths}
        shutil.rmtree(tmp_path / "flat")
        return found

    live = files(*make(tmp_path)[1], "-w", 1, "-r", 3, "--repeats", 2, "--export-json", "r.json")
    assert len(live) == count
    assert files("report", "r.json") == live


@pytest.mark.parametrize(
    ("names", "option", "words"),
    [
        (["kernel"], "--output", "one `infermeter run`"),
        (["compare"], "--output", "one `infermeter run`"),
        (["speech", "speech"], "--output", "one `infermeter run`"),
        (["model"], "--output", "one model with one setting"),
        (["speech"], "--out", "one `infermeter tokenizers`"),
        (["pipeline"], "--output-path", "one `infermeter kernel`"),
    ],
)
def test_a_flat_report_needs_its_own_kind_of_result(tmp_path, names, option, words):
    paths = [FORMAT_1[0].with_stem(name) for name in names]
    assert words in refusal("report", *paths, option, tmp_path / "flat")
    assert not (tmp_path / "flat").exists()


def test_a_run_that_failed_has_no_flat_report_to_rebuild(tmp_path):
    path = save(tmp_path / "r.json", case(status="crashed", error="it died"))
    assert "measured nothing" in infermeter("report", path, "--output", "-", code=2).stderr


def test_comparisons_and_merged_results_can_be_saved_too(tmp_path):
    old = save(tmp_path / "old.json", case(), case("gone"))
    new = save(tmp_path / "new.json", case(ns=2e6))
    for command in ("compare", "report"):
        first = exports(tmp_path / command, command, old, new)
        assert exports(tmp_path / f"{command}2", "report", tmp_path / command / "json") == first


@pytest.mark.parametrize("path", FORMAT_1, ids=lambda path: path.stem)
def test_format_1_gives_the_figures_that_it_holds(path):
    def holds(rebuilt, kept):
        if isinstance(kept, dict):
            return all(key in rebuilt and holds(rebuilt[key], kept[key]) for key in kept)
        if isinstance(kept, list):
            return len(rebuilt) == len(kept) and all(map(holds, rebuilt, kept))
        return rebuilt == (pytest.approx(kept) if isinstance(kept, float) else kept)

    assert holds(measure("report", path), json.loads(path.read_text()))


def test_several_files_make_one_report(tmp_path):
    save(tmp_path / "a.json", case(), case("other"), command=["first"], extra=1)
    save(tmp_path / "b.json", case(ns=2e6), command=["second"])
    merged = measure("report", "a.json", "b.json", cwd=tmp_path)
    assert [c["name"] for c in merged["cases"]] == ["model", "other", "model (b.json)"]
    assert [(s["file"], s["command"], s.get("extra")) for s in merged["sources"]] == [
        ("a.json", ["first"], 1),
        ("b.json", ["second"], None),
    ]
    assert [(c["case"], c["reference"]) for c in merged["comparisons"]] == [("other", "model")]


def edited(**changes):
    return json.dumps(result({**case(repeats=1, calls=10), **changes}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (edited()[:-40], "cut short"),
        ("name,p50\na,1\n", "not a result of infermeter"),
        ('{"results": []}', "not a result of infermeter"),
        ("[1, 2]", "not a result of infermeter"),
        ('{"schema": "infermeter/2"}', "use a newer infermeter"),
        ('{"schema": "infermeter/1"}', '"cases" is not a list'),
        (edited(samples_ns=[[1, 2]]), "does not add up"),
        (edited(samples_ns=[[-1] * 10]), "not a list of times"),
        (edited(samples_ns=[["1"] * 10]), "not a list of times"),
        (edited(samples_ns=[]), "one list for each"),
        (edited(samples_ns=[], repeats=[]), "no samples"),
        (edited(stages=[{"name": "front"}]), 'stage "front"'),
        (edited(status="fine"), '"status"'),
        (edited(name=None), "lacks"),
        (json.dumps(result(case(), case())), "two cases"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_file_gets_a_message(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    good = save(tmp_path / "good.json", case())
    for args in (("report", "bad.json"), ("compare", good, "bad.json")):
        said = refusal(*args, cwd=tmp_path)
        assert said.startswith("infermeter: bad.json: ") and message in said


def test_a_result_that_a_windows_shell_saved_reads_the_same(tmp_path):
    plain = save(tmp_path / "plain.json", case("é"))
    text = json.dumps(json.loads(plain.read_text()), indent=1, ensure_ascii=False)
    (tmp_path / "wide.json").write_text(text, "utf-16", newline="\r\n")
    assert measure("report", tmp_path / "wide.json") == measure("report", plain)


def test_a_report_does_not_overwrite_its_result(tmp_path):
    path = save(tmp_path / "r.json", case())
    assert "overwrite" in refusal("report", path, "--export-html", path)


def test_names_stay_text_in_the_terminal_and_in_csv(hostile):
    assert all(shown(name) in hostile["terminal"] for name in NAMES)
    assert not any(re.search("[\x1b\u202e]", hostile[f]) for f in ("terminal", *FORMATS[1:]))
    rows = csv.DictReader(io.StringIO(hostile["csv"]))
    assert [row["name"] for row in rows] == [
        shown(name).replace("\\x0a", "\n").replace("=1", "'=1") for name in NAMES
    ]


def test_names_stay_text_in_markdown(hostile):
    rendered = (
        markdown_it.MarkdownIt().enable(["table", "strikethrough"]).render(hostile["markdown"])
    )
    ours = "h4 p b br strong table thead tbody tr th td details summary pre code"
    assert set(re.findall(r"<(\w+)", rendered)) <= set(ours.split())
    cells = re.findall("<td[^>]*>(.*)</td>", rendered)
    sentences = re.findall("<p>(.*)</p>", rendered)
    assert not any(re.search(r"@\w|#\d|:\w+:|://|www\.\w", text) for text in cells + sentences)
    texts = [html.unescape(re.sub("<!---->|</?b>", "", text)) for text in cells + sentences]
    for name in NAMES:
        assert texts.count(shown(name)) >= 3
        assert any(text.startswith(f"warning [noise] {shown(name)}: ") for text in texts)


@pytest.mark.slow
def test_names_stay_text_on_the_page(hostile, tmp_path, page):
    path = tmp_path / "page.html"
    path.write_text(hostile["html"])
    page.open(path, 360)
    cells = page.value("[...document.querySelectorAll('td')].map(cell => cell.textContent)")
    assert all(shown(name) in cells for name in NAMES)
    assert page.value("document.querySelectorAll('script, img, a').length") == 0
    assert page.value("document.documentElement.scrollWidth") == 360
    command = page.value("document.querySelector('pre').textContent")
    assert shlex.split(command) == ["infermeter", *map(shown, NAMES)]
    assert page.console() == []


CHARTS = {
    "model": {"Ratios and their 95% intervals", "Time by operator"},
    "sweep": {"Sweeps"},
    "speech": {"Stage shares"},
    "pipeline": {"Stage shares", "Each stage alone"},
    "tokenizers": {"Tokenizer throughput"},
    "kernel": {"Bandwidth", "Speed-ups and their 95% intervals"},
    "compare": {"Ratios and their 95% intervals"},
}
TEXT_OUTSIDE_ITS_CHART = """[...document.querySelectorAll('svg text')].filter(text => {
    const own = text.getBoundingClientRect(), chart = text.ownerSVGElement.getBoundingClientRect();
    return own.left < chart.left - 2 || own.right > chart.right + 2;
}).map(text => text.textContent)"""


@pytest.mark.slow
@pytest.mark.parametrize("path", FORMAT_1, ids=lambda path: path.stem)
def test_the_page_is_whole_on_a_desktop_and_a_dark_phone(tmp_path, page, path):
    written = tmp_path / "page.html"
    infermeter("report", path, "--export-html", written)
    papers = set()
    for width, scheme in ((1100, "light"), (360, "dark")):
        page.open(written, width, scheme)
        assert (page.console(), page.requests()) == ([], [written.as_uri()])
        assert page.value("document.documentElement.scrollWidth") == width
        assert page.value(TEXT_OUTSIDE_ITS_CHART) == []
        papers.add(page.value("getComputedStyle(document.querySelector('svg rect')).fill"))
    assert len(papers) == 2
    charts = page.value(
        "[...document.querySelectorAll('section:has(svg) h2')].map(h => h.innerText)"
    )
    assert set(charts) >= {"Latency distributions", "Time series by repeat", *CHARTS[path.stem]}


@pytest.mark.parametrize("mark", ["<", "#"])
def test_many_cases_still_fit_a_comment_and_a_page(tmp_path, mark):
    cases = [
        case(f"{mark * 300} n={i}", repeats=2, calls=10, group=i // 8, error="&" * 999)
        for i in range(800)
    ]
    reports = exports(tmp_path / "out", "report", save(tmp_path / "r.json", *cases))
    assert len(reports["markdown"]) < 65536
    assert len(reports["html"].encode()) < 2 << 20
    assert len(reports["csv"].splitlines()) == 801


@pytest.mark.slow
def test_ten_million_samples_give_a_small_page(tmp_path):
    record = case(repeats=10, calls=10)
    for repeat in record["repeats"]:
        repeat["slice_samples"] = [100_000] * 10
    million = "[" + ",".join([",".join(map(str, range(1000, 2000)))] * 1000) + "]"
    text = json.dumps(result({**record, "samples_ns": ["SAMPLES"] * 10}))
    (tmp_path / "r.json").write_text(text.replace('"SAMPLES"', million))
    printed = infermeter("report", tmp_path / "r.json", "--export-html", tmp_path / "p.html").stdout
    assert "p50 1.50 µs" in printed and "10000000 calls" in printed
    assert (tmp_path / "p.html").stat().st_size < 100_000


@pytest.mark.parametrize("report", ["--export-csv", "--output"])
def test_no_report_replaces_a_file_that_an_option_reads(tmp_path, report):
    model = models.unary(tmp_path / "m.onnx")
    np.save(tmp_path / "x.npy", np.ones((1, 16), "f"))
    np.savez(tmp_path / "x.npz", x=np.ones((1, 16), "f"))
    for flag, file in (("--input=x=", "x.npy"), ("--inputs=", "x.npz")):
        before = (tmp_path / file).read_bytes()
        message = refusal(model, flag + file, report, f"./{file}", cwd=tmp_path)
        assert "would overwrite the input" in message
        assert (tmp_path / file).read_bytes() == before


@pytest.mark.parametrize(("figure", "said"), [("mean", 4), ("p50", 0)])
def test_a_table_says_when_its_verdicts_are_not_about_p50(tmp_path, figure, said):
    saved = result(*(case(f"m{i}", seed=i, input_sets=5) for i in range(5)))
    saved["groups"][0]["compared_by"] = figure
    (tmp_path / "a.json").write_text(json.dumps(saved))
    assert infermeter("report", tmp_path / "a.json").stdout.count("(per pass; ") == said
