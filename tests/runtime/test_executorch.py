"""Programs that ExecuTorch has exported, against the PyTorch programs that they came from."""

import os
import subprocess

import pytest
from graphs import warning_codes
from support import BRIEF, ROOT, infermeter, measure

ENVIRONMENT = ROOT / ".deps/large/executorch"
THERE = ("--python", ENVIRONMENT, *BRIEF)
EXPORT = """
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import to_edge_transform_and_lower

class Encoder(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding(50, 8)
        self.dense = torch.nn.Linear(8, 4)

    def forward(self, ids, scale, mask):
        return self.dense(self.table(ids)) * mask[..., None] * scale

def save(name, program, partitioners):
    torch.export.save(program, f"{name}.pt2")
    lowered = to_edge_transform_and_lower(program, partitioner=partitioners)
    open(f"{name}.pte", "wb").write(lowered.to_executorch().buffer)

net = torch.nn.Sequential(torch.nn.Conv2d(3, 4, 3), torch.nn.ReLU()).eval()
image = torch.randn(1, 3, 8, 10)
save("delegated", torch.export.export(net, (image,)), [XnnpackPartitioner()])
save("plain", torch.export.export(net, (image.to(memory_format=torch.channels_last),)), [])
length = {1: torch.export.Dim("length", max=24)}
example = torch.randint(50, (1, 6)), 3, torch.ones(1, 6)
program = torch.export.export(Encoder().eval(), example, dynamic_shapes=(length, None, length))
save("encoder", program, [XnnpackPartitioner()])
"""
pytestmark = pytest.mark.large


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    env = {**os.environ, "PATH": f"{ENVIRONMENT}/bin:{os.environ['PATH']}"}
    subprocess.run(["python", "-c", EXPORT], cwd=folder, env=env, check=True)
    return folder


def test_programs_agree_with_pytorch_and_say_what_is_delegated(folder):
    names = ["delegated.pt2", "delegated.pte", "plain.pte"]
    result = measure(*names, *THERE, "--threads", 2, cwd=folder)
    assert [comparison["outputs"]["agree"] for comparison in result["comparisons"]] == [True] * 2
    delegated, plain = result["cases"][1:]
    assert delegated["runtime"]["nodes"] == {"XnnpackBackend": 1}
    assert list(plain["runtime"]["nodes"]) == ["its own kernels"]
    assert ["not_delegated" in warning_codes(case) for case in (delegated, plain)] == [False, True]
    assert delegated["runtime"]["threads"] == 2


def test_a_bounded_program_runs_at_its_largest_or_at_a_given_size(folder):
    (alone,) = measure("encoder.pte", *THERE, cwd=folder)["cases"]
    assert [port["shape"] for port in alone["inputs"]] == [[1, 24], [1, 24]]
    assert set(alone["runtime"]["nodes"]) == {"XnnpackBackend", "its own kernels"}
    shapes = ("--shape", "0:1x6", "--shape", "1:1x6")
    result = measure("encoder.pt2", "encoder.pte", *THERE, *shapes, cwd=folder)
    assert result["comparisons"][0]["outputs"]["agree"]


def test_doctor_lists_its_backends():
    assert "XnnpackBackend" in infermeter("doctor", "--python", ENVIRONMENT).stdout
