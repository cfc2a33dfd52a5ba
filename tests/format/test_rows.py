"""Rows of text from the files that people keep them in."""

import csv
import io
import json
import resource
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
    assert rows("a.csv", "Good day.\nYes, well.\nNo.\n") == ["Good day.", "Yes, well.", "No."]
    assert rows("a.tsv", table(enumerate(TEXTS), "\t")) == TEXTS
    assert rows("a.csv", table([["", "line"], *enumerate(TEXTS)])) == TEXTS
    assert rows("a.csv", "sep=:\nid:text\n1:a, b\n") == ["a, b"]


def test_comments_fences_and_totals_are_not_rows(rows):
    assert rows("a.tsv", "```\ntext\tn\n# note\na b\t1\nTotal\t1\n") == ["a b"]
    assert rows("a.csv", "```csv\ntext\n# a b\n```") == ["# a b"]
    assert rows("a.tsv", "```\n# of May\n1\ta b\n2\tc d\n```") == ["a b", "c d"]
    assert rows("a.jsonl", '```json\n// note\n{"text": "a b"},\n```') == ["a b"]


def test_unquoted_tsv_keeps_its_quotes_and_its_rows(rows):
    texts = ['"an open quote', 'a 12" record', '"both" ends"', 'closed at last"']
    assert rows("a.tsv", "id\ttext\n" + "".join(f"1\t{t}\n" for t in texts)) == texts
    assert rows("a.tsv", f"id\ttext\n1\t{texts[0]}\n2\t{texts[3]}") == [texts[0], texts[3]]


def test_columns_are_chosen_by_name_or_number_and_never_by_chance(rows):
    content = "Left Side,right\nsome words,other words\n"
    assert '--text-field one of these: "Left Side", "right"' in rows("a.csv", content)
    assert rows("a.csv", content, "left_side") == ["some words"]
    assert rows("a.txt", content, "2") == ["right", "other words"]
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


SAID = ["play some jazz", "hi", "who won the cup", "ring my sister"]


@pytest.mark.parametrize("gap", [[], [[]]])
@pytest.mark.parametrize("label", ["query", "text", "Message"])
@pytest.mark.parametrize("place", range(len(SAID)))
def test_a_label_spelled_like_a_name_is_no_header(rows, gap, label, place):
    records = [["said", "kind"]]
    for i, text in enumerate(SAID):
        records += [*gap, [text, label if i == place else f"kind{i}"]]
    assert rows("a.csv", table(records)) == SAID
    assert "no one field" in rows("a.csv", table(records), label)


@pytest.mark.parametrize(
    "content",
    [
        "play some jazz,music\nwho won the cup,query\n",
        "play some jazz,text\nwho won the cup,sport\n",
        "pear\nquery\nplum\n",
        "how are you\nmessage\nsee you soon\n",
        "no label here\n" + "".join(f"row {i} of them,{i}\n" for i in range(9)),
    ],
)
def test_a_first_row_that_may_be_a_header_is_left_to_the_user(rows, content):
    assert "is the header; give --text-field" in rows("a.csv", content)
    assert rows("a.csv", content, "1") == [line.split(",")[0] for line in content.splitlines()]


@pytest.mark.parametrize("first", ["Review Text", "customer feedback", "Good day"])
def test_a_few_words_above_one_column_are_not_timed_by_chance(rows, first):
    below = ["Yes, well.", "No.", "It came late"]
    for content in table([text] for text in [first, *below]), "\n".join([first, *below]):
        assert "is the header; give --text-field" in rows("a.csv", content)
        assert rows("a.csv", content, first) == below
        assert rows("a.csv", content, "1") == [first, *below]


def test_pairs_stay_in_step_where_a_text_is_missing(rows):
    pairs = [["a b", "c d"], ["", "e f"], ["", ""], ["g h", ""], ["i, j", "k\nl"]]
    objects = [{"query": a or None, "passage": b} for a, b in pairs]
    for name, content in {
        "a.csv": table([["query", "passage"], *pairs]),
        "a.jsonl": "\n".join(map(json.dumps, objects)),
        "a.json": json.dumps({key: [row[key] for row in objects] for key in objects[0]}),
    }.items():
        assert rows(name, content, "query,passage") == [pair for pair in pairs if any(pair)]
        assert 'no one field is "answer"' in rows(name, content, "query,answer")
        assert "or two for pairs" in rows(name, content, "query,passage,query")
    assert rows("a.jsonl", '{"a,b": "c", "b": "e"}', "a,b") == ["c"]


def test_json_lines_are_not_all_held_parsed(tmp_path):
    """Parsed, these 6 MB would take over 150."""
    (tmp_path / "a.jsonl").write_text((json.dumps({"text": "a", "n": [[]] * 500}) + "\n") * 3000)
    done = subprocess.run(
        [TOOLS / "read_rows", tmp_path / "a.jsonl", "text"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (80 << 20, 80 << 20)),
    )
    assert json.loads(done.stdout) == ["a"] * 3000


def test_a_header_is_told_from_the_rows_below_it(rows):
    for first, other in ("What Was Said,label", "x"), ("What Was Said,Stars", "4"):
        assert rows("a.csv", first + "".join(f"\n{text},{other}" for text in SAID)) == SAID
    for label in "text", "1":
        assert rows("a.csv", table([text, label] for text in SAID)) == SAID
        assert rows("a.csv", table([text, label] for text in SAID), "1") == SAID
    assert rows("a.csv", "What Was Said,kind\nhi there,a\n", "what was said") == ["hi there"]
    many = [[f"{text} {i}", "ab"[i // 2 % 2]] for i, text in enumerate(SAID * 8)]
    for header in [], [["What Was Said", "Kind"]]:
        assert rows("a.csv", table(header + many)) == [text for text, _ in many]
    assert rows("a.csv", "key,text\na,pear\nb,plum\n") == ["pear", "plum"]
    for above in "Export\n\n", "# Export\n":
        assert rows("a.csv", above + table([text] for text in ["text", *SAID])) == SAID


@pytest.mark.parametrize("empty", [None, ""])
@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
def test_fields_are_judged_on_many_rows(rows, name, empty):
    def read(key, texts):
        objects = [{"sender": "Ann Lee", key: text} for text in [empty] * 300 + texts]
        contents = {
            "a.jsonl": "\n".join(map(json.dumps, objects)),
            "a.json": json.dumps(objects),
            "a.csv": table([objects[0], *(row.values() for row in objects)]),
        }
        return rows(name, contents[name])

    assert read("body", SAID) == SAID
    for key, texts in ("summary", SAID), ("query", ["boots", "hats"]), ("body", []):
        assert f'--text-field one of these: "sender", "{key}"' in read(key, texts)


def test_sentences_inside_a_row_leave_a_choice(rows):
    lines = "\n".join(json.dumps({"set": "my chats", "turns": [{"say": t}]}) for t in SAID)
    assert '--text-field one of these: "set", "turns"' in rows("a.jsonl", lines)
    assert rows("a.jsonl", lines, "turns.0.say") == SAID


def test_lists_inside_one_json_object(rows):
    objects = [{"said": text} for text in SAID]
    for whole in (
        {"about": "a few lines", "kinds": ["a", "b"], "items": objects},
        {"about": "a few lines", "items": SAID},
        {"id": [1, 2, 3, 4], "said": SAID, "kind": list("abab")},
        {"prompt": SAID, "reply": ["no idea"] * 4},
    ):
        assert rows("a.json", json.dumps(whole)) == SAID
    assert rows("a.json", '{"version": 1, "items": ["pear", "plum"]}') == ["pear", "plum"]
    assert rows("a.jsonl", '{"headline": "all is well", "tags": ["a", "b"]}') == ["all is well"]
    splits = json.dumps({"train": objects, "test": objects[:1]})
    assert '--text-field one of these: "train", "test"' in rows("a.json", splits)
    assert rows("a.json", splits, "train") == SAID


@pytest.mark.parametrize(
    "other",
    [
        '"n": -123456789012345678901234567890',
        '"n": [1e999, -2.5E+400, 0.000001]',
        '"n": [NaN, 99999999999999999999]',
        r'"a\u0000": "\u0000\\u0000"',
        r'"cut": "\ud83d", "low": "\uDE00\ud83d\ud83d"',
        '"n": 1, "n": 2',
        '"text": "the first of two"',
    ],
)
def test_valid_json_is_read(rows, other):
    texts = ['a "1234567" \\u0000 \\', "\U0001f600 1e999", "\\ud83d"]
    lines = [f'{{{other}, "text": {json.dumps(text)}}}' for text in texts]
    assert [json.loads(line)["text"] for line in lines] == texts
    assert rows("a.jsonl", "\n".join(lines)) == texts
    assert rows("a.json", "[" + ",\n".join(lines) + "]") == texts


def test_what_utf8_text_cannot_hold_is_replaced(rows):
    assert rows("a.jsonl", json.dumps({"text": "a\0b \ud83d c"})) == ["a\ufffdb \ufffd c"]


def test_columns_are_found_whatever_the_extension(rows):
    data = [[i, text, "yes"] for i, text in enumerate(SAID)]
    for name, separator in ("said", "\t"), ("prompt", "\t"), ("prompt", ","):
        content = table([["n", name, "ok"], *data], separator)
        assert rows("a.txt", content, encoding="utf-16") == SAID
    assert "--text-field" in rows("a.txt", table(data, "\t"))
    assert rows("a.txt", table(data, "\t"), "2") == SAID
    for lines in (
        ["Yes, please", "No, thanks", "Well, maybe"],
        ["\tint a;", "\tint b;", "\treturn a + b;"],
        ["one\ttab", "and then", "no more"],
        ["only\tline"],
    ):
        assert rows("a.txt", "\n".join(lines)) == [line.strip() for line in lines]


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


def test_a_columns_number_keeps_a_first_row_of_one_word(rows):
    assert rows("a.csv", "Thanks\nthis was awful\nnot my thing\n", "1")[0] == "Thanks"


def test_pairs_are_not_made_up(rows):
    assert 'has no "query"' in rows("a.json", '["a b","c d"]', "query,passage")
    lone = json.dumps({"query": "who is it", "passages": ["p a", "p b"]})
    assert "one pair to a row" in rows("a.json", lone, "query,passages")


def test_a_list_of_strings_is_json_under_any_name(rows):
    assert rows("a.txt", json.dumps(["a b", "c d"], indent=1)) == ["a b", "c d"]
