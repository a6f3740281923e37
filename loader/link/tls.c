#include "link/tls.h"

#include "link/bind.h"

#include <stdlib.h>
#include <string.h>

uint64_t link_tls_spare(const link_world *world)
{
    enum {
        FOR_EACH_NAMESPACE = 288
    };
    return FOR_EACH_NAMESPACE * link_tunable(world, "glibc.rtld.nns", 4) +
           link_tunable(world, "glibc.rtld.optional_static_tls", 512);
}

uint64_t link_tls_surplus(void)
{
    return link_tls_spare(&(link_world){.tunables = secure_getenv("GLIBC_TUNABLES")});
}

static void add_user(arena *memory, link_scope *users, link_object *object)
{
    if (object && !object->resident && object->file->elf.tls_size && !link_scope_has(users, object))
        VEC_PUSH(memory, users, object);
}

link_scope link_tls_users(const link_load *load)
{
    arena *memory = load->space->world->memory;
    link_scope users = {0};
    VEC_EACH(object, &load->added) {
        const elf_references *references = &(*object)->file->references;
        if (references->own_uses & ELF_USE_STATIC_TLS)
            add_user(memory, &users, *object);
        for (size_t i = 0; (references->uses & ELF_USE_STATIC_TLS) && i < references->count; i++)
            if (references->items[i].uses & ELF_USE_STATIC_TLS)
                add_user(memory, &users,
                         link_bind(load, *object, &references->items[i], true).landed.object);
    }
    return users;
}

uint64_t link_tls_total(const link_scope *objects)
{
    uint64_t total = 0;
    VEC_EACH(object, objects)
        total += (*object)->file->elf.tls_size;
    return total;
}
