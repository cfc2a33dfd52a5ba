"""Each component of a tokenizer.json against tokenizers, in small files whose ids hide nothing."""

import base64
import itertools
import json
import os
import random
import struct

import pytest
from tokenizer_texts import SPACES, characters, random_texts
from tokenizers import Regex, Tokenizer, normalizers
from tokenizing import added, assert_exact, byte_level, locate, native, spell, split, steps

WHOLE = bool(os.environ.get("TOKENIZER_WHOLE"))
COUNT = 1500 if WHOLE else 120
BYTES = {spell(bytes([byte])): byte for byte in range(256)}
BYTE_MODEL = {"type": "BPE", "vocab": BYTES, "merges": []}
# Its ids are the bytes, and Metaspace marks where each piece starts.
SHOWING_MODEL = {
    "type": "Unigram",
    "unk_id": 0,
    "byte_fallback": True,
    "vocab": [["<unk>", 0], *([f"<0x{byte:02X}>", -1] for byte in range(256)), ["a▁", -0.5]],
}


def metaspace(scheme="always", splits=True, mark="▁"):
    return {"type": "Metaspace", "replacement": mark, "prepend_scheme": scheme, "split": splits}


@pytest.fixture
def save(tmp_path):
    def write(**parts):
        path = tmp_path / "tokenizer.json"
        path.write_text(json.dumps({"pre_tokenizer": byte_level(), "model": BYTE_MODEL, **parts}))
        return path

    return write


def in_contexts(context, step):
    every = characters(1 if WHOLE else step)
    return ["".join(map(context.format, every[at : at + 999])) for at in range(0, len(every), 999)]


def meetings(kinds):
    """Texts that are plain but for three characters, so that what is remembered of each is used."""
    triples = ["".join(triple) for triple in itertools.product(kinds, repeat=3)]
    plain = "Plain\twords, É and 中 then\r\n" * 30
    return [*triples, *(plain + triple + plain for triple in triples[::29])]


def bert(clean=True, chinese=True, accents=None, lowercase=True):
    options = {"clean_text": clean, "handle_chinese_chars": chinese, "strip_accents": accents}
    return {"type": "BertNormalizer", **options, "lowercase": lowercase}


def replace(kind, pattern, content):
    return {"type": "Replace", "pattern": {kind: pattern}, "content": content}


def assert_normalizes_alike(path, texts):
    normalizer = Tokenizer.from_file(str(path)).normalizer
    assert_exact(path, texts, lambda text: list(normalizer.normalize_str(text).encode()))


@pytest.mark.parametrize(
    "normalizer",
    [
        *({"type": name} for name in ["NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents"]),
        bert(),
        bert(accents=False),
        bert(clean=False, chinese=False, accents=True, lowercase=False),
        {"type": "Strip", "strip_left": True, "strip_right": False},
        {"type": "Strip", "strip_left": False, "strip_right": True},
        {"type": "Prepend", "prepend": "▁"},
        replace("String", ".", "[dot]"),
        replace("Regex", r"\s+", " "),
        {
            "type": "Sequence",
            "normalizers": [{"type": "NFKD"}, replace("String", "a", ""), {"type": "NFC"}, bert()],
        },
    ],
    ids=lambda normalizer: normalizer["type"],
)
def test_normalizers(save, normalizer):
    texts = random_texts(1, COUNT) + in_contexts("e{0}\u0323{0} ", 79)
    assert_normalizes_alike(save(normalizer=normalizer), texts)


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
def test_decomposed_characters_compose_as_in_the_reference(save, form):
    """Python's newer tables also take apart characters that the reference must leave apart."""
    import unicodedata

    parts = [unicodedata.normalize("NFD", c) for c in characters(19)]
    assert_normalizes_alike(save(normalizer={"type": form}), [p for p in parts if len(p) > 1])


def test_marks_that_bert_keeps_are_put_in_order(save):
    kinds = "Aİ각\n\0\u0301\u1b44\u302e\U0001d165\U0001d16d\U0001d15f\u0f73"
    assert_normalizes_alike(save(normalizer=bert()), meetings(kinds))


def test_grapheme_clusters(save):
    """The map turns a short cluster into its first byte's letter, so every boundary shows."""
    units = [0] * 1024
    units[0] = 256 << 10
    for byte in range(1, 256):
        units[256 ^ byte] = (256 ^ 512) << 10 | 1 << 8 | byte
        units[512 ^ byte] = 1 << 31 | 2 * (byte % 26)
    blob = struct.pack("<1025I", 4096, *units) + b"".join(b"%c\0" % (97 + n) for n in range(26))
    path = save(
        normalizer={"type": "Precompiled", "precompiled_charsmap": base64.b64encode(blob).decode()}
    )
    kinds = "a\r\n\u0301\u200d\u200c\u0600\u093e\u094d\u0915©😀🇩\u1100\u1161\u11a8가각\xad"
    rng = random.Random(3)
    texts = ["".join(rng.choices(kinds, k=60)) for _ in range(20 * COUNT)]
    assert_normalizes_alike(path, texts + meetings(kinds) + in_contexts("a{0}\u0301 {0}a", 79))


@pytest.mark.slow
def test_the_character_map_of_t5(save):
    with open(locate("t5-small"), encoding="utf-8") as file:
        path = save(normalizer=json.load(file)["normalizer"])
    texts = random_texts(2, COUNT) + meetings("e\r\n \u0301\u0600\u0627\u0653ｶﾞ\ufdfa")
    assert_normalizes_alike(path, texts + in_contexts("{0} a{0}\u0301", 29))


BEHAVIORS = ["Isolated", "Removed", "Contiguous", "MergedWithPrevious", "MergedWithNext"]
PATTERNS = [
    r" ?[^(\s|[.,!?…。，、।۔،])]+",
    r"\p{N}{1,3}|[\u4e00-\u9fa5\x{3040}-\x{309f}]+|\p{Han}|\p{Hiragana}+|\d",
    r"(?i:'s|'re)|\p{Lu}\p{Ll}*+|\S+$|^\s|\.\z|.\r",
    r"a*",
    r"(?<=\p{L})(?=\P{L})",
]


@pytest.mark.parametrize(
    "step",
    [
        *({"type": name} for name in ["BertPreTokenizer", "Whitespace", "WhitespaceSplit"]),
        *({"type": "Digits", "individual_digits": singly} for singly in (True, False)),
        *({"type": "Punctuation", "behavior": behavior} for behavior in BEHAVIORS[:3]),
        {"type": "CharDelimiterSplit", "delimiter": "中"},
        {**split("", "Removed"), "pattern": {"String": "."}},
        *(split(r"\s|\p{P}", *how) for how in itertools.product(BEHAVIORS, [False, True])),
        *map(split, PATTERNS),
        split("a*", "MergedWithNext"),
    ],
    ids=lambda step: step["type"],
)
def test_pre_tokenizers(save, step):
    texts = random_texts(3, COUNT) + ["x" * 9000 + " " * 9000 + ".", "a b" * 9000]
    if step["type"] != "Split":
        texts += in_contexts("a{0}{0}", 199)
    assert_exact(save(pre_tokenizer=steps(step, metaspace()), model=SHOWING_MODEL), texts)


@pytest.mark.parametrize("scheme", ["always", "first", "never"])
@pytest.mark.parametrize(("splits", "mark"), [(True, "▁"), (False, "▁"), (True, "_")])
def test_metaspace(save, scheme, splits, mark):
    path = save(
        pre_tokenizer=metaspace(scheme, splits, mark),
        model=SHOWING_MODEL,
        added_tokens=[added("<s>"), added("<mask>", normalized=True)],
    )
    assert_exact(path, random_texts(4, COUNT, ["<s>", "<mask>", "a", " ", "▁", "_"]))


@pytest.mark.slow
def test_pcre2_has_the_references_classes(save):
    classes = [
        "Lu",
        "Ll",
        "Lt",
        "Lm",
        "Lo",
        "Mn",
        "Mc",
        "Me",
        "Nd",
        "Nl",
        "No",
        "P",
        "S",
        "Z",
        "Cf",
    ]
    texts = ["".join(characters(1 if WHOLE else 19))]
    for pattern in [*(rf"\P{{{name}}}+" for name in [*classes, "Han"]), r"\S+", r"\D+"]:
        expected = normalizers.Replace(Regex(pattern), "").normalize_str(texts[0])
        [ids] = native(save(normalizer=replace("Regex", pattern, "")), texts)
        assert bytes(ids).decode() == expected, pattern


@pytest.mark.parametrize("seed", range(12))
def test_added_tokens(save, seed):
    rng = random.Random(seed)
    contents = ["<s>", "<s>x", "ab", "abc", "B", "é", "中文", "<mask>", "x y", "", "ab"]
    flags = ["single_word", "lstrip", "rstrip", "normalized"]
    tokens = [
        added(content, **{flag: rng.random() < 0.4 for flag in flags})
        for content in rng.sample(contents, rng.randrange(1, len(contents)))
    ]
    path = save(
        added_tokens=tokens,
        normalizer={"type": "Lowercase"},
        pre_tokenizer=byte_level(use_regex=True, add_prefix_space=True),
    )
    assert_exact(path, random_texts(seed, COUNT, [*contents, "AB", "É", "b", *SPACES[:6]]))


def words_over(letters, rng):
    sizes = [1, 2, 3, 5, 8, 16, 17, 40, 500]
    return ["".join(rng.choices(letters, k=rng.choice(sizes))) for _ in range(COUNT)]


@pytest.mark.parametrize("seed", range(8))
def test_bpe_with_merges_in_any_order(save, seed):
    """Also with tokens that no merge reaches, a merge given twice, and a byte without a token."""
    rng = random.Random(seed)
    tokens, merges = list("abc"), []
    while len(merges) < 60:
        pair = rng.choices(tokens, [0.8**place for place in range(len(tokens))], k=2)
        merges.append(pair)
        tokens = list(dict.fromkeys([*tokens, "".join(pair)]))
    rng.shuffle(merges)
    tokens = list(dict.fromkeys([*tokens, "cabbac", "ab" * 20, "cb" * 250, "ad"]))
    model = {
        "type": "BPE",
        "vocab": {token: 2 * number for number, token in enumerate(tokens)},
        "merges": merges if seed % 2 else ["#version: 0.2", *map(" ".join, merges)],
        "ignore_merges": seed % 4 > 1,
    }
    assert_exact(save(model=model), tokens + words_over("aaabbbcccd", rng))


@pytest.mark.parametrize(("prefix", "longest"), [("##", 100), ("", 5), ("@é", 16), ("absent", 40)])
def test_wordpiece(save, prefix, longest):
    rng = random.Random(5)
    stems = [*"abé", *words_over("abé", rng)[:40]]
    tokens = dict.fromkeys(["[UNK]", *stems, *(mark + s for mark in ("##", "@é") for s in stems)])
    model = {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": prefix,
        "max_input_chars_per_word": longest,
        "vocab": {token: number for number, token in enumerate(tokens)},
    }
    assert_exact(save(pre_tokenizer=None, model=model), [*tokens, *words_over("aaabbbéé#", rng)])


@pytest.mark.parametrize("seed", range(6))
def test_unigram_breaks_near_ties_alike(save, seed):
    rng = random.Random(seed)
    scores = [-rng.random() * rng.choice([1e-7, 9, 9]) for _ in range(3)] + [0.25, -3]
    tokens = ["<unk>", "a", "é", "<0x64>", *(w for w in words_over("aébd", rng) if len(w) < 9)]
    vocabulary = [[token, rng.choice(scores)] for token in tokens]
    model = {"type": "Unigram", "unk_id": 0, "vocab": vocabulary, "byte_fallback": seed % 2 == 1}
    texts = words_over([*"aaaéébd中", "<unk>"], rng) + ["a" * size for size in range(40)]
    assert_exact(save(pre_tokenizer=None, model=model), texts)


def test_bert_processing(save):
    processor = {"type": "BertProcessing", "cls": ["[CLS]", 300], "sep": ["[SEP]", 301]}
    assert_exact(save(post_processor=processor), ["", "ab"])
