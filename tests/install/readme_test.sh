# The README, followed in a copy of the checkout. CI runs its `./bootstrap test`.
# shellcheck shell=sh
. "$SOURCE_DIR/tests/install/prelude.sh"

test_its_commands_print_what_it_shows() {
    mkdir copy
    cd copy || exit
    top=$PWD
    extract ../README.md
    tar -C "$SOURCE_DIR" --exclude='./build*' --exclude=./.git -cf - . | tar -xf -
    grep -q '^./bootstrap test' page.build
    sed -i '/^.\/bootstrap test/d' page.build
    sed -i 's/$/ || [ $? = 1 ]/' page.run
    unset CFLAGS CXXFLAGS
    export CMAKE_BUILD_TYPE=Debug # which compiles in half the time
    # shellcheck disable=SC1091
    . ./page.build
    sh -e "$top/page.run" | diff "$top/page.expected" -
    has "$(cat "$top/page.expected")" '[sibling-capture]'
}

test_its_code_selects_a_module() {
    code=$(awk '/^```/ { inside = $0 == "```c"; next } inside' "$SOURCE_DIR/README.md")
    program host <<EOF
#include <mcaload/mcaload.h>
typedef struct { size_t size; } my_interface;
int main(void)
{
    static mcaload_context *context;
    static mcaload_framework *framework;
    static mcaload_module *module;
    mcaload_error error;
    mcaload_framework_options options = {sizeof options, "readme", 1};
    $code
    printf("%zu", best->size);
}
EOF
    shared_object plugins/mca_readme_one.so <<'EOF'
#include <mcaload/component.h>
static size_t table = 7;
static mcaload_result query(void *s, const void *r, mcaload_answer *a, mcaload_reason *why)
{
    a->module = &table;
    return MCALOAD_ACCEPT;
}
MCALOAD_MANIFEST(readme, one, "1", 1, 5, "");
MCALOAD_ENTRY(readme, one, NULL, query, NULL, NULL);
EOF
    expect 0 env MCALOAD_MCA_mca_base_component_path=plugins ./host
    equal "$stdout" 7
}

test_links_in_it_and_in_the_manual_lead_somewhere() {
    for page in "$SOURCE_DIR/README.md" "$SOURCE_DIR"/docs/*.md; do
        grep -oE '\]\([^)#]+' "$page" | cut -c3- | grep -v '^https:' | while read -r link; do
            [ -e "${page%/*}/$link" ] || fail "$page: $link"
        done
    done
}
