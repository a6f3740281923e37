# Makes seeds/<target>/ in the working directory, from the project's own fixtures. Read after the
# tests' prelude; SEED_CASES names the cases to build.
# shellcheck shell=sh disable=SC2317,SC1090,SC1091,SC2016

mkdir -p seeds/elf seeds/manifest seeds/cache seeds/settings seeds/baseline
top=$PWD
# Packed segments make the files a third of the size.
export TARGET_CC="gcc -s -Wl,-z,noseparate-code,-z,norelro" TARGET_CXX="g++ -s -Wl,-z,noseparate-code,-z,norelro"

for case in $SEED_CASES; do (
    mkdir "$case" && cd "$case" || exit
    . "$SOURCE_DIR/tests/check/naive.sh"
    bites() { :; } # only the files are wanted
    . "$SOURCE_DIR/tests/check/cases/$case.sh" >/dev/null
    subject --check plugins --write-baseline "$top/seeds/baseline/$case" >/dev/null 2>&1
    find . -type f \( -name '*.so*' -o -name host \) | while read -r file; do
        cp "$file" "$top/seeds/elf/$case-${file##*/}"
    done
) done

. "$SOURCE_DIR/tests/check/naive.sh"
echo 'int f(void) { return 1; } int g(void) { return f(); }' | lib libcore.so.1 -Wl,--hash-style=sysv
echo 'int g(void); int h(void) { return g(); }' |
    shared_object seeds/elf/filter lib/libcore.so.1 -Wl,--auxiliary=libcore.so.1,--disable-new-dtags \
        -Wl,-rpath,'$ORIGIN/../lib:${LIB}/$PLATFORM'
cp lib/libcore.so.1 seeds/elf/sysv

shared_object seeds/manifest/puppet -DFRAMEWORK=coll -DNAME=ring -DPRIORITY=5 \
    -I"$FIXTURES/host" <"$FIXTURES/host/puppet.c"

mkdir -p root/lib/glibc-hwcaps/x86-64-v2 root/etc
cp lib/libcore.so.1 root/lib && cp lib/libcore.so.1 root/lib/glibc-hwcaps/x86-64-v2
echo /lib >root/etc/ld.so.conf
for format in new compat; do
    /sbin/ldconfig -r root -c $format -C /etc/$format && cp root/etc/$format seeds/cache
done

printf '%s\n' '# site' 'coll = "^ml, sm"  # why' '/* a' 'b */ // c' '-mca coll_sm_priority 0x1k --mca x y' \
    '-x FOO=1' 'mca_base_component_path = ~/a:~/b' 'flag = on' >seeds/settings/plain
printf '\357\273\277coll\302\240= \342\200\234basic\342\200\235\r\nn = 64kb' >seeds/settings/pasted
