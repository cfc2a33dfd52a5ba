"""The native tokenizer's ids on 20 MiB of real text, for every vocabulary that the tests know."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import tokenizing
from table import Figure, count


def is_exact(name: str, texts: list[str]) -> bool:
    try:
        tokenizing.assert_exact_cached(name, texts)
    except AssertionError as difference:
        print(difference, file=sys.stderr)
        return False
    return True


def run(trials: int | None) -> Iterator[Figure]:
    texts = tokenizing.real_texts(20 << 20)
    yield Figure(
        "vocabularies in which no id differs on 20 MiB",
        count(is_exact(name, texts) for name in tokenizing.NAMES[:trials]),
        "tiktoken and tokenizers are the references",
        target="all",
    )
