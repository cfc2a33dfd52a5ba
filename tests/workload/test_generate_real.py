"""Greedy ids of real models, against those of their makers' libraries."""

import json
import sys

import exporters
import pytest
import sounds
from support import measure

pytestmark = pytest.mark.large

NEW_TOKENS = 24
GENAI = """
import json, sys
import onnxruntime_genai as genai
model = genai.Model(sys.argv[1])
prompt = genai.Tokenizer(model).encode(sys.argv[2])
params = genai.GeneratorParams(model)
params.set_search_options(do_sample=False, max_length=len(prompt) + int(sys.argv[3]))
generator = genai.Generator(model, params)
generator.append_tokens(prompt)
while not generator.is_done():
    generator.generate_next_token()
print(json.dumps(generator.get_sequence(0)[len(prompt):].tolist()))
"""


def generated(*arguments):
    """The ids and the text of each case."""
    flags = ("--python", sys.executable, "-w", 0, "-r", 1, "--repeats", 1)
    cases = measure("generate", *arguments, *flags)["cases"]
    return [(case["generated_ids"], case["generated_text"]) for case in cases]


def test_distilgpt2():
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name, prompt = "distilbert/distilgpt2", "The history of the bicycle began"
    tokenizer = AutoTokenizer.from_pretrained(name)
    inputs = tokenizer(prompt, return_tensors="pt")
    model = AutoModelForCausalLM.from_pretrained(name)
    ids = model.generate(**inputs, max_new_tokens=NEW_TOKENS, do_sample=False)
    ids = ids[0, inputs.input_ids.shape[1] :].tolist()
    targets = (exporters.optimum(name, "text-generation"), f"hf://{name}")
    ours = generated(*targets, "--prompt", prompt, "--new-tokens", NEW_TOKENS)
    assert ours == [(ids, tokenizer.decode(ids))] * 2


def test_t5_small():
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    name = "google-t5/t5-small"
    prompt = "translate English to German: The weather is fine today, so we will walk to the lake."
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name)
    ids = model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=64)[
        0, 1:
    ].tolist()
    folder = exporters.optimum(name, "text2text-generation")
    targets = (folder, folder / "decoder_with_past_model.onnx", f"hf://{name}")
    text = tokenizer.decode(ids, skip_special_tokens=True)
    assert generated(*targets, "--prompt", prompt) == [(ids, text)] * 3


def test_whisper_tiny(tmp_path):
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    name = "openai/whisper-tiny"
    processor = WhisperProcessor.from_pretrained(name)
    features = processor(sounds.speech(), sampling_rate=sounds.RATE, return_tensors="pt")
    model = WhisperForConditionalGeneration.from_pretrained(name)
    whole = model.generate(features.input_features, return_dict_in_generate=True).sequences[0]
    ids = whole[4:].tolist()
    assert len(ids) > 8
    folder = exporters.optimum(name, "automatic-speech-recognition")
    targets = (folder, folder / "decoder_with_past_model.onnx", f"hf://{name}")
    recording = sounds.write(tmp_path / "speech.wav", sounds.speech())
    text = processor.decode(ids, skip_special_tokens=True)
    assert generated(*targets, "--audio", recording) == [(ids, text)] * 3


def test_smollm2_against_onnxruntime_genai():
    folder, prompt = exporters.smollm2_int4(), "The three primary colours are"
    theirs = json.loads(exporters.python_with("genai", "-c", GENAI, folder, prompt, NEW_TOKENS))
    library = exporters.packages("genai") / "onnxruntime"
    ours = generated(folder, "--prompt", prompt, "--new-tokens", NEW_TOKENS, "--ort-lib", library)
    assert len(theirs) == NEW_TOKENS
    assert ours[0][0] == theirs
