#include "config/syntax.h"

#include "base/spelling.h"

enum {
    LONGEST_LINE = 1 << 16
};

typedef struct reader {
    arena *memory;
    settings *all;
    const settings_file *file;
    bool foreign;
    const char *at; /* within the line */
    unsigned line;
    unsigned comment_line; /* where the block comment that is still open began, else 0 */
    const char *defect;    /* what is wrong with this line, or NULL */
} reader;

#define COMPLAIN(in, ...) ((in)->defect = text_format((in)->memory, __VA_ARGS__))

static bool starts_comment(const char *at)
{
    return *at == '#' || text_starts(at, "//") || text_starts(at, "/*");
}

/* Skips blanks and comments; false at the end of the line. */
static bool find_token(reader *in)
{
    while (!in->defect) {
        if (in->comment_line) {
            const char *end = strstr(in->at, "*/");
            if (!end)
                return false;
            in->at = end + 2;
            in->comment_line = 0;
        }
        in->at = skip_blanks(in->at);
        if (!text_starts(in->at, "/*"))
            return *in->at && !starts_comment(in->at);
        in->at += 2;
        in->comment_line = in->line;
    }
    return false;
}

/* Takes a quoted string. Returns NULL if none starts here. */
static const char *take_quoted(reader *in)
{
    bool opens_double, closes_double;
    const size_t opening = quote_length(in->at, &opens_double);
    if (!opening)
        return NULL;
    const char *start = in->at + opening;
    for (const char *at = start; *at; at++) {
        const size_t closing = quote_length(at, &closes_double);
        if (closing && closes_double == opens_double) {
            in->at = at + closing;
            return text_slice(in->memory, start, (size_t)(at - start));
        }
    }
    COMPLAIN(in, "the quote in %.80s is not closed", in->at);
    return "";
}

static const char *take_word(reader *in)
{
    const char *start = in->at = skip_blanks(in->at);
    const char *quoted = take_quoted(in);
    if (quoted)
        return quoted;
    while (*in->at && (in->foreign ? !strchr(" \t", *in->at) : !blank_length(in->at)))
        in->at++;
    return text_slice(in->memory, start, (size_t)(in->at - start));
}

/* A comment needs a blank before it. A value may still begin with two slashes, as a path can. */
static const char *take_value(reader *in)
{
    const char *start = skip_blanks(in->at), *end = start;
    const bool only_comment = (start != in->at && *start == '#') || text_starts(start, "// ") ||
                              text_starts(start, "/* ");
    in->at = start;
    const char *quoted = take_quoted(in);
    if (quoted) {
        if (find_token(in))
            COMPLAIN(in, "%.80s follows the closing quote; put the whole value in one pair",
                     in->at);
        return quoted;
    }
    while (!only_comment && *in->at && (in->at == end || !starts_comment(in->at))) {
        end = in->at + 1;
        in->at = skip_blanks(end);
    }
    if (find_token(in))
        COMPLAIN(in, "%.80s follows a comment; put the whole value before it", in->at);
    return text_slice(in->memory, start, (size_t)(end - start));
}

const char *syntax_clean_value(arena *memory, const char *raw)
{
    reader in = {.memory = memory, .at = raw, .line = 1};
    const char *value = take_value(&in);
    return in.defect ? NULL : value;
}

/* Open MPI takes the rest of the line, less spaces and tabs at its ends. */
static const char *take_foreign_value(reader *in)
{
    const char *start = in->at + strspn(in->at, " \t");
    size_t length = strlen(start);
    in->at = start + length;
    while (length && strchr(" \t", start[length - 1]))
        length--;
    return text_slice(in->memory, start, length);
}

static bool is_utf8(const char *string)
{
    uint32_t character;
    size_t length = 1;
    while (*string && (length = utf8_decode(string, &character)))
        string += length;
    return length != 0;
}

static void complain_of_spelling(reader *in, const char *what, const char *name, const char *value)
{
    COMPLAIN(in, "%s; in a parameter file, write: %.200s = %.400s", what, name_without_prefix(name),
             value);
}

static void add(reader *in, const char *name, const char *value)
{
    if (in->defect)
        return;
    if (name_without_prefix(name) != name)
        complain_of_spelling(in, "that is the name of an environment variable", name, value);
    else if (!in->foreign && !is_utf8(value))
        COMPLAIN(in, "the value of %.200s is not UTF-8; save the file as UTF-8", name);
    else if (!in->foreign && text_ends(value, "\\"))
        COMPLAIN(in, "a backslash does not continue a line; put the value of %.200s on one", name);
    else
        settings_add(in->memory, in->all,
                     (setting){.name = name,
                               .value = value,
                               .kind = in->file->kind,
                               .place = in->file->path,
                               .line = in->line});
}

static bool at_option(const reader *in)
{
    return text_starts(in->at, "-mca") || text_starts(in->at, "--mca") ||
           text_starts(in->at, "-x") || text_starts(in->at, "--x");
}

/* Skips the operand of -x: NAME, or NAME=VALUE, where the value may be quoted. */
static void skip_exported_variable(reader *in)
{
    in->at = skip_blanks(in->at);
    const char *after = skip_blanks(in->at + name_span(in->at, "_"));
    if (*after == '=')
        in->at = after + 1;
    if (*after != '=' || (find_token(in) && !at_option(in)))
        take_word(in);
}

static void parse_option(reader *in)
{
    const char *option = take_word(in);
    if (text_equal(option, "-x") || text_equal(option, "--x")) {
        skip_exported_variable(in);
    } else if (text_equal(option, "-mca") || text_equal(option, "--mca")) {
        const char *name = take_word(in);
        if (!is_name(name, NAME_PUNCTUATION) || !find_token(in) || at_option(in))
            COMPLAIN(in, "%s needs a name and a value, as in: %s coll ^ml", option, option);
        else
            add(in, name, take_word(in));
    } else {
        COMPLAIN(in, "\"%.80s\" is not -mca, --mca or -x; quote a value that has blanks", option);
    }
}

static const char *take_name(reader *in)
{
    const size_t length = name_span(in->at, NAME_PUNCTUATION);
    const char *name = text_slice(in->memory, in->at, length);
    in->at = skip_blanks(in->at + length);
    return name;
}

static void parse_assignment(reader *in)
{
    const char *start = in->at, *name = take_name(in);
    if (*name && *in->at == '=') {
        in->at++;
        add(in, name, in->foreign ? take_foreign_value(in) : take_value(in));
    } else if (text_equal(name, "export") || text_equal(name, "setenv")) {
        name = take_name(in);
        in->at += *in->at == '=';
        complain_of_spelling(in, "that is a shell command", name, take_value(in));
    } else if (!is_utf8(start)) {
        COMPLAIN(in, "this line is not UTF-8; save the file as UTF-8");
    } else {
        COMPLAIN(in, "\"%.80s\" is not a setting; write name = value, or start a comment with #",
                 start);
    }
}

static void parse_line(reader *in)
{
    bool options = false;
    while (find_token(in)) {
        options = options || *in->at == '-';
        if (options)
            parse_option(in);
        else
            parse_assignment(in);
    }
}

mcaload_status syntax_parse(arena *memory, settings *all, const settings_file *file,
                            const char *content, mcaload_error *error)
{
    const char *host = all->origin.foreign_host;
    reader in = {.memory = memory, .all = all, .file = file, .foreign = host != NULL};
    while (*content && !memory->failed) {
        const size_t length = strcspn(content, host ? "\n" : "\r\n");
        const size_t ending = text_starts(content + length, "\r\n") ? 2 : content[length] != '\0';
        in.line++;
        if (length > LONGEST_LINE)
            return FAIL(error, MCALOAD_ERR_SETTING,
                        "%s:%u: this line has %zu bytes, and the limit is 64 KiB", file->path,
                        in.line, length);
        in.at = text_slice(memory, content, length);
        in.defect = NULL;
        parse_line(&in);
        if (in.defect && !host)
            return FAIL(error, MCALOAD_ERR_SETTING, "%s:%u: %s", file->path, in.line, in.defect);
        if (in.defect)
            warn(memory, &all->warnings, "%s:%u: %s ignores this: %s", file->path, in.line, host,
                 in.defect);
        content += length + ending;
    }
    if (in.comment_line && !host)
        return FAIL(error, MCALOAD_ERR_SETTING, "%s:%u: this comment is never closed; add */",
                    file->path, in.comment_line);
    if (in.comment_line)
        warn(memory, &all->warnings, "%s:%u: %s ignores the rest of the file; close this comment",
             file->path, in.comment_line, host);
    return MCALOAD_OK;
}
