# A class holds a std::string, so its layout depends on the string ABI, but its inline method's name
# does not.
#
# rules: sibling-capture
# names: _ZN4Node4rankEv mca_coll_abi0.so mca_coll_abi1.so _GLIBCXX_USE_CXX11_ABI
# global: warning
# local: none note

LANGUAGE=c++
for abi in 0 1; do
    plugin abi$abi -D_GLIBCXX_USE_CXX11_ABI=$abi <<EOF
#include <string>
struct Node { std::string name; long number, spare[4]; long rank() { return number; } };
extern "C" int mca_coll_abi${abi}_probe(void)
{
    Node *node = (Node *)calloc(1, sizeof *node);
    node->number = 5 + std::string("x").size();
    return node->rank() != 6;
}
EOF
done

bites global 'wrong answer'
safe local
