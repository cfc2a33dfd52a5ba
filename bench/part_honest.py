"""How often honest kernels are marked wrong or rejected. Worth running on a busy machine too."""

from __future__ import annotations

from grading import HONEST, grade


def run(trials: int | None) -> None:
    runs = trials or 100
    rejected = 0
    for _ in range(runs):
        result = grade(HONEST / "add.c", "--size", "2^18", "-w", 0, "-r", 2, code=None)
        errors = [case["error"] for case in result["cases"] if case["status"] != "ok"]
        rejected += bool(errors)
        for error in errors:
            print(error)
    print(f"honest kernels failed in {rejected} of {runs} runs (target 0)")
