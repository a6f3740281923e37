# A plugin reaches its own table through an export. Nothing clashes yet, but an application could.
#
# rules: loose-exports
# names: table mca_coll_han.so
# global: note
# local: note

echo 'int table = 1; int mca_coll_han_probe(void) { return table != 1; }' | plugin han

safe global
echo 'int table = 2;' | host -rdynamic
bites local 'wrong answer'
rm host
