#include "check/judge.h"

#include <string.h>

static bool is_one_of(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

bool check_is_linker_made(const char *name, const Elf64_Sym *symbol)
{
    static const char *const reserved[] = {"_init",
                                           "_fini",
                                           "_end",
                                           "_edata",
                                           "_etext",
                                           "__etext",
                                           "__end__",
                                           "__bss_start",
                                           "__bss_start__",
                                           "__bss_end__",
                                           "_bss_end__",
                                           "__data_start",
                                           "__dso_handle",
                                           "_DYNAMIC",
                                           "_GLOBAL_OFFSET_TABLE_",
                                           "__TMC_END__",
                                           "__executable_start",
                                           "__ehdr_start"};
    /* A program may have variables of these names; the linker's have no type. */
    static const char *const plain[] = {"end", "edata", "etext", "data_start"};
    if (name[0] == '_')
        return is_one_of(name, reserved, COUNT_OF(reserved));
    return ELF64_ST_TYPE(symbol->st_info) == STT_NOTYPE && is_one_of(name, plain, COUNT_OF(plain));
}

bool check_is_c_runtime(const link_file *file)
{
    static const char *const prefixes[] = {
        "libc.so.",   "libm.so.",    "libpthread.so.", "libdl.so.",   "librt.so.", "libutil.so.",
        "libanl.so.", "libmvec.so.", "libresolv.so.",  "libnsl.so.1", "ld-linux",  "ld64.so."};
    for (size_t i = 0; file->elf.soname && i < COUNT_OF(prefixes); i++)
        if (text_starts(file->elf.soname, prefixes[i]))
            return true;
    return false;
}

bool check_is_standard_cxx(const char *name)
{
    if (!text_starts(name, "_Z"))
        return false;
    /* Past the marks of a vtable, type information, guard or thread-local, then those of a local or
     * nested name and its qualifiers, to the outermost namespace. */
    const char *at = name + 2;
    if ((at[0] == 'T' || at[0] == 'G') && at[1])
        at += 2;
    at += strspn(at, "ZNKVROP");
    return (at[0] == 'S' && at[1] && strchr("tabsiod", at[1])) || text_starts(at, "9__gnu_cxx") ||
           text_starts(at, "10__cxxabiv1");
}

static bool is_vague(const Elf64_Sym *symbol)
{
    return elf_symbol_is_weak(symbol) || elf_symbol_is_unique(symbol);
}

/* A library may hold the one strong copy of type information or of the standard library's
 * templates. */
bool check_is_vague_linkage(const char *name, const Elf64_Sym *meant, const Elf64_Sym *landed)
{
    if (!text_starts(name, "_Z"))
        return elf_symbol_is_unique(meant) && elf_symbol_is_unique(landed);
    if (is_vague(meant) && is_vague(landed))
        return true;
    return (is_vague(meant) || is_vague(landed)) &&
           (text_starts(name, "_ZT") || check_is_standard_cxx(name));
}

bool check_may_be_overridden(const elf_reference *reference)
{
    const Elf64_Sym *symbol = reference->symbol;
    return symbol->st_shndx != SHN_UNDEF &&
           (elf_symbol_is_weak(symbol) || check_is_linker_made(reference->query.name, symbol));
}

static bool is_data(const Elf64_Sym *symbol)
{
    return !elf_symbol_is_code(symbol) && ELF64_ST_TYPE(symbol->st_info) != STT_NOTYPE;
}

bool check_shapes_differ(const Elf64_Sym *a, const Elf64_Sym *b)
{
    return (elf_symbol_is_code(a) && is_data(b)) || (is_data(a) && elf_symbol_is_code(b)) ||
           (is_data(a) && is_data(b) && a->st_size != b->st_size);
}

/* Whether the two cannot be one thing, weak or not: two classes of one name, say, whose vtables
 * differ in size. A strong C definition may have any size, since somebody wrote it to override. */
static bool is_misfit(const char *name, const Elf64_Sym *meant, const Elf64_Sym *landed)
{
    if (!check_shapes_differ(meant, landed) || check_is_standard_cxx(name))
        return false;
    return elf_symbol_is_code(meant) || elf_symbol_is_code(landed) || text_starts(name, "_Z") ||
           (is_vague(landed) && landed->st_size < meant->st_size);
}

/* libunwind is made to stand in for the compiler's own unwinder. */
static bool is_unwinder(const link_file *file)
{
    const char *soname = file->elf.soname;
    return soname && (text_starts(soname, "libgcc_s.so.") || text_starts(soname, "libunwind.so."));
}

const char *check_identity_of(const link_object *object)
{
    return object->loader && object->file->elf.soname ? object->file->elf.soname
                                                      : object->file->path;
}

bool check_is_harmless(const link_object *referrer, const char *name, link_definition meant,
                       link_definition landed)
{
    const link_file *from = meant.object->file, *to = landed.object->file;
    if (from == to || check_is_linker_made(name, meant.symbol) ||
        (check_is_c_runtime(from) && check_is_c_runtime(to)) ||
        (is_unwinder(from) && is_unwinder(to)))
        return true;
    /* Unique objects have a rule of their own. */
    if (elf_symbol_is_unique(meant.symbol) && elf_symbol_is_unique(landed.symbol))
        return true;
    return ((meant.object == referrer && elf_symbol_is_weak(meant.symbol)) ||
            check_is_vague_linkage(name, meant.symbol, landed.symbol)) &&
           !is_misfit(name, meant.symbol, landed.symbol);
}

/* An alias that is kept only for old programs has the default version's address, and is as good. */
static bool is_outdated(const link_binding *binding, link_definition landed)
{
    const elf_object *elf = &landed.object->file->elf;
    if (binding->query.version || !elf_symbol_is_compat(elf, landed.symbol))
        return false;
    elf_query newest = binding->query;
    newest.newest = true;
    const Elf64_Sym *current = elf_lookup(elf, &newest);
    return current && current->st_value != landed.symbol->st_value;
}

static bool is_shared_unique(const link_binding *binding, const check_verdict *verdict)
{
    return verdict->meant.object != verdict->landed.object &&
           elf_symbol_is_unique(verdict->meant.symbol) &&
           elf_symbol_is_unique(verdict->landed.symbol) &&
           !check_is_standard_cxx(binding->query.name);
}

bool check_is_sanitizer(const elf_object *object)
{
    return elf_lookup_name(object, "__sanitizer_set_report_path");
}

/* A C host has no C++ runtime in its global scope, yet its allocator replaces operator new on
 * purpose. The same goes for whatever library a sanitizer wraps. Clang links the sanitizer into the
 * program, whose own names must still count. */
static bool is_replaced_on_purpose(const link_load *load, const char *name,
                                   const check_verdict *verdict)
{
    static const char *const replaceable[] = {"_Znw", "_Zna", "_Zdl", "_Zda"};
    const link_object *landed = verdict->landed.object;
    if (!landed->resident || landed->sibling || verdict->meant.object == load->root)
        return false;
    for (size_t i = 0; i < COUNT_OF(replaceable); i++)
        if (text_starts(name, replaceable[i]))
            return true;
    return check_is_sanitizer(&landed->file->elf) &&
           (check_is_sanitizer(&verdict->meant.object->file->elf) || text_starts(name, "__cxa_") ||
            elf_lookup_name(&landed->file->elf,
                            text_format(load->space->world->memory, "__interceptor_%s", name)));
}

static check_rule judge_capture(const link_load *load, const link_binding *binding,
                                const check_verdict *verdict)
{
    const link_space *space = load->space;
    link_object *landed = verdict->landed.object;
    if (is_shared_unique(binding, verdict))
        return RULE_SHARED_UNIQUE;
    if (check_is_harmless(binding->referrer, binding->query.name, verdict->meant, verdict->landed))
        return RULE_NONE;
    /* The whole process has agreed on a replacement, as with an allocator or a profiler. */
    if ((!verdict->meant.object->sibling && link_is_global(space, verdict->meant.object)) ||
        is_replaced_on_purpose(load, binding->query.name, verdict))
        return RULE_NONE;
    if (link_scope_has(link_closure(space->world, binding->referrer), landed))
        return RULE_SHADOWED;
    if (landed->resident && !landed->sibling && link_is_global(space, landed))
        return RULE_HOST_CAPTURE;
    return link_scope_has(&load->scope, landed) ? RULE_TREE_CAPTURE : RULE_SIBLING_CAPTURE;
}

/* Nothing that the plugin brings defines the name. */
static check_rule judge_borrowed(const link_load *load, const link_binding *binding,
                                 const link_object *landed)
{
    if (elf_symbol_is_weak(binding->reference->symbol) || landed == load->space->program ||
        text_starts(path_name(landed->path), "libc.so.") ||
        text_equal(landed->path,
                   load->space->world->loader ? load->space->world->loader->path : NULL))
        return RULE_NONE;
    return RULE_UNDERLINKED;
}

check_verdict check_judge(const link_load *load, const link_binding *binding)
{
    check_verdict verdict = {.landed = link_behind_program(load->space, binding->landed)};
    if (!verdict.landed.object) {
        verdict.rule = link_is_fatal(binding) ? RULE_UNDEFINED_SYMBOL : RULE_NONE;
        return verdict;
    }
    elf_query real = binding->query;
    real.real_only = true;
    verdict.meant = link_find(link_closure(load->space->world, binding->referrer), &real);
    /* An optional hook that the referrer does not link means whatever is there. */
    if (!verdict.meant.object && !elf_symbol_is_weak(binding->reference->symbol))
        verdict.meant = link_find(&load->scope, &real);

    verdict.rule = verdict.meant.object ? judge_capture(load, binding, &verdict)
                                        : judge_borrowed(load, binding, verdict.landed.object);
    if ((verdict.rule == RULE_NONE || verdict.rule == RULE_UNDERLINKED) &&
        is_outdated(binding, verdict.landed))
        verdict.rule = RULE_OLD_VERSION;
    return verdict;
}

check_rule check_fault_rule(const link_fault *fault)
{
    switch (fault->kind) {
    case LINK_BAD_FILE:
        return fault->problem.fault == ELF_FOREIGN ? RULE_WRONG_ARCHITECTURE : RULE_CORRUPT_FILE;
    case LINK_MISSING_LIBRARY:
        return RULE_MISSING_LIBRARY;
    case LINK_MISSING_VERSION:
        return RULE_MISSING_VERSION;
    case LINK_RIVAL:
        break;
    }
    return RULE_SONAME_CONFLICT;
}

static const char *name_of(const link_object *object)
{
    return object && *object->path ? path_name(object->path) : "the program";
}

const char *check_verdict_text(arena *memory, const link_binding *binding, check_verdict verdict)
{
    const char *referrer = name_of(binding->referrer), *symbol = binding->query.name;
    const char *landed = name_of(verdict.landed.object);
    switch (verdict.rule) {
    case RULE_UNDEFINED_SYMBOL:
        return text_format(memory, "%s uses %s%s%s, which nothing defines", referrer, symbol,
                           binding->query.version ? "@" : "",
                           binding->query.version ? binding->query.version->name : "");
    case RULE_UNDERLINKED:
        return text_format(memory, "%s uses %s from %s, which it does not link", referrer, symbol,
                           landed);
    case RULE_OLD_VERSION:
        return text_format(memory, "%s gets an outdated %s from %s", referrer, symbol, landed);
    case RULE_SHARED_UNIQUE:
        return text_format(memory, "%s shares the unique object %s with %s", referrer, symbol,
                           landed);
    default:
        return text_format(
            memory, "%s's use of %s lands in %s and not in %s", referrer, symbol, landed,
            verdict.meant.object == binding->referrer ? "itself" : name_of(verdict.meant.object));
    }
}

const char *check_fault_text(arena *memory, const link_fault *fault)
{
    const char *requester = name_of(fault->requester);
    switch (fault->kind) {
    case LINK_BAD_FILE:
        return text_format(memory, "%s %s; %s", fault->path, fault->problem.cause,
                           fault->problem.cure);
    case LINK_MISSING_LIBRARY:
        return text_format(memory, "%s needs %s, which cannot be found", requester, fault->name);
    case LINK_MISSING_VERSION:
        return text_format(memory, "%s needs version %s of %s, which %s lacks", requester,
                           fault->version, fault->name, fault->provider->path);
    case LINK_RIVAL:
        break;
    }
    return text_format(memory, "%s asks for %s at %s, but would get %s", requester, fault->name,
                       fault->path, fault->provider->path);
}
