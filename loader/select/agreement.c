#include "select/agreement.h"

#include "base/hash.h"
#include "catalog/requirements.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_VALUES = 64,                          /* in one round; mcaload.h promises this */
    TEXT_SIZE = MOST_VALUES * sizeof(int64_t), /* what one round can carry */
    FACTS_IN_A_ROUND = MOST_VALUES / 2
};

#define SILENT INT64_MAX      /* what a rank contributes when it has nothing to say */
#define PAST_THE_LAST_KEY "~" /* sorts after every name */

typedef struct fact {
    const char *owner;           /* a component; "" for the framework */
    const catalog_entry *listed; /* that component's entry; NULL for the framework */
    const param *value;          /* NULL for the fact that the owner is there */
    int64_t hash;
} fact;

/* ---- Fingerprints ---- */

/* Numbers are hashed low byte first, so that unlike machines agree. Ranks of different releases
 * compare these hashes, so they must never change. */
static uint64_t hash_number(uint64_t hash, int64_t number)
{
    for (int shift = 0; shift < 64; shift += 8)
        hash = hash_fnv(hash, &(uint8_t){(uint8_t)((uint64_t)number >> shift)}, 1);
    return hash;
}

static uint64_t hash_string(uint64_t hash, const char *string)
{
    return hash_fnv(hash, string, strlen(string) + 1);
}

/* Returns a number that is never SILENT and is safe to negate: the minimum of the negations gives
 * the maximum. */
static int64_t hash_end(uint64_t hash)
{
    return (int64_t)(hash >> 2);
}

static const char *short_name(const fact *item)
{
    return item->value ? item->value->spec->name : "";
}

static uint64_t hash_value(uint64_t hash, const param *value)
{
    const mcaload_param_type type = value->spec->type;
    int64_t number = value->number;
    if (type == MCALOAD_TYPE_REAL)
        memcpy(&number, &value->real, sizeof number);
    return type == MCALOAD_TYPE_STRING || type == MCALOAD_TYPE_ENUM ? hash_string(hash, value->text)
                                                                    : hash_number(hash, number);
}

static void add_facts(arena *memory, fingerprint *local, const catalog_entry *listed)
{
    const char *owner = listed ? listed->name : "";
    const uint64_t start = hash_string(HASH_FNV_START, owner);
    uint64_t presence = listed ? hash_number(hash_string(start, listed->described->release),
                                             listed->described->interface_version)
                               : hash_number(hash_string(start, local->components->framework),
                                             local->components->interface_version);
    const string_vec required = requirements_of(memory, listed ? listed->described : NULL);
    VEC_EACH(name, &required)
        presence = hash_string(presence, *name);
    VEC_PUSH(memory, &local->facts, (fact){owner, listed, NULL, hash_end(presence)});
    VEC_EACH(value, listed ? &listed->params : &local->components->params)
        if (!value->spec->per_rank)
            VEC_PUSH(memory, &local->facts,
                     (fact){owner, listed, value,
                            hash_end(hash_value(hash_string(start, value->spec->name), value))});
}

static int compare_facts(const void *left, const void *right)
{
    const fact *a = left, *b = right;
    const int order = strcmp(a->owner, b->owner);
    return order ? order : strcmp(short_name(a), short_name(b));
}

static fingerprint with_digest(fingerprint local)
{
    uint64_t digest = HASH_FNV_START;
    VEC_EACH(each, &local.facts)
        digest = hash_number(digest, each->hash);
    local.digest = hash_end(digest);
    return local;
}

fingerprint fingerprint_take(arena *memory, const catalog *components)
{
    fingerprint local = {.components = components};
    add_facts(memory, &local, NULL);
    for (size_t i = 0; i < components->wanted_count; i++)
        add_facts(memory, &local, &components->entries.items[i]);
    VEC_SORT(&local.facts, compare_facts);
    return with_digest(local);
}

fingerprint fingerprint_of_components(const fingerprint *whole)
{
    fingerprint part = *whole;
    for (; part.facts.count && !part.facts.items->listed; part.facts.count--)
        part.facts.items++;
    return with_digest(part);
}

/* ---- Text over a minimum ---- */

typedef struct message {
    char text[TEXT_SIZE];
} message;

/* Gives every rank the text of one rank that has any. The ranks whose text has the lowest hash send
 * it, since the minimum of two different texts would be a mixture. */
static bool share(const ranks *peers, const char *own, message *shared)
{
    message padded = {{0}};
    if (own)
        text_escape_into(padded.text, sizeof padded.text, own);
    const int64_t hash = own ? hash_end(hash_string(HASH_FNV_START, padded.text)) : SILENT;
    int64_t lowest_hash = hash, words[MOST_VALUES];
    if (!peers->agree(peers->data, &lowest_hash, 1))
        return false;
    for (size_t i = 0; i < MOST_VALUES; i++) {
        uint64_t word = 0;
        for (size_t j = 0; j < sizeof word; j++)
            word |= (uint64_t)(unsigned char)padded.text[i * sizeof word + j] << (j * 8);
        words[i] = hash == lowest_hash ? (int64_t)word : SILENT;
    }
    if (!peers->agree(peers->data, words, MOST_VALUES))
        return false;
    for (size_t i = 0; i < TEXT_SIZE; i++)
        shared->text[i] = (char)((uint64_t)words[i / sizeof *words] >> (i % sizeof *words * 8));
    shared->text[TEXT_SIZE - 1] = '\0';
    return true;
}

static mcaload_status lost_contact(mcaload_status status, mcaload_error *error)
{
    return status != MCALOAD_OK
               ? status
               : FAIL(error, MCALOAD_ERR_RANKS,
                      "the agree callback failed, so ranks cannot select together");
}

static mcaload_status share_failure(const ranks *peers, mcaload_status status, mcaload_error *error)
{
    message cause;
    if (!share(peers, status != MCALOAD_OK ? error->message : NULL, &cause))
        return lost_contact(status, error);
    return status != MCALOAD_OK
               ? status
               : FAIL(error, MCALOAD_ERR_RANKS, "another rank failed: %s", cause.text);
}

/* ---- Naming a difference ---- */

typedef struct difference {
    const fact *own; /* at the first position where ranks differ; NULL past this rank's last */
    bool on_side[2]; /* two groups that differ there; a rank may be in neither */
} difference;

static bool find_difference(const ranks *peers, const fingerprint *local, difference *found)
{
    for (size_t first = 0;; first += FACTS_IN_A_ROUND) {
        int64_t own[FACTS_IN_A_ROUND], bounds[FACTS_IN_A_ROUND * 2];
        for (size_t i = 0; i < FACTS_IN_A_ROUND; i++) {
            own[i] = first + i < local->facts.count ? local->facts.items[first + i].hash : SILENT;
            bounds[i * 2] = own[i];
            bounds[i * 2 + 1] = -own[i];
        }
        if (!peers->agree(peers->data, bounds, COUNT_OF(bounds)))
            return false;
        for (size_t i = 0; i < FACTS_IN_A_ROUND; i++) {
            const int64_t lowest = bounds[i * 2], negated_highest = bounds[i * 2 + 1];
            if (lowest == SILENT)
                return false; /* digests differed and facts do not: `agree` is no minimum */
            if (-own[i] == negated_highest && own[i] == lowest)
                continue;
            *found = (difference){own[i] == SILENT ? NULL : &local->facts.items[first + i],
                                  {own[i] == lowest, -own[i] == negated_highest}};
            return true;
        }
    }
}

/* Writes "<owner> <parameter>". A space sorts before any name, so keys sort as facts do. */
static void spell_key(const fact *item, message *key)
{
    if (item)
        (void)snprintf(key->text, sizeof key->text, "%s %s", item->owner, short_name(item));
    else
        *key = (message){PAST_THE_LAST_KEY};
}

static void describe_fact(const fingerprint *local, const fact *item, mcaload_error *out)
{
    const catalog_entry *listed = item->listed;
    if (item->value)
        error_write(out, "\"%.200s\" (from %s)", item->value->text, param_source(item->value));
    else if (listed)
        error_write(out, "release %s, interface %d (%s)", listed->described->release,
                    listed->described->interface_version, listed->path ? listed->path : "built in");
    else
        error_write(out, "%s, interface %d", local->components->framework,
                    local->components->interface_version);
}

static void describe_absence(const fingerprint *local, const char *owner, const char *parameter,
                             mcaload_error *out)
{
    error_write(out, "%s", *parameter ? "not declared, or per-rank" : "not installed");
    VEC_EACH(entry, &local->components->entries)
        if (!*parameter && text_equal(entry->name, owner))
            error_write(out, "left out (%s)", entry->reason);
}

static mcaload_status name_difference(const ranks *peers, const fingerprint *local,
                                      mcaload_error *error)
{
    difference at;
    message own_key, keys[2], states[2];
    if (!find_difference(peers, local, &at))
        return lost_contact(MCALOAD_OK, error);
    spell_key(at.own, &own_key);
    for (int side = 0; side < 2; side++)
        if (!share(peers, at.on_side[side] ? own_key.text : NULL, &keys[side]))
            return lost_contact(MCALOAD_OK, error);
    /* Facts are sorted and all earlier ones match, so the other side lacks the lower key. */
    char *owner = keys[strcmp(keys[0].text, keys[1].text) > 0].text;
    const bool has_fact = at.own && text_equal(own_key.text, owner);
    char *parameter = owner + strcspn(owner, " ");
    if (*parameter)
        *parameter++ = '\0';
    if (has_fact)
        describe_fact(local, at.own, error);
    else
        describe_absence(local, owner, parameter, error);
    for (int side = 0; side < 2; side++)
        if (!share(peers, at.on_side[side] ? error->message : NULL, &states[side]))
            return lost_contact(MCALOAD_OK, error);
    const char *framework = local->components->framework;
    if (*parameter)
        error_write(error, "%s_%s_%s", framework, *owner ? owner : "base", parameter);
    else if (*owner)
        error_write(error, "the component %s/%s", framework, owner);
    else
        error_write(error, "the framework");
    return FAIL(
        error, MCALOAD_ERR_RANKS,
        "ranks differ in %s: it is %.400s on some and %.400s on others; make it the same on "
        "all",
        error->message, states[0].text, states[1].text);
}

/* ---- The rounds of a selection ---- */

mcaload_status agree_on_fingerprint(const ranks *peers, const fingerprint *local,
                                    mcaload_status status, mcaload_error *error)
{
    if (!peers->agree)
        return status;
    const int64_t digest = status == MCALOAD_OK ? local->digest : 0;
    int64_t values[] = {status == MCALOAD_OK, digest, -digest};
    if (!peers->agree(peers->data, values, COUNT_OF(values)))
        return lost_contact(status, error);
    if (!values[0] || status != MCALOAD_OK)
        return share_failure(peers, status, error);
    return values[1] == digest && values[2] == -digest ? MCALOAD_OK
                                                       : name_difference(peers, local, error);
}

mcaload_status agree_on_priority(const ranks *peers, int *priority, mcaload_status status,
                                 mcaload_error *error)
{
    if (!peers->agree)
        return status;
    int64_t lowest = status == MCALOAD_OK ? *priority : -1;
    if (!peers->agree(peers->data, &lowest, 1))
        return lost_contact(status, error);
    if (lowest < 0 || status != MCALOAD_OK)
        return share_failure(peers, status, error);
    *priority = lowest < *priority ? (int)lowest : *priority;
    return MCALOAD_OK;
}
