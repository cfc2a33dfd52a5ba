"""Text, JSON and NumPy files as people save them, against Python's own readers."""

import gzip
import json
import re
import subprocess

import numpy as np
import pytest
from support import BUILD, TOOLS

TEXT = "first line\n\tzweite Zeile: größer – 日本語 🙂\n\nlast"


def read(*args, code=0, **options):
    done = subprocess.run([TOOLS / "read_file", *args], capture_output=True, **options)
    assert done.returncode == code, done.stderr
    return done.stdout.decode(), done.stderr.decode(errors="replace")


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "file").write_bytes(content)
        return tmp_path / "file"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_marks_and_line_ends_make_no_difference(saved, encoding):
    for mark in ("", "\ufeff"):
        for end in ("\n", "\r\n", "\r"):
            content = (mark + TEXT.replace("\n", end)).encode(encoding)
            assert read("text", saved(content)) == (TEXT, "")


def test_joined_files_lose_their_marks_and_pipes_are_read():
    assert read("text", "/dev/stdin", input="\ufeffa\r\n\ufeffb\n".encode())[0] == "a\nb\n"


@pytest.mark.parametrize("text", ["a", "日本語\n", "привет, мир\n", "一二三\n四五六\n"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32-be"])
def test_wide_text_needs_little_ascii(saved, text, encoding):
    assert read("text", saved(text.encode(encoding))) == (text, "")


@pytest.mark.parametrize("text", ["Größe – “5 €”", "café", "µs", "it’s", "El niño comió mañana"])
def test_western_text_is_read_with_a_note_however_short(saved, text):
    got, note = read("text", saved(text.encode("cp1252")))
    assert got == text and "Windows-1252" in note


@pytest.mark.parametrize(
    "text, encoding",
    [
        ("привет мир, как дела сегодня", "cp1251"),
        ("привет мир, как дела сегодня", "koi8-r"),
        ("こんにちは世界、今日はいい天気ですね", "shift_jis"),
        ("你好世界，今天天气很好", "gbk"),
        ("안녕하세요 세계 오늘 날씨가 좋네요", "euc-kr"),
    ],
)
def test_other_scripts_are_guessed_only_where_a_note_can_say_so(saved, text, encoding):
    got, note = read("text", saved(f"a\n{text}".encode(encoding)))
    assert got == f"a\n{text}" and "not UTF-8" in note
    assert "line 2 is not UTF-8" in read("json", saved(f'\n"{text}"'.encode(encoding)), code=2)[1]


def test_a_cut_wide_file_keeps_its_text(saved):
    text, note = read("text", saved("abc🙂".encode("utf-16")[:-2]))
    assert text == "abc\ufffd" and "U+FFFD" in note


def test_workers_carry_no_detector():
    loaded = subprocess.check_output(["ldd", BUILD / "infermeter-worker"], text=True)
    assert "jansson" in loaded and not re.search(r"uchardet|iconv|stdc\+\+", loaded)


@pytest.mark.parametrize("damage", [b"\xe6\x97", b"\xf0\x9f\x99 x", b"\xed\xa0\x80", b"\xff\xc0"])
def test_damaged_utf8_is_replaced_as_python_does(saved, damage):
    content = TEXT.encode() + damage
    text, note = read("text", saved(content))
    assert text == content.decode(errors="replace") and "U+FFFD" in note


def test_binary_files_are_named(saved):
    assert "compressed" in read("text", saved(gzip.compress(b"abc")), code=2)[1]
    assert "NUL" in read("text", saved(b"plain text\0\n"), code=2)[1]


def test_json_may_have_comments_and_trailing_commas(saved):
    text = '// title\n{"a": [1, 2, /* é */ ], # note\n "u": "x//y,]\\"", "n": [NaN, -Infinity,],}'
    got = json.loads(read("json", saved(text.encode("utf-16")))[0])
    assert got == {"a": [1, 2], "u": 'x//y,]"', "n": [None, None]}


@pytest.mark.parametrize(
    "text, words",
    [
        ('/* a\nb */ {\n  "a": 1\n  "b": 2}', "line 4, column 5"),
        ("{'a': 1}", "double quotes"),
        ("{“a”: 1}", "double quotes"),
        ('{"a": 1, "a": 2}', "keep one of the two"),
        ('{"a": "C:\\models"}', "backslash twice"),
        ("[,]", "line 1, column 2"),
        ("", "empty or cut short"),
    ],
)
def test_bad_json_is_located(saved, text, words):
    assert words in read("json", saved(text.encode()), code=2)[1]


@pytest.mark.parametrize(
    "code",
    [
        "b1",
        "i1",
        "i2",
        "i4",
        "i8",
        "u1",
        "u2",
        "u4",
        "u8",
        "f2",
        "f4",
        "f8",
        "c8",
        "c16",
        "U9",
        "S9",
    ],
)
def test_arrays_of_any_order_and_rank_survive(tmp_path, code):
    for shape in [(), (0, 3), (5,), (2, 3, 4)]:
        values = np.random.default_rng(0).integers(0, 100, shape)
        values = values + 2j if code[0] == "c" else values
        values = np.char.add(values.astype("U2"), "é🙂") if code[0] == "U" else values
        for byte_order, order in ["<C", ">C", "<F", ">F"]:
            array = np.array(values, dtype=byte_order + code, order=order)
            np.save(tmp_path / "in.npy", array)
            read("npy", tmp_path / "in.npy", tmp_path / "out.npy")
            got = np.load(tmp_path / "out.npy")
            assert got.shape == shape
            assert code[0] in "US" or got.dtype == np.dtype(code)
            np.testing.assert_array_equal(got, array.astype(str) if code[0] == "S" else array)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_versions_of_the_format_load(tmp_path, version):
    with open(tmp_path / "in.npy", "wb") as file:
        np.lib.format.write_array(file, np.arange(3), version)
    read("npy", tmp_path / "in.npy", tmp_path / "out.npy")
    assert np.load(tmp_path / "out.npy").tolist() == [0, 1, 2]


def test_unusable_arrays_get_a_reason(tmp_path, saved):
    path = tmp_path / "a.npy"
    for array, words in [
        (np.array([{}]), "pickled"),
        (np.zeros(2, "i4,f4"), "records"),
        (np.zeros(2, "M8[s]"), "<M8[s]"),
        (np.zeros((1,) * 13), "dimensions"),
    ]:
        np.save(path, array)
        assert words in read("npy", path, tmp_path / "out", code=2)[1]
    np.save(path, np.zeros(100))
    assert "needs 800 bytes" in read("npy", saved(path.read_bytes()[:-1]), "-", code=2)[1]
    assert "not a .npy" in read("npy", saved(b"1,2,3"), "-", code=2)[1]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_archives_keep_names_and_notice_damage(tmp_path, saved, save):
    arrays = {"input:0": np.arange(600.0).reshape(2, -1).T, "/a/é": np.array("text")}
    save(tmp_path / "in.npz", **arrays)
    assert read("npz", tmp_path / "in.npz", tmp_path)[0].split() == list(arrays)
    for index, array in enumerate(arrays.values()):
        np.testing.assert_array_equal(np.load(tmp_path / f"{index}.npy"), array)
    content = bytearray((tmp_path / "in.npz").read_bytes())
    assert "not a whole" in read("npz", saved(content[:-30]), tmp_path, code=2)[1]
    content[400] ^= 1
    assert "damaged" in read("npz", saved(content), tmp_path, code=2)[1]
