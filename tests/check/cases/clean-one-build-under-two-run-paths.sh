# Two plugins bundle one build of a library, but a packaging tool has changed each copy's RUNPATH.
#
# global: none note
# local: none note

for each in a b; do
    echo 'int scale(void) { return 2; }' |
        lib $each/libscale.so.1 -Wl,--build-id=0x0123456789abcdef,-rpath,/opt/$each
    echo "int scale(void); int mca_coll_${each}_probe(void) { return scale() != 2; }" |
        plugin $each lib/$each/libscale.so.1 "$RPATH/$each"
done

safe local
