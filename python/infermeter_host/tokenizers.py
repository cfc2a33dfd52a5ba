"""How each library's tokenizer is imported, loaded and called."""

from __future__ import annotations

import os
import sys
from typing import Any, Callable

from .protocol import Json, NotInstalled, Refusal, require
from .user import find_function

Encode = Callable[[str], Any]


def facts(name: str, version: str | None, device: str | None = "cpu") -> Json:
    return {"runtime": {"name": name, "version": version, "device": device}}


class Library:
    """Constructing one is timed as the import."""

    def __init__(self, stage: Json) -> None:
        self.stage = stage
        self.target: str = stage["target"]

    def load(self) -> Encode:
        raise NotImplementedError

    def describe(self) -> Json:
        raise NotImplementedError

    def check(self) -> None:
        """Raises if the calls so far did not do what their label says."""


class Tiktoken(Library):
    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        self.module = require("tiktoken")

    def load(self) -> Encode:
        if self.target not in self.module.list_encoding_names():
            names = ", ".join(self.module.list_encoding_names())
            raise Refusal(f'tiktoken has no encoding "{self.target}"; choose one of {names}')
        # `encode` would raise at the text of a special token.
        encode: Encode = self.module.get_encoding(self.target).encode_ordinary
        return encode

    def describe(self) -> Json:
        return facts("tiktoken", getattr(self.module, "__version__", None))


class HuggingFace(Library):
    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        try:
            self.module = require("tokenizers" if stage["file"] else "transformers")
        except NotInstalled as missing:
            if stage["file"]:
                raise
            raise Refusal(f"{stage['why_no_file']}; to read older files, {missing}") from None
        # transformers imports its classes when they are first named.
        self.kind = self.module.Tokenizer if stage["file"] else self.module.AutoTokenizer

    def load(self) -> Encode:
        tokenizer = self.kind.from_file(self.stage["file"]) if self.stage["file"] else self.build()
        limit = self.stage.get("max_length")
        if hasattr(tokenizer, "compile"):  # from tokenizers 1.0 on
            tokenizer.padding = None
            tokenizer.truncation = require("tokenizers").Truncation(limit) if limit else None
            tokenizer = tokenizer.compile()
        else:
            tokenizer.no_padding()
            tokenizer.no_truncation()
            if limit:
                tokenizer.enable_truncation(limit)
        encode = tokenizer.encode
        if self.stage.get("no_template"):
            return lambda text: encode(text, add_special_tokens=False).ids
        return lambda text: encode(text).ids

    def build(self) -> Any:
        try:
            return self.kind.from_pretrained(self.target, trust_remote_code=False).backend_tokenizer
        except (OSError, ValueError, AttributeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise Refusal(
                f"{self.stage['why_no_file']}; nor could transformers build one: {cause}"
            ) from None

    def describe(self) -> Json:
        return facts(self.module.__name__, self.module.__version__)


class Crayon(Library):
    """Crayon falls back to the CPU, even in the middle of a run, and says so only in its log."""

    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        self.module = require("crayon.core.vocabulary", "xerv-crayon")
        device, _, self.profile = self.target.partition(":")
        self.device = device.lower()
        self.info: Json = {}
        self.log: list[str] = []
        logging = require("logging")
        handler = logging.Handler(logging.WARNING)
        handler.emit = lambda record: self.log.append(record.getMessage().partition("\n")[0])
        logging.getLogger("crayon").addHandler(handler)

    def load(self) -> Encode:
        try:
            vocabulary = self.module.CrayonVocab(device=self.device)
            vocabulary.load_profile(self.profile)
        except (ValueError, FileNotFoundError) as error:
            raise Refusal(" ".join(str(error).split())) from None
        self.info = vocabulary.get_info()
        if self.device not in ("auto", self.info["device"]):
            raise self.fell_back()
        self.log.clear()
        tokenize: Encode = vocabulary.tokenize
        return tokenize

    def fell_back(self) -> Refusal:
        cause = f" ({self.log[0]})" if self.log else ""
        return Refusal(
            f"Crayon fell back to the CPU{cause}; build it for {self.device}, "
            f"or use crayon:cpu:{self.profile}"
        )

    def check(self) -> None:
        if self.info["device"] != "cpu" and any("CPU" in line for line in self.log):
            raise self.fell_back()

    def describe(self) -> Json:
        version = getattr(sys.modules["crayon"], "__version__", None)
        return facts("crayon", version, self.info["device"])


class Factory(Library):
    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        self.factory = find_function(self.target)
        self.vocabulary = getattr(self.factory, "vocabulary", None)

    def load(self) -> Encode:
        made = self.factory()
        for encode in (getattr(made, "encode", None), getattr(made, "tokenize", None), made):
            if callable(encode) and not isinstance(made, str):
                return encode  # type: ignore[no-any-return]
        raise Refusal(
            f"the factory returned {type(made).__name__}; it must return a function from text to "
            "ids, or an object with such a method, named encode or tokenize"
        )

    def describe(self) -> Json:
        named = isinstance(self.vocabulary, (str, os.PathLike))
        claim = {"vocabulary": str(self.vocabulary)} if named else {}
        return facts("python", sys.version.split()[0], None) | claim


LIBRARIES: dict[str, type[Library]] = {
    "tiktoken": Tiktoken,
    "hf": HuggingFace,
    "crayon": Crayon,
    "python": Factory,
}
