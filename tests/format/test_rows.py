"""Rows of text from the files that people keep them in."""

import csv
import io
import json
import subprocess

import pytest
from support import TOOLS

TEXTS = ["One, two; three.", 'She said "go" | left', "two\nlines", "日本語の文", "# not a comment"]


@pytest.fixture
def rows(tmp_path):
    def read(name, content, *field, encoding="utf-8"):
        (tmp_path / name).write_bytes(content.encode(encoding))
        done = subprocess.run(
            [TOOLS / "read_rows", tmp_path / name, *field], capture_output=True, text=True
        )
        assert done.returncode in (0, 2), done.stderr
        return done.stderr or json.loads(done.stdout)

    return read


def table(records, separator=","):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(records)
    return out.getvalue()


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("name", ["Text", "utterance"])
def test_tables_with_titles_gaps_and_repeated_headers(rows, separator, name):
    header = ["id", name, "label"]
    data = [[i, text, "yes"] for i, text in enumerate(TEXTS)]
    for above in ([], [["Export of May, final"], []], [["Export", "", ""], ["", "", ""]]):
        records = [*above, header, *data[:2], [], ["", "", ""], header, *data[2:]]
        assert rows("a.CSV", table(records, separator), encoding="utf-16") == TEXTS


def test_tables_of_one_column_or_without_a_header(rows):
    assert rows("a.csv", table([["text"], *([text] for text in TEXTS)])) == TEXTS
    assert rows("a.csv", "text\nYes, well.\nNo, then.\n") == ["Yes, well.", "No, then."]
    assert rows("a.csv", "Good day\nYes, well.\nNo.\n") == ["Good day", "Yes, well.", "No."]
    assert rows("a.tsv", table(enumerate(TEXTS), "\t")) == TEXTS
    assert rows("a.csv", table([["", "line"], *enumerate(TEXTS)])) == TEXTS
    assert rows("a.csv", "sep=:\nid:text\n1:a, b\n") == ["a, b"]


def test_comments_fences_and_totals_are_not_rows(rows):
    assert rows("a.tsv", "```\ntext\tn\n# note\na b\t1\nTotal\t1\n") == ["a b"]
    assert rows("a.jsonl", '```json\n// note\n{"text": "a b"},\n```') == ["a b"]


def test_unquoted_tsv_keeps_its_quotes_and_its_rows(rows):
    texts = ['"an open quote', 'a 12" record', '"both" ends"', 'closed at last"']
    assert rows("a.tsv", "id\ttext\n" + "".join(f"1\t{t}\n" for t in texts)) == texts
    assert rows("a.tsv", f"id\ttext\n1\t{texts[0]}\n2\t{texts[3]}") == [texts[0], texts[3]]


def test_columns_are_chosen_by_name_or_number_and_never_by_chance(rows):
    content = "Left Side,right\nsome words,other words\n"
    assert '--text-field one of these: "Left Side", "right"' in rows("a.csv", content)
    assert rows("a.csv", content, "left_side") == ["some words"]
    assert rows("a.txt", content, "2") == ["other words"]
    assert 'no one field is "middle"' in rows("a.csv", content, "middle")


def test_json_in_its_usual_forms(rows):
    objects = [{"id": i, "prompt": text} for i, text in enumerate(TEXTS)]
    lines = "\r\n\r\n".join(map(json.dumps, [*objects, {"prompt": None}]))
    assert rows("a.jsonl", lines, encoding="utf-8-sig") == TEXTS
    assert rows("a.txt", lines) == TEXTS
    assert rows("a.jsonl", "\n".join(map(json.dumps, TEXTS))) == TEXTS
    for whole in (objects, TEXTS, {"version": 1, "data": objects}):
        assert rows("a.json", json.dumps(whole, indent=1)) == TEXTS
    chat = json.dumps({"messages": [{"content": " kept as is "}]})
    assert rows("a.jsonl", chat, "messages.0.content") == [" kept as is "]


def test_plain_lines(rows):
    assert rows("a.txt", "text\r\n\r\n a, b \r\n \r\n{c}") == ["text", "a, b", "{c}"]


@pytest.mark.parametrize(
    "name, content, words",
    [
        ("a.csv", "id,text\n1,a\n2,b, c\n", "line 3 has 3 cells where line 1 has 2"),
        ("a.csv", 'id,text\n1,"a\nb"\n2,"c\n3,d\n', "line 4 opens a quote"),
        ("a.csv", "id,text\n", "no text"),
        ("a.txt", "\n \n", "no text"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b"\n', "line 3, column"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n', 'line 2: has no "text"'),
        ("a.jsonl", '{"text": ["a"]}\n{"text": ["b"]}', "not a string"),
        ("a.json", '[\n{"text": "a"}\n{"text": "b"}\n]', "line 3, column 1"),
    ],
)
def test_faults_are_located(rows, name, content, words):
    assert words in rows(name, content)
