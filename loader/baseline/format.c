#include "baseline/format.h"

#include "base/hash.h"
#include "base/spelling.h"
#include "base/words.h"
#include "rules/engine/cases.h"
#include "rules/table.h"

#include <stdlib.h>

#define REWRITE "write it again with --write-baseline"
/* For a file that --write-baseline would not recognise, and so would not replace. */
#define WRITE_ANOTHER "write one under another name with --write-baseline"
#define HASH_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

enum {
    LATEST_FORMAT = 2,
    HASH_LENGTH = sizeof(baseline_hash) - 1,
    MOST_SPELT = 12, /* nobody reads a longer list of names, so it is written as hashes */
    LINE_WIDTH = 100
};

/* FNV-1a, folded to 48 bits. */
baseline_hash baseline_hash_of(const char *subject)
{
    uint64_t sum = hash_fnv(HASH_FNV_START, subject, strlen(subject));
    sum ^= sum >> 48;
    baseline_hash hash = {""};
    for (size_t i = 0; i < HASH_LENGTH; i++, sum >>= 6)
        hash.text[i] = HASH_DIGITS[sum & 63];
    return hash;
}

/* Blanks, '#' and backslashes are escaped too, so that a token reads one way. */
const char *baseline_spell(arena *memory, const char *token)
{
    if (!*token || text_equal(token, "-"))
        return *token ? "\\x2d" : "-";
    text spelt = {.memory = memory};
    for (const char *at = token; *at; at++)
        if (*at <= ' ' || *at > '~' || *at == '\\' || *at == '#')
            text_add(&spelt, "\\x%02x", (unsigned char)*at);
        else
            text_append(&spelt, at, 1);
    return text_string(&spelt);
}

static const char *unescape(arena *memory, const char *token)
{
    if (text_equal(token, "-"))
        return "";
    if (!strchr(token, '\\'))
        return token;
    text plain = {.memory = memory};
    while (*token) {
        const bool escape =
            text_starts(token, "\\x") && strspn(token + 2, "0123456789abcdefABCDEF") >= 2;
        const char byte = (char)(escape ? strtol((char[]){token[2], token[3], 0}, NULL, 16) : 0);
        text_append(&plain, byte ? &byte : token, 1);
        token += byte ? strlen("\\x00") : 1;
    }
    return text_string(&plain);
}

typedef struct parser {
    arena *memory;
    const char *path;
    baseline_content *parsed;
    mcaload_error *error;
    size_t line;
    string_vec tokens;    /* of that line */
    baseline_block *open; /* the latest block */
    size_t opened_at;     /* the line of its heading */
    map by_heading;       /* the blocks of format 1 */
} parser;

static mcaload_status refuse(const parser *in, size_t line, const char *cause)
{
    return FAIL(in->error, MCALOAD_ERR_SETTING, "%s:%zu: %s; correct the line, or " REWRITE,
                in->path, line, cause);
}

static void split_line(parser *in, const char *line)
{
    in->tokens.count = 0;
    for (const char *at = skip_blanks(line); *at && *at != '#'; at = skip_blanks(at)) {
        const char *start = at;
        while (*at && !blank_length(at))
            at++;
        VEC_PUSH(in->memory, &in->tokens, text_slice(in->memory, start, (size_t)(at - start)));
    }
}

static mcaload_status refuse_other_file(const char *place, mcaload_error *error)
{
    return FAIL(error, MCALOAD_ERR_SETTING,
                "%s: this is not a baseline, which starts with \"" BASELINE_MAGIC
                " %d\"; give the right file, or " WRITE_ANOTHER,
                place, LATEST_FORMAT);
}

static mcaload_status parse_format(parser *in)
{
    const char *const *tokens = in->tokens.items;
    if (in->tokens.count != 2 || !text_equal(tokens[0], BASELINE_MAGIC))
        return refuse_other_file(text_format(in->memory, "%s:%zu", in->path, in->line), in->error);
    in->parsed->format = text_equal(tokens[1], "1") ? 1 : text_equal(tokens[1], "2") ? 2 : 0;
    if (!in->parsed->format)
        return FAIL(in->error, MCALOAD_ERR_SETTING,
                    "%s:%zu: mcaload %s reads baselines of formats 1 and 2, not %.20s; use a later "
                    "release, or " REWRITE,
                    in->path, in->line, mcaload_version(), tokens[1]);
    return MCALOAD_OK;
}

static bool is_heading(const parser *in)
{
    return text_equal(in->tokens.items[0], "error") || text_equal(in->tokens.items[0], "warning");
}

static void add_tokens(parser *in, size_t first, size_t end, bool hashed, baseline_tokens *list)
{
    for (size_t i = first; i < end; i++)
        VEC_PUSH(in->memory, list,
                 (baseline_token){unescape(in->memory, in->tokens.items[i]), in->line, hashed});
}

/* The files are the tokens from the third up to `end`. */
static mcaload_status open_block(parser *in, size_t end)
{
    const char *const *tokens = in->tokens.items;
    const rule *row = rules_named(tokens[1]);
    if (!row)
        return refuse(in, in->line,
                      text_format(in->memory, "there is no rule \"%.100s\"", tokens[1]));
    if (!(in->open = ARENA_NEW(in->memory, baseline_block)))
        return FAIL_MEMORY(in->error);
    in->open->rule = row;
    in->open->severity =
        text_equal(tokens[0], "error") ? MCALOAD_SEVERITY_ERROR : MCALOAD_SEVERITY_WARNING;
    in->opened_at = in->line;
    add_tokens(in, 2, end, false, &in->open->files);
    VEC_PUSH(in->memory, &in->parsed->blocks, in->open);
    return MCALOAD_OK;
}

static mcaload_status parse_format_1(parser *in)
{
    const char *const *tokens = in->tokens.items;
    if (in->tokens.count != 4 || !is_heading(in))
        return refuse(in, in->line,
                      "an entry is \"error\" or \"warning\", a rule, a file name, and a symbol or "
                      "\"-\"");
    const char *heading = text_format(in->memory, "%s %s %s", tokens[0], tokens[1], tokens[2]);
    if (!(in->open = map_get_string(&in->by_heading, heading))) {
        const mcaload_status status = open_block(in, 3);
        if (status)
            return status;
        map_put_string(in->memory, &in->by_heading, heading, in->open);
    }
    add_tokens(in, 3, 4, false, &in->open->subjects);
    return MCALOAD_OK;
}

static mcaload_status close_block(const parser *in)
{
    if (in->open && !in->open->subjects.count)
        return refuse(in, in->opened_at, "this entry has no line of \"names\" or \"hashes\"");
    return MCALOAD_OK;
}

static mcaload_status parse_format_2(parser *in)
{
    const char *const *tokens = in->tokens.items;
    const size_t count = in->tokens.count;
    if (is_heading(in) && count >= 3) {
        const mcaload_status status = close_block(in);
        return status ? status : open_block(in, count);
    }
    const bool files = text_equal(tokens[0], "files"), hashes = text_equal(tokens[0], "hashes");
    if (!in->open || !(files || hashes || text_equal(tokens[0], "names")))
        return refuse(in, in->line,
                      "an entry is \"error\" or \"warning\", a rule and files, and goes on in "
                      "lines that start with \"files\", \"names\" or \"hashes\"");
    /* A deleted heading leaves this, and the joined entry would accept more than the two did. */
    if (files && in->open->subjects.count)
        return refuse(in, in->line, "an entry's files come before its names");
    for (size_t i = 1; hashes && i < count; i++)
        if (strlen(tokens[i]) != HASH_LENGTH || strspn(tokens[i], HASH_DIGITS) != HASH_LENGTH)
            return refuse(in, in->line,
                          text_format(in->memory, "\"%.100s\" is not a hash", tokens[i]));
    add_tokens(in, 1, count, hashes, files ? &in->open->files : &in->open->subjects);
    return MCALOAD_OK;
}

mcaload_status baseline_syntax_parse(arena *memory, const char *path, const char *bytes,
                                     size_t size, baseline_content *parsed, mcaload_error *error)
{
    *parsed = (baseline_content){0};
    parser in = {.memory = memory, .path = path, .parsed = parsed, .error = error};
    mcaload_status status = MCALOAD_OK;
    for (size_t at = 0; !status && !memory->failed && at < size;) {
        size_t end = at;
        while (end < size && bytes[end] != '\n' && bytes[end] != '\r')
            end++;
        in.line++;
        split_line(&in, text_slice(memory, bytes + at, end - at));
        at = end + (size - end >= 2 && bytes[end] == '\r' && bytes[end + 1] == '\n' ? 2 : 1);
        if (in.tokens.count && !memory->failed)
            status = !parsed->format       ? parse_format(&in)
                     : parsed->format == 1 ? parse_format_1(&in)
                                           : parse_format_2(&in);
    }
    if (memory->failed)
        return FAIL_MEMORY(error);
    return status ? status : parsed->format ? close_block(&in) : refuse_other_file(path, error);
}

/* Prints `start` and the tokens, and begins each further line with `keyword`. */
static void print_tokens(text *out, const char *start, const char *keyword,
                         const string_vec *tokens)
{
    size_t line_start = out->length;
    text_add(out, "%s", start);
    VEC_EACH(token, tokens) {
        if (token != tokens->items && out->length - line_start + 1 + strlen(*token) > LINE_WIDTH) {
            line_start = out->length + 1;
            text_add(out, "\n%s", keyword);
        }
        text_add(out, " %s", *token);
    }
    text_add(out, "\n");
}

static string_vec spell_all(arena *memory, const baseline_tokens *tokens, bool hashed)
{
    string_vec spelt = {0};
    VEC_EACH(token, tokens)
        VEC_PUSH(memory, &spelt,
                 hashed ? text_slice(memory, baseline_hash_of(token->text).text, HASH_LENGTH)
                        : baseline_spell(memory, token->text));
    return spelt;
}

static void print_block(text *out, const baseline_block *block)
{
    arena *memory = out->memory;
    const baseline_tokens *subjects = &block->subjects;
    const bool hashed = subjects->count > MOST_SPELT;
    const string_vec files = spell_all(memory, &block->files, false);
    const string_vec names = spell_all(memory, subjects, hashed);
    print_tokens(out,
                 text_format(memory, "%s %s", words_severity(block->severity), block->rule->name),
                 "  files", &files);
    if (hashed)
        text_add(out, "  # %zu names, from %.36s to %.36s\n", subjects->count,
                 baseline_spell(memory, subjects->items[0].text),
                 baseline_spell(memory, subjects->items[subjects->count - 1].text));
    const char *keyword = hashed ? "  hashes" : "  names";
    print_tokens(out, keyword, keyword, &names);
}

text baseline_syntax_print(arena *memory, const baseline_content *content)
{
    text out = {.memory = memory};
    text_add(&out, BASELINE_MAGIC " %d\n", LATEST_FORMAT);
    VEC_EACH(block, &content->blocks)
        print_block(&out, *block);
    return out;
}
