"""tiktoken, tokenizers, Crayon and the user's own; see src/runtime/tokenizer/tokenizer.h."""

from __future__ import annotations

import array
from collections.abc import Mapping
from typing import Any

from ..protocol import BaseAdapter, Call, Json, Refusal, Tensor
from ..tokenizers import LIBRARIES, Encode
from ..values import strings

TYPE_CODES = {"uint32": "I", "int32": "i", "int64": "q"}


def ids_in(result: Any) -> Any:
    """Libraries wrap their ids in an Encoding, or in a dict of a model's inputs."""
    if isinstance(result, Mapping):
        return result.get("input_ids")
    return getattr(result, "ids", result)


def result_type(result: Any) -> str:
    kind = type(result)
    names = {"list": "Python list", "tuple": "Python tuple", "ndarray": "NumPy array"}
    return names.get(kind.__name__, f"{kind.__module__.partition('.')[0]}.{kind.__name__}")


def as_array(result: Any) -> array.array[int]:
    ids = ids_in(result)
    if getattr(ids, "ndim", 1) == 2 and len(ids) == 1:
        ids = ids[0]
    try:
        # From an iterator, a lazy result would be computed here, after the timed call.
        if isinstance(ids, (str, bytes)) or not hasattr(ids, "__len__"):
            raise TypeError
        return array.array("I", ids.tolist() if hasattr(ids, "tolist") else ids)
    except (TypeError, OverflowError):
        raise Refusal(
            f"it returned a {result_type(result)}, which is no list or array of ids; "
            "return whole numbers from 0 to 2^32 - 1"
        ) from None


class Adapter(BaseAdapter):
    encode: Encode

    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        self.library = LIBRARIES[stage["library"]](stage)
        self.dtype: str = stage.get("dtype", "uint32")

    def load(self) -> None:
        self.encode = self.library.load()

    def describe(self) -> Json:
        return self.library.describe()

    # The bound calls go through `self`, so that unloading really frees the vocabulary.
    def encode_one(self, text: str) -> object:
        return self.encode(text)

    def encode_for_model(self, texts: list[str], batched: bool) -> Tensor:
        ids = array.array(TYPE_CODES[self.dtype])
        rows = [self.encode(text) for text in texts]
        width = max(self.stage.get("least_length", 0), *map(len, rows))
        for row in rows:
            ids.fromlist(row)
            ids.fromlist([self.stage.get("pad_id", 0)] * (width - len(row)))
        shape = (len(texts), width) if batched else (width,)
        return Tensor("ids", self.dtype, shape, ids)

    def bind(self, inputs: list[Tensor]) -> Call:
        texts = strings(inputs[0])
        if "dtype" in self.stage:
            return self.encode_for_model, (texts, bool(inputs[0].shape))
        return self.encode_one, (texts[0],)

    def outputs(self, result: Any) -> list[Tensor]:
        if isinstance(result, Tensor):
            return [result]
        self.library.check()
        ids = as_array(result)
        return [Tensor("ids", self.dtype, (len(ids),), ids)]

    def control(self, request: Json, result: Any) -> Json:
        if request["op"] == "result":
            return {"result_type": result_type(result)}
        if request["op"] == "load":
            self.load()
        else:
            del self.encode
        return {}
