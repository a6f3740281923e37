# Two plugins carry identical weak template and inline instances with no state; one really binds
# to the other, harmlessly.
#
# global: none note
# local: none note
# namespace: none note

LANGUAGE=c++
plugin a <<'EOF'
template <class T> T larger(T a, T b) { return a < b ? b : a; }
inline int twice(int x) { return 2 * x; }
extern "C" int mca_coll_a_probe(void) { return larger(twice(2), 3) != 4; }
EOF
plugin b <<'EOF'
template <class T> T larger(T a, T b) { return a < b ? b : a; }
inline int twice(int x) { return 2 * x; }
extern "C" int mca_coll_b_probe(void) { return larger(twice(2), 3) != 4; }
EOF

safe global
safe local
