/* The calls that ld.so makes to an auditor; see rtld-audit(7). Each gives back what it was given,
 * and none asks to see the program's own calls, which would put ld.so between caller and callee. */
#include "audit/arch.h"
#include "audit/aside.h"
#include "audit/chroot.h"
#include "audit/client.h"
#include "audit/filters.h"
#include "audit/quirks.h"
#include "audit/start.h"
#include "audit/tls.h"

#include <errno.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    NEW_AUDITING = 2 /* the version of the interface from glibc 2.35; see audit/quirks.h */
};

static audit_map *program;
static const loader_state *loader; /* NULL before it is known, and after departing */
static bool has_old_auditing, begun, running;
static bool client_active; /* the client has something to do */
static bool is_first;      /* this is the first auditor, and all are mcaload's */

/* What follows is guarded by ld.so's lock. */
static bool in_load, may_call_dlmopen;
static bool confinement_known;
static long first_filters;

bool audit_is_running(void)
{
    return running;
}

long audit_first_filters(void)
{
    static bool asked;
    if (!asked)
        first_filters = filters_count();
    asked = true;
    return first_filters;
}

audit_confinement audit_confinement_now(void)
{
    static audit_confinement confinement;
    if (running && !confinement_known) {
        const long filters = filters_count();
        confinement = filters == -ENOENT                         ? AUDIT_CUT_OFF
                      : filters >= 0 && filters == first_filters ? AUDIT_FREE
                                                                 : AUDIT_CONFINED;
        confinement_known = true;
    }
    return confinement;
}

static void depart(audit_departure cause)
{
    if (client_active)
        audit_client.depart(cause);
    client_active = false;
}

static void stand_aside(audit_departure cause)
{
    depart(cause);
    loader = NULL;
    aside_reexecute();
}

/* A library may leave la_symbind64 out of its exports, which saves time and memory. But ld.so stops
 * telling of a dlsym at the first auditor without it, and old auditing needs it for dlmopen. */
static void enable_symbind_if_needed(void)
{
    bool needed = has_old_auditing;
    for (const loader_auditor *later = loader->own->next; later; later = later->next)
        needed |= later->bind != 0;
    if (needed)
        loader->own->bind = (uintptr_t)la_symbind64;
}

/* Starts the client and inspects ld.so. Beside a foreign auditor TLS is left alone: the process has
 * that auditor's effects anyway, and it may have a C library and threads of its own by now. */
static void begin(audit_map *loader_map)
{
    begun = true;
    if ((client_active = audit_client.start()))
        audit_first_filters();
    if (!map_find_layout(program, loader_map) ||
        !(loader = loader_inspect(loader_map, (uintptr_t)la_objopen))) {
        stand_aside(AUDIT_UNFIT_LOADER);
        return;
    }
    quirk_forget_early_block(loader);
    enable_symbind_if_needed();
    is_first = !loader->foreign_count && loader->own == loader->auditors;
    /* On aarch64, old auditing loses the register that says where a function puts its result. */
    if (is_first && (!tls_inspect(loader, program) || (ARCH == EM_AARCH64 && has_old_auditing)))
        stand_aside(AUDIT_UNFIT_LOADER);
    if (client_active)
        audit_client.ready(loader);
}

static bool mends_old_auditing(void)
{
    return has_old_auditing && loader && !loader->foreign_count;
}

/* Works around old auditing for one object. A start-up library's lazy dlmopen can wait for
 * la_symbind64, even under -z now: if it lacked a symbol, the program would not work anyway. A
 * dlopen does not tell whether it binds lazily, so its objects cannot wait. */
static void mend_binding(audit_map *object)
{
    const quirk_dlmopen use = quirk_use_of_dlmopen(object);
    if (use == QUIRK_LAZY_DLMOPEN && !running && !start_variable("LD_BIND_NOW"))
        return;
    may_call_dlmopen |= use != QUIRK_NO_DLMOPEN;
    quirk_keep_binding_now(object);
}

/* Each of mcaload's auditors comes here in turn, and the last acts for all. */
static void end_auditing(void)
{
    confinement_known = false;
    depart(AUDIT_OLD_DLMOPEN);
    if (!loader->own->next)
        loader_end_auditing();
}

static void add_object(audit_map *object, Lmid_t space)
{
    if (!loader || !map_is_real(object))
        return;
    /* The program has its scope before any resolver of an IFUNC can run, and call dlopen. */
    const bool is_start_up_library = object != program && !map_body(program)->closure.members;
    if (is_first && is_start_up_library && !tls_add(object)) {
        stand_aside(AUDIT_NO_STATIC_TLS);
        return;
    }
    if (mends_old_auditing() && !map_is_relocated(object))
        mend_binding(object);
    in_load = true;
    if (client_active)
        audit_client.open(object, space);
    if (is_first && object == program)
        chroot_intercept(program, loader->own_map);
}

static void end_load(void)
{
    in_load = false;
    if (client_active)
        audit_client.loaded();
    if (may_call_dlmopen)
        end_auditing();
    if (!running)
        loader_return_namespace();
    running = true;
}

/* NOLINTBEGIN(readability-*-parameter*): <link.h> has the prototypes. */

/* Returning 0 makes ld.so unload the library. The hooks here are the same in every version. */
EXPORTED unsigned la_version(unsigned version)
{
    has_old_auditing = version < NEW_AUDITING;
    return start_value(AT_SECURE) ? 0 : version;
}

EXPORTED char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    if (flag == LA_SER_ORIG && client_active && map_is_relocated((audit_map *)*cookie))
        confinement_known = false;
    if (client_active)
        name = audit_client.search((audit_map *)*cookie, name, flag);
    return (char *)(uintptr_t)name;
}

/* The first two objects of the main namespace are the program and ld.so. Before them may come those
 * of other auditors. */
EXPORTED unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    *cookie = (uintptr_t)object;
    if (!program && space == LM_ID_BASE) {
        program = object;
    } else if (!begun && space == LM_ID_BASE) {
        begin(object);
        add_object(program, space);
    }
    if (begun)
        add_object(object, space);
    return !loader || loader->own->bind ? LA_FLG_BINDTO | LA_FLG_BINDFROM : 0;
}

EXPORTED void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    if (flag == LA_ACT_ADD)
        confinement_known = false;
    else if (flag == LA_ACT_CONSISTENT && loader && in_load)
        end_load();
    else if (flag == LA_ACT_CONSISTENT && client_active && audit_client.closed)
        audit_client.closed();
}

EXPORTED uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned index, uintptr_t *referrer,
                                uintptr_t *definer, unsigned *flags, const char *name)
{
    if (mends_old_auditing() && string_equal(name, "dlmopen"))
        end_auditing();
    if (!client_active || !audit_client.bind)
        return symbol->st_value;
    if (*flags & LA_SYMB_DLSYM)
        audit_client.look_up();
    else
        audit_client.bind((audit_map *)*referrer, (audit_map *)*definer, index, symbol->st_value);
    return symbol->st_value;
}

/* At exit ld.so holds every object open, and closes the program first. */
EXPORTED unsigned la_objclose(uintptr_t *cookie)
{
    audit_map *object = (audit_map *)*cookie;
    if (!loader || !map_is_real(object))
        return 0;
    if (map_body(object)->open_count) {
        if (client_active && object == program && audit_client.exit)
            audit_client.exit();
        return 0;
    }
    if (client_active)
        audit_client.close(object);
    if (running && !loader->foreign_count && !loader->own->next)
        quirk_free_bindings(program, object);
    return 0;
}

/* NOLINTEND(readability-*-parameter*) */
