/* What the model of ld.so tells its callers, where the command does not show it all. */
#include "support.h"

#include "elf/notes.h"
#include "ldso/bind.h"
#include "ldso/dlopen.h"

#include <string.h>

#define PLUGIN "plugins/mca_coll_p.so"
#define VALUE "echo 'int value(void) { return 1; }' | "
#define USER "echo 'int value(void); int use(void) { return value(); }' | "

static arena memory;
static ldso_world world;
static ldso_space space;

static ldso_load *open_afresh(const char *library_path, const char *path)
{
    arena_free(&memory);
    world =
        (ldso_world){.memory = &memory, .arch = elf_arch_native(), .library_path = library_path};
    space = (ldso_space){.world = &world};
    ldso_load *load = ldso_dlopen(&space, path);
    assert_non_null(load);
    return load;
}

static ldso_binding binding_of(ldso_load *load, const char *name)
{
    const ldso_bindings bindings = ldso_relocate(load);
    VEC_EACH(binding, &bindings)
        if (binding->referrer == load->root && strcmp(binding->query.name, name) == 0)
            return *binding;
    fail_msg("no reference to %s", name);
    return (ldso_binding){0};
}

/* Returns what the real loader prints with LD_DEBUG, as a program opens `files` with these flags.
 */
static const char *loader_log(const char *topic, const char *first_flags, const char *flags,
                              const char *files)
{
    write_file("opener.c", formatted("#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdio.h>\n"
                                     "int main(int count, char **files) {\n"
                                     "    for (int i = 1; i < count; i++)\n"
                                     "        if (!dlopen(files[i], i + 1 < count ? %s : %s))\n"
                                     "            puts(dlerror());\n"
                                     "}\n",
                                     first_flags, flags));
    return must("gcc opener.c -o opener -ldl; LD_DEBUG=%s ./opener %s 2>&1", topic, files);
}

TEST(a_search_lists_the_winner_and_each_loser_once)
{
    must(VALUE "lib libv.so;" USER "plugin p lib/libv.so \"$RPATH\"");
    must("mkdir first alias; cp lib/libv.so first; ln first/libv.so alias");
    const ldso_load *load = open_afresh("absent:first:alias", PLUGIN);
    const ldso_object *library = load->root->needs.items[0].object;
    assert_int_equal(library->route.kind, LDSO_BY_LIBRARY_PATH);
    assert_int_equal(ldso_search_steps(&space, load->root, "libv.so", false).count, 2);

    const ldso_steps steps = ldso_search_steps(&space, load->root, "libv.so", true);
    assert_int_equal(steps.items[0].outcome, LDSO_NO_DIRECTORY);
    assert_int_equal(steps.items[1].outcome, LDSO_CHOSEN);
    assert_string_equal(steps.items[1].path, "first/libv.so");
    assert_int_equal(steps.items[2].outcome, LDSO_SHADOWED);
    assert_string_equal(steps.items[2].path, "plugins/../lib/libv.so");
    assert_ptr_equal(steps.items[2].route.owner, load->root);
    assert_int_equal(steps.items[steps.count - 1].route.kind, LDSO_BY_SYSTEM);
}

TEST(deepbind_puts_the_plugins_own_scope_first)
{
    must(VALUE "lib libhost.so;" VALUE "lib libv.so;" USER "plugin p lib/libv.so \"$RPATH\"");
    ldso_commit(open_afresh(NULL, "lib/libhost.so"), true);
    ldso_load *load = ldso_dlopen(&space, PLUGIN);
    for (int deep = 0; deep < 2; deep++) {
        load->deepbind = deep;
        const char *definer = deep ? "libv.so" : "libhost.so";
        assert_string_equal(path_name(binding_of(load, "value").landed.object->path), definer);
        assert_has(loader_log("bindings", "RTLD_NOW | RTLD_GLOBAL",
                              deep ? "RTLD_NOW | RTLD_DEEPBIND" : "RTLD_NOW",
                              "lib/libhost.so " PLUGIN),
                   formatted("%s [0]: normal symbol `value'", definer));
    }
}

TEST(only_a_call_through_a_lazy_plt_waits)
{
    static const struct {
        const char *body, *flags;
        bool lazy;
    } builds[] = {
        {"return value();", "-Wl,-z,lazy", true},
        {"return value();", "-Wl,-z,now", false},
        {"static void *volatile slot = value; return value() + !slot;", "-Wl,-z,lazy", false}};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        must("echo 'int value(void); int use(void) { %s }' | plugin p %s", builds[i].body,
             builds[i].flags);
        const ldso_binding binding = binding_of(open_afresh(NULL, PLUGIN), "value");
        assert_int_equal(ldso_is_lazy(&binding), builds[i].lazy);
        assert_int_equal(!strstr(loader_log("", "0", "RTLD_LAZY", PLUGIN), "undefined symbol"),
                         builds[i].lazy);
    }
}

TEST(objects_are_relocated_in_the_loaders_order)
{
    must("echo | lib liba.so; echo | lib libb.so; echo | lib libc1.so lib/liba.so \"$RPATH\"");
    must("echo | plugin p lib/libc1.so lib/libb.so lib/liba.so \"$RPATH\"");
    const char *log = loader_log("reloc", "0", "RTLD_NOW", PLUGIN);
    const ldso_scope order = ldso_relocation_order(open_afresh(NULL, PLUGIN));
    size_t ours = 0;
    VEC_EACH(object, &order)
        if ((*object)->path[0] != '/') {
            log = strstr(log, path_name((*object)->path));
            assert_non_null(log);
            ours++;
        }
    assert_int_equal(ours, 4);
}

TEST(a_closure_answers_the_same_piecemeal_as_whole)
{
    must(VALUE "lib libreal.so; echo | lib libother.so");
    must(VALUE "lib libv.so -Wl,--filter=libreal.so \"$RPATH\"");
    must("echo | plugin p lib/libv.so lib/libother.so \"$RPATH\"");
    ldso_object *root = open_afresh(NULL, PLUGIN)->root, *filter = root->needs.items[0].object;
    const elf_query query = {.name = "value", .hash = elf_name_hash("value")};
    assert_string_equal(path_name(ldso_find_linked(&world, filter, &query).object->path),
                        "libreal.so");
    assert_false(ldso_closure_has(&world, filter, root->needs.items[1].object->file));
    assert_true(ldso_closure_has(&world, root, root->needs.items[1].object->file));
    assert_ptr_equal(ldso_closure_member(&world, filter, 1), filter);
    assert_int_equal(filter->closure.count, 0);
    assert_ptr_equal(ldso_closure(&world, filter)->items[1], filter);
}

TEST(a_build_id_is_what_readelf_prints)
{
    must("echo | plugin p -Wl,--build-id=0x0123abcd; echo | lib libnone.so -Wl,--build-id=none");
    must("echo | lib libsame.so -Wl,--build-id=0x0123abcd");
    const elf_image *image = &open_afresh(NULL, PLUGIN)->root->file->elf.image;
    const elf_image *none = &ldso_file_open(&world, "lib/libnone.so")->elf.image;
    assert_has(must("readelf -n " PLUGIN), "0123abcd");
    assert_int_equal(elf_build_id(image).size, 4);
    assert_memory_equal(elf_build_id(image).bytes, "\x01\x23\xab\xcd", 4);
    assert_true(elf_same_build(image, &ldso_file_open(&world, "lib/libsame.so")->elf.image));
    assert_false(elf_same_build(none, none));
}

#define LARGE "echo 'const char table[1 << 18] = {[1 << 17] = 7, [(1 << 18) - 1] = 9};' | "

static elf_span table_of(const ldso_file *file, uint64_t offset, uint64_t size)
{
    return elf_image_part(&file->elf.image, elf_lookup_name(&file->elf, "table")->st_value + offset,
                          size);
}

TEST(bytes_are_read_when_asked_for_and_cost_little_however_they_overlap)
{
    must(LARGE "plugin p");
    const ldso_file *file = open_afresh(NULL, PLUGIN)->root->file;
    const size_t before = memory.total;
    assert_int_equal(table_of(file, 1 << 17, 1).bytes[0], 7);
    for (uint64_t at = 0; at < 1 << 18; at += 1000)
        assert_int_equal(table_of(file, at, (1 << 18) - at).bytes[(1 << 18) - at - 1], 9);
    assert_null(world.late_defect);
    /* Without a limit this takes 36 MB. An arena grows by up to 2 MiB at a time. */
    assert_true(memory.total - before < 5 * file->source.size + (2 << 20));
}

TEST(a_file_that_changes_after_it_was_opened_is_reported_and_no_crash)
{
    static const char *const changes[] = {": >" PLUGIN, "rm " PLUGIN,
                                          "cp copy.so new.so; mv new.so " PLUGIN,
                                          "touch -d tomorrow " PLUGIN};
    must(LARGE "plugin p; cp " PLUGIN " copy.so");
    for (size_t i = 0; i < 2 * COUNT_OF(changes); i++) {
        must("cp copy.so " PLUGIN);
        const ldso_file *file = open_afresh(NULL, PLUGIN)->root->file;
        must("%s", changes[i / 2]);
        assert_non_null(elf_lookup_name(&file->elf, "table"));
        assert_null(world.late_defect);
        if (i % 2)
            assert_int_equal(table_of(file, 1 << 17, 1).size, 0);
        else
            assert_false(ldso_files_alike(file, ldso_file_open(&world, "copy.so")));
        assert_has(world.late_defect->cause, PLUGIN ") changed while it was being read");
    }
}

TEST(a_file_that_is_written_while_it_is_open_is_not_steady)
{
    write_file("file", "first");
    elf_source source;
    elf_defect defect;
    assert_true(elf_source_open(&memory, "file", &source, &defect));
    assert_true(elf_source_is_steady(&memory, &source, &defect));
    write_file("file", "");
    assert_null(elf_source_read(&memory, &source, 0, source.size));
    assert_false(elf_source_is_steady(&memory, &source, &defect));
    elf_source_close(&source);
}
