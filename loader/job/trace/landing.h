/* Finds where a real process's references landed, from its slots and its recorded calls. */
#ifndef JOB_TRACE_LANDING_H
#define JOB_TRACE_LANDING_H

#include "job/trace/trace.h"
#include "model/slots.h"

/* What is known of a reference. */
typedef enum landing_basis {
    LANDING_INFERRED, /* ld.so bound it, but where is predicted: its slot cannot tell */
    LANDING_UNCALLED, /* a lazy call that was never made */
    LANDING_OBSERVED,
    LANDING_UNKNOWN /* it is bound, to code that no file which can be read exports by that name */
} landing_basis;

typedef struct landing {
    const elf_reference *reference;
    landing_basis basis;
    bool call;
    size_t definer; /* if observed: the number of an object of the trace, and its symbol */
    const Elf64_Sym *symbol;
} landing;

typedef VEC(landing) landings;

typedef struct landing_extent {
    uint64_t start, end;
    size_t number;
} landing_extent;

/* Where each object is in memory. Set the first three members and zero the rest. */
typedef struct landing_map {
    arena *memory;
    const trace *trace;
    ldso_file *const *files;     /* by the number of each object */
    VEC(landing_extent) extents; /* of the objects that are mapped, by address */
} landing_map;

void landing_map_add(landing_map *layout, const trace_object *object);
void landing_map_remove(landing_map *layout, const trace_object *object);

/* Returns the object that is mapped at the address, or NULL. */
const trace_object *landing_map_find(const landing_map *layout, uint64_t address);

/* Returns a landing for each of the object's references, and a second where its calls and its
 * address may land apart. */
landings landing_read(arena *scratch, const landing_map *layout, const trace_object *object);

#endif
