"""What is written from the option table: the manual page, the reference and the completions."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest
from support import BUILD, ROOT, infermeter

SHARE = BUILD / "share"
COMMANDS = ["run", "inspect", "pipeline", "tokenizers", "kernel", "report", "compare", "doctor"]


def output(*command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, check=True, **options)
    assert done.stderr == ""
    return done.stdout


def options_of(command):
    return set(
        re.findall(r"^ {2}(?:-\w, | {4})(--[\w-]+)", infermeter(command, "--help").stdout, re.M)
    )


def bash_offers(line):
    script = f"""source {SHARE}/bash-completion/completions/infermeter
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _infermeter infermeter "${{@: -1}}" "${{@: -2:1}}"; printf '%s\\n' "${{COMPREPLY[@]}}" """
    return set(output("bash", "-c", script, "bash", *line.split(" "), cwd=SHARE).split())


def fish_offers(line):
    script = f"source {SHARE}/fish/vendor_completions.d/infermeter.fish; complete -C '{line}'"
    printed = output("fish", "--no-config", "-c", script, cwd=SHARE)
    return {row.split("\t")[0] for row in printed.splitlines()}


@pytest.mark.parametrize("offers", [bash_offers, fish_offers])
def test_completions(offers):
    for command in COMMANDS:
        assert offers(f"infermeter {command} --") == options_of(command) | {"--help", "--version"}
    assert offers("infermeter a.onnx --thr") == {"--threads", "--threshold"}
    assert offers("infermeter a.onnx --graph-opt ") == {"none", "basic", "extended", "all"}
    assert offers("infermeter tok") == {"tokenizers"}


def test_zsh_completes_at_a_prompt(tmp_path):
    output("zsh", "--version")
    (tmp_path / ".zshrc").write_text(
        f"fpath+={SHARE}/zsh/site-functions; autoload compinit; compinit -u -D\n"
        'infermeter() { print -r -- "got<$*>" }\n'
    )
    ours, theirs = pty.openpty()
    shell = subprocess.Popen(
        ["zsh", "-di"],
        env={**os.environ, "ZDOTDIR": str(tmp_path), "TERM": "xterm"},
        cwd=tmp_path,
        start_new_session=True,
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    os.write(ours, b"infermeter pipe\t--export-man\tx --graph-o\text\t\n")
    seen = b""
    while not re.search(rb"got<.*>", seen) and select.select([ours], [], [], 30)[0]:
        seen += os.read(ours, 4096)
    shell.kill()
    shell.wait()
    assert b"got<pipeline --export-manifest=x --graph-opt=extended>" in seen


def test_the_manual_page_has_every_option():
    page = output("man", "--warnings", "-l", SHARE / "man/man1/infermeter.1")
    assert set(re.findall(r"--[\w-]+", page)) >= set().union(*map(options_of, COMMANDS))


def test_the_reference_is_current():
    written = output(str(BUILD / "infermeter-manual"), "markdown", "-")
    assert written == (ROOT / "docs/command-line.md").read_text(), "run `make reference`"
