#include "pin/apply.h"

#include "pin/bytes.h"
#include "pin/kernel.h"
#include "pin/message.h"

#include <sys/mman.h>

#define WAY_OUT "; write %s again with mcaload --write-pins"

/* A pin in one loaded referrer. */
typedef struct pin_site {
    Elf64_Sym *entry; /* NULL if no relocation names the symbol */
    Elf64_Sym original;
    const pin_object *definer; /* what the entry was last made for, or NULL */
    const char *obstacle;      /* why that definer would not do, or NULL */
} pin_site;

/* Marks the referrer's pins to `definer`, or all for NULL. False if all were marked already. */
static bool is_news(pin_process *process, const pin_file *referrer, const pin_file *definer)
{
    bool news = false;
    for (const pin_entry *pin = referrer->first; pin; pin = pin->next)
        if (!definer || pin->definer == definer) {
            news |= !process->reported[pin - process->set.pins];
            process->reported[pin - process->set.pins] = true;
        }
    return news;
}

static void skip_object(pin_process *process, pin_object *object, const char *cause)
{
    object->loading = false;
    if (is_news(process, object->file, NULL))
        pin_message_print("skipped the pins of %s: %s", object->path, cause);
}

/* For an object that has a pinned file's name and is not known to be that file. */
static void report_stranger(pin_process *process, const pin_object *object, const char *unreadable)
{
    bool news = false;
    for (size_t i = 0; i < process->set.file_count; i++)
        if (pin_file_is_named(&process->set.files[i], object->path, object->tables.soname))
            news |= is_news(process, &process->set.files[i], NULL);
    if (news && unreadable)
        pin_message_print("skipped the pins of %s: cannot read it: %s", object->path, unreadable);
    else if (news)
        pin_message_print("skipped the pins of %s: it is not the build that was pinned" WAY_OUT,
                          object->path, process->path);
}

static void find_sites(const pin_set *set, pin_object *referrer, const pin_relocations *relocations)
{
    const pin_tables *tables = &referrer->tables;
    for (size_t i = 0; i < relocations->count; i++) {
        Elf64_Sym *entry = &tables->symbols[ELF64_R_SYM(relocations->items[i].r_info)];
        if (ELF64_ST_BIND(entry->st_info) == STB_LOCAL)
            continue;
        const pin_entry *pin = pin_set_find(set, referrer->file, tables->strings + entry->st_name,
                                            pin_tables_version(tables, entry));
        if (pin)
            referrer->sites[pin->position] = (pin_site){.entry = entry, .original = *entry};
    }
}

static void start_referrer(pin_process *process, pin_object *referrer)
{
    referrer->site_bytes = referrer->file->pin_count * sizeof(pin_site);
    referrer->sites = pin_memory_map(referrer->site_bytes);
    if (!referrer->sites) {
        skip_object(process, referrer, "out of memory");
        return;
    }
    referrer->loading = true;
    find_sites(&process->set, referrer, &referrer->tables.relocations[0]);
    find_sites(&process->set, referrer, &referrer->tables.relocations[1]);
}

/* A protected symbol takes the object's own references, and stays exported. A unique one would
 * still be handed to others across RTLD_LOCAL. */
static void keep_own(Elf64_Sym *entry)
{
    entry->st_other = (unsigned char)((entry->st_other & ~3U) | STV_PROTECTED);
    if (ELF64_ST_BIND(entry->st_info) == STB_GNU_UNIQUE)
        entry->st_info = (unsigned char)ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(entry->st_info));
}

/* ld.so takes the value of a hidden absolute symbol as it is, with no lookup. If the referrer
 * exports the name too it must stay visible, and then leads others to the same definition. */
static void redirect(Elf64_Sym *entry, const pin_object *definer, const Elf64_Sym *definition)
{
    const unsigned visibility = entry->st_shndx == SHN_UNDEF ? STV_HIDDEN : STV_PROTECTED;
    unsigned other = entry->st_other & ~3U;
#if defined(__powerpc64__)
    /* ld.so takes the definition for the referrer's own, and would skip the code that sets r2. */
    other &= ~(unsigned)STO_PPC64_LOCAL_MASK;
#endif
    const struct link_map *map = definer->map;
    entry->st_other = (unsigned char)(other | visibility);
    entry->st_info = (unsigned char)ELF64_ST_INFO(STB_GLOBAL, ELF64_ST_TYPE(definition->st_info));
    entry->st_shndx = SHN_ABS;
    entry->st_value = definition->st_value + (definition->st_shndx == SHN_ABS ? 0 : map->l_addr);
    entry->st_size = definition->st_size;
}

/* Starts from the original entry. Gives the obstacle, or NULL. */
static const char *edit_entry(const pin_process *process, const pin_entry *pin, Elf64_Sym *entry,
                              const pin_object *definer)
{
    const Elf64_Sym *definition =
        pin_tables_find(&definer->tables, pin->symbol, pin->definition_version);
    if (!definition)
        return "the definition is not there";
    const unsigned type = ELF64_ST_TYPE(definition->st_info);
    /* A variable that the program has copied lives in the copy, which an unpinned lookup finds. */
    if (type == STT_OBJECT && pin_objects_is_copied(&process->objects, definer, definition))
        return NULL;
    if (definition == entry)
        keep_own(entry);
    else if (type == STT_TLS || ELF64_ST_TYPE(entry->st_info) == STT_TLS)
        return "another file's thread-local variable cannot be pinned";
    else
        redirect(entry, definer, definition);
    return NULL;
}

/* The pages that hold the referrer's sites. They stay executable if they are, because a system
 * that forbids writable code then refuses at once, and not when it is too late to go back. */
static bool set_writable(const pin_process *process, const pin_object *referrer, bool writable)
{
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < referrer->file->pin_count; i++) {
        const uintptr_t entry = (uintptr_t)referrer->sites[i].entry;
        if (entry && entry < start)
            start = entry;
        if (entry && entry + sizeof(Elf64_Sym) > end)
            end = entry + sizeof(Elf64_Sym);
    }
    start &= ~(process->start.page_size - 1);
    return referrer->protection >= 0 &&
           pin_memory_protect(start, end - start,
                              referrer->protection | (writable ? PROT_WRITE : 0));
}

/* Makes each entry agree with the dependencies as they are now. No hook runs between the last
 * mapping and relocation, so this follows every mapping, and a later one may undo an earlier. */
static void update_referrer(pin_process *process, pin_object *referrer)
{
    pin_objects_link_dependencies(&process->objects, referrer);
    const pin_file *sought = NULL;
    const pin_object *definer = NULL;
    bool writable = false;
    for (const pin_entry *pin = referrer->file->first; pin; pin = pin->next) {
        pin_site *site = &referrer->sites[pin->position];
        if (pin->definer != sought)
            definer =
                pin_objects_find_dependency(&process->objects, referrer, sought = pin->definer);
        if (!site->entry || site->definer == definer)
            continue;
        if (!writable && !(writable = set_writable(process, referrer, true))) {
            skip_object(process, referrer, "its symbol table cannot be made writable");
            return;
        }
        *site->entry = site->original;
        site->definer = definer;
        site->obstacle =
            definer && !definer->stand_in ? edit_entry(process, pin, site->entry, definer) : NULL;
    }
    if (writable && !set_writable(process, referrer, false))
        pin_message_print("the symbol table of %s is left writable", referrer->path);
}

void pin_apply_object(pin_process *process, pin_object *object)
{
    if (pin_set_names(&process->set, object->path, object->tables.soname)) {
        const char *unreadable = pin_inspect_file(&process->set, &process->start, object);
        if (object->file && object->file->first)
            start_referrer(process, object);
        else if (!object->file && !object->stand_in)
            report_stranger(process, object, unreadable);
    }
    for (pin_object *referrer = process->objects.first; referrer; referrer = referrer->next)
        if (referrer->loading && referrer->map)
            update_referrer(process, referrer);
}

static void report_site(pin_process *process, const pin_object *referrer, const pin_entry *pin)
{
    const pin_site *site = &referrer->sites[pin->position];
    bool *reported = &process->reported[pin - process->set.pins];
    if (*reported)
        return;
    if (!site->entry || site->obstacle) {
        *reported = true;
        pin_message_print("skipped the pin of %s from %s to %s: %s" WAY_OUT, pin->symbol,
                          referrer->path, pin->definer->name,
                          site->entry ? site->obstacle : "the reference is not there",
                          process->path);
        return;
    }
    /* A definer that is still awaited means that the load has failed, and the pin is not at fault.
     */
    if (!site->definer && !pin_objects_await(&process->objects, referrer, pin->definer) &&
        is_news(process, referrer->file, pin->definer)) {
        pin_message_print("skipped the pins from %s to %s: the build that was pinned is not among "
                          "its dependencies" WAY_OUT,
                          referrer->path, pin->definer->name, process->path);
    }
}

void pin_apply_finish(pin_process *process)
{
    for (pin_object *referrer = process->objects.first; referrer; referrer = referrer->next) {
        if (!referrer->loading || !referrer->map)
            continue;
        referrer->loading = false;
        pin_objects_link_dependencies(&process->objects, referrer);
        for (const pin_entry *pin = referrer->file->first; pin; pin = pin->next)
            report_site(process, referrer, pin);
    }
}
