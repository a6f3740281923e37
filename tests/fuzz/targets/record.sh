# shellcheck shell=sh
echo 'int setup(void) { return 1; } int start(void) { return setup(); }' | lib libvendor.so.1
echo 'int setup(void) { return 3; }' | lib old/libvendor.so.1
echo 'int setup(void) { return 2; }' | shared_object ml.so
echo 'int start(void); int entry(void) { return start(); }' | shared_object hcoll.so lib/libvendor.so.1 "-Wl,-rpath,$PWD/lib"
echo '#include <dlfcn.h>
int main(int count, char **files) { while (*++files) if (!dlopen(*files, RTLD_NOW | RTLD_GLOBAL)) return 1; }' |
    gcc -o host -x c - -ldl
seed() {
    rank=$1
    shift
    PMI_RANK=$rank PMI_SIZE=6 "$BUILD_DIR/bin/mcaload" --output /dev/null --record whole.%r "$@" || :
    { tr -d '\n' <"whole.$rank" | sed 's/  *"/"/g; s/  */ /g'; printf '\f'; } >"$rank"
}
seed 0 --run -- ./host ./hcoll.so ./ml.so
OMPI_MCA_coll=ml seed 1 --run -- ./host ./ml.so ./hcoll.so
LD_LIBRARY_PATH=$PWD/lib/old seed 2 --run -- ./host ./hcoll.so ./absent.so
seed 3 --check ml.so hcoll.so
cp 1 3 seeds
cat 0 1 >seeds/orders
cat 0 2 >seeds/copies
cat 0 1 2 3 >seeds/ranks
