/* The pins file and its one parser, which the command and libmcaload-pin.so share.
 *
 *     mcaload-pins 1
 *     file NAME[#N] IDENTITY
 *     pin FILE SYMBOL[@VERSION] -> FILE[@VERSION]
 *     end
 *
 * docs/pins.md describes it. Nothing here allocates, prints or calls the C library. */
#ifndef AUDIT_PIN_FORMAT_H
#define AUDIT_PIN_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PIN_FORMAT_NAME "mcaload-pins"
#define PIN_FORMAT_VERSION "1"
#define PIN_VARIABLE "MCALOAD_PINS"
#define PIN_LIBRARY "libmcaload-pin.so"

enum {
    PIN_MOST_BYTES = 1 << 24,
    PIN_MOST_FILES = 4096
};

/* One build of one file. */
typedef struct pin_file {
    const char *name;     /* its soname, or the last part of its path */
    const char *suffix;   /* after '#', to tell builds of one name apart; NULL if absent */
    const char *identity; /* as pin_identity_read() spells it */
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
    bool has_digests; /* some file is known by a digest, and not by a build id */
} pin_set;

typedef struct pin_damage {
    size_t line;
    const char *cause; /* static text */
    pin_set before;    /* what the earlier lines hold */
} pin_damage;

/* Returns how much `room` parsing this text takes; never 0. `size` is at most PIN_MOST_BYTES. */
size_t pin_set_room(const char *content, size_t size);

/* Cuts `content` into strings in place, so it needs size + 1 bytes. `room` is zeroed and aligned.
 * The set points into both. A damaged file gives false and an empty set. */
bool pin_set_parse(char *content, size_t size, void *room, pin_set *set, pin_damage *damage);

/* Returns the symbol's next pin after `previous`, or its first after NULL, for any referrer. */
const pin_entry *pin_set_next(const pin_set *set, const char *symbol, const pin_entry *previous);

/* Returns the pin of this reference, or NULL. */
const pin_entry *pin_set_find(const pin_set *set, const pin_file *referrer, const char *symbol,
                              const char *version);

/* Whether the set has any build of a file with this path or soname, which may be NULL. */
bool pin_set_names(const pin_set *set, const char *path, const char *soname);
bool pin_file_is_named(const pin_file *file, const char *path, const char *soname);

/* Returns the entry with this identity, preferably under the file's own name; or NULL. */
const pin_file *pin_set_match(const pin_set *set, const char *path, const char *soname,
                              const char *identity);

/* Whether a writer must spell this byte of a name as \xNN. */
static inline bool pin_byte_is_escaped(unsigned char byte)
{
    return byte <= ' ' || byte >= 0x7f || byte == '\\' || byte == '#' || byte == '@';
}

#endif
