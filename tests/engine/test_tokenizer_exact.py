"""Real tokenizers give the references' ids. TOKENIZER_WHOLE=1 takes 20 MB and every code point."""

import os
import random
import subprocess
import sys

import pytest
import tokenizing
from support import ROOT
from tokenizer_texts import characters, random_texts
from tokenizing import (
    NAMES,
    assert_exact,
    assert_exact_cached,
    call,
    load_reference,
    locate,
    native,
)

pytestmark = pytest.mark.slow
WHOLE = bool(os.environ.get("TOKENIZER_WHOLE"))


@pytest.fixture(scope="module", params=NAMES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def reference(name):
    return load_reference(name)


def test_real_text(name, reference):
    if WHOLE:
        assert_exact_cached(name, tokenizing.real_texts(20 << 20))
    else:
        assert_exact(name, [text[:4000] for text in tokenizing.real_texts(3 << 20)[::2]], reference)


def test_random_text(name, reference):
    assert_exact(name, random_texts(name, 10000 if WHOLE else 600), reference)


def test_code_points(name, reference):
    every = characters(1 if WHOLE else 101)
    texts = [
        "".join(f"a{c}1{c} " for c in every[at : at + 500]) for at in range(0, len(every), 500)
    ]
    if WHOLE:
        assert_exact_cached(name, texts)
    else:
        assert_exact(name, texts, reference)


def test_long_runs(name, reference):
    """The references are quadratic or overflow their stacks on longer ones."""
    units = ["a", "A", "^", " ", "\n", " \n", "7", "中", "\u0301", "\u0323\u0301", "😀", "aB", "'s"]
    assert_exact(name, [f"{unit * n}x" for unit in units for n in (100, 383, 384, 3000)], reference)


def test_invalid_utf8_reads_as_python_replaces_it(name, reference):
    rng = random.Random(1)
    parts = [b"word ", "é中😀".encode(), b"\xe4\xb8", b"\xf0\x9f\x98", b"\xed\xa0\x80", b"\xc0\xaf"]
    parts += [b"\xff", b"\x80", b"\xf4\x90\x80\x80", b"\xe0\x9f\xbf", b"a" * 61]
    texts = [b"".join(rng.choices(parts, k=rng.randrange(1, 9))) for _ in range(100)]
    assert native(name, texts) == [reference(text.decode(errors="replace")) for text in texts]


def test_vocabulary_size(name):
    import tiktoken
    from tokenizers import Tokenizer

    size = int.from_bytes(call("encode", locate(name), input=b"").stdout, "little")
    if name in tokenizing.ENCODINGS:
        assert size == tiktoken.get_encoding(name).n_vocab
    elif name != "xlm-roberta-base":  # slow to load, and in no way unlike T5 here
        assert size == Tokenizer.from_file(locate(name)).get_vocab_size()


@pytest.mark.parametrize("encoding", ["cl100k_base", "o200k_base", "gpt2"])
@pytest.mark.parametrize("tier", [0, 2], ids=["portable", "avx2"])
def test_lower_tiers_agree_with_the_best(encoding, tier):
    if call("encode", locate(encoding), tier, input=b"").returncode == 4:
        pytest.skip("no hardware for this tier")
    texts = tokenizing.real_texts(3 << 20)
    assert native(encoding, texts, tier) == native(encoding, texts)


@pytest.mark.parametrize("family", ["cl100k_base", "o200k_base", "bert-base-uncased", "t5-small"])
def test_runs_of_a_million_end(family):
    """Quadratic time would run into the driver's timeout."""
    texts = [unit * 1_000_000 for unit in ("a", "^", " ", "\n", "7", "A")]
    first, *_, again = native(family, [*texts, "\u0301\u0323" * 200_000, texts[0]])
    assert first == again
    if family in tokenizing.ENCODINGS:
        assert first == load_reference(family)("a" * 8) * 125_000


def test_a_cache_that_overflows_changes_no_id():
    rng = random.Random(2)
    words = [" " + "".join(rng.choices("qxzjkv", k=rng.choice([9, 60]))) for _ in range(120_000)]
    text = "".join(words)
    expected = load_reference("p50k_base")(text)
    assert native("p50k_base", [text, text]) == [expected, expected]


def test_stored_padding_and_truncation_are_not_applied():
    from huggingface_hub import hf_hub_download

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "tokenizer.json")
    assert [len(ids) for ids in native(path, ["word", "word " * 300])] == [3, 302]


@pytest.mark.parametrize("family", ["bert-base-uncased", "t5-small", "gpt2"])
@pytest.mark.parametrize("template", [True, False])
def test_truncation_on_request(family, template):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(locate(family))
    texts = ["", "one", "one two three four five", "unbelievably long-winded " * 9]
    for length in (2, 3, 7):
        tokenizer.enable_truncation(length)
        expected = [tokenizer.encode(text, add_special_tokens=template).ids for text in texts]
        assert native(family, texts, 0, int(template), length) == expected


def test_a_length_below_the_template_is_refused():
    done = call("encode", locate("bert-base-uncased"), 0, 1, 1, input=b"\1\0\0\0a")
    assert done.returncode == 2
    assert b"adds 2 special tokens" in done.stderr


def test_the_unicode_tables_are_what_the_references_do():
    derive = [sys.executable, ROOT / "tools" / "derive_unicode.py"]
    derived = subprocess.run(derive, capture_output=True, text=True, check=True).stdout
    assert derived == (ROOT / "src/engine/tokenizer/unicode_tables.c").read_text()
