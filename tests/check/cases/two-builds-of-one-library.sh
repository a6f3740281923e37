# Each plugin has its own build of a library. Under RTLD_GLOBAL the first serves both. Under RTLD_LOCAL
# each gets its own, and only what passes between them could tell.
#
# rules: duplicate-runtime
# names: libgrid.so.1 libgrid.so.2 mca_coll_v1.so mca_coll_v2.so
# global: error
# local: warning
# namespace: note

for build in 1 2; do
    for function in a b c d e f g h i j k l; do echo "int grid_$function(void) { return $build; }"; done |
        lib libgrid.so.$build
    echo "int grid_a(void); int mca_coll_v${build}_probe(void) { return grid_a() != $build; }" |
        plugin v$build lib/libgrid.so.$build "$RPATH"
done

bites global 'wrong answer'
safe local
