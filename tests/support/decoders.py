"""A tiny language model, exported in each convention, and the same model in NumPy.

Every export keeps a witness in its cache, and gives NaN if that is not what the tokens so far
should have left there. So a run that is not `wrong` has had its cache carried and cut correctly.
"""

import json

import graphs
import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

VOCABULARY, HEADS, HEAD, CONTEXT, MELS = 260, 2, 16, 400, 80
WIDTH = HEADS * HEAD
START, END = 258, 259
RANDOM = np.random.default_rng(1)
WEIGHTS = {
    name: RANDOM.normal(0, scale, shape).astype(np.float32)
    for name, scale, shape in [
        ("table", 1, (VOCABULARY, WIDTH)),
        ("places", 1, (CONTEXT, WIDTH)),
        ("to_key", 0.3, (WIDTH, WIDTH)),
        ("to_value", 0.3, (WIDTH, WIDTH)),
        ("to_logits", 1, (WIDTH, VOCABULARY)),
        ("from_mels", 0.3, (MELS, WIDTH)),
    ]
}
CONSTANTS = {
    **{f"i{n}": np.int64(n) for n in range(3)},
    **{f"at{n}": np.array([n]) for n in range(3)},
    "end": np.array([CONTEXT]),
    "split": np.array([1, -1, HEADS, HEAD]),
    "joined": np.array([1, -1, WIDTH]),
    "column": np.array([1, 1, -1, 1]),
    "marks": np.arange(HEADS, dtype=np.float32).reshape(1, HEADS, 1, 1) * 1000,
    "scale": np.float32(HEAD**-0.5),
    "never": np.float32(-1e9),
    "zero": np.float32(0),
    "nan": np.float32("nan"),
}
CONFIG = {
    "model_type": "tiny",
    "num_attention_heads": HEADS,
    "hidden_size": WIDTH,
    "max_position_embeddings": CONTEXT,
    "eos_token_id": END,
}


def attend(queries, context, causal):
    def split(values):
        return values.reshape(-1, HEADS, HEAD).transpose(1, 0, 2)

    keys, values = split(context @ WEIGHTS["to_key"]), split(context @ WEIGHTS["to_value"])
    scores = split(queries) @ keys.transpose(0, 2, 1) / np.sqrt(HEAD)
    scores = np.where(np.tri(*scores.shape[1:], dtype=bool) | (not causal), scores, -np.inf)
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    return (shares / shares.sum(-1, keepdims=True) @ values).transpose(1, 0, 2).reshape(-1, WIDTH)


def logits_after(ids, encoded=None):
    """With no cache."""
    hidden = WEIGHTS["table"][ids] + WEIGHTS["places"][: len(ids)]
    mixed = hidden + attend(hidden, hidden, causal=True)
    if encoded is not None:
        mixed += attend(hidden, encoded, causal=False)
    return np.tanh(mixed[-1]) @ WEIGHTS["to_logits"]


def greedy(ids, most, encoded=None, suppressed=(), suppressed_first=()):
    answer = []
    while len(answer) < most and END not in answer:
        logits = logits_after([*ids, *answer], encoded)
        logits[[*suppressed, *(() if answer else suppressed_first)]] = -np.inf
        answer.append(int(logits.argmax()))
    return answer


def tokenizer():
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    made = Tokenizer(models.BPE({letter: i for i, letter in enumerate(letters)}, []))
    made.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    made.decoder = decoders.ByteLevel()
    return made


def heads_of(source, weight, name):
    return f"""{name}_flat = MatMul({source}, {weight})
        {name}_split = Reshape({name}_flat, split)
        {name} = Transpose<perm = [0, 2, 1, 3]>({name}_split)
    """


def attention(name, keys, values, bias):
    return f"""{name}_turned = Transpose<perm = [0, 1, 3, 2]>({keys})
        {name}_products = MatMul(queries, {name}_turned)
        {name}_scaled = Mul({name}_products, scale)
        {name}_scores = Add({name}_scaled, {bias})
        {name}_shares = Softmax({name}_scores)
        {name}_heads = MatMul({name}_shares, {values})
        {name}_rows = Transpose<perm = [0, 2, 1, 3]>({name}_heads)
        {name} = Reshape({name}_rows, joined)
    """


class Export:
    """Gathers the parts of a decoder's graph. `cached` is false for one that takes no cache."""

    def __init__(self, cached=True, kind=None):
        self.cached, self.kind = cached, f".{kind}" if kind else ""
        self.inputs, self.outputs = ["int64[batch, sequence] input_ids"], []
        self.doubts, self.parts = [], ["hidden"]
        self.body = "count_1d = Shape<start = 1>(input_ids)\n count = Squeeze(count_1d)\n"

    def cache(self, name, heads="heads", size="head_size", length="past_sequence_length"):
        if self.cached:
            self.inputs.append(f'float[batch, {heads}, {length}, {size}] "past_key_values.{name}"')
        self.outputs.append(f'float[batch, {heads}, longer, {size}] "present.{name}"')
        return f'"past_key_values.{name}"', f'"present.{name}"'

    def append(self, name, new, **sizes):
        past, present = self.cache(name, **sizes)
        self.body += f"{present} = Concat<axis = 2>({f'{past}, ' if self.cached else ''}{new})\n"
        return present

    def doubt(self, ours, theirs):
        n = len(self.doubts)
        self.doubts.append(f"doubt{n}")
        self.body += f"""ours{n} = Cast<to = 1>({ours})
            theirs{n} = Cast<to = 1>({theirs})
            gap{n} = Sub(ours{n}, theirs{n})
            doubt{n} = ReduceL1<keepdims = 0>(gap{n})
        """

    def embed(self, depth_1d):
        self.body += f"""depth = Squeeze({depth_1d})
            total = Add(depth, count)
            positions = Range(depth, total, i1)
            all = Range(i0, total, i1)
            words = Gather(table, input_ids)
            placed = Gather(places, positions)
            hidden = Add(words, placed)
            all_column = Reshape(all, column)
            all_float = Cast<to = 1>(all_column)
            expected = Add(all_float, marks)
            new_column = Reshape(positions, column)
            new_float = Cast<to = 1>(new_column)
            witness = Add(new_float, marks)
        """

    def attend_to_itself(self):
        key = f'"past_key_values.0{self.kind}.key"'
        self.body += f"past_1d = Shape<start = 2, end = 3>({key})\n" if self.cached else ""
        self.embed("past_1d" if self.cached else "at0")
        self.body += heads_of("hidden", "to_key", "k") + heads_of("hidden", "to_value", "v")
        keys, values = (
            self.append(f"0{self.kind}.key", "k"),
            self.append(f"0{self.kind}.value", "v"),
        )
        self.doubt(self.append(f"1{self.kind}.key", "witness", size=1), "expected")
        self.body += """queries_split = Reshape(hidden, split)
            queries = Transpose<perm = [0, 2, 1, 3]>(queries_split)
            visible = LessOrEqual(all, new_column)
            bias = Where(visible, zero, never)
        """ + attention("own", keys, values, "bias")
        self.parts.append("own")
        return self

    def attend_in_place(self):
        """With ONNX Runtime's own operator, which takes the depth from the mask."""
        self.inputs.append("int64[batch, total_sequence_length] attention_mask")
        (keys, new_keys), (values, new_values) = (
            self.cache(f"0.{name}", HEADS, "kv_cache_dim") for name in ("key", "value")
        )
        self.body += """total_1d = Shape<start = 1>(attention_mask)
            past_1d = Sub(total_1d, count_1d)
        """
        self.embed("past_1d")
        self.body += f"""k = MatMul(hidden, to_key)
            v = MatMul(hidden, to_value)
            last_1d = Sub(total_1d, at1)
            last = Cast<to = 6>(last_1d)
            length = Cast<to = 6>(total)
            own, {new_keys}, {new_values} = com.microsoft.GroupQueryAttention
                <num_heads = {HEADS}, kv_num_heads = {HEADS}>
                (hidden, k, v, {keys}, {values}, last, length)
        """
        self.parts.append("own")
        return self

    def with_mask_and_positions(self):
        self.inputs += ["int64[batch, all] attention_mask", "int64[batch, sequence] position_ids"]
        self.body += "unmasked = ReduceSum(attention_mask)\n"
        self.doubt("unmasked", "total")
        self.doubt("position_ids", "positions")
        return self

    def with_branch(self):
        self.inputs.append("bool[1] use_cache_branch")
        self.body += "deep = Greater(depth, i0)\n"
        self.doubt("use_cache_branch", "deep")
        return self

    def with_recurrent_state(self):
        self.inputs.append('float[batch, 1, 3] "past_conv.2"')
        self.outputs.append('float[batch, 1, 3] "present_conv.2"')
        self.body += """count_float = Cast<to = 1>(count)
            "present_conv.2" = Add("past_conv.2", count_float)
        """
        self.doubt('"present_conv.2"', "total")
        return self

    def attend_to_source(self, merged=False, masked=True):
        """A later step gives no cache of the source, or in a merged graph an empty one."""
        if merged or not self.cached:
            self.inputs.append(f"float[batch, source, {WIDTH}] encoder_hidden_states")
        for name in ("key", "value"):
            past, present = self.cache(f"0.encoder.{name}", length="encoder_sequence_length")
            fresh = heads_of("encoder_hidden_states", f"to_{name}", f"fresh_{name}")
            if merged:
                self.body += f"""{fresh} source_{name}, {present} = If(use_cache_branch) <
                    then_branch = later () => (float[a, b, c, d] x, float[a, b, e, d] y) {{
                        x = Identity({past})
                        y = Slice({past}, at0, at0, at2) }},
                    else_branch = first () => (float[a, b, c, d] x, float[a, b, c, d] y) {{
                        x = Identity(fresh_{name})
                        y = Identity(fresh_{name}) }}>
                """
            elif self.cached:
                self.outputs.pop()
                self.body += f"source_{name} = Identity({past})\n"
            else:
                self.body += f"""{fresh} source_{name} = Identity(fresh_{name})
                    {present} = Identity(fresh_{name})
                """
        if masked:
            self.inputs.append("int64[batch, source] encoder_attention_mask")
            self.body += """heard = ReduceSum(encoder_attention_mask)
                source_length = Shape<start = 2, end = 3>(source_key)
            """
            self.doubt("heard", "source_length")
        self.body += attention("cross", "source_key", "source_value", "zero")
        self.parts.append("cross")
        return self

    def write(self, path, keeps=False, **weights):
        """With `keeps`, it is asked how many logits to keep, and gives them as float16."""
        inputs = self.inputs + ["int64 num_logits_to_keep"] * keeps
        logits = f"{'float16' if keeps else 'float'}[batch, kept, {VOCABULARY}] logits"
        text = f"""decoder ({", ".join(inputs)}) => ({", ".join([logits, *self.outputs])}) {{
            {self.body}
            doubts = Sum({", ".join([*self.doubts, "zero"])})
            sound = Equal(doubts, zero)
            poison = Where(sound, zero, nan)
            mixed = Sum({", ".join(self.parts)}, poison)
            bent = Tanh(mixed)
            every = MatMul(bent, to_logits)
            first_kept = {"Sub(count_1d, num_logits_to_keep)" if keeps else "Identity(at0)"}
            chosen = Slice(every, first_kept, end, at1)
            logits = Cast<to = {10 if keeps else 1}>(chosen)
        }}"""
        path.parent.mkdir(parents=True, exist_ok=True)
        return graphs.write(path.parent, text, path.name, **WEIGHTS, **CONSTANTS, **weights)


def furnish(folder, **files):
    """Adds the tokenizer, and each keyword as a JSON file."""
    tokenizer().save(str(folder / "tokenizer.json"))
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def optimum(folder):
    Export().attend_to_itself().with_mask_and_positions().write(folder / "model.onnx")
    return furnish(folder, config=CONFIG)


def merged(folder):
    Export().attend_to_itself().with_branch().write(folder / "decoder_model_merged.onnx")
    Export(cached=False).attend_to_itself().write(folder / "decoder_model.onnx")
    return furnish(folder, config=CONFIG)


def split(folder):
    Export().attend_to_itself().write(folder / "decoder_with_past_model.onnx")
    Export(cached=False).attend_to_itself().write(folder / "decoder_model.onnx")
    return furnish(folder, config=CONFIG)


def transformers_js(folder):
    export = Export().attend_to_itself().with_mask_and_positions().with_recurrent_state()
    for name in ("model.onnx", "model_q4.onnx"):
        export.write(folder / "onnx" / name, keeps=True)
    return furnish(folder, config=CONFIG)


def genai(folder):
    Export().attend_in_place().write(folder / "model.onnx")
    model = {"context_length": CONTEXT, "eos_token_id": [END], "decoder": {"head_size": HEAD}}
    search = {"past_present_share_buffer": True}
    return furnish(folder, genai_config={"model": model, "search": search})


def encoder_decoder(folder, is_merged, hears=False):
    def decoder(cached):
        export = Export(cached, "decoder").attend_to_itself()
        export = export.with_branch() if is_merged else export
        return export.attend_to_source(is_merged, masked=not hears)

    if is_merged:
        decoder(True).write(folder / "decoder_model_merged.onnx")
    else:
        decoder(True).write(folder / "decoder_with_past_model.onnx")
        decoder(False).write(folder / "decoder_model.onnx")
    given = f"(float[batch, source, {WIDTH}] last_hidden_state)"
    reading = f"""encoder (int64[batch, source] input_ids, int64[batch, source] attention_mask)
        => {given} {{ last_hidden_state = Gather(table, input_ids) }}"""
    hearing = f"""encoder (float[batch, {MELS}, 100] input_features) => {given} {{
        frames = Transpose<perm = [0, 2, 1]>(input_features)
        last_hidden_state = MatMul(frames, from_mels) }}"""
    graphs.write(folder, hearing if hears else reading, "encoder_model.onnx", **WEIGHTS)
    return furnish(folder, config={**CONFIG, "decoder_start_token_id": START})


DECODERS = (optimum, merged, split, transformers_js, genai)
