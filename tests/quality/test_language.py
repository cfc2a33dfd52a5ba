"""The quality of language models on a text, against transformers' loss and logits."""

import json
import shutil
import sys

import ggufs
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import BRIEF, ROOT, infermeter, measure, refusal
from tokenizers import Tokenizer, processors

pytestmark = pytest.mark.slow

FLAGS = ("--llama-lib", ggufs.LLAMA, "--prompt-tokens", 4, "--new-tokens", 2, *BRIEF)
PROSE = " ".join((ROOT / "LICENSE").read_text().split())
# One row has a single token, and one fills more than two contexts.
ROWS = [PROSE[:90], "a", PROSE[100:400], PROSE, "The 12 cafés", PROSE[500:560]]
CONTEXT = 256


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The tiny model as llama/ and F32.gguf, one with noise added, and the rows."""
    folder = tmp_path_factory.mktemp("language")
    shutil.copytree(ggufs.tiny(), folder, dirs_exist_ok=True)
    noisy = shutil.copytree(folder / "llama", folder / "noisy")
    rng = np.random.default_rng(1)
    weights = load_file(noisy / "model.safetensors")
    weights = {
        name: w + rng.normal(0, 0.01, w.shape).astype(w.dtype) for name, w in weights.items()
    }
    save_file(weights, noisy / "model.safetensors", {"format": "pt"})
    ggufs.convert(noisy, folder / "noisy.gguf")
    (folder / "rows.jsonl").write_text("".join(json.dumps({"text": row}) + "\n" for row in ROWS))
    return folder


def windows(ids, size, opens):
    for first in range(0, len(ids) - 1, size):
        window = ids[first : first + size + 1]
        yield [ids[0], *window[1:]] if opens else window


def expected(folder, tokenizer, size, opens=False):
    """Each model's perplexity, and for each row the divergences and agreements of its tokens."""
    import torch
    from transformers import LlamaForCausalLM

    pair = [LlamaForCausalLM.from_pretrained(folder / name) for name in ("llama", "noisy")]
    losses, divergences, agreements = np.zeros(2), [[] for _ in ROWS], []
    for row, text in enumerate(ROWS):
        for window in windows(tokenizer.encode(text).ids, size, opens):
            ids = torch.tensor([window])
            with torch.no_grad():
                results = [model(ids, labels=ids) for model in pair]
            losses += [result.loss.item() * (len(window) - 1) for result in results]
            p, q = (result.logits[0, :-1].double().log_softmax(-1) for result in results)
            divergences[row] += (p.exp() * (p - q)).sum(-1).tolist()
            agreements += (p.argmax(-1) == q.argmax(-1)).tolist()
    return np.exp(losses / len(agreements)), divergences, agreements


def values(case):
    return {name: figure["value"] for name, figure in case["figures"].items()}


def assert_scored_as(cases, perplexities, divergences, agreements):
    """llama.cpp keeps its cache in half precision, which moves the last digits."""
    reference, noisy = map(values, cases)
    assert [reference["perplexity"], noisy["perplexity"]] == pytest.approx(perplexities, rel=1e-3)
    assert noisy["kl_divergence"] == pytest.approx(np.concatenate(divergences).mean(), rel=3e-3)
    assert noisy["top1_agreement"] == pytest.approx(np.mean(agreements), abs=0.01)
    assert 0.3 < np.mean(agreements) < 0.95
    assert "kl_divergence" not in reference


@pytest.mark.parametrize("first", ["F32.gguf", pytest.param("llama", marks=pytest.mark.large)])
def test_runtimes_are_scored_as_transformers_scores_them(folder, first):
    names = (first, "noisy.gguf", "F32.gguf")
    flags = ("--text", "rows.jsonl", "--python", sys.executable, *FLAGS)
    *pair, twin = measure("generate", *names, *flags, cwd=folder)["cases"]
    tokenizer = Tokenizer.from_file(str(folder / "llama/tokenizer.json"))
    assert len(tokenizer.encode(PROSE).ids) > 2 * CONTEXT
    perplexities, divergences, agreements = expected(folder, tokenizer, CONTEXT)
    assert_scored_as(pair, perplexities, divergences, agreements)
    assert values(twin)["kl_divergence"] < 1e-4

    quality = pair[1]["quality"]
    worst = max((np.mean(row), index) for index, row in enumerate(divergences) if row)[1]
    assert (quality["rows"], quality["worst"][0]["index"]) == (len(ROWS) - 1, worst)
    assert quality["worst"][0]["name"].startswith(f'row {worst + 1} "{ROWS[worst][:10]}')
    figure = pair[1]["figures"]["kl_divergence"]
    assert figure["low"] < figure["value"] < figure["high"]


def test_every_window_opens_as_a_text_does_and_every_group_is_scored(folder):
    tokenizer = Tokenizer.from_file(str(folder / "llama/tokenizer.json"))
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", None, [("<s>", 0)])
    tokenizer.save(str(folder / "opening.json"))
    flags = ("--text", "rows.jsonl", "--tokenizer", "opening.json", "--max-length", 20, *FLAGS)
    result = measure("generate", "F32.gguf", "noisy.gguf", "--depth", "0,8", *flags, cwd=folder)
    scores = expected(folder, tokenizer, 20, opens=True)
    assert_scored_as(result["cases"][:2], *scores)
    assert_scored_as(result["cases"][2:], *scores)


def test_a_bound_on_quality_gates(folder):
    command = ("generate", "F32.gguf", "noisy.gguf", "--text", "rows.jsonl", *FLAGS)
    infermeter(*command, "--limit", "kl_divergence=1", cwd=folder)
    infermeter(*command, "--at-least", "top1_agreement=99%", cwd=folder, code=3)


def test_a_model_with_other_tokens_is_not_scored(folder):
    """Its vocabulary has the same size, and its ids mean something else."""
    other = shutil.copytree(folder / "llama", folder / "other")
    document = json.loads((other / "tokenizer.json").read_bytes())
    ids = document["model"]["vocab"]
    document["model"]["vocab"] = {t: n if n < 2 else len(ids) + 1 - n for t, n in ids.items()}
    (other / "tokenizer.json").write_text(json.dumps(document))
    ggufs.convert(other, folder / "other.gguf")
    command = ("generate", "F32.gguf", "other.gguf", "--text", "rows.jsonl", *FLAGS)
    done = infermeter(*command, "--limit", "kl_divergence=9", cwd=folder, code=None)
    assert "its tokenizer gives other ids than the reference's" in done.stdout
    assert done.returncode in (3, 4)


def test_rows_with_nothing_to_predict_give_no_figure(folder):
    (folder / "letters.txt").write_text("a\nb\n")
    [case] = measure("generate", "F32.gguf", "--text", "letters.txt", *FLAGS, cwd=folder)["cases"]
    assert "perplexity" not in case["figures"]
    assert any("no row has two tokens" in warning["message"] for warning in case["warnings"])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--text", "absent.txt"), "absent.txt"),
        (("--text", "rows.jsonl", "--max-length", 999), "lower --max-length"),
        (("--limit", "kl_divergence=0.1"), "give --text FILE"),
        (("--text", "rows.jsonl", "--text-field", "text,text"), "one name"),
        (("--text-field", "text"), "give --text FILE"),
    ],
)
def test_what_could_not_be_scored_is_refused_before_timing(folder, flags, said):
    assert said in refusal("generate", "F32.gguf", "noisy.gguf", *flags, *FLAGS, cwd=folder)
