/* The pins file and its one parser, which the command and libmcaload-pin.so share.
 *
 *     mcaload-pins 2
 *     file NAME[#N] IDENTITY [PATH]
 *     pin FILE SYMBOL[@VERSION] -> FILE[@VERSION]
 *     skip|global|local|keep FILE
 *     end
 *
 * docs/pins.md describes it. Nothing here allocates, prints or calls the C library. */
#ifndef AUDIT_PIN_FORMAT_H
#define AUDIT_PIN_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PIN_FORMAT_NAME "mcaload-pins"
#define PIN_FORMAT_VERSION "2"
#define PIN_VARIABLE "MCALOAD_PINS"
#define PIN_LIBRARY "libmcaload-pin.so"

enum {
    PIN_MOST_BYTES = 1 << 24,
    PIN_MOST_FILES = 4096,
    PIN_MOST_LISTED = 64 /* pins files in PIN_VARIABLE */
};

/* The changes that are about a whole file. */
typedef enum pin_verb {
    PIN_SKIP = 1 << 0,   /* it is never loaded, and the search goes on */
    PIN_GLOBAL = 1 << 1, /* a dlopen of it has that mode */
    PIN_LOCAL = 1 << 2,
    PIN_KEEP = 1 << 3, /* it is never unloaded */
    PIN_MODES = PIN_GLOBAL | PIN_LOCAL
} pin_verb;

#define PIN_EACH_VERB(verb) for (pin_verb verb = PIN_SKIP; (verb) <= PIN_KEEP; (verb) <<= 1)

static inline const char *pin_verb_name(pin_verb verb)
{
    return verb == PIN_SKIP     ? "skip"
           : verb == PIN_GLOBAL ? "global"
           : verb == PIN_LOCAL  ? "local"
                                : "keep";
}

/* One build of one file. */
typedef struct pin_file {
    const char *name;     /* its soname, or the last part of its path */
    const char *suffix;   /* after '#', to tell builds of one name apart; NULL if absent */
    const char *identity; /* as pin_identity_read() spells it */
    const char *place;    /* a path at which the build was found; NULL if absent */
    const char *source;   /* the path of the pins file that lists it */
    unsigned verbs;       /* of pin_verb */
    bool reported;        /* libmcaload-pin.so has said that those verbs missed */
    uint32_t hash;        /* of the name */
    struct pin_entry *first, *last;   /* the pins of its references */
    const struct pin_entry *incoming; /* any one pin that leads to it, or NULL */
} pin_file;

/* The referrer's reference to a symbol goes to the definer. A version is NULL if there is none. */
typedef struct pin_entry {
    const pin_file *referrer, *definer;
    const char *symbol, *reference_version, *definition_version;
    uint32_t hash;          /* of the symbol */
    struct pin_entry *next; /* the referrer's next */
    const struct pin_entry *same_bucket;
} pin_entry;

/* All zeroes is a set with no pins. */
typedef struct pin_set {
    pin_file *files;
    size_t file_count;
    pin_entry *pins;
    size_t pin_count;
    const pin_entry **buckets;
    size_t bucket_count;
    unsigned verbs;   /* of all the files together */
    bool has_digests; /* some file is known by a digest, and not by a build id */
} pin_set;

static inline bool pin_set_is_empty(const pin_set *set)
{
    return !set->pin_count && !set->verbs;
}

typedef struct pin_damage {
    size_t line;
    const char *cause; /* static text */
    pin_set before;    /* what the earlier lines hold */
} pin_damage;

/* Returns how much `room` parsing this text takes; never 0. `size` is at most PIN_MOST_BYTES. */
size_t pin_set_room(const char *content, size_t size);

/* Cuts `content` into strings in place, so it needs size + 1 bytes. `room` is zeroed and aligned.
 * The set points into both, and to `source`, the file's path. A damaged file gives false and an
 * empty set. */
bool pin_set_parse(const char *source, char *content, size_t size, void *room, pin_set *set,
                   pin_damage *damage);

/* Returns the sets as one, in `room`, which is zeroed and has the size that pin_sets_room() gives.
 * Where two sets disagree about a reference or a mode, the earlier wins. */
size_t pin_sets_room(const pin_set *sets, size_t count);
pin_set pin_sets_merge(const pin_set *sets, size_t count, void *room);

/* Returns the symbol's next pin after `previous`, or its first after NULL, for any referrer. */
const pin_entry *pin_set_next(const pin_set *set, const char *symbol, const pin_entry *previous);

/* Returns the pin of this reference, or NULL. */
const pin_entry *pin_set_find(const pin_set *set, const pin_file *referrer, const char *symbol,
                              const char *version);

/* Whether the set has any build of a file with this path or soname, which may be NULL. */
bool pin_set_names(const pin_set *set, const char *path, const char *soname);
bool pin_file_is_named(const pin_file *file, const char *path, const char *soname);

/* Whether a search for `path` may lead to the file: up to ".so", its last part is the file's name
 * or that of its place. This is known before the path is opened. */
bool pin_file_is_suggested(const pin_file *file, const char *path);

/* Whether `path` is spelt with the directory of the file's place, and so may be a link to it. */
bool pin_file_is_beside(const pin_file *file, const char *path);

/* Returns the verbs of all the entries that have this identity. */
unsigned pin_set_verbs(const pin_set *set, const char *identity);

/* Returns the entry with this identity, preferably under the file's own name; or NULL. */
const pin_file *pin_set_match(const pin_set *set, const char *path, const char *soname,
                              const char *identity);

/* Whether a writer must spell this byte of a name as \xNN. */
static inline bool pin_byte_is_escaped(unsigned char byte)
{
    return byte <= ' ' || byte >= 0x7f || byte == '\\' || byte == '#' || byte == '@';
}

#endif
