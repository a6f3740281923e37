#include "catalog/index_format.h"

#include "base/hash.h"
#include "catalog/validate.h"

#include <inttypes.h>

#define FORMAT "2"
#define FIRST_FORMAT "1" /* has no clauses and no reals */
#define DAMAGED "is damaged"

enum {
    SHORTEST_LINE = 8
};

static void print_string(text *out, const char *string)
{
    text_append(out, "\t", 1);
    for (; string && *string; string++)
        if (*string == '\t' || *string == '\n' || *string == '\\')
            text_append(out, *string == '\t' ? "\\t" : *string == '\n' ? "\\n" : "\\\\", 2);
        else
            text_append(out, string, 1);
}

static void print_entry(text *out, const index_entry *entry)
{
    const manifest *described = &entry->described;
    text_add(out, "\n%s", entry->unread ? "unread" : entry->defect ? "broken" : "component");
    print_string(out, described->framework);
    print_string(out, described->name);
    if (entry->defect)
        print_string(out, entry->defect);
    if (entry->defect || entry->unread)
        return;
    text_add(out, "\t%x\t%x\t%zx", (unsigned)described->interface_version,
             (unsigned)described->priority, described->params.count);
    print_string(out, described->isolation);
    print_string(out, described->release);
    print_string(out, described->summary);
    VEC_EACH(spec, &described->params) {
        text_add(out, "\nparam\t%x\t%x", (unsigned)spec->type, (unsigned)spec->per_rank);
        print_string(out, spec->name);
        print_string(out, spec->default_value);
        print_string(out, spec->choices);
        print_string(out, spec->help);
    }
    VEC_EACH(each, &described->clauses) {
        text_add(out, "\nclause\t%x", (unsigned)each->kind);
        print_string(out, each->subject);
        print_string(out, each->first);
        print_string(out, each->second);
    }
}

static void print_time(text *out, struct timespec time)
{
    text_add(out, "\t%016" PRIx64 "\t%08lx", (uint64_t)time.tv_sec, (unsigned long)time.tv_nsec);
}

text index_format_print(arena *memory, const index_content *content)
{
    const index_stamp *stamp = &content->stamp;
    text body = {.memory = memory}, printed = {.memory = memory};
    text_add(&body, "directory");
    print_string(&body, content->arch);
    text_add(&body, "\t%" PRIx64 "\t%" PRIx64 "\t%" PRIx64 "\t%zx", stamp->inode, stamp->names,
             stamp->inodes, content->entries.count);
    VEC_EACH(entry, &content->entries)
        print_entry(&body, entry);
    text_add(&body, "\n");
    text_add(&printed, INDEX_MAGIC " " FORMAT);
    print_time(&printed, stamp->modified);
    print_time(&printed, stamp->changed);
    text_add(&printed, "\t%016" PRIx64 "\n", hash_bytes(text_string(&body), body.length));
    text_append(&printed, text_string(&body), body.length);
    return printed;
}

/* The bytes end with a newline, so a search for the end of a field stops in time. */
typedef struct reader {
    char *at, *end;
    bool damaged;
} reader;

static void unescape(char *field)
{
    char *out = field;
    for (; *field; field++) {
        const bool escaped = *field == '\\' && field[1];
        field += escaped;
        *out++ = (char)(escaped && *field == 't' ? '\t' : escaped && *field == 'n' ? '\n' : *field);
    }
    *out = '\0';
}

/* `ending` is a tab, or a newline after the last field of a line. */
static const char *take_string(reader *in, char ending)
{
    if (in->damaged || in->at == in->end) {
        in->damaged = true;
        return "";
    }
    char *field = in->at, *at = field;
    bool escapes = false;
    for (; *at != '\t' && *at != '\n'; at++)
        escapes |= *at == '\\';
    in->damaged = *at != ending;
    in->at = at + 1;
    *at = '\0';
    if (escapes)
        unescape(field);
    return field;
}

static uint64_t take_number(reader *in, char ending)
{
    const char *field = take_string(in, ending), *at = field;
    uint64_t number = 0;
    for (; (*at >= '0' && *at <= '9') || (*at >= 'a' && *at <= 'f'); at++)
        number = number << 4 | (uint64_t)(*at <= '9' ? *at - '0' : *at - 'a' + 10);
    in->damaged |= *at || at == field;
    return number;
}

static struct timespec take_time(reader *in)
{
    const time_t seconds = (time_t)take_number(in, '\t');
    return (struct timespec){.tv_sec = seconds, .tv_nsec = (long)take_number(in, '\t')};
}

/* Takes a count of lines to come. A count that the rest cannot hold is damage, and gives 0. */
static size_t take_count(reader *in, char ending)
{
    const uint64_t count = take_number(in, ending);
    in->damaged |= count > (size_t)(in->end - in->at) / SHORTEST_LINE;
    return in->damaged ? 0 : count;
}

static void take_param(reader *in, mcaload_param *spec)
{
    const bool is_param = text_equal(take_string(in, '\t'), "param");
    const uint64_t type = take_number(in, '\t');
    in->damaged |= !is_param || type < MCALOAD_TYPE_INT || type > MCALOAD_TYPE_REAL;
    spec->type = in->damaged ? MCALOAD_TYPE_STRING : (mcaload_param_type)type;
    spec->per_rank = take_number(in, '\t') != 0;
    spec->name = take_string(in, '\t');
    spec->default_value = take_string(in, '\t');
    const char *choices = take_string(in, '\t');
    spec->choices = spec->type == MCALOAD_TYPE_ENUM ? choices : NULL;
    spec->help = take_string(in, '\n');
}

static void take_clauses(arena *memory, reader *in, manifest *described)
{
    while (!in->damaged && in->at < in->end && text_starts(in->at, "clause\t")) {
        take_string(in, '\t');
        const uint64_t kind = take_number(in, '\t');
        in->damaged |= kind < CLAUSE_REQUIRES || kind > CLAUSE_UNSHARED;
        clause taken = {.kind = in->damaged ? CLAUSE_UNSHARED : (clause_kind)kind};
        taken.subject = take_string(in, '\t');
        taken.first = take_string(in, '\t');
        taken.second = take_string(in, '\n');
        VEC_PUSH(memory, &described->clauses, taken);
    }
}

static void take_entry(arena *memory, reader *in, index_entry *entry)
{
    manifest *described = &entry->described;
    const char *kind = take_string(in, '\t');
    described->framework = take_string(in, '\t');
    entry->unread = text_equal(kind, "unread");
    described->name = take_string(in, entry->unread ? '\n' : '\t');
    /* Both become part of a file's name. */
    in->damaged |= !is_framework_name(described->framework) || strchr(described->name, '/');
    if (entry->unread)
        return;
    if (text_equal(kind, "broken")) {
        entry->defect = take_string(in, '\n');
        return;
    }
    in->damaged |= !text_equal(kind, "component");
    described->interface_version = (int)(uint32_t)take_number(in, '\t');
    described->priority = (int)(uint32_t)take_number(in, '\t');
    const size_t count = take_count(in, '\t');
    const char *isolation = take_string(in, '\t');
    described->isolation = *isolation ? isolation : NULL;
    described->release = take_string(in, '\t');
    described->summary = take_string(in, '\n');
    if (count && (described->params.items = ARENA_ARRAY(memory, mcaload_param, count)))
        described->params.count = described->params.capacity = count;
    VEC_EACH(spec, &described->params)
        take_param(in, spec);
    take_clauses(memory, in, described);
}

static const char *take_body(arena *memory, reader *in, index_content *parsed)
{
    const bool is_directory = text_equal(take_string(in, '\t'), "directory");
    parsed->arch = take_string(in, '\t');
    parsed->stamp.inode = take_number(in, '\t');
    parsed->stamp.names = take_number(in, '\t');
    parsed->stamp.inodes = take_number(in, '\t');
    const size_t count = take_count(in, '\n');
    if ((parsed->entries.items = ARENA_ARRAY(memory, index_entry, count)))
        parsed->entries.count = parsed->entries.capacity = count;
    VEC_EACH(entry, &parsed->entries)
        take_entry(memory, in, entry);
    return !is_directory || in->damaged || in->at != in->end ? DAMAGED : NULL;
}

/* Only the magic and the number are sure to be there in every format. */
static const char *find_format_defect(arena *memory, const char *bytes, size_t size)
{
    const size_t start = strlen(INDEX_MAGIC " ");
    if (size <= start || memcmp(bytes, INDEX_MAGIC " ", start) != 0)
        return DAMAGED;
    size_t end = start;
    while (end < size && end - start < 9 && bytes[end] >= '0' && bytes[end] <= '9')
        end++;
    const char *format = text_slice(memory, bytes + start, end - start);
    if (text_equal(format, FORMAT) || text_equal(format, FIRST_FORMAT))
        return NULL;
    return *format && *format != '0'
               ? text_format(memory, "has format %s, from a later release than mcaload %s", format,
                             mcaload_version())
               : DAMAGED;
}

const char *index_format_parse(arena *memory, char *bytes, size_t size, index_content *parsed)
{
    *parsed = (index_content){0};
    const char *defect = find_format_defect(memory, bytes, size);
    if (defect || bytes[size - 1] != '\n')
        return defect ? defect : DAMAGED;
    reader in = {bytes, bytes + size, false};
    /* The field starts with a known format, and must hold no more. */
    const bool is_index = strlen(take_string(&in, '\t')) == strlen(INDEX_MAGIC " " FORMAT);
    parsed->stamp.modified = take_time(&in);
    parsed->stamp.changed = take_time(&in);
    const uint64_t checksum = take_number(&in, '\n');
    if (!is_index || in.damaged || checksum != hash_bytes(in.at, (size_t)(in.end - in.at)))
        return DAMAGED;
    return take_body(memory, &in, parsed);
}
