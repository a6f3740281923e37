# A thin library has the whole interface of the one that it links, and nobody else links that.
#
# global: none note
# local: none note

for function in a b c d e f g h i j; do echo "int blend_$function(void) { return 1; }"; done >behind.c
sed 's/1/0/' behind.c >front.c
lib libbehind.so.0 <behind.c
lib libfront.so.3 lib/libbehind.so.0 "$RPATH" <front.c
echo 'int blend_a(void); int mca_coll_mix_probe(void) { return blend_a(); }' |
    plugin mix lib/libfront.so.3 "$RPATH"

safe local
