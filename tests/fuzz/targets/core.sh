# shellcheck shell=sh

# The program dumps itself: a core from the kernel or gdb depends on the machine's settings, and is
# too large to mutate to any effect.
echo 'int f(void) { return 1; }' | lib libcore.so.1
gcc -D_GNU_SOURCE -o dump "$SOURCE_DIR/tests/jobs/fixtures/dump_self.c" -ldl
env -i ./dump seeds/plain
env -i LD_LIBRARY_PATH=lib ./dump seeds/opened libcore.so.1
