#!/bin/sh
# Installs the named sets of pinned dependencies (build, test, large, exporters, bench, lint,
# cross, portable) into .deps. A step is skipped while the file that pins it is unchanged.
set -eu
cd "$(dirname "$0")/.."
deps=$(pwd)/.deps
mkdir -p "$deps"

pip_install() { # PYTHON ARGUMENT...
    python=$1
    shift
    PIP_ROOT_USER_ACTION=ignore "$python" -m pip install --quiet --disable-pip-version-check --no-warn-script-location "$@"
}

make_venv() { # FOLDER
    python3 -m venv "$1" || {
        echo "python3 cannot make a virtual environment; install python3-venv" >&2
        exit 1
    }
}

# An environment that is there is updated in place, since programs built earlier load from it.
conda_environment() { # FOLDER FILE
    verb=install
    [ -f "$1/conda-meta/history" ] || { verb=create && rm -rf "$1"; }
    for tool in micromamba mamba conda; do
        if command -v $tool >/dev/null; then
            # shellcheck disable=SC2046 # one word for each package
            (set -f && $tool $verb --yes --quiet --prefix "$1" --override-channels \
                --channel conda-forge $(packages "$2"))
            return
        fi
    done
    make_venv "$deps/rattler"
    pip_install "$deps/rattler/bin/python" 'py-rattler==0.25.*' # the last for Python 3.9
    packages "$2" | "$deps/rattler/bin/python" tools/rattler_install.py "$1"
}

packages() { # FILE
    awk -v machine="$(uname -sm)" -F '[][]' '
        listing && /^ *-/ && (NF == 1 || index(machine, $2) == 1) { split($1, word, " "); print word[2] }
        /^dependencies:/ { listing = 1 }' "$1"
}

# The files list every package that is needed, so pip never replaces one of conda's.
packages_into() { # ENVIRONMENT FILE
    pip_install "$1/bin/python" --no-deps --requirement "$2"
}

# Packages wanted for the files inside them, or for a second release, stay off the import path.
packages_apart() { # FOLDER FILE
    rm -rf "$1"
    pip_install "$deps/test/bin/python" --no-deps --no-compile --target "$1" -r "$2"
}

venv_of() { # FOLDER FILE
    make_venv "$1"
    pip_install "$1/bin/python" --requirement "$2"
}

# Keeps the wheel's C libraries and notices. They are the same for every Python, and get the build's
# C++ library, since a process has only one and a conda environment's Python may need it to be new.
onnxruntime_of_wheel() { # FOLDER FILE
    rm -rf "$1"
    make_venv "$1/pip"
    pip_install "$1/pip/bin/python" --no-deps --no-compile --only-binary :all: \
        --python-version 3.12 --target "$1/pip/wheel" --requirement "$2"
    package=$1/pip/wheel/onnxruntime
    if [ -d "$package" ]; then
        mv "$package/LICENSE" "$package/ThirdPartyNotices.txt" "$package/Privacy.md" "$1"
        if [ "$(uname)" = Linux ]; then
            mv "$package"/capi/libonnxruntime.so.* "$1/libonnxruntime.so"
            mv "$package/capi/libonnxruntime_providers_shared.so" "$1"
            ln -s ../build/lib/libstdc++.so.6 ../build/lib/libgcc_s.so.1 "$1"
        else
            mv "$package"/capi/libonnxruntime.*.dylib "$1/libonnxruntime.dylib"
        fi
    fi
    rm -rf "$1/pip"
}

once() { # STAMP FILE COMMAND...
    stamp=$deps/$1
    file=$2
    wanted=$(cksum <"$file")
    shift 2
    if [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ]; then
        echo "Installing the packages of $file" >&2
        "$@" "$file"
        echo "$wanted" >"$stamp"
    fi
}

pip_sets() { # FOLDER
    for list in "$1"/*.txt; do
        [ -f "$list" ] || continue
        once "test/.$(echo "$list" | tr / -)" "$list" packages_into "$deps/test"
    done
}

for set in "$@"; do
    case $set in
    build)
        once build/.pinned environment.yml conda_environment "$deps/build"
        once onnxruntime/.pinned tools/onnxruntime.txt onnxruntime_of_wheel "$deps/onnxruntime"
        ;;
    test)
        once test/.pinned tests/environment.yml conda_environment "$deps/test"
        once data/.pinned tests/data-packages.txt packages_apart "$deps/data"
        once newest/.pinned tests/newest-packages.txt packages_apart "$deps/newest"
        once llama/.pinned tests/llama-environment.yml conda_environment "$deps/llama"
        once actions/.pinned tests/actions-environment.yml conda_environment "$deps/actions"
        pip_sets tests/requirements
        ;;
    large)
        for list in tests/large/*.txt; do
            name=large/$(basename "$list" .txt)
            if [ -f "tests/$name.yml" ]; then
                once "$name/.pinned" "tests/$name.yml" conda_environment "$deps/$name"
                once "$name/.packages" "$list" packages_into "$deps/$name"
            else
                once "$name/.pinned" "$list" venv_of "$deps/$name"
            fi
        done
        ;;
    exporters)
        for list in tests/exporters/*.txt; do
            name=exporters/$(basename "$list" .txt)
            once "$name/.pinned" "$list" packages_apart "$deps/$name"
        done
        ;;
    bench) pip_sets bench/requirements ;;
    lint)
        once lint/.pinned tools/lint-requirements.txt venv_of "$deps/lint"
        once llama/.pinned tests/llama-environment.yml conda_environment "$deps/llama" # its header
        ;;
    cross)
        once cross/.pinned tools/cross-requirements.txt venv_of "$deps/cross"
        once cross/arm/.pinned tools/cross-environment.yml conda_environment "$deps/cross/arm"
        ;;
    portable) once portable/.pinned tools/portable-environment.yml conda_environment "$deps/portable" ;;
    *)
        echo "unknown set $set; use build, test, large, exporters, bench, lint, cross or portable" >&2
        exit 2
        ;;
    esac
done
