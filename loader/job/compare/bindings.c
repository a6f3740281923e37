#include "job/compare/bindings.h"

enum {
    MOST_DEFINERS = 256 /* of one name, that are looked at */
};

/* A user's reference to a contested name. One that was loaded twice may have several servers. */
typedef struct use {
    const char *name;
    long user, server;
    const record_contest *contest;
    const struct use *earlier;
} use;

typedef struct use_table {
    map by_key; /* the latest use of each user and name */
    VEC(const use *) all;
} use_table;

static void make_key(text *key, long user, const char *name)
{
    key->length = 0;
    text_append(key, (const char *)&user, sizeof user);
    text_append(key, name, strlen(name));
}

static void add_use(text *key, use_table *table, use found)
{
    use *kept = ARENA_NEW(key->memory, use);
    make_key(key, found.user, found.name);
    if (key->memory->failed)
        return;
    *kept = found;
    kept->earlier = map_get(&table->by_key, key->bytes, key->length);
    map_put(key->memory, &table->by_key, key->bytes, key->length, kept);
    VEC_PUSH(key->memory, &table->all, kept);
}

static use_table list_uses(text *key, const record_process *each)
{
    use_table table = {0};
    VEC_EACH(contest, &each->contests)
        VEC_EACH(service, &contest->services)
            VEC_EACH(user, &service->users)
                VEC_EACH(name, &contest->names)
                    add_use(key, &table, (use){*name, *user, service->server, contest, NULL});
    return table;
}

/* Returns the file's partner if that is the same build and was loaded, so that it has the same
 * names; else RECORD_NONE. */
static long twin_of(const match_side *own, const match_side *other, long index)
{
    const long partner = own->partners[index];
    const record_file *file = partner == RECORD_NONE ? NULL : &other->process->files.items[partner];
    return file && file->mode != RECORD_FAILED && file->build &&
                   text_equal(file->build, own->process->files.items[index].build)
               ? partner
               : RECORD_NONE;
}

/* Returns the other side's only definer of a name that is not contested there, or RECORD_NONE. */
static long sole_definer(const match_side *own, const match_side *other,
                         const record_contest *contest)
{
    long found = RECORD_NONE;
    for (size_t i = 0; i < contest->definers.count && i < MOST_DEFINERS; i++) {
        const long twin = twin_of(own, other, contest->definers.items[i]);
        if (twin != RECORD_NONE && found != RECORD_NONE)
            return RECORD_NONE;
        found = twin == RECORD_NONE ? found : twin;
    }
    return found;
}

/* Returns the file that serves the other side in place of the use's server, or RECORD_NONE if it is
 * the same or not known. */
static long find_rival(const match_side *own, const match_side *other, const use *ours,
                       const use *theirs)
{
    const long partner = own->partners[ours->server];
    /* A lazy call may land in a file that the other side did not live to load. */
    if (partner == RECORD_NONE && !other->is_finished && ours->server > own->last_shared)
        return RECORD_NONE;
    const long server = theirs ? theirs->server
                        : twin_of(own, other, ours->user) == RECORD_NONE
                            ? RECORD_NONE
                            : sole_definer(own, other, ours->contest);

    for (size_t i = 0; theirs && i < MOST_DEFINERS; theirs = theirs->earlier, i++)
        if (theirs->server == partner)
            return RECORD_NONE;
    return server == partner ? RECORD_NONE : server;
}

rebindings bindings_compare(arena *memory, const match *pair)
{
    text key = {.memory = memory};
    const use_table tables[] = {list_uses(&key, pair->sides[0].process),
                                list_uses(&key, pair->sides[1].process)};
    rebindings found = {0};
    for (size_t side = 0; side < 2; side++) {
        const match_side *own = &pair->sides[side], *other = &pair->sides[!side];
        VEC_EACH(slot, &tables[side].all) {
            const use *ours = *slot;
            const long user = own->partners[ours->user];
            if (user == RECORD_NONE || other->process->files.items[user].mode == RECORD_FAILED ||
                memory->failed)
                continue;
            make_key(&key, user, ours->name);
            const use *theirs = map_get(&tables[!side].by_key, key.bytes, key.length);
            /* What both sides contest is found from the first. */
            const long rival = side && theirs ? RECORD_NONE : find_rival(own, other, ours, theirs);
            if (rival != RECORD_NONE)
                VEC_PUSH(memory, &found,
                         (rebinding){ours->name,
                                     side ? user : ours->user,
                                     {side ? rival : ours->server, side ? ours->server : rival},
                                     ours->contest->weak});
        }
    }
    return found;
}
