# The files of the cases, and what they lack: a SysV hash table, a filter and every token in a path.
# shellcheck shell=sh disable=SC2016

copy_objects() {
    find . -type f \( -name '*.so*' -o -name host \) | while read -r file; do
        cp "$file" "$SEEDS/$1-${file##*/}"
    done
}
for_each_case copy_objects

echo 'int f(void) { return 1; } int g(void) { return f(); }' | lib libcore.so.1 -Wl,--hash-style=sysv
echo 'int g(void); int h(void) { return g(); }' |
    shared_object seeds/filter lib/libcore.so.1 -Wl,--auxiliary=libcore.so.1,--disable-new-dtags \
        -Wl,-rpath,'$ORIGIN/../lib:${LIB}/$PLATFORM'
cp lib/libcore.so.1 seeds/sysv

# The low byte of the entry point chooses the mode, and whether there is a host.
for choice in 1 2 3 5; do
    cp lib/libcore.so.1 seeds/choice$choice
    printf '%b' "\\0$choice" | dd of=seeds/choice$choice bs=1 seek=24 conv=notrunc status=none
done
