"""Times greedy answers with onnxruntime-genai, and prints each token's seconds as JSON.

It runs with tests/exporters/genai.txt on its path. Its argument is a JSON object.
"""

from __future__ import annotations

import json
import sys
import time
from typing import Any

import onnxruntime_genai as genai


def answer(generator: Any, prompt: Any, count: int) -> list[float]:
    times = [time.perf_counter()]
    generator.append_tokens(prompt)
    for _ in range(count):
        generator.generate_next_token()
        times.append(time.perf_counter())
    return [after - before for before, after in zip(times, times[1:])]


def main(folder: str, text: str, threads: int, depth: int, count: int, answers: int) -> None:
    config = genai.Config(folder)
    options = {"session_options": {"intra_op_num_threads": threads}}
    config.overlay(json.dumps({"model": {"decoder": options}}))
    model = genai.Model(config)
    prompt = genai.Tokenizer(model).encode(text)
    length = depth + len(prompt) + count
    params = genai.GeneratorParams(model)
    # The least length keeps an answer from ending early.
    params.set_search_options(do_sample=False, max_length=length + 1, min_length=length)
    generator = genai.Generator(model, params)
    if depth:
        generator.append_tokens([prompt[i % len(prompt)] for i in range(depth)])
    timed = []
    for new_tokens in (5, *[count] * answers):
        timed.append(answer(generator, prompt, new_tokens))
        generator.rewind_to(depth)
    print(json.dumps({"prompt_tokens": len(prompt), "seconds": timed[1:]}))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
