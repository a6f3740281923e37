# The plugin was built with AddressSanitizer and the program was not.
#
# rules: late-sanitizer
# names: libasan mca_coll_debug.so LD_PRELOAD
# global: error
# local: error

host </dev/null
echo 'int mca_coll_debug_probe(void) { return 0; }' | plugin debug -fsanitize=address

bites local 'exit status 1'
PRELOAD=$(gcc -print-file-name=libasan.so) safe local
