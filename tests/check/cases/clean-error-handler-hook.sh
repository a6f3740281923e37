# A plugin replaces the error handler of its linear algebra library, as that library's manual invites.
#
# global: none note
# local: none note

echo 'int xerbla_(void) { return 1; } int getrf_(void) { return xerbla_(); }' | lib liblinear.so.3
plugin lu lib/liblinear.so.3 "$RPATH" <<'EOF'
int getrf_(void);
int xerbla_(void) { return 0; }
int mca_coll_lu_probe(void) { return getrf_(); }
EOF

safe local
