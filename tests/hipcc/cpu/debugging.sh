#!/bin/sh
# Usage: debugging.sh HIPCC FOLDER. Checks that gdb stops in a kernel, and that AddressSanitizer finds its overruns.
set -eu
hipcc=$1 out=$2 source=$(dirname "$0")/debugged.hip
export ANYROC_HIPCC_TARGETS=cpu ANYROC_BACKEND=cpu

line_of() { grep -n "// $1\$" "$source" | cut -d: -f1; }
expect() {
    grep -qE "$1" "$out/debugged.log" || { cat "$out/debugged.log"; echo "failed: no line matches $1"; exit 1; }
}

"$hipcc" -g -O0 -fsanitize=address "$source" -o "$out/debugged-O0"
"$hipcc" -g -O2 -fsanitize=address "$source" -o "$out/debugged-O2"

for level in O0 O2; do
    "$out/debugged-$level"
    for memory in global static dynamic; do
        if "$out/debugged-$level" $memory 2>"$out/debugged.log"; then
            echo "failed: an overrun of $memory memory went unnoticed at -$level"
            exit 1
        fi
        expect 'AddressSanitizer: (heap-buffer-overflow|use-after-poison)'
        expect "#0 .* in reverse.*debugged.hip:$(line_of $memory)"
    done
done

command -v gdb >/dev/null || { echo "skipped for want of gdb: stopping in a kernel"; exit 0; }
debug() {
    program=$1
    shift
    gdb -nx -batch -ex 'set breakpoint pending on' "$@" "$program" >"$out/debugged.log" 2>&1 || true
}
stop="break debugged.hip:$(line_of breakpoint)"
debug "$out/debugged-O0" -ex "$stop -force-condition if own == 5" -ex run -ex 'print doubled' -ex 'print tile[63]'
expect "Breakpoint 1.* reverse .*debugged.hip:$(line_of breakpoint)"
expect '^\$1 = 210$'
expect '^\$2 = 326$'
# Until the kernel is loaded, gdb has moved the breakpoint to the host's next line.
debug "$out/debugged-O2" -ex "$stop" -ex run -ex continue
expect "Breakpoint 1.* reverse .*debugged.hip:$(line_of breakpoint)"
