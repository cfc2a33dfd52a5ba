"""`generate` on tiny models: the tokens it chooses, the work it times, and its figures."""

import json
import shutil
import sys

import decoders
import graphs
import models
import numpy as np
import pytest
import sounds
from support import infermeter, measure, refusal

PROMPT = "Once upon a time"
PROMPT_IDS = decoders.tokenizer().encode(PROMPT).ids
ONCE = ("-w", 0, "-r", 1, "--repeats", 1)
TOKEN_BYTES = 4 * (2 * decoders.WIDTH + decoders.HEADS)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("decoders")
    made = {make.__name__: make(root / make.__name__) for make in decoders.DECODERS}
    made["t5_merged"] = decoders.encoder_decoder(root / "t5_merged", is_merged=True)
    made["t5_split"] = decoders.encoder_decoder(root / "t5_split", is_merged=False)
    return made


def phase(case, name):
    return next(each for each in case["phases"] if each["name"] == name)["samples_ns"]


def value(case, name):
    return case["figures"][name]["value"]


@pytest.mark.parametrize("name", [make.__name__ for make in decoders.DECODERS])
def test_each_convention_chooses_the_tokens_of_the_model_without_a_cache(folders, name):
    case = measure("generate", folders[name], "--prompt", PROMPT, "--new-tokens", 24, *ONCE)
    case = case["cases"][0]
    expected = decoders.greedy(PROMPT_IDS, 24)
    assert len(set(expected)) > 8
    assert case["generated_ids"] == expected
    assert case["decoder"]["shared_buffer"] == (name == "genai")
    assert case["params"]["prompt_tokens"] == len(PROMPT_IDS)
    whole = decoders.tokenizer().decode(PROMPT_IDS + expected).replace("\0", "")
    assert PROMPT + case["generated_text"] == whole


@pytest.mark.parametrize(
    "target",
    ["t5_merged", "t5_split", "t5_split/decoder_model.onnx", "t5_merged/encoder_model.onnx"],
)
def test_an_encoder_decoder_is_found_from_any_of_its_files(folders, target):
    path = folders["optimum"].parent / target
    case = measure("generate", path, "--prompt", PROMPT, "--new-tokens", 12, *ONCE)["cases"][0]
    encoded = decoders.WEIGHTS["table"][PROMPT_IDS]
    assert case["generated_ids"] == decoders.greedy([decoders.START], 12, encoded)
    source_bytes = len(PROMPT_IDS) * 2 * 4 * decoders.WIDTH
    assert value(case, "cache_mb") * 2**20 == pytest.approx(12 * TOKEN_BYTES + source_bytes)


def test_an_answer_ends_with_its_end_token_and_rivals_are_fed_the_same(folders, tmp_path):
    expected = decoders.greedy(PROMPT_IDS, 8)
    early = shutil.copytree(folders["optimum"], tmp_path / "early")
    (early / "generation_config.json").write_text(json.dumps({"eos_token_id": [7000, expected[4]]}))
    flags = ("--prompt", PROMPT, "--new-tokens", 8, *ONCE, "--export-json", tmp_path / "r.json")
    shown = infermeter("generate", early, folders["genai"], *flags).stdout
    first, second = json.loads((tmp_path / "r.json").read_text())["cases"]
    count = expected.index(expected[4]) + 1
    assert (first["generated_ids"], second["generated_ids"]) == (expected[:count], expected)
    assert [len(phase(case, "decode")[0]) for case in (first, second)] == [count - 1] * 2
    gated = ("--prompt", PROMPT, "--new-tokens", 8, *ONCE, "--fail-if-different")
    infermeter("generate", early, folders["genai"], *gated, code=3)
    infermeter("generate", folders["optimum"], folders["genai"], *gated)
    assert f"genai chooses other tokens from number {count + 1} on" in shown


@pytest.mark.parametrize(
    "names",
    [("optimum", "merged", "split", "genai"), ("transformers_js", "optimum")],
    ids=["rewinding", "recurrent"],
)
def test_caches_stay_sound_through_interleaved_slices_at_any_depth(folders, names):
    flags = ("--prompt-tokens", "1,9", "--depth", "0,150", "--new-tokens", 7, "-w", 1, "-r", 3)
    result = measure("generate", *(folders[name] for name in names), *flags, "--repeats", 1)
    assert len(result["cases"]) == 4 * len(names)
    for case in result["cases"]:
        assert case["status"] == "ok"
        # Slices end inside answers.
        rounds = next(each for each in case["phases"] if each["name"] == "decode")["repeats"][0]
        assert len(rounds["slice_rounds"]) >= 4
        tokens = case["params"]["depth"] + case["params"]["prompt_tokens"] + 6
        extra = {"genai": -4 * decoders.HEADS * tokens, "transformers_js": 12}
        expected = tokens * TOKEN_BYTES + extra.get(case["subject"], 0)
        assert value(case, "cache_mb") * 2**20 == pytest.approx(expected)


def test_encoder_decoders_stay_sound_through_interleaved_slices(folders):
    flags = ("--prompt-tokens", 9, "--new-tokens", 7, "-w", 1, "-r", 3, "--repeats", 1)
    cases = measure("generate", folders["t5_merged"], folders["t5_split"], *flags)["cases"]
    assert [case["status"] for case in cases] == ["ok", "ok"]


def test_a_model_whose_logits_are_not_numbers_is_wrong(tmp_path):
    export = decoders.Export().attend_to_itself()
    export.body += "late = Greater(depth, i2)\n"
    export.doubt("late", "zero")
    export.write(tmp_path / "model.onnx")
    decoders.furnish(tmp_path, config=decoders.CONFIG)
    flags = ("--prompt-tokens", 1, "--new-tokens", 5, *ONCE)
    case = measure("generate", tmp_path, *flags, code=1)["cases"][0]
    assert (case["status"], "decode_tokens_per_second" in case["figures"]) == ("wrong", False)


@pytest.fixture(scope="module")
def saved(folders, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "result.json"
    flags = ("--prompt-tokens", "8,32", "--new-tokens", 11, "-w", 1, "-r", 4, "--repeats", 3)
    infermeter("generate", folders["optimum"], folders["genai"], *flags, "--export-json", path)
    return path


def test_figures_follow_from_the_steps(saved):
    result = json.loads(saved.read_text())
    for case in result["cases"]:
        prefill, decode = np.array(phase(case, "prefill")), np.array(phase(case, "decode"))
        assert (prefill.shape, decode.shape) == ((3, 4), (3, 40))
        assert np.array_equal(case["samples_ns"], prefill + decode.reshape(3, 4, 10).sum(2))
        expected = {
            "ttft_ms": np.median(prefill) / 1e6,
            "prefill_tokens_per_second": case["params"]["prompt_tokens"] * 1e9 / prefill.mean(),
            "decode_tokens_per_second": 1e9 / decode.mean(),
            "token_p99_ms": np.percentile(decode, 99) / 1e6,
        }
        assert {name: value(case, name) for name in expected} == pytest.approx(expected, rel=1e-5)
        rate = case["figures"]["decode_tokens_per_second"]
        assert rate["low"] < rate["value"] < rate["high"]
        assert "bandwidth_share" not in case["figures"]
    for comparison in result["comparisons"]:
        for name in ("ttft_ms", "prefill_tokens_per_second", "decode_tokens_per_second"):
            change = comparison["figures"][name]
            assert change["low"] < change["ratio"] < change["high"]


def test_a_saved_result_is_reported_gated_and_compared_as_it_was_measured(saved, tmp_path):
    again = measure("report", saved, "--export-html", tmp_path / "page.html")
    before = json.loads(saved.read_text())
    for ours, theirs in zip(again["cases"], before["cases"]):
        assert ours["phases"] == theirs["phases"]
        for name, figure in theirs["figures"].items():
            assert ours["figures"][name] == pytest.approx(figure)
    for ours, theirs in zip(again["comparisons"], before["comparisons"]):
        name = "decode_tokens_per_second"
        assert ours["figures"][name] == pytest.approx(theirs["figures"][name])
    page = (tmp_path / "page.html").read_text()
    assert page.count(">prompt_tokens<") >= 4 and ">decode tok/s</text>" in page
    # 120 steps support a p99, though 12 answers would not.
    infermeter("report", saved, "--limit", "token_p99_ms=100s")
    infermeter("report", saved, "--at-least", "decode_tokens_per_second=1e9", code=3)
    change = measure("compare", saved, saved)["comparisons"][0]["figures"]["ttft_ms"]
    assert change["low"] < change["ratio"] == pytest.approx(1)


def test_a_slower_decoder_fails_a_gate_on_its_rate(folders, tmp_path):
    export = decoders.Export().attend_to_itself()
    export.body += """depth_float = Cast<to = 1>(depth)
        wide = Constant<value_ints = [400, 400]>()
        filled = Expand(depth_float, wide)
        square = MatMul(filled, filled)
        burden = ReduceMin<keepdims = 0>(square)
        light = Less(burden, zero)
    """
    export.doubt("light", "zero")
    export.write(tmp_path / "model.onnx")
    decoders.furnish(tmp_path, config=decoders.CONFIG)
    flags = ("--prompt-tokens", 4, "--new-tokens", 8, "-w", 1, "-r", 3, "--repeats", 5)
    gate = ("--fail-if-worse", "decode_tokens_per_second=10%")
    infermeter("generate", folders["optimum"], tmp_path, *flags, *gate, code=3)


def test_the_share_of_bandwidth_counts_the_weights_that_a_step_reads(tmp_path):
    export = decoders.Export().attend_to_itself()
    export.body += """row = Gather(lookup, input_ids)
        row_sum = ReduceSum<keepdims = 0>(row)
        product = MatMul(hidden, ballast)
        product_sum = ReduceSum<keepdims = 0>(product)
    """
    export.doubt("row_sum", "product_sum")
    ballast = np.zeros((decoders.WIDTH, 2**17 + 2**10), np.float32)
    export.write(tmp_path / "model.onnx", ballast=ballast, lookup=np.zeros((2**19, 1), np.float32))
    decoders.furnish(tmp_path, config=decoders.CONFIG)
    flags = ("--prompt-tokens", 1, "--new-tokens", 3, *ONCE)
    case = measure("generate", tmp_path, *flags)["cases"][0]
    read = ballast.nbytes + sum(
        decoders.WEIGHTS[f"to_{n}"].nbytes for n in ("key", "value", "logits")
    )
    assert case["decoder"]["weight_bytes"] == pytest.approx(read, abs=200)
    per_second = (read + 2 * TOKEN_BYTES) * value(case, "decode_tokens_per_second")
    expected = per_second / (case["memory_gb_per_second"] * 1e9)
    assert value(case, "bandwidth_share") == pytest.approx(expected, rel=1e-4)


def without(name):
    def damage(folder):
        (folder / name).unlink()

    return damage


def rewritten(name, text):
    return lambda folder: (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("name", "damage", "flags", "words"),
    [
        (
            "optimum",
            None,
            ["--prompt-tokens", "8,338"],
            "context of 400 tokens, but a prompt of 338",
        ),
        ("genai", None, ["--depth", 300], "needs 491; shorten the prompt, or lower --depth"),
        ("optimum", None, ["--prompt", "x" * 400], "context of 400 tokens, but a prompt of 400"),
        ("optimum", None, ["--prompt", ""], "--prompt"),
        ("optimum", None, ["--prompt", "a", "--prompt-tokens", 4], "keep one"),
        ("optimum", None, ["--audio", "a.wav"], "takes no audio; leave out --audio"),
        ("optimum", None, ["--interval", "1s"], "leave out --interval"),
        ("optimum", None, ["--fail-if-different"], "give --prompt or --audio"),
        ("optimum", None, ["--tokenizer", "a.json"], "need no --tokenizer"),
        ("optimum", None, ["--prompt", "a", "--atol", 1], "leave out --atol"),
        ("t5_split", None, ["--depth", 4], "leave out --depth"),
        ("optimum", without("tokenizer.json"), ["--prompt", "a"], "give --tokenizer"),
        ("optimum", without("config.json"), [], "put the model's config.json or genai_config"),
        ("genai", rewritten("genai_config.json", "{"), [], "genai_config.json"),
        ("t5_merged", without("encoder_model.onnx"), [], "needs the export's encoder_model"),
        ("t5_split", without("decoder_model.onnx"), [], "needs the export's decoder_model"),
        ("t5_split", rewritten("config.json", "{}"), [], "decoder_start_token_id"),
        ("merged", without("decoder_model_merged.onnx"), [], "is no decoder with a cache"),
    ],
)
def test_bad_input_gets_one_message(folders, tmp_path, name, damage, flags, words):
    folder = shutil.copytree(folders[name], tmp_path / name)
    if damage:
        damage(folder)
    assert words in refusal("generate", folder, *flags)


@pytest.mark.parametrize("name", ["merged", "split", "optimum"])
def test_a_prompt_fed_token_by_token_is_warned_of(folders, name):
    cases = measure("generate", folders[name], "--depth", "0,1", "--new-tokens", 2, *ONCE)["cases"]
    warned = ["prefill_by_token" in graphs.warning_codes(case) for case in cases]
    assert warned == [False, name != "optimum"]


def test_a_setting_that_cannot_load_fails_only_its_case(folders):
    flags = ("--prompt", PROMPT, "--new-tokens", 2, "--device", "cpu,tensorrt:99", *ONCE)
    cases = measure("generate", folders["optimum"], *flags, code=1)["cases"]
    assert [case["status"] == "ok" for case in cases] == [True, False]


def test_the_whole_context_can_be_used(folders):
    flags = ("--prompt-tokens", decoders.CONTEXT - 1, "--new-tokens", 2, *ONCE)
    infermeter("generate", folders["optimum"], folders["genai"], *flags)


def test_one_new_token_has_no_decoding(folders):
    case = measure("generate", folders["optimum"], "--new-tokens", 1, *ONCE)["cases"][0]
    assert {"ttft_ms", "decode_tokens_per_second"} & {*case["figures"]} == {"ttft_ms"}


def test_other_models_are_sent_to_run(tmp_path):
    assert "`infermeter run`" in refusal("generate", models.unary(tmp_path / "relu.onnx"))
    export = decoders.Export().attend_to_itself()
    export.inputs.append("float[batch, 3] pixel_values")
    export.write(tmp_path / "seeing/model.onnx")
    folder = decoders.furnish(tmp_path / "seeing", config=decoders.CONFIG)
    assert '"pixel_values" float32[batch,3] is none that' in refusal("generate", folder)


@pytest.mark.slow
def test_a_recording_is_transcribed_by_whispers_rules(tmp_path):
    from transformers import WhisperFeatureExtractor

    folder = decoders.encoder_decoder(tmp_path / "whisper", is_merged=True, hears=True)
    extractor = WhisperFeatureExtractor(chunk_length=1)
    extractor.save_pretrained(folder)
    audio = sounds.speech()[: sounds.RATE * 3 // 2]
    features = extractor(audio, sampling_rate=sounds.RATE).input_features[0]
    encoded = features.T @ decoders.WEIGHTS["from_mels"]
    languages = sorted(range(20, 30), key=decoders.logits_after([decoders.START], encoded).item)
    opening = [decoders.START, languages[-1], 40, 41]
    first = decoders.greedy(opening, 1, encoded)
    later = decoders.greedy(opening, 3, encoded, (), first)[2:]
    expected = decoders.greedy(opening, 9, encoded, later, first)
    rules = {
        "lang_to_id": {f"<|{number}|>": number for number in languages},
        "task_to_id": {"translate": 39, "transcribe": 40},
        "no_timestamps_token_id": 41,
        "suppress_tokens": later,
        "begin_suppress_tokens": first,
    }
    decoders.furnish(folder, generation_config=rules)
    recording = sounds.write(tmp_path / "speech.wav", audio)
    case = measure("generate", folder, "--audio", recording, "--new-tokens", 9, *ONCE)["cases"][0]
    assert case["generated_ids"] == expected
    assert case["audio_seconds"] == 1 and "audio_cut" in graphs.warning_codes(case)
    assert value(case, "real_time_factor") == pytest.approx(case["samples_ns"][0][0] / 1e9)
    assert "with --audio FILE" in refusal("generate", folder)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["llama", "t5"])
def test_transformers_models_choose_the_tokens_of_their_own_generate(tmp_path, family):
    import torch
    import transformers

    torch.manual_seed(0)
    common = {"vocab_size": decoders.VOCABULARY, "eos_token_id": decoders.END}
    if family == "llama":
        sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
        config = transformers.LlamaConfig(
            num_hidden_layers=2, initializer_range=1.0, **sizes, **common
        )
        model = transformers.LlamaForCausalLM(config)
    else:
        sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_heads": 2, "num_layers": 2}
        config = transformers.T5Config(
            decoder_start_token_id=0, initializer_factor=8.0, **sizes, **common
        )
        model = transformers.T5ForConditionalGeneration(config)
    model.eval().save_pretrained(tmp_path)
    decoders.furnish(tmp_path)
    expected = model.generate(torch.tensor([PROMPT_IDS]), max_new_tokens=10, do_sample=False)[0]
    expected = expected[1 if family == "t5" else len(PROMPT_IDS) :].tolist()
    assert len(set(expected)) > 2
    depth = 0 if family == "t5" else 5
    flags = ("--prompt", PROMPT, "--new-tokens", 10, "--depth", depth, "-w", 1, "-r", 2)
    case = measure("generate", tmp_path, *flags, "--python", sys.executable)["cases"][0]
    assert case["generated_ids"] == expected
    tokens = depth + len(PROMPT_IDS) + len(expected) - (family == "llama")
    assert value(case, "cache_mb") * 2**20 == pytest.approx(tokens * 2 * 2 * 32 * 4)
