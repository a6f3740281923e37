#include "audit/pin/format.h"

#include "audit/strings.h"

enum {
    MOST_WORDS = 5
};

/* Functions that return a string give the cause of the damage, or NULL if all is well. */

typedef struct parser {
    pin_set *set;
    const char *source;
    bool started, ended;
    bool is_first_format; /* it has no verb but pin, and no paths */
} parser;

typedef struct capacity {
    size_t files, pins;
} capacity;

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

static bool ends_line(char byte)
{
    return byte == '\n' || byte == '\r';
}

/* Returns upper bounds on the files and pins, from the first letter of each line. */
static capacity measure(const char *content, size_t size)
{
    capacity most = {0};
    for (size_t at = 0; at < size; at++) {
        while (at < size && is_blank(content[at]))
            at++;
        most.files += at < size && content[at] == 'f';
        most.pins += at < size && content[at] == 'p';
        while (at < size && !ends_line(content[at]))
            at++;
    }
    return most;
}

static size_t bucket_count(capacity most)
{
    size_t count = 1;
    while (count < most.pins)
        count *= 2;
    return count;
}

static size_t room_for(capacity most)
{
    return most.files * sizeof(pin_file) + most.pins * sizeof(pin_entry) +
           bucket_count(most) * sizeof(pin_entry *);
}

static pin_set empty_set(capacity most, void *room)
{
    pin_set set = {.files = room, .bucket_count = bucket_count(most)};
    set.pins = (pin_entry *)(set.files + most.files);
    set.buckets = (const pin_entry **)(set.pins + most.pins);
    return set;
}

size_t pin_set_room(const char *content, size_t size)
{
    return room_for(measure(content, size));
}

/* Replaces each \xNN in place. `word` is NULL for a part that was left out. */
static const char *unescape(char *word)
{
    if (!word)
        return NULL;
    if (!*word)
        return "a name or version is empty";
    char *out = word;
    for (; *word; word++) {
        if (*word != '\\') {
            *out++ = *word;
            continue;
        }
        const int high = word[1] == 'x' ? hex_value(word[2]) : -1;
        const int low = high < 0 ? -1 : hex_value(word[3]);
        if (low < 0 || (high == 0 && low == 0))
            return "a backslash must start \\xNN, with two hexadecimal digits that are not 00";
        *out++ = (char)(high * 16 + low);
        word += 3;
    }
    *out = '\0';
    return NULL;
}

/* Splits NAME or NAME<mark>PART, and undoes the escapes in both. */
static const char *read_pair(char *word, char mark, const char **part)
{
    char *rest = string_cut(word, mark);
    const char *cause = unescape(word);
    *part = rest;
    return cause ? cause : unescape(rest);
}

static pin_file *find_file(const pin_set *set, const char *name, const char *suffix)
{
    const uint32_t hash = string_hash(name);
    for (pin_file *file = set->files; file < set->files + set->file_count; file++)
        if (file->hash == hash && string_equal(file->name, name) &&
            string_equal(file->suffix, suffix))
            return file;
    return NULL;
}

static bool is_identity(const char *word)
{
    const char *digits = string_after(word, "build-id:");
    if (!digits)
        digits = string_after(word, "digest:");
    size_t count = 0;
    for (; digits && digits[count]; count++)
        if (digits[count] != hex_digit((unsigned)hex_value(digits[count])))
            return false;
    return count >= 16 && count % 2 == 0;
}

static pin_file *find_build(const pin_set *set, const pin_file *like)
{
    const pin_file *same = pin_set_match(set, like->name, NULL, like->identity);
    return same && string_equal(same->name, like->name) ? &set->files[same - set->files] : NULL;
}

static pin_file *add_file(pin_set *set, const pin_file *like)
{
    set->has_digests |= string_after(like->identity, "digest:") != NULL;
    pin_file *file = &set->files[set->file_count++];
    *file = (pin_file){.name = like->name,
                       .suffix = like->suffix,
                       .identity = like->identity,
                       .place = like->place,
                       .source = like->source,
                       .hash = string_hash(like->name)};
    return file;
}

static const char *read_file(const parser *state, char **words, size_t count)
{
    pin_set *set = state->set;
    if (count != 3 && (count != 4 || state->is_first_format))
        return state->is_first_format ? "expected 'file NAME IDENTITY'"
                                      : "expected 'file NAME IDENTITY', and at most a path";
    char *place = count == 4 ? words[3] : NULL;
    pin_file file = {
        .name = words[1], .identity = words[2], .place = place, .source = state->source};
    const char *cause = NULL;
    if ((cause = read_pair(words[1], '#', &file.suffix)) || (cause = unescape(place)))
        return cause;
    if (!is_identity(file.identity))
        return "an identity is build-id: or digest:, then 16 or more lower-case hexadecimal digits";
    if (place && *place != '/')
        return "a file's path must start with a slash";
    if (find_file(set, file.name, file.suffix) || find_build(set, &file))
        return "this file is listed twice";
    if (set->file_count == PIN_MOST_FILES)
        return "there are more than 4096 files";
    add_file(set, &file);
    return NULL;
}

static const char *read_label(const pin_set *set, char *word, pin_file **file)
{
    const char *suffix = NULL;
    const char *cause = read_pair(word, '#', &suffix);
    if (cause)
        return cause;
    *file = find_file(set, word, suffix);
    return *file ? NULL : "a pin names a file that no earlier 'file' line lists";
}

static const pin_entry **bucket_of(const pin_set *set, uint32_t hash)
{
    return &set->buckets[hash & (set->bucket_count - 1)];
}

static void add_pin(pin_set *set, pin_file *referrer, pin_file *definer, const pin_entry *parsed)
{
    pin_entry *pin = &set->pins[set->pin_count++];
    *pin = *parsed;
    pin->referrer = referrer;
    pin->next = NULL;
    pin->hash = string_hash(pin->symbol);
    pin->definer = definer;
    definer->incoming = pin;
    *(referrer->last ? &referrer->last->next : &referrer->first) = pin;
    referrer->last = pin;
    const pin_entry **bucket = bucket_of(set, pin->hash);
    pin->same_bucket = *bucket;
    *bucket = pin;
}

static const char *read_pin(pin_set *set, char **words, size_t count)
{
    if (count != 5 || !string_equal(words[3], "->"))
        return "expected 'pin FILE SYMBOL -> FILE'";
    char *definition_version = string_cut(words[4], '@');
    pin_entry pin = {.symbol = words[2], .definition_version = definition_version};
    pin_file *referrer = NULL, *definer = NULL;
    const char *cause = NULL;
    if ((cause = read_label(set, words[1], &referrer)) ||
        (cause = read_pair(words[2], '@', &pin.reference_version)) ||
        (cause = read_label(set, words[4], &definer)) || (cause = unescape(definition_version)))
        return cause;
    if (pin_set_find(set, referrer, pin.symbol, pin.reference_version))
        return "this reference is pinned twice";
    add_pin(set, referrer, definer, &pin);
    return NULL;
}

static const char *read_verb(const parser *state, pin_verb verb, char **words, size_t count)
{
    if (state->is_first_format)
        return "this verb needs '" PIN_FORMAT_NAME " " PIN_FORMAT_VERSION "' as the first line";
    if (count != 2)
        return "skip, global, local and keep each take one file";
    pin_file *file = NULL;
    const char *cause = read_label(state->set, words[1], &file);
    if (cause)
        return cause;
    if (((file->verbs | verb) & PIN_MODES) == PIN_MODES)
        return "this file is to be both global and local";
    file->verbs |= verb;
    state->set->verbs |= verb;
    return NULL;
}

static const char *read_heading(parser *state, char **words, size_t count)
{
    if (count != 2 || !string_equal(words[0], PIN_FORMAT_NAME))
        return "it does not start with '" PIN_FORMAT_NAME " " PIN_FORMAT_VERSION "'";
    state->is_first_format = string_equal(words[1], "1");
    if (!state->is_first_format && !string_equal(words[1], PIN_FORMAT_VERSION))
        return "its format version is not 1 or " PIN_FORMAT_VERSION ", which this release reads";
    return NULL;
}

/* Counts at most MOST_WORDS + 1 words. A word that starts with '#' begins a comment. */
static size_t split_words(char *line, char *words[MOST_WORDS + 1])
{
    size_t count = 0;
    while (count <= MOST_WORDS) {
        while (is_blank(*line))
            *line++ = '\0';
        if (!*line || *line == '#')
            break;
        words[count++] = line;
        while (*line && !is_blank(*line))
            line++;
    }
    return count;
}

static const char *read_line(parser *state, char *line)
{
    char *words[MOST_WORDS + 1];
    const size_t count = split_words(line, words);
    if (!count)
        return NULL;
    if (!state->started) {
        state->started = true;
        return read_heading(state, words, count);
    }
    if (state->ended)
        return "there is more after 'end'";
    if (string_equal(words[0], "pin"))
        return read_pin(state->set, words, count);
    if (string_equal(words[0], "file"))
        return read_file(state, words, count);
    PIN_EACH_VERB(verb)
        if (string_equal(words[0], pin_verb_name(verb)))
            return read_verb(state, verb, words, count);
    state->ended = count == 1 && string_equal(words[0], "end");
    return state->ended ? NULL
                        : "a line must start with file, pin, skip, global, local or keep, or be "
                          "'end' or a # comment";
}

static const char *read_lines(parser state, char *content, size_t size, size_t *number)
{
    char *line = content + (string_after(content, "\xef\xbb\xbf") ? 3 : 0);
    *number = 1;
    while (line < content + size) {
        char *end = line;
        while (*end && !ends_line(*end))
            end++;
        if (!*end && end != content + size)
            return "it holds NUL bytes; save it as UTF-8";
        char *next = end + (string_after(end, "\r\n") ? 2 : 1);
        *end = '\0';
        const char *cause = read_line(&state, line);
        if (cause)
            return cause;
        line = next;
        *number += line < content + size;
    }
    if (!state.started)
        return "it is empty";
    return state.ended ? NULL : "it is cut short: the last line must be 'end'";
}

bool pin_set_parse(const char *source, char *content, size_t size, void *room, pin_set *set,
                   pin_damage *damage)
{
    pin_set parsed = empty_set(measure(content, size), room);
    content[size] = '\0';
    damage->cause =
        read_lines((parser){.set = &parsed, .source = source}, content, size, &damage->line);
    damage->before = parsed;
    *set = damage->cause ? (pin_set){0} : parsed;
    return !damage->cause;
}

static capacity measure_sets(const pin_set *sets, size_t count)
{
    capacity most = {0};
    for (size_t i = 0; i < count; i++)
        most = (capacity){most.files + sets[i].file_count, most.pins + sets[i].pin_count};
    return most;
}

size_t pin_sets_room(const pin_set *sets, size_t count)
{
    return room_for(measure_sets(sets, count));
}

static void merge_file(pin_set *merged, const pin_file *like)
{
    pin_file *file = find_build(merged, like);
    file = file ? file : add_file(merged, like);
    file->place = file->place ? file->place : like->place;
    file->verbs |= file->verbs & PIN_MODES ? like->verbs & ~(unsigned)PIN_MODES : like->verbs;
    merged->verbs |= file->verbs;
}

pin_set pin_sets_merge(const pin_set *sets, size_t count, void *room)
{
    pin_set merged = empty_set(measure_sets(sets, count), room);
    for (const pin_set *set = sets; set < sets + count; set++) {
        for (size_t i = 0; i < set->file_count; i++)
            merge_file(&merged, &set->files[i]);
        for (size_t i = 0; i < set->pin_count; i++) {
            const pin_entry *pin = &set->pins[i];
            pin_file *referrer = find_build(&merged, pin->referrer);
            if (!pin_set_find(&merged, referrer, pin->symbol, pin->reference_version))
                add_pin(&merged, referrer, find_build(&merged, pin->definer), pin);
        }
    }
    return merged;
}

const pin_entry *pin_set_next(const pin_set *set, const char *symbol, const pin_entry *previous)
{
    if (!set->pin_count)
        return NULL;
    const uint32_t hash = previous ? previous->hash : string_hash(symbol);
    const pin_entry *pin = previous ? previous->same_bucket : *bucket_of(set, hash);
    while (pin && (pin->hash != hash || !string_equal(pin->symbol, symbol)))
        pin = pin->same_bucket;
    return pin;
}

const pin_entry *pin_set_find(const pin_set *set, const pin_file *referrer, const char *symbol,
                              const char *version)
{
    const pin_entry *pin = pin_set_next(set, symbol, NULL);
    while (pin && (pin->referrer != referrer || !string_equal(pin->reference_version, version)))
        pin = pin_set_next(set, symbol, pin);
    return pin;
}

bool pin_file_is_named(const pin_file *file, const char *path, const char *soname)
{
    return string_equal(file->name, soname) || string_equal(file->name, string_file_name(path));
}

static bool ends_stem(const char *rest)
{
    return !*rest || string_after(rest, ".so");
}

static bool have_same_stem(const char *a, const char *b)
{
    for (; !ends_stem(a) && *a == *b; a++)
        b++;
    return ends_stem(a) && ends_stem(b);
}

bool pin_file_is_suggested(const pin_file *file, const char *path)
{
    const char *name = string_file_name(path);
    return have_same_stem(file->name, name) ||
           (file->place && have_same_stem(string_file_name(file->place), name));
}

bool pin_file_is_beside(const pin_file *file, const char *path)
{
    size_t left = (size_t)(string_file_name(path) - path);
    if (!file->place || (size_t)(string_file_name(file->place) - file->place) != left)
        return false;
    while (left && path[left - 1] == file->place[left - 1])
        left--;
    return !left;
}

unsigned pin_set_verbs(const pin_set *set, const char *identity)
{
    unsigned verbs = 0;
    for (size_t i = 0; set->verbs && i < set->file_count; i++)
        if (string_equal(set->files[i].identity, identity))
            verbs |= set->files[i].verbs;
    return verbs;
}

bool pin_set_names(const pin_set *set, const char *path, const char *soname)
{
    const char *name = string_file_name(path);
    for (size_t i = 0; i < set->file_count; i++)
        if (pin_file_is_named(&set->files[i], name, soname))
            return true;
    return false;
}

const pin_file *pin_set_match(const pin_set *set, const char *path, const char *soname,
                              const char *identity)
{
    const pin_file *found = NULL;
    for (size_t i = 0; i < set->file_count; i++)
        if (string_equal(set->files[i].identity, identity) &&
            (!found || pin_file_is_named(&set->files[i], path, soname)))
            found = &set->files[i];
    return found;
}
