# The plugin calls the program, which a namespace cannot see.
#
# rules: undefined-symbol
# names: app_rank mca_coll_app.so
# global: none note
# local: none note
# namespace: error

echo 'int app_rank(void) { return 0; }' | host -rdynamic
echo 'int app_rank(void); int mca_coll_app_probe(void) { return app_rank(); }' | plugin app

safe local
bites namespace 'undefined symbol: app_rank'
