/* The README, followed in a copy of the checkout. CI runs its `./bootstrap test`. */
#include "install.h"

TEST(its_commands_print_what_it_shows)
{
    step("mkdir copy; cd copy; extract ../README.md\n"
         "tar -C \"$SOURCE_DIR\" --exclude='./build*' --exclude=./.git -cf - . | tar -xf -\n"
         "grep -q '^./bootstrap test' page.build; sed -i '/^.\\/bootstrap test/d' page.build\n"
         "sed -i 's/$/ || [ $? = 1 ]/' page.run; top=$PWD; unset CFLAGS CXXFLAGS\n"
         ". ./page.build >&2; sh -e \"$top/page.run\" | diff \"$top/page.expected\" - >&2");
    assert_has(read_file("copy/page.expected"), "[sibling-capture]");
}

TEST(its_code_selects_a_module)
{
    assert_string_equal(
        must("{ echo '#include <mcaload/mcaload.h>\n"
             "typedef struct { size_t size; } my_interface;\n"
             "int main(void) { static mcaload_context *context; static mcaload_framework "
             "*framework;\n"
             "static mcaload_module *module; mcaload_error error;\n"
             "mcaload_framework_options options = {sizeof options, \"readme\", 1};'\n"
             "sed -n '/^```c$/,/^```$/ { /```/!p; }' \"$SOURCE_DIR/README.md\"\n"
             "echo 'printf(\"%%zu\", best->size); }'; } | program host\n"
             "shared_object plugins/mca_readme_one.so <<'EOF'\n"
             "#include <mcaload/component.h>\n"
             "static size_t table = 7;\n"
             "static mcaload_result query(void *s, const void *r, mcaload_answer *a, "
             "mcaload_reason *why)\n"
             "{ a->module = &table; return MCALOAD_ACCEPT; }\n"
             "MCALOAD_MANIFEST(readme, one, \"1\", 1, 5, \"\");\n"
             "MCALOAD_ENTRY(readme, one, NULL, query, NULL, NULL);\n"
             "EOF\n"
             "MCALOAD_MCA_mca_base_component_path=plugins ./host"),
        "7");
}

TEST(links_in_it_and_in_the_manual_lead_somewhere)
{
    must("cd \"$SOURCE_DIR\"; for page in README.md docs/*.md; do\n"
         "    for link in $(grep -oE '\\]\\([^)#]+' $page | cut -c3-); do\n"
         "        [ -e \"$(dirname $page)/$link\" ] || { echo \"$page: $link\"; exit 1; }\n"
         "    done\n"
         "done");
}
