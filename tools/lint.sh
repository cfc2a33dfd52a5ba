#!/usr/bin/env bash
# Usage: lint.sh lint|format [FILE...]. With no file named, it takes all the code, tests included.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/.deps/lint/bin:$PATH
mode=$1
shift
if [ $# -gt 0 ]; then
    files=$(printf '%s\n' "$@")
else
    files=$(git ls-files --cached --others --exclude-standard)
fi

on() { # PATTERN XARGS_ARGUMENT...
    local matching
    matching=$(grep -E "$1" <<<"$files") || return 0
    shift
    xargs "$@" <<<"$matching"
}

if [ "$mode" = format ]; then
    on '\.(c|h|cu|cl)$' clang-format -i
    on '\.py$' ruff check --quiet --fix-only
    on '\.py$' ruff format --quiet
    exit
fi

status=0
on '\.(c|h|cu|cl)$' clang-format --dry-run --Werror || status=1
on '\.py$' ruff check --quiet || status=1
on '\.py$' ruff format --quiet --check || status=1
on '\.sh$|^\.ci/run$' shellcheck || status=1
on '^(python|tools|examples|bench)/.*\.py$' mypy --scripts-are-modules || status=1
on '\.c$' -n 1 -P "$(getconf _NPROCESSORS_ONLN)" clang-tidy -p build --quiet || status=1
exit $status
