# Builds small installations for prefix_test.sh and origins_test.sh.
# shellcheck shell=sh disable=SC2016,SC2034
. "$SOURCE_DIR/tests/check/prelude.sh"

HERE='-Wl,-rpath,$ORIGIN'
UP='-Wl,-rpath,$ORIGIN/..'

# executable FILE [FLAG...] makes a program that finds ../lib and exports its names, from standard input.
executable() {
    file=$1
    shift
    mkdir -p "$(dirname "$file")"
    $CC -rdynamic -xc - -xnone -o "$file" -Wl,--no-as-needed,--enable-new-dtags "$@" "$RPATH" -ldl
}

# calling NAME prints a program that returns what that function does.
calling() { echo "int $1(void); int main(void) { return $1(); }"; }

# A host that opens its arguments RTLD_LOCAL, and gives them acme_log.
OPENER='#include <dlfcn.h>
#include <stdio.h>
int acme_log(void) { return 0; }
int main(int count, char **paths)
{
    for (int i = 1; i < count; i++)
        if (!dlopen(paths[i], RTLD_NOW))
            return puts(dlerror()), 1;
    return 0;
}'

# loud prints the severity and rule of each error and warning in $out.
loud() { query '[.findings[] | select(.severity != "note") | "\(.severity) \(.rule)"] | join(", ")'; }

# affected prints the file names of those that the first finding hits.
affected() { query '[.findings[0].affected[] | sub(".*/"; "")] | sort | join(" ")'; }
