# Two plugins each have a class called Impl. Their vtables are weak, so the first serves both, though
# it is shorter.
#
# rules: sibling-capture
# names: _ZTV4Impl mca_coll_long.so mca_coll_short.so bytes
# global: error
# local: note

LANGUAGE=c++
plugin short <<'EOF'
struct Impl { virtual int a() { return 1; } };
extern "C" int mca_coll_short_probe(void) { Impl *volatile p = new Impl; return p->a() != 1; }
EOF
plugin long <<'EOF'
struct Impl { virtual int x() { return 2; } virtual int y() { return 3; } };
extern "C" int mca_coll_long_probe(void) { Impl *volatile p = new Impl; return p->x() != 2; }
EOF

bites global 'wrong answer'
safe local
