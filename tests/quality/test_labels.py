"""--labels: the ways that people write them, and those that do not fit the rows."""

import json

import graphs
import numpy as np
import pytest
import variants
from PIL import Image
from support import BRIEF, measure, refusal
from variants import TEXT

RUN = ("a.onnx", *BRIEF, "--input", "x=x.npy")
NAMES = ["cat", "dog", "sea lion, otary", "hen", "fox"]
# The model chooses class i for row i, so the last label is wrong.
LABELS = [0, 1, 2, 3, 0]
SPELLED = ["cat", "DOG", "sea_lion", "hen", "cat"]


def lines(items, form="{}", end="\n"):
    return "".join(form.format(item, index) + end for index, item in enumerate(items))


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = variants.DENSE.format("logits", 5, "Identity")
    graphs.write(tmp_path, graph, "a.onnx", w=np.eye(8, 5, dtype="f4"))
    np.save("x.npy", np.eye(5, 8, dtype="f4"))
    config = {"model_type": "any", "id2label": dict(enumerate(NAMES))}
    (tmp_path / "config.json").write_text(json.dumps(config))


def accuracy(*words, **options):
    return measure(*words, **options)["cases"][0]["figures"]["accuracy"]["value"]


FILES = {
    "plain.txt": lines(LABELS),
    "windows.txt": "\ufeff" + lines(LABELS, " {} ", "\r\n") + "\r\n",
    "wide.txt": lines(SPELLED).encode("utf-16"),
    "savetxt.txt": "# classes\n" + lines(LABELS, "{:.18e}"),
    "names.txt": lines(SPELLED),
    "header.csv": "Label\n" + lines(SPELLED, '"{}"'),
    "odd_header.csv": "sentiment\n" + lines(LABELS),
    "pandas.csv": ",label\n" + lines(LABELS, "{1},{0}"),
    "ids.csv": "id;target\n" + lines(LABELS, "{1};{0}"),
    "sheet.tsv": "text\tclass\n" + lines(SPELLED, "some words {1}\t{0}"),
    "rows.jsonl": lines(LABELS, '{{"text": "a b", "label": {}}}'),
    "list.json": json.dumps(LABELS, indent=1),
    "names.json": json.dumps(SPELLED),
    "columns.json": json.dumps({"labels": LABELS}),
    "records.json": json.dumps([{"label": name} for name in SPELLED]),
    "column.npy": np.array(LABELS, "f4")[:, None],
    "one_hot.npy": np.eye(5, dtype="u1")[LABELS],
    "strings.npy": np.array(SPELLED),
}


def write(path, content):
    if isinstance(content, np.ndarray):
        np.save(path, content)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.mark.parametrize("name", FILES)
def test_every_layout_reads_alike(tmp_path, name):
    write(tmp_path / name, FILES[name])
    assert accuracy(*RUN, "--labels", name) == 0.8


def test_classes_that_are_named_by_numbers_go_by_their_names(tmp_path):
    config = {"model_type": "any", "id2label": {i: str(5 - i) for i in range(5)}}
    write(tmp_path / "config.json", json.dumps(config))
    write(tmp_path / "stars.txt", lines(5 - label for label in LABELS))
    assert accuracy(*RUN, "--labels", "stars.txt") == 0.8


def test_a_pipe_is_read_once():
    assert accuracy(*RUN, "--labels", "/dev/stdin", input=lines(LABELS)) == 0.8


@pytest.mark.parametrize(
    "content",
    [
        "label,file\n" + lines(LABELS, "{0},r{1}.npy"),
        "picture,animal\n" + lines(SPELLED, "data/sets/r{1}.npy,{0}"),
        lines(LABELS, "r{1}.npy {0}"),
        "id,label\n" + lines(LABELS, "r{1},{0}"),
        json.dumps({f"r{i}.npy": label for i, label in enumerate(LABELS)}),
    ],
)
def test_labels_that_name_files_follow_them_in_any_order(tmp_path, content):
    (tmp_path / "sets").mkdir()
    flags = []
    for i in (3, 0, 4, 2, 1):
        np.save(f"sets/r{i}.npy", np.load("x.npy")[i : i + 1])
        flags += ["--inputs", f"sets/r{i}.npy"]
    write(tmp_path / "labels", content)
    assert accuracy("a.onnx", *BRIEF, *flags, "--labels", "labels") == 0.8
    np.save("sets/other.npy", np.load("x.npy")[:1])
    message = refusal("a.onnx", *flags, "--inputs", "sets/other.npy", "--labels", "labels")
    assert "sets/other.npy: it has no label" in message


def test_a_field_of_the_rows_stays_with_its_text(tmp_path):
    graph = """g (int64[b, t] input_ids) => (float[b, 5] logits) {
        zero = Constant<value_int = 0>()
        first = Gather<axis = 1>(input_ids, zero)
        logits = Gather(w, first)
    }"""
    graphs.write(tmp_path, graph, "a.onnx", w=np.eye(5, dtype="f4"))
    variants.texts(tmp_path, 1)
    rows = [[0, 1, 1], [], [1], [2, 4], [3, 1, 1, 1], [4]]
    variants.write_rows(tmp_path, rows, [0, 4, "dog", 2, 3, 0])
    assert accuracy("a.onnx", *BRIEF, *TEXT, "--labels", "answer", "--batch-size", "2") == 0.8
    assert '"answer"' in refusal("a.onnx", *TEXT, "--labels", "anser")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("short.txt", lines(LABELS[1:]), "it has 4 labels, and the data has 5 rows"),
        ("long.txt", lines([*LABELS, 1]), "it has 6 labels, and the data has 5 rows"),
        ("from_one.txt", lines([1, 2, 3, 4, 5]), "x.npy[4]: its label is 5, but the model has 5"),
        ("hidden.txt", lines([-1] * 5), "give numbers from 0 to 4"),
        ("real.txt", lines([0.5] * 5), '"0.5" is not a class\'s number'),
        ("typo.txt", lines([*SPELLED[1:], "cow"]), '"cow" is not a class\'s number, nor one name'),
        ("hole.json", "[0, 1, null, 3, 0]", "x.npy[2]: it has no label"),
        ("nested.json", "[[0, 1], [2]]", "is not a list of labels"),
        ("ids.csv", "id,label\n" + lines((3, 1, 2, 5, 4), "{},0"), "names no row"),
        ("pictures.csv", "photo,label\n" + lines(LABELS, "{1}.png,{0}"), "unknown column"),
        ("empty.txt", "\n", "holds no label"),
        ("many_hot.npy", np.ones((5, 5)), "row 0 is not one-hot"),
    ],
)
def test_labels_that_do_not_fit_are_refused(tmp_path, name, content, message):
    write(tmp_path / name, content)
    assert message in refusal(*RUN, "--labels", name)


def test_labels_need_a_file_and_rows(tmp_path):
    assert "there is no such file" in refusal(*RUN, "--labels", "missing.txt")
    write(tmp_path / "labels.txt", "0\n")
    assert "generated inputs have no right answers" in refusal("a.onnx", "--labels", "labels.txt")
    assert "--quality none" in refusal(*RUN, "--labels", "labels.txt", "--quality", "none")


def test_embeddings_have_no_accuracy(tmp_path):
    write(tmp_path / "labels.txt", lines(LABELS))
    flags = ("--labels", "labels.txt", "--quality", "embeddings", "--at-least", "accuracy=0")
    case = measure(*RUN, *flags, code=4)["cases"][0]
    assert "labels_unused" in graphs.warning_codes(case)
    assert "accuracy" not in case["figures"]


def test_pictures_are_labelled_by_their_paths(tmp_path):
    """The model names a picture's strongest colour, and two folders have files of one name."""
    graph = """g (float[b, 3, 8, 8] pixel_values) => (float[b, 3] logits) {
        axes = Constant<value_ints = [2, 3]>()
        logits = ReduceMean<keepdims = 0>(pixel_values, axes)
    }"""
    graphs.write(tmp_path, graph, "a.onnx")
    for name, colour in (("2/1.png", "blue"), ("1/1.png", "red"), ("1/2.png", "lime")):
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (8, 8), colour).save(tmp_path / "photos" / name)
    write(tmp_path / "labels.txt", "photos/1/2.png 1\nphotos/2/1.png 2\nphotos/1/1.png 1\n")
    for labels in ("labels.txt", "folder"):
        flags = ("--images", "photos", "--labels", labels, "--batch-size", "2")
        assert accuracy("a.onnx", *BRIEF, *flags) == pytest.approx(2 / 3)
