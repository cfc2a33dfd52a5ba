"""Writes all-MiniLM-L6-v2 in three precisions, its tokenizer, and sentences to compare them on.

python make_minilm_variants.py FOLDER    # needs huggingface_hub, onnx, onnx-ir and onnxruntime
"""

from __future__ import annotations

import logging
import os
import re
import shutil
import sys
from pathlib import Path
from pydoc_data.topics import topics

PUBLISHED = {
    "minilm.onnx": "onnx/model.onnx",
    "minilm_int8.onnx": "onnx/model_quantized.onnx",
    "tokenizer.json": "tokenizer.json",
}


def sentences() -> list[str]:
    """From the language reference that comes with Python."""
    prose = " ".join(" ".join(topics.values()).split())
    found = re.findall(r"(?<=\. )[A-Z][a-z][\w ,’-]{30,160}\.(?= )", prose)
    return list(dict.fromkeys(found))


def main(folder: Path) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # The quantizer has no use for torch, but would import one that is installed.
    sys.modules["torch"] = None  # type: ignore[assignment]
    from huggingface_hub import hf_hub_download
    from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

    logging.disable(logging.INFO)
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in PUBLISHED.items():
        shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", source), folder / name)
    # At accuracy level 4 the products are taken in int8, which is the fast path on a CPU.
    quantizer = MatMulNBitsQuantizer(str(folder / "minilm.onnx"), block_size=32, accuracy_level=4)
    quantizer.process()
    quantizer.model.save_model_to_file(str(folder / "minilm_4bit.onnx"))
    (folder / "sentences.txt").write_text("\n".join(sentences()) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
