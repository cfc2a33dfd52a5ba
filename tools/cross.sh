#!/usr/bin/env bash
# Compiles and links all of src/ for Linux and macOS on 64-bit Arm, and runs the code that is
# particular to that processor under qemu. It runs on Linux, and writes only to build/cross.
set -euo pipefail
cd "$(dirname "$0")/.."

fail() { # MESSAGE
    echo "$1" >&2
    exit 1
}

command -v qemu-aarch64 >/dev/null || fail "qemu-aarch64 is missing; install the package qemu-user"
tools/deps.sh build cross

linux=aarch64-linux-gnu.2.28
macos=aarch64-macos.13.0
out=build/cross
libraries=.deps/build
zig=$(.deps/cross/bin/python -c 'import ziglang; print(ziglang.__path__[0])')/zig
export ZIG_GLOBAL_CACHE_DIR=$PWD/$out/cache ZIG_LOCAL_CACHE_DIR=$PWD/$out/cache

mapfile -t sources < <(find src -name '*.c' ! -path src/runtime/llamacpp/shim.c | sort)
mapfile -t warnings < <(grep -oE -- '-W[a-z][a-z0-9=-]+' CMakeLists.txt)
[[ " ${warnings[*]} " = *" -Werror "* ]] || fail "CMakeLists.txt no longer lists the warnings; mend $0"
code=(-g0 -fPIC -fno-sanitize=undefined)
flags=(-std=c11 "${warnings[@]}" "${code[@]}" -D_GNU_SOURCE -D_DARWIN_C_SOURCE
    '-DIM_VERSION="cross"' -Isrc -Iinclude -Itests/support -Itests/support/cross)
for folder in "" cairo freetype2 onnxruntime/core/session onnxruntime; do
    flags+=(-idirafter "$libraries/include/$folder")
done

compile() { # TARGET FOLDER OPTION..., with the sources on standard input
    local target=$1 folder=$2 source
    shift 2
    while read -r source; do
        mkdir -p "$folder/${source%/*}"
        printf '%s\n' "$source" -o "$folder/$source.o"
    done | xargs -d '\n' -n 3 -P "${JOBS:-$(nproc)}" "$zig" cc -target "$target" "${flags[@]}" "$@" -c
}

# The libraries are here only for this machine, so each name that they export becomes a function
# that aborts. Any other name must come from src/ or from the target's own C library.
write_stand_ins() {
    local library
    echo 'void abort(void);'
    printf 'void %s(void) { abort(); }\n' iconv iconv_open iconv_close # no part of a Mac's C library
    for library in jansson crypto curl zip z pcre2-8 utf8proc sndfile mpg123 soxr jpeg png16 webpdemux exif cairo fontconfig hwloc freetype; do
        nm -D --defined-only --without-symbol-versions "$libraries/lib/lib$library.so"
    done | awk '$2 == "T" && $3 !~ /^_/ && !seen[$3]++ { print "void " $3 "(void) { abort(); }" }'
}

core_objects() { # TARGET
    find "$out/$1/src" -name '*.o' ! -name main.c.o ! -path '*/src/api/*'
}

# With objects and not an archive, so that the linker must find every name that any file uses.
link_program() { # TARGET MAIN_OBJECT PROGRAM
    core_objects "$1" | xargs "$zig" cc -target "$1" -O2 -s -o "$3" "$2" "$out/$1/stand_ins.o"
}

# With an archive, since the library replaces a part of the core.
link_library() { # TARGET
    local own
    mapfile -t own < <(find "$out/$1" -path '*/src/api/*.o')
    core_objects "$1" | xargs "$zig" ar qcs "$out/$1/core.a"
    "$zig" cc -target "$1" -O2 -s -shared -Wl,-z,defs -o "$out/$1/library" \
        "${own[@]}" "$out/$1/stand_ins.o" "$out/$1/core.a"
}

build_all() { # TARGET
    local main
    echo "Compiling and linking ${#sources[@]} files for $1"
    printf '%s\n' "${sources[@]}" | compile "$1" "$out/$1" -O0
    "$zig" cc -target "$1" -O0 "${code[@]}" -c "$out/stand_ins.c" -o "$out/$1/stand_ins.o"
    find "$out/$1/src" -name main.c.o | while read -r main; do
        link_program "$1" "$main" "${main%.c.o}"
    done
    link_library "$1"
}

run_tests() {
    link_program $linux "$out/$linux/tests/engine/test_processor.c.o" $out/test_processor
    qemu-aarch64 -cpu cortex-a53 -L .deps/cross/arm/aarch64-conda-linux-gnu/sysroot $out/test_processor
}

rm -rf "${out:?}/$linux" "${out:?}/$macos"
mkdir -p $out
write_stand_ins >$out/stand_ins.c
build_all $macos
build_all $linux

echo "Running tests/engine/test_processor.c under qemu"
# What is tested is optimised as it is in a real build, which also vectorises the portable C.
printf '%s\n' tests/engine/test_processor.c src/engine/logmel/logmel.c src/engine/logmel/kernel/*.c src/engine/add/add.c \
    src/engine/tokenizer/{scan,utf8}.c src/host/denormals.c | compile $linux $out/$linux -O2
run_tests

grep -rl '<arm_neon.h>' src | while read -r source; do
    echo "Checking that they fail when the NEON of $source is broken"
    compile $linux $out/$linux -O2 -include tests/support/cross/broken_neon.h <<<"$source"
    status=0
    run_tests 2>$out/broken.log || status=$?
    [ $status = 3 ] || fail "no assertion failed (see $out/broken.log); test that code in tests/engine/test_processor.c"
    compile $linux $out/$linux -O2 <<<"$source"
done
