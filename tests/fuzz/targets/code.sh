# The fixtures of tests/disasm, packed tightly, for each architecture that has a compiler.
# shellcheck shell=sh

for compiler in gcc aarch64-linux-gnu-gcc powerpc64le-linux-gnu-gcc; do
    command -v "$compiler" >/dev/null || continue
    for source in twins.c twins.cc calls.c; do
        [ "$source" != twins.cc ] || [ "$compiler" = gcc ] || continue
        $compiler -O2 -fPIC -shared -s -DSECOND=0 -Wl,-z,noseparate-code,-z,max-page-size=4096 \
            -o "seeds/${compiler##*/}-$source" "$SOURCE_DIR/tests/disasm/fixtures/$source"
    done
done
