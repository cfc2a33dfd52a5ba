"""Prints the native tokenizer's Unicode tables, derived from how tiktoken and tokenizers behave.

Their character classes come from several libraries, each with a Unicode version of its own, so
every class is found by asking the component that uses it about every code point.

    .deps/test/bin/python tools/derive_unicode.py > src/engine/tokenizer/unicode_tables.c
"""

from __future__ import annotations

import struct
import textwrap
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from typing import Any

import tiktoken
from tokenizers import Regex, normalizers, pre_tokenizers

EVERY = [chr(code) for code in range(0x110000) if not 0xD800 <= code < 0xE000]
# Planes 4 to 13 are empty and the last two are private, so the costly probes leave them out.
POPULATED = [c for c in EVERY if ord(c) >> 16 in (0, 1, 2, 3, 14)]
Sets = dict[str, set[str]]


def batches(items: list[str], size: int = 1 << 15) -> Iterator[list[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def normalize_each(normalizer: Any, texts: list[str]) -> list[str]:
    """Normalises many texts in few calls, with a tab between them, which joins nothing."""
    results: list[str] = []
    for batch in batches(texts):
        parts = normalizer.normalize_str("\t".join(batch)).split("\t")
        results += parts if len(parts) == len(batch) else map(normalizer.normalize_str, batch)
    return results


def changes(normalizer: Any) -> dict[str, str]:
    return {c: new for c, new in zip(EVERY, normalize_each(normalizer, EVERY)) if new != c}


def removed(normalizer: Any) -> set[str]:
    return set(EVERY).difference(*(normalizer.normalize_str("".join(b)) for b in batches(EVERY)))


def dropped(splitter: Any) -> set[str]:
    pieces = (p for batch in batches(EVERY) for p, _ in splitter.pre_tokenize_str("".join(batch)))
    return set(EVERY).difference(*pieces)


def isolated(splitter: Any) -> set[str]:
    """The characters that become pieces of their own between two letters."""
    texts = ("a" + "a".join(batch) + "a" for batch in batches(EVERY))
    return {p for text in texts for p, _ in splitter.pre_tokenize_str(text) if len(p) == 1} - {"a"}


def pattern_sets() -> Sets:
    """The classes of the split patterns. The engine keeps one copy, so the two must agree."""
    classes = {
        "letter": r"\p{L}",
        "number": r"\p{N}",
        "space": r"\s",
        "upper": r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]",
        "lower": r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]",
    }
    ranks = {bytes([byte]): byte for byte in range(256)}
    sets = {}
    for name, pattern in classes.items():
        probe = tiktoken.Encoding(name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
        sets[name] = set(probe.decode(probe.encode_ordinary("".join(EVERY))))
        if sets[name] != removed(normalizers.Replace(Regex(pattern), "")):
            raise SystemExit(f"tiktoken and tokenizers now differ on {pattern}; give each a table")
    if sets["space"] != dropped(pre_tokenizers.WhitespaceSplit()):
        raise SystemExit("WhitespaceSplit now differs from \\s; give it a table")
    return sets


def bert(**steps: bool) -> Any:
    off = dict.fromkeys(["clean_text", "handle_chinese_chars", "strip_accents", "lowercase"], False)
    return normalizers.BertNormalizer(**{**off, **steps})


def component_sets(space: set[str]) -> Sets:
    breaks_word = isolated(pre_tokenizers.Whitespace()) | space
    return {
        "control": {c for c, new in changes(bert(clean_text=True)).items() if not new},
        "chinese": set(changes(bert(handle_chinese_chars=True))),
        "accent": {c for c, new in changes(bert(strip_accents=True)).items() if not new},
        "mark": removed(normalizers.StripAccents()),
        "punctuation": isolated(pre_tokenizers.Punctuation()),
        "numeric": isolated(pre_tokenizers.Digits(individual_digits=True)),
        "word": set(EVERY) - breaks_word,
    }


def normal_form_sets() -> Sets:
    """Who takes part in normalisation. What they turn into is the same in every version."""
    nfd = changes(normalizers.NFD())
    nfc = changes(normalizers.NFC())
    plain = [c for c in POPULATED if c not in nfd]
    # These two marks have the highest and the lowest combining class.
    probes = [f"\u0345{c}a{c}\u0334" for c in plain]
    reordered = normalize_each(normalizers.NFD(), probes)
    composed = [parts for c, parts in nfd.items() if c not in nfc]
    return {
        "nfd_changes": set(nfd),
        "nfc_changes": set(nfc),
        "nfkd_changes": set(changes(normalizers.NFKD())),
        "nfkc_changes": set(changes(normalizers.NFKC())),
        "reordered": {c for c, old, new in zip(plain, probes, reordered) if old != new},
        "composes_first": {parts[0] for parts in composed},
        "composes_later": {c for parts in composed for c in parts[1:]},
    }


def cluster_counter() -> Any:
    """A Precompiled normaliser that maps any first byte but a tab's to "x". A grapheme cluster
    under six bytes becomes one x, and a longer one becomes one for each character."""
    units = [0] * 1024
    units[0] = 256 << 10
    for byte in set(range(1, 256)) - {ord("\t")}:
        units[256 ^ byte] = (256 ^ 512) << 10 | 1 << 8 | byte
        units[512 ^ byte] = 1 << 31
    return normalizers.Precompiled(struct.pack("<1025I", 4096, *units) + b"x\0")


def grapheme_sets() -> Sets:
    """Each probe holds a five-byte cluster that grows too long if the character joins it."""
    counter = cluster_counter()
    acute, joiner, prepend, pictograph = "\u0301", "\u200d", "\u0600", "\u00a9"
    consonant, linker, lead, vowel, trail = "\u0915", "\u094d", "\u1100", "\u1161", "\u11a8"

    def joins(probe: str, among: Iterable[str]) -> set[str]:
        characters = [c for c in among if c > "\x7f"]
        texts = [probe.format(c) for c in characters]
        counts = map(len, normalize_each(counter, texts))
        return {c for c, text, count in zip(characters, texts, counts) if count == len(text)}

    follows = joins(f"a{acute}{acute}{{}}", POPULATED)
    others = set(POPULATED) - follows
    controls = others - joins(f"{{}}{acute}{acute}", others)
    others -= controls
    precedes = joins(f"{{}}a{acute}{acute}", others)
    others -= precedes
    after_lead = joins(f"{prepend}{lead}{{}}", others)
    after_vowel = joins(f"{prepend}{vowel}{{}}", others)
    return {
        "grapheme_control": {c for c in controls if c > "\x7f" or not c.isprintable()},
        "grapheme_follows": follows,
        "grapheme_precedes": precedes,
        "grapheme_extend": joins(f"{pictograph}{{}}{joiner}{pictograph}{acute}", follows),
        "pictograph": joins(f"{pictograph}{joiner}{{}}", others),
        "consonant": joins(f"{{}}{linker}{consonant}{acute}", others),
        "linker": joins(f"{consonant}{{}}{consonant}{acute}", follows),
        "conjunct_extend": joins(f"{consonant}{linker}{{}}{consonant}{acute}", follows),
        "jamo_lead": joins(f"{{}}{lead}{acute}", after_lead),
        "jamo_vowel": after_lead & after_vowel,
        "jamo_trail": joins(f"{prepend}{trail}{{}}", after_vowel),
    }


def wrap(words: Iterable[str]) -> str:
    return textwrap.fill(" ".join(words), 100, initial_indent="    ", subsequent_indent="    ")


def set_source(name: str, members: set[str]) -> str:
    """A set is the lengths of the runs that are outside and inside it, by turns."""
    codes = set(map(ord, members))
    edges = sorted(codes ^ {code + 1 for code in codes})
    runs = [end - start for start, end in zip([0, *edges], edges)]
    text = "".join(f"{run}," + " " * (index % 2) for index, run in enumerate(runs))
    return (
        f"static const uint32_t {name}[] = {{\n{wrap([text])}\n}};\n"
        f"const im_unicode_set im_unicode_{name} = {{{name}, IM_COUNT({name})}};\n"
    )


def lowercase_source(mapping: dict[str, str]) -> str:
    if {c: new for c, new in mapping.items() if len(new) > 1} != {"\u0130": "i\u0307"}:
        raise SystemExit("the engine knows of only one capital that becomes two characters")
    runs: list[list[int]] = []
    for code, shift in sorted((ord(c), ord(new[0]) - ord(c)) for c, new in mapping.items()):
        if runs and runs[-1][2] == shift and code - runs[-1][1] <= 2:
            runs[-1][1] = code
        else:
            runs.append([code, code, shift])
    rows = wrap(f"{{{first},{last},{shift}}}," for first, last, shift in runs)
    return (
        f"const im_case_run im_unicode_case_runs[] = {{\n{rows}\n}};\n"
        "const size_t im_unicode_case_run_count = IM_COUNT(im_unicode_case_runs);\n"
    )


def main() -> None:
    lowercase = changes(normalizers.Lowercase())
    sets = pattern_sets()
    sets |= component_sets(sets["space"]) | normal_form_sets() | grapheme_sets()
    sets["capital"] = set(lowercase)
    heading = (
        f"/* Generated by tools/derive_unicode.py from tiktoken {version('tiktoken')} and "
        f"tokenizers {version('tokenizers')}. Do not edit. */\n"
        '#include "engine/tokenizer/unicode_tables.h"\n\n/* clang-format off */'
    )
    tables = [set_source(name, members) for name, members in sets.items()]
    print("\n".join([heading, *tables, lowercase_source(lowercase)]), end="")


if __name__ == "__main__":
    main()
