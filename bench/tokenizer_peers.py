"""Factories for `infermeter tokenizers`, each of which gives a peer's fastest call.

PEER_VOCABULARY is what `native:` is given, so that infermeter checks the ids, and PEER_FILE is its
file. A peer that takes bytes gets those of PEER_TEXT, so that, like ours, it converts nothing.
"""

from __future__ import annotations

import importlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

Encode = Callable[[str], Any]
VOCABULARY, FILE = os.environ["PEER_VOCABULARY"], os.environ["PEER_FILE"]
DATA = Path(os.environ["PEER_TEXT"]).read_bytes()
LIBRARY = importlib.import_module(os.environ["PEER_LIBRARY"])
# Some peers would import it within their first pass.
importlib.import_module("numpy")


def gigatoken() -> Encode:
    kind = LIBRARY.Tokenizer
    scheme = VOCABULARY.removesuffix("_base")
    encode = (kind(FILE) if FILE == VOCABULARY else kind.from_tiktoken(FILE, scheme)).encode
    return lambda _: encode(DATA)


def nanotoken() -> Encode:
    encode = LIBRARY.Tokenizer(FILE).encode
    return lambda _: encode(DATA)


def tokenizers() -> Encode:
    """Unlike `hf:`, this builds no list of the ids within the call."""
    encode = LIBRARY.Tokenizer.from_file(FILE).compile().encode
    return lambda text: encode(text, padding=None, truncation=None)


def tiktoken() -> Encode:
    encode = LIBRARY.get_encoding(VOCABULARY).encode_to_numpy
    return lambda text: encode(text, disallowed_special=())


for factory in (gigatoken, nanotoken, tokenizers, tiktoken):
    vars(factory)["vocabulary"] = VOCABULARY
