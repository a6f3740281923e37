#include "runtime/assess.h"

#include "link/search.h"
#include "runtime/proxy.h"

static arena *memory_of(const assessment *all)
{
    return all->model->world.memory;
}

static void add(assessment *all, concern one)
{
    VEC_EACH(known, &all->concerns)
        if (one.referrer && known->rule == one.rule && known->weight == one.weight &&
            known->referrer == one.referrer && known->other == one.other) {
            known->more += !text_equal(known->text, one.text);
            return;
        }
    VEC_PUSH(memory_of(all), &all->concerns, one);
}

static bool links_directly(const link_object *referrer, const link_object *library)
{
    VEC_EACH(edge, &referrer->needs)
        if (edge->object == library)
            return true;
    return false;
}

static concern_weight weigh(const assessment *all, const link_binding *binding,
                            const check_verdict *verdict)
{
    link_object *landed = verdict->landed.object;
    if (!landed)
        return WEIGHT_ERROR;
    switch (verdict->rule) {
    case RULE_UNDERLINKED:
        /* In this process the library is there, which is all that matters now. */
        return WEIGHT_NOTE;
    case RULE_SHARED_UNIQUE:
        /* With the host or a linked library, one object is probably what the author wanted. */
        return landed->resident && !all->in_namespace &&
                       !link_scope_has(link_closure(&all->model->world, binding->referrer),
                                       landed) &&
                       (landed->sibling || !link_is_global(all->model->main, landed))
                   ? WEIGHT_AVOID
                   : WEIGHT_WARNING;
    case RULE_SHADOWED:
        /* A loaded library wins only by being loaded: an old hwloc behind the host's own core, say.
         * Stand-ins for functions of the C library are common, and as good as the real ones. */
        return landed->resident && !check_is_c_runtime(landed->file) ? WEIGHT_AVOID
                                                                     : WEIGHT_WARNING;
    case RULE_OLD_VERSION:
        /* A file that links the library may date from before it had versions, and want the oldest.
         * A component that does not was compiled against today's headers. */
        return text_equal(binding->referrer->path, all->component) &&
                       !links_directly(binding->referrer, landed) &&
                       !check_is_c_runtime(landed->file)
                   ? WEIGHT_ERROR
                   : WEIGHT_WARNING;
    default:
        return check_rule_severity(verdict->rule) == MCALOAD_SEVERITY_ERROR ? WEIGHT_ERROR
                                                                            : WEIGHT_WARNING;
    }
}

static bool is_sanitizer(const assessment *all, const link_object *object)
{
    const live_object *live = model_live(&all->model->view, object);
    return live && proxy_is_sanitizer(live);
}

/* A sanitizer's proxy is not the whole library that the model sees. */
static bool involves_sanitizer(const assessment *all, const link_binding *binding,
                               const check_verdict *verdict)
{
    VEC_EACH(object, &all->model->view.objects)
        if (!verdict->landed.object && proxy_is_sanitizer_name(binding->query.name) &&
            proxy_is_sanitizer(*object))
            return true;
    return is_sanitizer(all, verdict->meant.object) || is_sanitizer(all, verdict->landed.object);
}

static const link_object *sibling_with(const assessment *all, const elf_query *query)
{
    VEC_EACH(object, &all->model->main->objects)
        if ((*object)->sibling && elf_lookup(&(*object)->file->elf, query))
            return *object;
    return NULL;
}

/* A proxy leads to the program's copy too, so this holds in every namespace. */
static void assess_copy(assessment *all, const link_binding *binding, link_definition data)
{
    const link_space *main = all->model->main;
    if (!main->program || !data.object->resident ||
        ELF64_ST_TYPE(data.symbol->st_info) != STT_OBJECT)
        return;
    const link_definition copy = {main->objects.items[0],
                                  elf_lookup(&main->program->file->elf, &binding->query)};
    if (!copy.symbol || copy.symbol->st_size >= data.symbol->st_size ||
        link_behind_program(main, copy).symbol != data.symbol)
        return;
    add(all, (concern){RULE_COPY_SIZE, WEIGHT_ERROR,
                       text_format(memory_of(all),
                                   "%s uses %s, which has %zu bytes in %s but %zu in the copy that "
                                   "%s holds; link the program again",
                                   path_name(binding->referrer->path), binding->query.name,
                                   (size_t)data.symbol->st_size, path_name(data.object->path),
                                   (size_t)copy.symbol->st_size, path_name(main->program->path)),
                       binding->referrer, data.object, 0});
}

static void assess_shared_tls(assessment *all, const link_binding *binding, link_definition data)
{
    if (!all->in_namespace || !data.object->resident ||
        ELF64_ST_TYPE(data.symbol->st_info) != STT_TLS)
        return;
    add(all, (concern){RULE_NONE, WEIGHT_ERROR,
                       text_format(memory_of(all),
                                   "%s uses the thread-local %s of %s, which cannot be shared with "
                                   "a namespace",
                                   path_name(binding->referrer->path), binding->query.name,
                                   path_name(data.object->path)),
                       binding->referrer, data.object, 0});
}

void assess_binding(assessment *all, const link_load *load, const link_binding *binding)
{
    const check_verdict verdict = check_judge(load, binding);
    const link_object *landed = verdict.landed.object;
    if (landed) {
        assess_copy(all, binding, verdict.landed);
        assess_shared_tls(all, binding, verdict.landed);
    }
    if (verdict.rule == RULE_NONE ||
        (all->in_namespace && involves_sanitizer(all, binding, &verdict)))
        return;

    const link_object *sibling = NULL;
    if (verdict.rule == RULE_UNDEFINED_SYMBOL)
        sibling = sibling_with(all, &binding->query);
    else if (verdict.rule == RULE_UNDERLINKED && !all->in_namespace && landed && landed->sibling)
        sibling = landed;
    if (sibling)
        add(all, (concern){RULE_NEEDS_SIBLING, WEIGHT_ERROR,
                           text_format(memory_of(all),
                                       "%s uses %s from %s, which it does not link and which "
                                       "another component brought",
                                       path_name(binding->referrer->path), binding->query.name,
                                       path_name(sibling->path)),
                           binding->referrer, sibling, 0});
    else
        add(all, (concern){verdict.rule, weigh(all, binding, &verdict),
                           check_verdict_text(memory_of(all), binding, verdict), binding->referrer,
                           landed, 0});
}

/* A symbol or version that the wanted copy of a library has and the loaded one lacks, or NULL. */
static const char *lacked(const link_load *load, const link_bindings *bindings,
                          const link_fault *conflict)
{
    VEC_EACH(fault, &load->faults)
        if (fault->kind == LINK_MISSING_VERSION && fault->provider == conflict->provider)
            return fault->version;
    VEC_EACH(binding, bindings)
        if (link_is_fatal(binding) && elf_lookup(&conflict->rival->elf, &binding->query))
            return binding->query.name;
    return NULL;
}

/* The host's copy of a library, or the system's, routinely stands in for a bundled one. But where a
 * sibling has brought a private copy, the order of loading would decide whose code both run. */
static bool is_siblings_own_copy(const link_load *load, const link_fault *conflict)
{
    if (!conflict->provider->sibling)
        return false;
    const link_file *usual = link_search(load->space, load->space->program, conflict->name).file;
    return !usual || !link_files_alike(usual, conflict->provider->file);
}

static void assess_fault(assessment *all, const link_load *load, const link_bindings *bindings,
                         const link_fault *fault)
{
    concern one = {.rule = check_fault_rule(fault),
                   .weight = WEIGHT_ERROR,
                   .text = check_fault_text(memory_of(all), fault)};
    const char *missing = fault->kind == LINK_RIVAL ? lacked(load, bindings, fault) : NULL;
    if (missing)
        one.text = text_format(memory_of(all), "%s, which lacks %s", one.text, missing);
    else if (fault->kind == LINK_RIVAL && is_siblings_own_copy(load, fault))
        one.text = text_format(memory_of(all), "%s, which another component brought", one.text);
    else if (fault->kind == LINK_RIVAL)
        one.weight = WEIGHT_WARNING;
    /* A truncated file raises SIGBUS, and a library with no version table fails an assertion. */
    if (fault->kind == LINK_BAD_FILE ||
        (fault->kind == LINK_MISSING_VERSION && !fault->provider->file->elf.symbol_versions))
        one.weight = WEIGHT_FATAL;
    add(all, one);
}

/* The loader's table of unique symbols cannot be read. An object that defines one nearly always
 * uses it too, so the first such object has put it there. */
static void land_in_first_unique(const link_space *space, link_binding *binding)
{
    if (!binding->landed.object || !elf_symbol_is_unique(binding->landed.symbol) || !space->oracle)
        return;
    const elf_query any_version = {binding->query.name, NULL, binding->query.hash, true, true};
    VEC_EACH(object, &space->objects) {
        const Elf64_Sym *symbol = elf_lookup(&(*object)->file->elf, &any_version);
        if (symbol && elf_symbol_is_unique(symbol)) {
            binding->landed = (link_definition){*object, symbol};
            return;
        }
    }
}

/* The component precedes libc in its namespace, and would be handed libc's blocks. */
static void assess_allocator(assessment *all, const link_object *component)
{
    static const char *const names[] = {"malloc", "free", "calloc", "realloc"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (elf_lookup_name(&component->file->elf, names[i]))
            add(all, (concern){RULE_NONE, WEIGHT_FATAL,
                               text_format(memory_of(all),
                                           "%s defines %s, which in a namespace would be mixed "
                                           "with the host's allocator",
                                           path_name(component->path), names[i]),
                               component, NULL, 0});
    }
}

void assess_load(assessment *all, link_load *load)
{
    const link_bindings bindings = load->root ? link_relocate(load) : (link_bindings){0};
    /* Soname conflicts first: they explain the missing versions and symbols that follow. */
    VEC_EACH(fault, &load->faults)
        if (fault->kind == LINK_RIVAL)
            assess_fault(all, load, &bindings, fault);
    VEC_EACH(fault, &load->faults)
        if (fault->kind != LINK_RIVAL)
            assess_fault(all, load, &bindings, fault);
    if (load->broken || !load->root)
        return;
    VEC_EACH(binding, &bindings) {
        land_in_first_unique(load->space, binding);
        assess_binding(all, load, binding);
    }
    if (all->in_namespace)
        assess_allocator(all, load->root);
    VEC_EACH(object, &load->added)
        if ((*object)->file->elf.executable_stack)
            add(all, (concern){.rule = RULE_EXECUTABLE_STACK,
                               .weight = WEIGHT_WARNING,
                               .text = text_format(memory_of(all),
                                                   "%s asks for an executable stack; link it with "
                                                   "-z noexecstack",
                                                   path_name((*object)->path))});
}

const concern *assessment_worst(const assessment *all, concern_weight least)
{
    const concern *worst = NULL;
    VEC_EACH(one, &all->concerns)
        if (one->weight >= least && (!worst || one->weight > worst->weight))
            worst = one;
    return worst;
}

const char *concern_text(arena *memory, const concern *one)
{
    text line = {.memory = memory};
    text_add(&line, "%s", one->text);
    if (one->more)
        text_add(&line, " (and %zu more)", one->more);
    if (one->rule != RULE_NONE)
        text_add(&line, " [%s]", check_rule_name(one->rule));
    return text_string(&line);
}
