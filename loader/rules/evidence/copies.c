#include "rules/evidence/copies.h"

#include "base/shell.h"
#include "base/words.h"
#include "elf/notes.h"
#include "model/known.h"
#include "rules/engine/phrase.h"
#include "rules/engine/search_steps.h"

enum {
    FEWEST_STUB_FUNCTIONS = 4,
    LARGEST_STUB_FUNCTION = 64
};

static const char origins; /* the owner of memos */

static void add_copies(rules_pass *pass, const ldso_steps *steps, library_origin *origin)
{
    const ldso_file *loaded = origin->loaded->file;
    VEC_EACH(step, steps) {
        const ldso_file *file = step->file;
        if ((step->outcome != LDSO_CHOSEN && step->outcome != LDSO_SHADOWED) || file->defect.kind)
            continue;
        bool is_new = !ldso_files_alike(file, loaded) &&
                      !elf_same_build(&file->elf.image, &loaded->elf.image);
        VEC_EACH(other, &origin->lost)
            is_new &= other->file != file;
        if (is_new)
            VEC_PUSH(pass->memory, &origin->lost, (lost_copy){file, step->path, step->route});
    }
}

const library_origin *copies_find(rules_pass *pass, const ldso_space *space,
                                  const ldso_object *requester, const char *name,
                                  const ldso_object *loaded)
{
    const ldso_file *const key[] = {requester ? requester->file : NULL, loaded->file};
    bool fresh;
    library_origin *origin = rules_memo(pass, &origins, key, sizeof key, sizeof *origin, &fresh);
    if (!fresh)
        return origin;
    const bool preloaded = process_space_preloads(space, loaded);
    *origin =
        (library_origin){.loaded = loaded, .arrival = preloaded ? COPY_PRELOADED : COPY_EARLIER};
    const ldso_steps steps = ldso_search_steps(space, requester, name, true);
    VEC_EACH(step, &steps)
        if (!preloaded && step->outcome == LDSO_CHOSEN && step->file == loaded->file)
            *origin = (library_origin){loaded, COPY_SEARCHED, step->route, {0}};
    add_copies(pass, &steps, origin);
    const char *soname = loaded->file->elf.soname;
    if (soname && !text_equal(soname, name) && (preloaded || copies_is_stub(pass, loaded))) {
        const ldso_steps by_soname = ldso_search_steps(space, requester, soname, true);
        add_copies(pass, &by_soname, origin);
    }
    return origin;
}

const library_origin *copies_of(rules_pass *pass, const history_object *item)
{
    const ldso_object *object = item->object;
    if (item->is_opened)
        return item->asked && !strchr(item->asked, '/')
                   ? copies_find(pass, item->load->space, item->opener, item->asked, object)
                   : NULL;
    for (size_t i = 0; object->loader && i < object->loader->needs.count; i++) {
        const ldso_edge *edge = &object->loader->needs.items[i];
        if (edge->object == object)
            return copies_find(pass, item->load->space, object->loader, edge->dependency->name,
                               object);
    }
    return NULL;
}

const lost_copy *copies_defining(const library_origin *origin, const elf_query *query)
{
    for (size_t i = 0; origin && i < origin->lost.count; i++)
        if (elf_lookup(&origin->lost.items[i].file->elf, query))
            return &origin->lost.items[i];
    return NULL;
}

/* Whether the file exports several functions, and all are the same few instructions. */
static bool has_only_placeholders(const elf_object *elf)
{
    elf_span first = {0};
    size_t count = 0;
    for (size_t i = elf->hash.first; i < elf->hash.end; i++) {
        const Elf64_Sym *symbol = &elf->symbols[i];
        if (symbol->st_shndx == SHN_UNDEF || !elf_symbol_is_code(symbol) || !symbol->st_size)
            continue;
        if (symbol->st_size > LARGEST_STUB_FUNCTION)
            return false;
        const elf_span code = elf_image_part(&elf->image, symbol->st_value, symbol->st_size);
        first = count++ ? first : code;
        if (!code.size || code.size != first.size ||
            !elf_image_bytes_equal(code.bytes, first.bytes, code.size))
            return false;
    }
    return count >= FEWEST_STUB_FUNCTIONS;
}

bool copies_is_stub(rules_pass *pass, const ldso_object *library)
{
    const char *directory =
        path_directory(pass->memory, ldso_real_path(pass->process->world, library->path));
    return known_lists(KNOWN_STUBS, path_name(directory)) ||
           has_only_placeholders(&library->file->elf);
}

const char *copies_describe(rules_pass *pass, const library_origin *origin)
{
    const ldso_object *loaded = origin->loaded;
    const char *how =
        origin->arrival == COPY_PRELOADED ? "which LD_PRELOAD names"
        : origin->arrival == COPY_EARLIER
            ? SAY("which was loaded earlier%s",
                  loaded->loader ? SAY(", for %s", process_name_of(loaded->loader)) : "")
        : origin->route.kind == LDSO_BY_PATH ? "which is asked for by its path"
        : origin->route.kind == LDSO_BY_SYSTEM
            ? "found in a system directory"
            : SAY("found by %s", search_route_name(pass->memory, origin->route));
    return SAY("%s, %s%s", phrase_path(pass, loaded->path),
               copies_is_stub(pass, loaded) ? "a stub for linking, " : "", how);
}

const char *copies_advise(rules_pass *pass, const library_origin *origin, const lost_copy *better)
{
    const char *loaded = phrase_path(pass, origin->loaded->path),
               *wanted = phrase_path(pass, better->path);
    if (origin->arrival == COPY_PRELOADED)
        return SAY("take %s out of LD_PRELOAD", loaded);
    if (origin->arrival == COPY_EARLIER || origin->route.kind <= LDSO_BY_RPATH)
        return SAY("load the other copy first: %s", phrase_preload(pass, better->path));
    if (origin->route.kind != LDSO_BY_LIBRARY_PATH)
        return SAY("put %s into LD_LIBRARY_PATH", path_directory(pass->memory, wanted));
    string_vec earlier = {0};
    VEC_PUSH(pass->memory, &earlier, path_directory(pass->memory, loaded));
    for (const lost_copy *copy = origin->lost.items;
         copy < better && copy->route.kind == LDSO_BY_LIBRARY_PATH; copy++)
        VEC_PUSH(pass->memory, &earlier,
                 path_directory(pass->memory, phrase_path(pass, copy->path)));
    return SAY("take %s out of LD_LIBRARY_PATH, or put %s first there",
               words_list(pass->memory, &earlier, earlier.count + 1),
               path_directory(pass->memory, wanted));
}

void copies_offer(rules_pass *pass, rule_finding *finding, const library_origin *origin,
                  const lost_copy *better, const char *has)
{
    phrase_add_row(pass, finding, "lost", "%s, by %s%s%s", phrase_path(pass, better->path),
                   search_route_name(pass->memory, better->route), has ? ", which has " : "",
                   has ? has : "");
    finding->avoid = copies_advise(pass, origin, better);
    finding->wrong_copy = origin;
    finding->better_copy = better;
}

void copies_blame(rules_pass *pass, rule_finding *finding, const library_origin *origin,
                  const lost_copy *better, const char *has)
{
    phrase_add_row(pass, finding, "library", "%s", copies_describe(pass, origin));
    copies_offer(pass, finding, origin, better, has);
    finding->fix = SAY("keep one %s in reach, the newer", path_name(better->path));
}

void copies_blame_preload(rules_pass *pass, rule_finding *finding, const ldso_space *space,
                          const ldso_object *object)
{
    while (object && !process_space_preloads(space, object))
        object = object->loader;
    if (!object)
        return;
    const char *path = phrase_path(pass, object->path);
    phrase_add_row(pass, finding, "preload",
                   "the one in need is %s, from LD_PRELOAD, and not the program", path);
    if (!finding->avoid)
        finding->avoid = SAY("take %s out of LD_PRELOAD, or give it what it needs", path);
}
