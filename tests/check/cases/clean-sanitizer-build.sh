# A C++ plugin built with sanitizers. Their runtimes replace parts of libstdc++ and of each other.
#
# global: none note
# local: none note
# namespace: none note

LANGUAGE=c++
plugin checked -fsanitize=address,undefined <<'EOF'
extern "C" int mca_coll_checked_probe(void)
{
    delete new int(0);
    return 0;
}
EOF

PRELOAD=$(gcc -print-file-name=libasan.so) safe local
