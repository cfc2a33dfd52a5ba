"""What language models need of the native tokenizer: BPE over characters, and decoding."""

import json
import random
import struct
from pathlib import Path

import pytest
from support import ROOT
from tokenizer_texts import random_texts
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from tokenizing import added, assert_exact, call, locate, split

PROSE = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
UNMARK = [
    {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
    {"type": "ByteFallback"},
    {"type": "Fuse"},
]
STRIP = {"type": "Strip", "content": " ", "start": 1, "stop": 0}


def metaspace(scheme, splits):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": splits}


STYLES = {
    "llama2": {
        "normalizer": {
            "type": "Sequence",
            "normalizers": [{"type": "Prepend", "prepend": "▁"}, MARK_SPACES],
        },
        "decoder": {"type": "Sequence", "decoders": [*UNMARK, STRIP]},
    },
    "mistral": {
        "pre_tokenizer": metaspace("first", False),
        "decoder": {"type": "Sequence", "decoders": [*UNMARK, STRIP]},
    },
    "gemma": {
        "normalizer": MARK_SPACES,
        "pre_tokenizer": {**split("", "MergedWithPrevious"), "pattern": {"String": " "}},
        "decoder": {"type": "Sequence", "decoders": UNMARK},
    },
    "words": {"pre_tokenizer": metaspace("always", True), "decoder": metaspace("always", True)},
    "unsplit": {"pre_tokenizer": metaspace("always", False), "decoder": metaspace("never", False)},
    "bare": {"pre_tokenizer": {"type": "Whitespace"}},
}


def train(across_words):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(split=not across_words)
    trainer = trainers.BpeTrainer(vocab_size=600, show_progress=False)
    tokenizer.train_from_iterator([*PROSE.splitlines(), *["é中  a    >  b"] * 20], trainer)
    return json.loads(tokenizer.to_str())["model"]


def save(folder, model, tokens, style, **settings):
    vocabulary = dict.fromkeys(["<unk>", "<s>", *tokens, *model["vocab"]])
    usual = {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True}
    document = {
        "added_tokens": [added("<s>", special=True), added("<x y>"), added("N n", normalized=True)],
        "model": {**model, "vocab": {t: n for n, t in enumerate(vocabulary)}, **usual, **settings},
        **STYLES[style],
    }
    path = folder / "tokenizer.json"
    path.write_text(json.dumps(document))
    return path


def texts():
    parts = ["<s>", "<x y>", "N n", " ", "  ", "▁", "\t", "é", "中", "😀", ">", "<0x41>", " the"]
    return [PROSE, *random_texts(1, 60), *random_texts(2, 120, [*parts, *PROSE.split()[:20]])]


def decoded(name, lists):
    stream = b"".join(struct.pack(f"<{len(ids) + 1}I", len(ids), *ids) for ids in lists)
    done = call("decode", name, input=stream)
    assert done.returncode == 0, done.stderr.decode()
    found, rest = [], done.stdout
    while rest:
        end = 4 + struct.unpack_from("<I", rest)[0]
        found.append(rest[4:end].decode())
        rest = rest[end:]
    return found


def random_lists(size):
    rng = random.Random(size)
    return [rng.choices(range(rng.choice([300, size])), k=rng.randrange(12)) for _ in range(300)]


def assert_decodes_alike(path):
    reference = Tokenizer.from_file(str(path))
    reference.no_truncation()
    lists = [reference.encode(text).ids for text in [*texts()[1:], "I do not, don't . It 's ok ?"]]
    lists += random_lists(reference.get_vocab_size() + 5)
    assert decoded(path, lists) == [reference.decode(ids) for ids in lists]


@pytest.mark.parametrize("across_words", [False, True])
@pytest.mark.parametrize("style", STYLES)
def test_each_style_encodes_and_decodes_as_the_reference(tmp_path, style, across_words):
    path = save(tmp_path, train(across_words), BYTES, style)
    assert_exact(path, texts())
    assert_decodes_alike(path)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"fuse_unk": False},
        {"unk_token": None},
        {"byte_fallback": False},
        {"ignore_merges": True},
    ],
    ids=str,
)
def test_characters_that_some_bytes_cannot_spell(tmp_path, settings):
    tokens = [*BYTES[:0xE0], "▁the▁the"]
    assert_exact(save(tmp_path, train(False), tokens, "mistral", **settings), [*texts(), "the the"])


def test_a_byte_may_merge_with_the_next_word(tmp_path):
    model = train(False)
    model["merges"].insert(0, ["<0x09>", "▁"])
    assert_exact(save(tmp_path, model, [*BYTES, "<0x09>▁"], "llama2"), ["a\t b", *texts()])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["gpt2", "SmolLM2", "t5-small", "bert-base-uncased"])
def test_real_files_decode_as_the_reference(name):
    assert_decodes_alike(Path(locate(name)))


@pytest.mark.slow
def test_rank_files_decode_as_tiktoken():
    import tiktoken

    lists = random_lists(50000)
    assert decoded("p50k_base", lists) == list(
        map(tiktoken.get_encoding("p50k_base").decode, lists)
    )


@pytest.mark.parametrize(
    ("decoder", "named"),
    [
        ({"type": "CTC"}, "lacks the decoder CTC"),
        ({"type": "Sequence"}, "damaged"),
        ({"type": "Replace", "pattern": {"Regex": "."}, "content": "a" * 999}, "times as long"),
    ],
)
def test_a_decoder_is_refused_only_when_it_is_needed(tmp_path, decoder, named):
    path = save(tmp_path, train(False), BYTES, "llama2")
    path.write_text(json.dumps({**json.loads(path.read_text()), "decoder": decoder}))
    assert call("encode", path, input=b"\1\0\0\0a").returncode == 0
    assert named in call("decode", path, input=struct.pack("<2I", 1, 5)).stderr.decode()
