# A vendor constructor reopens its own library with RTLD_GLOBAL, undoing the framework's
# RTLD_LOCAL, and then captures a sibling's calls to another implementation.
#
# rules: sibling-capture
# names: blas_solve libfastblas.so.2 librefblas.so.3
# global: error
# local: error
# options: --probe

lib libfastblas.so.2 -ldl <<'EOF'
#include <dlfcn.h>
int blas_solve(void) { return 1; }
__attribute__((constructor)) static void up(void) { void *h = dlopen("libfastblas.so.2", RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL); if (h) dlclose(h); }
EOF
lib librefblas.so.3 <<'EOF'
int blas_solve(void) { return 2; }
EOF
plugin fast lib/libfastblas.so.2 "$RPATH" <<'EOF'
int blas_solve(void);
int mca_coll_fast_probe(void) { return blas_solve() != 1; }
EOF
plugin ref lib/librefblas.so.3 "$RPATH" <<'EOF'
int blas_solve(void);
int mca_coll_ref_probe(void) { return blas_solve() != 2; }
EOF

bites global 'wrong answer'
bites local 'wrong answer'
