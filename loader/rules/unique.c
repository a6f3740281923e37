#include "rules/unique.h"

#include "ldso/pins.h"
#include "model/name_index.h"
#include "rules/engine/phrase.h"
#include "rules/evidence/harmless.h"
#include "rules/evidence/overlap.h"
#include "rules/evidence/tree.h"

#include <string.h>

extern const rule rule_shared_unique;

static void add_if_holder(arena *memory, rule_cases *holders, process_plugin *plugin,
                          ldso_object *object, const elf_query *query)
{
    const ldso_definition found = ldso_find_in(object, query);
    if (found.object && elf_symbol_is_unique(found.symbol))
        VEC_PUSH(memory, holders, (rule_case){.plugin = plugin, .object = object, .meant = found});
}

/* Indexing the whole process would slow a load. */
static rule_cases ask_each_object(const process *model, const elf_query *query)
{
    const elf_query any = {.name = query->name, .hash = query->hash, .newest = true};
    rule_cases holders = {0};
    VEC_EACH(object, &model->host->objects)
        if ((*object)->resident && model->mode != MCALOAD_MODE_NAMESPACE)
            add_if_holder(model->memory, &holders, NULL, *object, &any);
    VEC_EACH(plugin, &model->plugins)
        VEC_EACH(object, &(*plugin)->reach)
            if (!(*object)->resident)
                add_if_holder(model->memory, &holders, *plugin, *object, &any);
    return holders;
}

static rule_cases ask_index(rules_pass *pass, const elf_query *query)
{
    const ldso_space *host = pass->process->host;
    name_index *index = name_index_of(pass->process);
    const name_definer_list definers =
        index ? name_index_named(index, query) : (name_definer_list){0};
    rule_cases holders = {0};
    VEC_EACH(definer, &definers) {
        if (!elf_symbol_is_unique(definer->symbol))
            continue;
        ldso_object *loaded = map_get(&host->by_file, &definer->file, sizeof definer->file);
        if (loaded && loaded->resident && pass->process->mode != MCALOAD_MODE_NAMESPACE)
            VEC_PUSH(pass->memory, &holders,
                     (rule_case){.object = loaded, .meant = {loaded, definer->symbol}});
        VEC_EACH(use, name_index_uses(index, definer->file))
            VEC_PUSH(pass->memory, &holders,
                     (rule_case){.plugin = use->plugin,
                                 .object = use->object,
                                 .meant = {use->object, definer->symbol}});
    }
    return holders;
}

/* Returns a case, with no `landed` yet, for each place where a unique definition is loaded. */
static rule_cases find_holders(rules_pass *pass, const elf_query *query)
{
    rule_cases holders =
        pass->loading ? ask_each_object(pass->process, query) : ask_index(pass, query);
    /* A pinned definition is no longer unique. */
    ldso_world *world = pass->process->world;
    VEC_KEEP(
        holder, &holders,
        !ldso_pins_find(world->pins, world, holder->meant.object, holder->meant.symbol).object);
    return holders;
}

static bool is_address(const elf_image *image, uint64_t explain)
{
    return explain >= 4096 && elf_image_part(image, explain, 1).size;
}

bool unique_look_alike(ldso_definition a, ldso_definition b)
{
    enum {
        MOST_COMPARED = 4096
    };
    const elf_image *images[] = {&a.object->file->elf.image, &b.object->file->elf.image};
    const uint64_t size = a.symbol->st_size;
    /* A loaded object's initial values are gone. */
    if (size != b.symbol->st_size || ELF64_ST_TYPE(a.symbol->st_info) == STT_TLS ||
        images[0]->loaded || images[1]->loaded)
        return size == b.symbol->st_size;
    const elf_span spans[] = {elf_image_part(images[0], a.symbol->st_value, MOST_COMPARED),
                              elf_image_part(images[1], b.symbol->st_value, MOST_COMPARED)};
    for (uint64_t at = 0; at < size && at < MOST_COMPARED; at += sizeof(uint64_t)) {
        const size_t length = size - at < sizeof(uint64_t) ? size - at : sizeof(uint64_t);
        uint64_t words[2] = {0};
        for (size_t i = 0; i < 2; i++)
            if (elf_range_fits(at, length, spans[i].size))
                memcpy(&words[i], spans[i].bytes + at, length);
        if (words[0] != words[1] && !is_address(images[0], words[0]) &&
            !is_address(images[1], words[1]))
            return false;
    }
    return true;
}

/* Whether all the holders link one of them. That is how a library's inline functions work. Such a
 * library is a holder with the fewest dependencies. */
static bool has_owner(ldso_world *world, const rule_cases *holders)
{
    ldso_object *owner = holders->items[0].meant.object;
    VEC_EACH(holder, holders)
        if (ldso_closure(world, holder->meant.object)->count < ldso_closure(world, owner)->count)
            owner = holder->meant.object;
    VEC_EACH(holder, holders)
        if (!ldso_closure_has(world, holder->meant.object, owner->file))
            return false;
    return true;
}

/* C++ means the like definitions of a name to be one object, and libraries count on that. Two
 * components, or two builds of a library, may each take it for their own. Sets the verdict, and
 * returns false if there is nothing to say. */
static bool judge(rules_pass *pass, const rule_cases *holders, const rule_case *second,
                  rule_verdict *verdict)
{
    const rule_case *first = holders->items;
    size_t plugins = 0;
    /* A loaded object no longer shows whether it began alike. */
    bool warns = pass->loading != NULL;
    VEC_EACH(holder, holders) {
        if (!unique_look_alike(holder->meant, first->meant))
            return true;
        if (!overlap_is_library(holder->object)) {
            plugins++;
            warns |= tree_is_component(pass, holder->plugin);
        }
    }
    if (has_owner(pass->process->world, holders))
        return false;
    if (overlap_of(pass, first->object, second->object).kind == OVERLAP_BUILDS)
        return true;
    *verdict = warns ? VERDICT_USUAL : VERDICT_HARMLESS;
    return plugins > 1;
}

static bool is_held_twice_by_a_plugin(arena *memory, const rule_cases *holders)
{
    map seen = {0};
    VEC_EACH(holder, holders)
        if (holder->plugin && !map_add(memory, &seen, &holder->plugin, sizeof holder->plugin))
            return true;
    return false;
}

static void detect_name(rules_pass *pass, const elf_query *query)
{
    rule_cases holders = find_holders(pass, query);
    const rule_case *first = holders.items, *second = NULL;
    VEC_EACH(holder, &holders)
        if (!second && holder->object->file != first->object->file &&
            !text_equal(process_identity_of(holder->object), process_identity_of(first->object)))
            second = holder;
    rule_verdict verdict = VERDICT_USUAL;
    if (!second || !judge(pass, &holders, second, &verdict))
        return;
    const process_modes modes =
        is_held_twice_by_a_plugin(pass->memory, &holders) ? IN_ANY_MODE : IN_ONE_NAMESPACE;
    VEC_EACH(holder, &holders) {
        const rule_case *other = holder->object->file == first->object->file ? second : first;
        rules_add_clash(pass, &rule_shared_unique,
                        (rule_case){.plugin = holder->plugin,
                                    .sibling = other->plugin,
                                    .object = holder->object,
                                    .subject = query->name,
                                    .meant = holder->meant,
                                    .landed = other->meant,
                                    .modes = modes,
                                    .verdict = verdict});
    }
}

static void detect(rules_pass *pass, process_plugin *plugin)
{
    VEC_EACH(object, &plugin->load->added) {
        const ldso_file *file = (*object)->file;
        if (!file->references.any_unique ||
            !rules_first_time(pass, &rule_shared_unique, &file, sizeof file))
            continue;
        VEC_EACH(reference, &file->references) {
            const char *name = reference->query.name;
            /* Where the order is known, each plugin meets only the holders before it. */
            if (elf_symbol_is_unique(reference->symbol) && !harmless_is_standard_cxx(name) &&
                (!pass->process->any_order ||
                 rules_first_time(pass, &rule_shared_unique, name, strlen(name))))
                detect_name(pass, &reference->query);
        }
    }
}

static const char *case_line(const rules_pass *pass, const rule_case *the_case)
{
    return SAY("%s shares the unique object %s with %s", pick_file(the_case), the_case->subject,
               pick_landed(the_case));
}

static rule_weight weigh(const rules_pass *pass, const rule_case *the_case)
{
    (void)pass;
    return the_case->plugin ? WEIGHT_WARNING : WEIGHT_NONE;
}

static void explain(rules_pass *pass, rule_finding *finding, const rule_case *first)
{
    (void)first;
    finding->headline = SAY("%s %s", phrase_agree(pass, finding, "would share", "would share"),
                            finding->symbols.count == 1 ? "one C++ object that each defines"
                                                        : "C++ objects that each defines");
    phrase_add_symbols(pass, finding, "STB_GNU_UNIQUE makes the first definition serve all");
    phrase_add_mismatch(pass, finding);
    phrase_add_files(pass, finding);
    if (!(finding->modes & IN_NAMESPACE))
        finding->when = "even under RTLD_LOCAL, once both are loaded; safe in a namespace";
    finding->fix =
        "build each with -fvisibility=hidden, or with -fno-gnu-unique and -Wl,-Bsymbolic";
}

const rule rule_shared_unique = {
    .name = "shared-unique",
    .summary = "Files share a unique C++ object that they do not mean to share.",
    .severity = MCALOAD_SEVERITY_WARNING,
    .on_plugin = detect,
    .explain = explain,
    .about_symbols = true,
    .loading = {.line = case_line, .weigh = weigh},
    .pins = {.method = PINS_PER_OWNER}};
