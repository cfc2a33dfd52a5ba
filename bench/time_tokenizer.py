"""Times one Python library in this fresh process, and prints what `tokenize time` prints.

    time_tokenizer.py CALL FILE ENCODING TEXT

ENCODING is empty for a tokenizer.json. Imports, and reading the ids back, are not timed.

It also has factories for `infermeter tokenizers`, which read PEER_FILE and PEER_ENCODING.
"""

from __future__ import annotations

import importlib
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


def load(library: Any, path: str, encoding: str) -> Any:
    if library.__name__ == "tiktoken":
        return library.get_encoding(encoding)
    if library.__name__ == "gigatoken":
        scheme = encoding.removesuffix("_base")
        return library.Tokenizer.from_tiktoken(path, scheme) if scheme else library.Tokenizer(path)
    if encoding:
        return library.Tokenizer.from_tiktoken(path, encoding=encoding)
    return library.Tokenizer.from_file(path)


# For each call: how it is made, given the tokenizer, the text and its bytes; and its result's ids.
CALLS: dict[str, tuple[Callable[[Any, str, bytes], Any], Callable[[Any], Any]]] = {
    "tiktoken.encode_ordinary": (lambda t, text, _: t.encode_ordinary(text), lambda r: r),
    "tokenizers.encode": (lambda t, text, _: t.encode(text), lambda r: r.ids),
    "gigatoken.encode": (lambda t, _, data: t.encode(data), lambda r: r),
    "gigatoken.encode_batch": (
        lambda t, _, data: t.encode_batch([data], parallel=False),
        lambda r: r[0].to_numpy(),
    ),
    "fastokens.encode": (lambda t, text, _: t.encode(text, True), lambda r: r.ids),
    "fastokens.encode_batch_flat": (
        lambda t, text, _: t.encode_batch_flat([text], True),
        lambda r: np.frombuffer(r[0], np.uint32),
    ),
}


def load_chosen(library: str) -> Any:
    return load(
        importlib.import_module(library), os.environ["PEER_FILE"], os.environ["PEER_ENCODING"]
    )


def gigatoken() -> Callable[[str], Any]:
    encode: Callable[[str], Any] = load_chosen("gigatoken").encode
    return encode


def fastokens() -> Callable[[str], Any]:
    encode = load_chosen("fastokens").encode_batch_flat
    return lambda text: np.frombuffer(encode([text], True)[0], np.uint32)


def main(call: str, path: str, encoding: str, text_path: str) -> None:
    encode, read_ids = CALLS[call]
    data = Path(text_path).read_bytes()
    text = data.decode()
    library = importlib.import_module(call.split(".")[0])
    if call == "gigatoken.encode_batch":
        importlib.import_module("awkward")
    start = time.perf_counter()
    tokenizer = load(library, path, encoding)
    loaded = time.perf_counter()
    result = encode(tokenizer, text, data)
    seconds = loaded - start, time.perf_counter() - loaded
    ids = np.asarray(read_ids(result), np.uint64)
    print(*seconds, int((ids * np.arange(1, len(ids) + 1, dtype=np.uint64)).sum()))


if __name__ == "__main__":
    main(*sys.argv[1:])
