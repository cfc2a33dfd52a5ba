"""The native tokenizer beside its references, and real text for both. The benchmark uses it too."""

from __future__ import annotations

import base64
import contextlib
import gettext
import hashlib
import json
import os
import random
import struct
import subprocess
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from support import CACHE, DATA, ROOT, TOOLS

DRIVER = TOOLS / "tokenize"
RANKS = DATA / "litellm" / "litellm_core_utils" / "tokenizers"
os.environ["TIKTOKEN_CACHE_DIR"] = str(RANKS)
os.environ["TOKENIZERS_PARALLELISM"] = "false"

ENCODINGS = ["p50k_base", "cl100k_base", "o200k_base"]
HUB = {
    "gpt2": "openai-community/gpt2",
    "roberta-base": "FacebookAI/roberta-base",
    "bert-base-uncased": "google-bert/bert-base-uncased",
    "bert-base-multilingual-cased": "google-bert/bert-base-multilingual-cased",
    "t5-small": "google-t5/t5-small",
    "flan-t5-small": "google/flan-t5-small",
    "xlm-roberta-base": "FacebookAI/xlm-roberta-base",
    "SmolLM2": "HuggingFaceTB/SmolLM2-135M-Instruct",
}
# Made from cl100k_base, with the settings of those families' files.
CONVERTED = ["llama3-style", "qwen2-style"]
NAMES = [*ENCODINGS, *HUB, *CONVERTED]

LLAMA3_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
OTHER_BYTES = [byte for byte in range(256) if byte not in PRINTABLE]
SPELLING = {byte: 0x100 + number for number, byte in enumerate(OTHER_BYTES)}


def spell(token: bytes) -> str:
    return token.decode("latin-1").translate(SPELLING)


def byte_level(use_regex: bool = False, add_prefix_space: bool = False) -> dict[str, Any]:
    options = {"use_regex": use_regex, "add_prefix_space": add_prefix_space, "trim_offsets": True}
    return {"type": "ByteLevel", **options}


def split(pattern: str, behavior: str = "Isolated", invert: bool = False) -> dict[str, Any]:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": invert}


def steps(*parts: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Sequence", "pretokenizers": list(parts)}


def added(content: str, **flags: bool) -> dict[str, Any]:
    off = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized", "special"], False)
    return {"id": 0, "content": content, **off, **flags}


def rank_file(encoding: str) -> Path:
    return Path(call("locate", encoding).stdout.decode().splitlines()[0])


def write_whole(path: Path, text: str) -> None:
    """Tests that run side by side never see half of the file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_text(text, encoding="utf-8")
    partial.replace(path)


def convert(llama: bool) -> dict[str, Any]:
    lines = rank_file("cl100k_base").read_bytes().splitlines()
    ids = {spell(base64.b64decode(line.split()[0])): rank for rank, line in enumerate(lines)}
    cuts = ((token[:at], token[at:]) for token in ids for at in range(1, len(token)))
    merges = [pair for pair in cuts if pair[0] in ids and pair[1] in ids]
    pattern = LLAMA3_PATTERN if llama else LLAMA3_PATTERN.replace("{1,3}", "")
    begin = "<|begin_of_text|>"
    single = [
        {"SpecialToken": {"id": begin, "type_id": 0}},
        {"Sequence": {"id": "A", "type_id": 0}},
    ]
    special = {begin: {"id": begin, "ids": [len(ids)], "tokens": [begin]}}
    template = {
        "type": "TemplateProcessing",
        "single": single,
        "pair": [],
        "special_tokens": special,
    }
    processors = [byte_level(), template] if llama else [byte_level()]
    return {
        "added_tokens": [added(begin, special=True), added("<|endoftext|>", special=True)],
        "normalizer": None if llama else {"type": "NFC"},
        "pre_tokenizer": steps(split(pattern), byte_level()),
        "post_processor": {"type": "Sequence", "processors": processors},
        "model": {
            "type": "BPE",
            "ignore_merges": llama,
            "vocab": ids,
            "merges": merges if llama else [" ".join(pair) for pair in merges],
        },
    }


@cache
def locate(name: str) -> str:
    """What to call the tokenizer on either side: an encoding's name, or a path."""
    if name in HUB:
        from huggingface_hub import hf_hub_download

        return str(hf_hub_download(HUB[name], "tokenizer.json"))
    if name in CONVERTED:
        path = CACHE / "tokenizer" / f"{name}.json"
        if not path.exists():
            write_whole(path, json.dumps(convert(name == "llama3-style"), ensure_ascii=False))
        return str(path)
    return name


def call(*args: object, **options: Any) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([DRIVER, *map(str, args)], capture_output=True, timeout=600, **options)


def native(name: str | Path, texts: Iterable[str | bytes], *settings: int) -> list[list[int]]:
    """The ids of each text. The settings are the driver's: tier, template and length."""
    encoded = [text.encode() if isinstance(text, str) else text for text in texts]
    stream = b"".join(struct.pack("<I", len(text)) + text for text in encoded)
    done = call("encode", locate(str(name)), *settings, input=stream)
    assert done.returncode == 0, done.stderr.decode()
    words = np.frombuffer(done.stdout, "<u4")[1:]
    results = []
    while len(words):
        results.append(words[1 : 1 + words[0]].tolist())
        words = words[1 + words[0] :]
    assert len(results) == len(encoded)
    return results


def load_reference(name: str | Path) -> Callable[[str], list[int]]:
    if name in ENCODINGS:
        import tiktoken

        ordinary: Callable[[str], list[int]] = tiktoken.get_encoding(name).encode_ordinary
        return ordinary
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(locate(str(name)))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return lambda text: list(tokenizer.encode(text).ids)


def assert_exact(
    name: str | Path, texts: Sequence[str], reference: Callable[[str], list[int]] | None = None
) -> None:
    """Fails with a short text on which the two sides differ, if there is any."""
    encode = reference or load_reference(name)
    for text, ids in zip(texts, native(name, texts)):
        if ids == encode(text):
            continue
        cut = len(text) // 2
        while cut:
            shorter = [text[cut:], text[:-cut]] if len(text) > cut else []
            wrong = [t for t, ours in zip(shorter, native(name, shorter)) if ours != encode(t)]
            text, cut = (wrong[0], cut) if wrong else (text, cut // 2)
        raise AssertionError(f"{name}: {text!a:.400}: {native(name, [text])[0]} != {encode(text)}")


def digest(ids: list[int]) -> str:
    return hashlib.sha256(np.array(ids, "<u4").tobytes()).hexdigest()


def assert_exact_cached(name: str, texts: Sequence[str]) -> None:
    """The same for long texts, whose reference ids are remembered by their hashes."""
    path = CACHE / "tokenizer" / f"{name}-{version('tiktoken')}-{version('tokenizers')}.ids.json"
    known = json.loads(path.read_text()) if path.exists() else {}
    keys = [hashlib.sha256(text.encode()).hexdigest() for text in texts]
    if set(keys) - set(known):
        encode = load_reference(name)
        known |= {key: digest(encode(text)) for key, text in zip(keys, texts) if key not in known}
        write_whole(path, json.dumps(known))
    wrong = [
        t for t, key, ids in zip(texts, keys, native(name, texts)) if digest(ids) != known[key]
    ]
    if wrong:
        assert_exact(name, wrong)
        raise AssertionError(f"{name}: ids differ, but only after the texts before")


def read_texts(paths: Iterable[Path]) -> Iterator[str]:
    return (path.read_text(encoding="utf-8", errors="ignore") for path in paths)


def shuffled(paths: Iterable[Path]) -> list[Path]:
    ordered = sorted(paths)
    random.Random(0).shuffle(ordered)
    return ordered


def python_sources() -> Iterator[str]:
    """The standard library, without its tables of codecs."""
    library = Path(sysconfig.get_path("stdlib"))
    folders = [f for f in library.iterdir() if f.name not in ("site-packages", "encodings")]
    return read_texts(
        shuffled([*library.glob("*.py"), *(p for f in folders for p in f.glob("*.py"))])
    )


def other_sources() -> Iterator[str]:
    """C and C++ headers, CMake's manual and packages' descriptions."""
    build = ROOT / ".deps" / "build"
    descriptions = Path(sysconfig.get_path("purelib")).glob("*.dist-info/METADATA")
    return read_texts(
        shuffled([*build.glob("include/*/*.h"), *build.rglob("*.rst"), *descriptions])
    )


def translations() -> Iterator[str]:
    """The messages of installed libraries in over a hundred languages, each message once."""
    seen: set[str] = set()
    for path in shuffled((ROOT / ".deps").glob("*/share/locale/*/LC_MESSAGES/*.mo")):
        with path.open("rb") as file, contextlib.suppress(ValueError, IndexError):
            catalog = vars(gettext.GNUTranslations(file))["_catalog"]
            fresh = dict.fromkeys(text for key, text in catalog.items() if key and text not in seen)
            seen.update(fresh)
            yield "".join(text + "\n" for text in fresh)


def take(texts: Iterator[str], size: float) -> list[str]:
    """Whole texts that add up to at least that many bytes."""
    taken = []
    while size > 0:
        taken.append(next(texts))
        size -= len(taken[-1].encode())
    return taken


@cache
def real_texts(size: int) -> list[str]:
    sources = [(translations, 0.3), (python_sources, 0.4), (other_sources, 0.3)]
    return [text for source, share in sources for text in take(source(), share * size)]
