# Makes the plugins of which release 0.1 wrote baseline.txt. Never edit either.
# shellcheck shell=sh
echo 'int setup(void) { return 1; } int a(void) { return setup(); }' | plugin first
echo 'int setup(void) { return 2; } int b(void) { return setup(); }' | plugin second
echo 'int from_host(void); int c(void) { return from_host(); }' | plugin guest
echo 'int gone;' | lib libgone.so.1
echo 'int d;' | plugin orphan lib/libgone.so.1
echo 'not ELF' >'plugins/odd #1.so'
