/* Random plugins and libraries, with state, aliases and both flags, under dlopen and under mcaload.
 * Whatever dlopen binds as meant, mcaload must bind the same, and no variable may exist twice.
 * PROPERTY_FIRST and PROPERTY_COUNT choose the seeds. */
#include "support.h"

#include <mcaload/mcaload.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIBRARIES = 4,
    PLUGINS = 4,
    HOST = LIBRARIES + PLUGINS, /* the number of the host's library */
    OBJECTS = HOST + 1,
    FUNCTIONS = 3,
    NAMES = FUNCTIONS + 3,
    OWN_STATE = NAMES, /* each object reports its private variable as one more name */
    NOBODY = -1
};

typedef enum definition {
    ABSENT,
    STRONG,
    WEAK
} definition;

typedef struct object {
    definition defines[NAMES];
    int needs[LIBRARIES], need_count;
} object;

/* What each object of each plugin's tree gets for each name. */
typedef struct outcome {
    const char *text;
    int isolation[OBJECTS]; /* 0 if the plugin was refused */
    struct landing {
        int definer;
        unsigned long address;
    } got[OBJECTS][OBJECTS][NAMES + 1];
} outcome;

static object objects[OBJECTS];
static uint64_t state;
static int seen[MCALOAD_ISOLATION_NAMESPACE + 1];

static int below(int bound)
{
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((state >> 33) % (uint64_t)bound);
}

/* The first definer among the object and its libraries, breadth first. */
static int meant_by(int referrer, int name)
{
    int queue[64] = {referrer}, count = 1;
    for (int at = 0; at < count; at++) {
        const object *next = &objects[queue[at]];
        if (next->defines[name])
            return queue[at];
        for (int i = 0; i < next->need_count; i++)
            queue[count++] = next->needs[i];
    }
    return NOBODY;
}

/* Each definition holds its definer's number. A plugin may use what only the host defines. */
static const char *source_of(int number, int rarity)
{
    object *self = &objects[number];
    const char *source = "#include <stdio.h>\nstatic int state;\n";
    const char *report =
        formatted("printf(\"got %d %d %d %%p\\n\", &state); state++;\n", number, OWN_STATE, number);
    for (int name = 0; name < NAMES; name++) {
        const bool code = name < FUNCTIONS;
        self->defines[name] = below(rarity) ? ABSENT : below(4) ? STRONG : WEAK;
        const char *declarator = formatted(code ? "int name%d(void)" : "int name%d", name);
        const char *body = formatted(code ? "{ return %d; }" : "= %d;", number);
        source = self->defines[name]
                     ? formatted("%s%s %s %s\n", source,
                                 self->defines[name] == WEAK ? "__attribute__((weak))" : "",
                                 declarator, body)
                     : formatted("%sextern %s;\n", source, declarator);
        if (meant_by(number, name) != NOBODY
                ? below(3)
                : number >= LIBRARIES && objects[HOST].defines[name] && !below(6))
            report = formatted("%sprintf(\"got %d %d %%d %%p\\n\", name%d%s, &name%d);\n", report,
                               number, name, name, code ? "()" : "", name);
    }
    for (int i = 0; i < self->need_count; i++)
        report = formatted("%s{ int report%d(void); report%d(); }\n", report, self->needs[i],
                           self->needs[i]);
    return formatted("%sint report%d(void) { %s return 0; }\n", source, number, report);
}

/* A library is linked by its soname, or by one of two links that have other sonames. */
static const char *choose_needs(int number)
{
    object *self = &objects[number];
    const char *flags = "";
    for (int step = 0, start = below(LIBRARIES); step < LIBRARIES && number != HOST; step++) {
        const int other = (start + step) % LIBRARIES;
        if (other < number && below(5) < 2) {
            self->needs[self->need_count++] = other;
            flags = formatted("%s %s/lib%d.so", flags,
                              (const char *[]){"lib", "lib", "a", "b"}[below(4)], other);
        }
    }
    return flags;
}

static const char *build_command(int number, int rarity)
{
    const char *flags = choose_needs(number), *source = source_of(number, rarity);
    if (number >= LIBRARIES && number != HOST)
        source =
            formatted("%s#include \"answering.h\"\nstatic int answer(void) { return report%d(); }\n"
                      "const answering_module module_p%d = {answer};\n"
                      "ANSWERING_COMPONENT(p%d, 10);\n",
                      source, number, number, number);
    write_file(formatted("%d.c", number), source);
    if (number >= LIBRARIES && number != HOST)
        return formatted(
            "plugin p%d -I\"$SOURCE_DIR/tests/isolation/fixtures\" \"$RPATH\"%s <%d.c\n", number,
            flags, number);
    const char *build = formatted("lib lib%d.so \"$RPATH\"%s <%d.c\n", number, flags, number);
    return number == HOST
               ? build
               : formatted("%sfor alias in a b; do ln -s lib%d.so lib/${alias}%d.so\n"
                           "echo | shared_object $alias/lib%d.so -Wl,-soname,${alias}%d.so; done\n",
                           build, number, number, number, number);
}

static void build_set(void)
{
    const int rarity = 3 + below(8);
    memset(objects, 0, sizeof objects);
    const char *script = formatted("rm -rf lib plugins a b\n%s", build_command(HOST, rarity));
    for (int number = 0; number < HOST; number++)
        script = formatted("%s%s", script, build_command(number, rarity));
    must("%s", script);
}

static void run(outcome *result, const char *way, const char *plugins)
{
    memset(result, 0, sizeof *result);
    result->text =
        must("\"$BUILD_DIR/tests/isolation/comparing_host\" %s lib/lib%d.so%s", way, HOST, plugins);
    int plugin = 0, number, name, value;
    unsigned long address;
    for (const char *line = result->text; *line; line = strchr(line, '\n') + 1) {
        if (sscanf(line, "opened p%d %d", &number, &value) == 2)
            result->isolation[number] = value;
        else if (sscanf(line, "plugin p%d", &plugin) != 1 &&
                 sscanf(line, "got %d %d %d %lx", &number, &name, &value, &address) == 4)
            result->got[plugin][number][name] = (struct landing){value, address};
    }
}

static bool is_as_meant(int referrer, int name, int definer)
{
    const int meant = name == OWN_STATE ? referrer : meant_by(referrer, name);
    return meant == NOBODY || definer == meant;
}

static bool has_capture(const outcome *plain, int plugin)
{
    for (int number = 0; number < HOST; number++)
        for (int name = 0; name < NAMES; name++) {
            const struct landing *got = &plain->got[plugin][number][name];
            if (got->address && !is_as_meant(number, name, got->definer))
                return true;
        }
    return false;
}

/* A weak definition is meant to give way to the host's. Gives what is wrong, or NULL. */
static const char *compare(const outcome *plain, const outcome *safe)
{
    unsigned long addresses[OBJECTS][NAMES + 1] = {{0}};
    for (int plugin = LIBRARIES; plugin < HOST; plugin++)
        for (int number = 0; number < HOST; number++)
            for (int name = 0; name <= NAMES; name++) {
                const struct landing *want = &plain->got[plugin][number][name],
                                     *got = &safe->got[plugin][number][name];
                if (!want->address)
                    continue;
                const bool gives_way =
                    name < NAMES && objects[number].defines[name] == WEAK && want->definer == HOST;
                if ((is_as_meant(number, name, want->definer) || gives_way) &&
                    (!got->address || got->definer != want->definer))
                    return formatted("under p%d, object %d gets name%d from %d and not from %d",
                                     plugin, number, name, got->definer, want->definer);
                unsigned long *only = &addresses[got->definer][name];
                if (*only && *only != got->address)
                    return formatted("name%d of object %d exists twice", name, got->definer);
                *only = got->address;
            }
    return NULL;
}

/* dlopen is given the plugins that mcaload took. One in a namespace cannot be made global. */
static const char *try_order(const char *way, const int *order, const char *flags)
{
    static outcome safe, plain;
    const char *all = "", *taken = "";
    for (int i = 0; i < PLUGINS; i++)
        all = formatted("%s %cp%d", all, flags[i], order[i]);
    run(&safe, way, all);
    const char *wrong = NULL;
    for (int i = 0; i < PLUGINS && !wrong; i++) {
        const int isolation = safe.isolation[order[i]];
        const char *with = formatted(
            "%s %cp%d", taken, isolation == MCALOAD_ISOLATION_NAMESPACE ? 'l' : flags[i], order[i]);
        seen[isolation]++;
        if (isolation != MCALOAD_ISOLATION_LOCAL) {
            run(&plain, "dlopen", with);
            if (!has_capture(&plain, order[i]))
                wrong = formatted("p%d is not simply opened, though dlopen binds it as meant",
                                  order[i]);
        }
        taken = isolation ? with : taken;
    }
    if (!wrong) {
        run(&plain, "dlopen", taken);
        wrong = compare(&plain, &safe);
    }
    return wrong ? formatted("%s, with %s%s\nmcaload:\n%s\ndlopen:\n%s", wrong, way, all, safe.text,
                             plain.text)
                 : NULL;
}

static void try_seed(uint64_t seed)
{
    state = seed;
    build_set();
    for (int round = 0; round < 4; round++) {
        int order[PLUGINS];
        char flags[PLUGINS];
        for (int i = 0; i < PLUGINS; i++) {
            const int other = below(i + 1);
            order[i] = LIBRARIES + i;
            const int moved = order[other];
            order[other] = order[i];
            order[i] = moved;
            flags[i] = below(3) ? 'l' : 'g';
        }
        const char *wrong = try_order(round % 2 ? "component" : "library", order, flags);
        if (wrong)
            fail_msg("seed %ju: %s", (uintmax_t)seed, wrong);
    }
}

TEST(whatever_dlopen_binds_as_meant_is_bound_the_same_and_stays_single)
{
    const char *first = getenv("PROPERTY_FIRST"), *count = getenv("PROPERTY_COUNT");
    const uint64_t start = first ? strtoull(first, NULL, 10) : 1;
    for (uint64_t seed = start; seed < start + (count ? strtoull(count, NULL, 10) : 16); seed++)
        try_seed(seed);
    printf("%d refused, %d local, %d dependency-first, %d in a namespace\n", seen[0], seen[1],
           seen[2], seen[3]);
    /* The usual seeds must reach every outcome, or they would prove little. */
    for (size_t i = 0; !first && !count && i < sizeof seen / sizeof *seen; i++)
        assert_true(seen[i] > 0);
}
