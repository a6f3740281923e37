#include "truth.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_BINDINGS = 1 << 16,
    MOST_PATHS = 1024
};

static binding found[MOST_BINDINGS];
static struct {
    const char *given, *real;
} paths[MOST_PATHS];
static size_t path_count;

const char *file_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Under qemu the loader names files as they are inside the sysroot. */
static const char *real_path(const char *path)
{
    for (size_t i = 0; i < path_count; i++)
        if (strcmp(paths[i].given, path) == 0)
            return paths[i].real;
    char resolved[PATH_MAX];
    const char *sysroot = getenv("TARGET_SYSROOT");
    const bool exists =
        (sysroot && path[0] == '/' && realpath(formatted("%s%s", sysroot, path), resolved)) ||
        realpath(path, resolved);
    assert_true(path_count < MOST_PATHS);
    paths[path_count].given = formatted("%s", path);
    return paths[path_count++].real = formatted("%s", exists ? resolved : path);
}

static const char *row_of(const binding *one)
{
    return formatted("%s\t%s\t%s\t%s\n", one->referrer, one->symbol, one->version, one->definer);
}

static int compare_bindings(const void *a, const void *b)
{
    const binding *left = a, *right = b;
    int order = strcmp(left->referrer, right->referrer);
    order = order ? order : strcmp(left->symbol, right->symbol);
    order = order ? order : strcmp(left->version, right->version);
    return order ? order : strcmp(left->definer, right->definer);
}

static bool has_line(const char *lines, const char *line)
{
    return strstr(lines, formatted("\n%s\n", line)) != NULL;
}

/* One dlopen. Its relocation ends where its first constructor starts, and it added the objects
 * whose constructors it calls. */
static void read_step(char *step, truth *real)
{
    static const char init[] = "calling init: ";
    const char *added = "\n", *relocated = "\n";
    for (const char *at = step; (at = strstr(at, init)); at++)
        added = formatted(
            "%s%s\n", added,
            real_path(formatted("%.*s", (int)strcspn(at + strlen(init), "\n"), at + strlen(init))));
    char *end = strstr(step, init), *rest;
    if (!end)
        return;
    *end = '\0';
    for (char *line = strtok_r(step, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char from[1024], to[1024], symbol[2048], version[256] = "-";
        if (sscanf(line,
                   "%*d: binding file %1023s [0] to %1023s [0]: %*s symbol `%2047[^']' [%255[^]]",
                   from, to, symbol, version) < 3 ||
            !has_line(added, real_path(from)))
            continue;
        if (!has_line(relocated, real_path(from)))
            relocated = formatted("%s%s\n", relocated, real_path(from));
        assert_true(real->count < MOST_BINDINGS);
        found[real->count++] = (binding){real_path(from), formatted("%s", symbol),
                                         formatted("%s", version), real_path(to)};
    }
    for (char *path = strtok_r((char *)added, "\n", &rest); added[1] && path;
         path = strtok_r(NULL, "\n", &rest))
        if (!has_line(relocated, path) && strncmp(path, scratch(), strlen(scratch())) != 0)
            real->nested = formatted("%s%s\n", real->nested, path);
}

truth ask_loader(const char *mode, const char *files)
{
    const ran result = sh(NAIVE "export TRACE=1; DEBUG=bindings:files naive %s %s", mode, files);
    assert_has(result.err, "@open nothing more");
    truth real = {.bindings = found, .nested = "\n"};
    path_count = 0;
    for (char *step = strstr(result.err, "@open "), *next; step; step = next) {
        if ((next = strstr(step + 1, "@open ")))
            next[-1] = '\0';
        if (strstr(step, "@fail "))
            real.refusals++;
        else
            read_step(step, &real);
    }
    qsort(found, real.count, sizeof *found, compare_bindings);
    size_t kept = 0;
    for (size_t i = 0; i < real.count; i++)
        if (!kept || compare_bindings(&found[kept - 1], &found[i]) != 0)
            found[kept++] = found[i];
    real.count = kept;
    return real;
}

truth assert_predicted(const char *mode, const char *files)
{
    const truth real = ask_loader(mode, files);
    FILE *rows = fopen("real.rows", "w");
    assert_non_null(rows);
    for (size_t i = 0; i < real.count; i++)
        fputs(row_of(&real.bindings[i]), rows);
    fclose(rows);
    write_file("nested.paths", formatted("none%s", real.nested));

    const ran predicted = sh(NAIVE "subject --bindings --mode %s %s >all.rows", mode, files);
    assert_status(predicted, real.refusals != 0);
    assert_int_equal(count_of(predicted.err, "would refuse"), real.refusals);
    must("export LC_ALL=C; sort -o real.rows real.rows\n"
         "awk -F'\t' 'NR == FNR { nested[$0]; next } !($1 in nested)' nested.paths all.rows | sort "
         "|\n"
         "diff real.rows - || { echo 'in %s mode, for %s'; false; }",
         mode, files);
    return real;
}

const char *definer_of(truth real, const char *referrer, const char *symbol)
{
    for (size_t i = 0; i < real.count; i++)
        if (strcmp(file_name(real.bindings[i].referrer), referrer) == 0 &&
            strcmp(real.bindings[i].symbol, symbol) == 0)
            return real.bindings[i].definer +
                   (strncmp(real.bindings[i].definer, scratch(), strlen(scratch()))
                        ? 0
                        : strlen(scratch()) + 1);
    return "";
}
