"""Finding tokenizers, and what is said of files that are damaged or beyond the native engine."""

import hashlib
import json
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import ROOT
from tokenizing import HUB, RANKS, added, byte_level, call, native, rank_file, split, steps

CORPUS = ROOT / "fuzz" / "corpus" / "tokenizer_json"
TEXTS = ["ab abc <s> é"]


def sample(name):
    return json.loads((CORPUS / f"{name}.json").read_text(encoding="utf-8"))


def refusal(*args, code=2, **options):
    done = call(*args, input=b"", **options)
    assert done.returncode == code, done.stderr
    assert done.stderr.count(b"\n") == 1
    return done.stderr.decode()


def located(*args, **variables):
    done = call(*args, env={**os.environ, **variables})
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().splitlines()


def changed(tmp_path, name, changes):
    document = sample(name)
    for key, value in changes.items():
        document[key] = {**document[key], **value} if key == "model" else value
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps(document))
    return path


@pytest.mark.parametrize(
    ("name", "changes", "named"),
    [
        ("bpe", {"normalizer": {"type": "Nmt"}}, "normalizer Nmt"),
        ("bpe", {"pre_tokenizer": {"type": "UnicodeScripts"}}, "pre-tokenizer UnicodeScripts"),
        ("bpe", {"pre_tokenizer": steps(byte_level(), split("a"))}, "Split after ByteLevel"),
        ("bpe", {"post_processor": {"type": "Future"}}, "post-processor Future"),
        ("bpe", {"model": {"dropout": 0.1}}, "dropout"),
        ("bpe", {"model": {"end_of_word_suffix": "</w>"}}, "end_of_word_suffix"),
        ("bpe", {"model": {"unk_token": "a"}}, "unknown token"),
        ("bpe", {"model": {"vocab": {"a": 1 << 20}}}, "ids or merges over"),
        ("wordpiece", {"model": {"type": "WordLevel"}}, "model WordLevel"),
        ("wordpiece", {"added_tokens": [added("\0", normalized=True)]}, "normalise to nothing"),
        ("unigram", {"model": {"unk_id": None}}, "without an unk_id"),
        *(
            ("wordpiece", {"pre_tokenizer": split(pattern)}, "regular expression")
            for pattern in [
                r"\w+",
                r"\d{1,3}+",
                r"[a&&b]",
                r"(?m).",
                r"(?i:ss)",
                r"\p{Alnum}",
                r"\h",
            ]
        ),
    ],
)
def test_what_is_lacking_is_named(tmp_path, name, changes, named):
    assert named in refusal("encode", changed(tmp_path, name, changes), code=3)


@pytest.mark.parametrize(
    ("name", "changes", "named"),
    [
        ("bpe", {"model": {"merges": ["a b", "b z"]}}, "merge 2 needs a token"),
        ("bpe", {"model": {"merges": ["a b c"]}}, "line 1, column"),
        ("bpe", {"model": {"vocab": {"a": -1}}}, "line 1, column"),
        ("bpe", {"model": {"vocab": {"\ud800": 1}}}, "line 1, column"),
        ("bpe", {"model": {"type": "Unigram"}}, "not of the form"),
        ("bpe", {"pre_tokenizer": None, "model": {"unk_token": "absent"}}, "unk_token"),
        ("bpe", {"added_tokens": [{"id": 1}]}, "added token 1"),
        ("bpe", {"normalizer": {}}, "no type"),
        ("wordpiece", {"model": {"unk_token": "absent"}}, "unk_token"),
        ("unigram", {"model": {"unk_id": 99}}, "unk_id"),
        ("unigram", {"model": {"vocab": [["a", -1e300]]}}, "score"),
        (
            "unigram",
            {"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/wAAAA=="}},
            "map",
        ),
    ],
)
def test_damage_is_not_taken_for_a_lack(tmp_path, name, changes, named):
    message = refusal("encode", changed(tmp_path, name, changes))
    assert named in message
    assert "damaged" in message


def test_a_file_that_is_cut_anywhere_is_refused(tmp_path):
    whole = (CORPUS / "bpe.json").read_bytes().rstrip()
    for size in range(1, len(whole), 7):
        (tmp_path / "cut.json").write_bytes(whole[:size])
        assert "damaged" in refusal("encode", tmp_path / "cut.json")


@pytest.mark.parametrize("content", ["", "<html>", '{"a": 0, "b": 1}', '{"model": "gpt2"}'])
def test_other_files_are_told_from_a_tokenizer(tmp_path, content):
    (tmp_path / "vocab.json").write_text(content)
    assert "tokenizer.json" in refusal("encode", tmp_path / "vocab.json")


def test_a_normalizer_cannot_blow_a_text_up(tmp_path):
    doubling = {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * 100}
    path = changed(
        tmp_path, "bpe", {"normalizer": {"type": "Sequence", "normalizers": [doubling] * 9}}
    )
    assert b"times as long" in call("encode", path, input=b"\1\0\0\0a").stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_files_saved_on_windows(tmp_path, encoding):
    for clean, name in [
        (CORPUS / "unigram.json", "a.json"),
        (rank_file("p50k_base"), "P50K_base.txt"),
    ]:
        text = clean.read_text(encoding="utf-8") + "\n"
        (tmp_path / name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
        assert native(tmp_path / name, TEXTS) == native(clean, TEXTS)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda lines: lines[:30000], "has 30000 tokens, but p50k_base has 50280"),
        (lambda lines: [*lines[:9], b"Kg== x", *lines[10:]], "line 10 is not"),
        (lambda lines: [*lines[:9], b"Kg== 8", *lines[10:]], "two tokens have rank 8"),
        (lambda lines: [*lines[:9], b"KioqKio= 9", *lines[10:]], "no token is the byte 0x2a"),
    ],
)
def test_damaged_rank_files(tmp_path, edit, named):
    path = tmp_path / "p50k_base.tiktoken"
    path.write_bytes(b"\n".join(edit(rank_file("p50k_base").read_bytes().splitlines())))
    assert named in refusal("encode", path)


def test_a_rank_file_is_known_by_its_hash_before_its_name(tmp_path):
    for name, encoding in [
        ("x", "p50k_base"),
        ("o200k_base", "p50k_base"),
        ("p50k_edit", "p50k_edit"),
    ]:
        shutil.copy(rank_file("p50k_base"), tmp_path / name)
        assert located("locate", tmp_path / name)[1] == encoding
    (tmp_path / "tokenizer.model").write_text("IQ== 0\n")
    assert "how to split text" in refusal("locate", tmp_path / "tokenizer.model")


def test_folders_and_missing_files(tmp_path):
    assert "tokenizer.json: no such file" in refusal("locate", tmp_path)
    assert "no such file" in refusal("locate", "absent/tokenizer.json")
    assert located("locate", changed(tmp_path, "bpe", {}).parent) == [
        f"{tmp_path}/tokenizer.json",
        "",
    ]
    offline = {**os.environ, "HF_HUB_OFFLINE": "1"}
    assert "did you mean cl100k_base?" in refusal("locate", "cl100k-base", env=offline)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", HUB["t5-small"]])
def test_hub_names(name):
    path, encoding = located("locate", name)
    assert (path.endswith("/tokenizer.json"), encoding) == (True, "")


def test_the_encodings_are_those_of_tiktoken(monkeypatch):
    """r50k_base's file is not at hand, so its address and hash are compared with tiktoken's."""
    from tiktoken_ext import openai_public

    source = (ROOT / "src/engine/tokenizer/encodings.c").read_text()
    asked = []
    monkeypatch.setattr(
        openai_public,
        "load_tiktoken_bpe",
        lambda url, expected_hash: asked.append((url, expected_hash)),
    )
    for name in ["r50k_base", "p50k_base", "cl100k_base", "o200k_base"]:
        openai_public.ENCODING_CONSTRUCTORS[name]()
        url, sha256 = asked.pop()
        assert f'{name.removesuffix("_base").upper()} "{sha256}"' in source
        assert url.removesuffix(f"{name}.tiktoken") in source
    assert rank_file("cl100k_base").parent == RANKS


@pytest.fixture
def served(tmp_path):
    (tmp_path / "ranks").write_bytes(b"IQ== 0\n")
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield f"http://127.0.0.1:{server.server_port}/ranks", hashlib.sha256(b"IQ== 0\n").hexdigest()
    server.shutdown()
    server.server_close()


def test_downloads_share_tiktokens_cache(tmp_path, served, monkeypatch):
    from tiktoken.load import read_file_cached

    monkeypatch.delenv("TIKTOKEN_CACHE_DIR")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("tempfile.tempdir", None)
    assert "save that file as" in refusal("fetch", served[0], "0" * 64)
    assert not list(tmp_path.glob("data-gym-cache/*"))

    path = located("fetch", *served)[0]
    with open(path, "ab") as cached:
        cached.write(b"damage")
    assert located("fetch", *served)[0] == path

    (tmp_path / "ranks").unlink()
    assert located("fetch", *served)[0] == path
    assert read_file_cached(*served) == b"IQ== 0\n"
