# Two plugins use the standard library, and share with the library that both link the static of one
# of its inline functions, as C++ intends.
#
# global: none note
# local: none note
# namespace: none note

LANGUAGE=c++
shared='inline int &registry() { static int count = 7; return count; } int peek();'
echo "$shared int peek() { return registry(); }" | lib libreg.so.1
for each in a b; do
    plugin $each lib/libreg.so.1 "$RPATH" <<EOF
#include <stdexcept>
$shared
extern "C" int mca_coll_${each}_probe(void)
{
    try { throw std::runtime_error(std::to_string(registry())); }
    catch (const std::exception &error) { return error.what()[0] - '0' != peek(); }
}
EOF
done

safe global
safe local
