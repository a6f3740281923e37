# One plugin exports a static libstdc++, and another links the shared one.
#
# rules: duplicate-runtime
# names: mca_coll_inside.so libstdc++.so.6 exclude-libs
# local: warning

LANGUAGE=c++
for each in inside:-static-libstdc++ outside:-lstdc++; do
    plugin "${each%:*}" "${each#*:}" -Wl,--as-needed <<EOF
#include <sstream>
extern "C" int mca_coll_${each%:*}_probe(void) { std::ostringstream text; text << 7; return text.str() != "7"; }
EOF
done

bites local '' # in one way or another
