"""More races of the native tokenizer: large vocabularies, and the libraries that define its ids."""

from __future__ import annotations

from collections.abc import Iterator

from part_tokenizer import Race, run_races
from table import Figure

RACES = [
    Race("o200k_base", "gigatoken", (3, 2)),
    Race("xlm-roberta-base", "tokenizers", (5, 5)),
    Race("o200k_base", "tiktoken"),
    Race("gpt2", "tokenizers"),
]


def run(trials: int | None) -> Iterator[Figure]:
    return run_races(RACES, trials)
