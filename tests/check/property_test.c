/* Random plugin sets against the real loader, in every order. PROPERTY_FIRST and PROPERTY_COUNT
 * choose the seeds; tests/trials/property runs many more than this does by default. */
#include "truth.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_LIBRARIES = 4,
    MOST_PLUGINS = 3,
    MOST_OBJECTS = MOST_LIBRARIES + MOST_PLUGINS + 1,
    NAMES = 6
};

typedef enum definition {
    ABSENT,
    PLAIN,
    WEAK,
    PROTECTED,
    HIDDEN
} definition;

typedef struct object {
    const char *path;
    definition defines[NAMES];
    unsigned closure; /* a bit for each object that it needs, however indirectly */
    const char *meant[NAMES];
} object;

/* Libraries, then plugins, then perhaps the host's library. In a tidy set each object can be loaded
 * by itself, which shows what it means by each name. */
static struct {
    object objects[MOST_OBJECTS];
    int libraries, plugins, count;
    bool tidy;
} set;

static uint64_t state;
static int with_capture, without_capture, refusals;

static unsigned below(unsigned bound)
{
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (unsigned)(state >> 33) % bound;
}

static bool is_offered(unsigned among, int name)
{
    for (int i = 0; i < set.count; i++)
        if ((among >> i & 1) && set.objects[i].defines[name] != ABSENT &&
            set.objects[i].defines[name] != HIDDEN)
            return true;
    return false;
}

/* The last two names are data. Each object gives its own value, so that none has a twin. */
static const char *source_of(object *self, unsigned density, bool must_load)
{
    static const char *const attributes[] = {[PLAIN] = "",
                                             [WEAK] = "weak",
                                             [PROTECTED] = "visibility(\"protected\")",
                                             [HIDDEN] = "visibility(\"hidden\")"};
    static const definition kinds[] = {PLAIN, PLAIN, PLAIN, PLAIN, WEAK, PROTECTED, HIDDEN};
    const char *source = "", *uses = "0";
    for (int name = 0; name < NAMES; name++) {
        const bool data = name >= NAMES - 2;
        const char *declarator = formatted(data ? "name%d" : "name%d(void)", name);
        self->defines[name] =
            below(density) == 0 ? kinds[below(sizeof kinds / sizeof *kinds)] : ABSENT;
        const bool known = self->defines[name] || is_offered(self->closure, name);
        if (self->defines[name])
            source = formatted(
                "%s__attribute__((%s)) int %s %s\n", source, attributes[self->defines[name]],
                declarator,
                formatted(data ? "= %d;" : "{ return %d; }", 1 + (int)(self - set.objects)));
        else
            source = formatted("%sextern int %s%s;\n", source, declarator,
                               !known && (must_load || below(2)) ? " __attribute__((weak))" : "");
        if (below(known ? 2 : 6) == 0)
            uses = formatted(data       ? "%s + name%d"
                             : below(4) ? "%s + name%d()"
                                        : "%s + (long)&name%d",
                             uses, name);
    }
    return formatted("%s#include <unistd.h>\n__attribute__((used)) static long use(void) { return "
                     "getpid() + %s; }\n",
                     source, uses);
}

static const char *version_flag(int number)
{
    if (below(3))
        return "";
    const char *nodes[2] = {"", ""};
    for (int name = 0; name < NAMES; name++) {
        const unsigned node = below(3); /* the third leaves it unversioned */
        if (node < 2 && is_offered(1U << number, name))
            nodes[node] = formatted("%s name%d;", nodes[node], name);
    }
    const unsigned family = below(2);
    write_file(formatted("%d.map", number),
               formatted("V%u_1 {%s };\nV%u_2 {%s };\n", family, nodes[0], family, nodes[1]));
    return formatted(" -Wl,--version-script=%d.map", number);
}

static const char *build_command(int number, unsigned density)
{
    object *self = &set.objects[number];
    const bool is_host = number == set.libraries + set.plugins,
               is_plugin = number >= set.libraries && !is_host;
    *self = (object){.closure = 1U << number,
                     .path = is_plugin ? formatted("plugins/mca_coll_p%d.so", number)
                                       : formatted("lib/lib%d.so", number)};
    const char *flags = is_plugin ? "" : formatted(" -Wl,-soname,lib%d.so", number);
    for (int step = 0, start = (int)below(MOST_LIBRARIES); step < MOST_LIBRARIES && !is_host;
         step++) {
        const int other = (start + step) % MOST_LIBRARIES;
        if (other < number && other < set.libraries && below(5) < 2) {
            self->closure |= set.objects[other].closure;
            flags = formatted("%s %s", flags, set.objects[other].path);
        }
    }
    write_file(formatted("%d.c", number), source_of(self, density, set.tidy || is_host));
    flags = formatted("%s%s%s%s", flags, version_flag(number), below(6) ? "" : " -Wl,-Bsymbolic",
                      below(5) ? "" : " -Wl,--hash-style=sysv");
    /* An untidy set has a second directory with other builds, and objects with no search path. */
    const bool twin = !set.tidy && !is_plugin && below(3) == 0;
    if (set.tidy || below(5))
        flags = formatted("%s -Wl,-rpath,'%s$ORIGIN/../lib'%s", flags,
                          !set.tidy && below(3) == 0 ? "$ORIGIN/../twin:" : "",
                          below(2) ? " -Wl,--disable-new-dtags" : "");
    return formatted("shared_object %s %s <%d.c\n%s%s", self->path, flags, number,
                     twin ? formatted("mkdir -p twin; cp %s twin\n", self->path) : "",
                     is_host ? formatted("ln -s %s host\n", self->path) : "");
}

static void build_set(unsigned seed)
{
    state = seed * 0x9e3779b97f4a7c15ULL;
    set.tidy = below(4) != 0;
    set.libraries = 1 + (int)below(MOST_LIBRARIES);
    set.plugins = 2 + (below(3) == 0);
    set.count = set.libraries + set.plugins + (below(3) == 0);
    const unsigned density = 2 + below(5);
    const char *script = "";
    for (int i = 0; i < set.count; i++)
        script = formatted("%s%s", script, build_command(i, density));
    must("rm -rf plugins lib twin host\n" NAIVE "%s", script);
}

static int number_of(const char *path)
{
    for (int i = 0; i < set.count; i++)
        if (strcmp(file_name(set.objects[i].path), file_name(path)) == 0)
            return i;
    return -1;
}

static int name_of(const char *symbol)
{
    return strncmp(symbol, "name", 4) == 0 ? symbol[4] - '0' : -1;
}

static void learn_what_is_meant(void)
{
    must("[ ! -L host ] || mv host host.away");
    for (int i = 0; i < set.libraries + set.plugins; i++) {
        object *self = &set.objects[i];
        const truth alone = ask_loader("local", self->path);
        assert_int_equal(alone.refusals, 0);
        for (int name = 0; name < NAMES; name++)
            self->meant[name] = definer_of(alone, file_name(self->path), formatted("name%d", name));
    }
    must("[ ! -L host.away ] || mv host.away host");
}

/* A bit for each name that some reference loses: to a stranger, and to anyone. */
typedef struct losses {
    unsigned captured, misbound;
    unsigned overruled; /* a plugin overrides a library's weak name, which lands outside its tree */
} losses;

static bool is_overruled(int referrer, int name, int landed)
{
    for (const object *plugin = set.objects + set.libraries;
         plugin < set.objects + set.libraries + set.plugins; plugin++)
        if (plugin->closure >> referrer & 1 && !(plugin->closure >> landed & 1) &&
            is_offered(1U << (plugin - set.objects), name))
            return true;
    return false;
}

static void add_losses(truth real, losses *seen)
{
    for (size_t i = 0; i < real.count; i++) {
        const int name = name_of(real.bindings[i].symbol),
                  referrer = number_of(real.bindings[i].referrer);
        if (name < 0)
            continue;
        const object *self = &set.objects[referrer];
        const int meant = number_of(self->meant[name]),
                  landed = number_of(real.bindings[i].definer);
        if (meant < 0 || (meant == referrer && self->defines[name] == WEAK))
            seen->overruled |= (unsigned)is_overruled(referrer, name, landed) << name;
        if (meant < 0 || landed == meant || (meant == referrer && self->defines[name] == WEAK))
            continue;
        seen->misbound |= 1U << name;
        seen->captured |= (unsigned)!(self->closure >> landed & 1) << name;
    }
}

static losses try_every_order(const char *mode)
{
    static const char *const orders[] = {"012", "102", "021", "120", "201", "210"};
    losses seen = {0};
    for (int i = 0; i < (set.plugins == 2 ? 2 : 6); i++) {
        const char *files = "";
        for (int k = 0; k < set.plugins; k++)
            files = formatted("%s %s", files, set.objects[set.libraries + orders[i][k] - '0'].path);
        const truth real = assert_predicted(mode, files);
        refusals += (int)real.refusals;
        if (set.tidy)
            add_losses(real, &seen);
    }
    return seen;
}

static unsigned names_in(const char *list)
{
    unsigned names = 0;
    for (const char *at = list; (at = strstr(at, "name")); at++)
        names |= 1U << (unsigned)name_of(at) % NAMES;
    return names;
}

static void assert_reported(const char *mode, losses seen)
{
    const char *lists =
        must(NAIVE
             "subject --check plugins --json --mode %s | jq -j '[.findings[] | select(.severity != "
             "\"note\")]\n"
             "| [map(select(.rule | endswith(\"-capture\"))), map(select(.rule == \"shadowed\"))]\n"
             "| map([.[].symbols[].name] | join(\" \")) | join(\"|\")'",
             mode);
    const unsigned captured = names_in(formatted("%.*s", (int)strcspn(lists, "|"), lists));
    if ((captured & ~(seen.overruled & ~seen.captured)) != seen.captured ||
        (names_in(lists) & ~(seen.overruled & ~seen.misbound)) != seen.misbound)
        fail_msg("in %s mode the loader captures %#x and misbinds %#x, but:\n%s", mode,
                 seen.captured, seen.misbound,
                 sh(NAIVE "subject --check plugins --verbose --mode %s", mode).out);
    /* Whatever one finding says to avoid, that finding is then gone. */
    must(NAIVE "check() { subject --check plugins --json --mode %s \"$@\" | jq -r '.findings[] | "
               "select(.severity == \"error\")\n"
               "    | (.avoid | split(\" #\")[0]) + \" \" + .rule + \":\" + .symbols[0].name'; }\n"
               "check | while read -r avoid fault; do ! check $avoid | grep -x \".* $fault\" || "
               "exit 1; done",
         mode);
    with_capture += captured != 0;
    without_capture += captured == 0;
}

static unsigned setting(const char *variable, unsigned usual)
{
    const char *value = getenv(variable);
    return value ? (unsigned)strtoul(value, NULL, 10) : usual;
}

TEST(predictions_and_captures_equal_the_real_loaders)
{
    const unsigned first = setting("PROPERTY_FIRST", 1), count = setting("PROPERTY_COUNT", 16);
    for (unsigned seed = first; seed < first + count; seed++) {
        printf("seed %u\n", seed);
        fflush(stdout);
        build_set(seed);
        if (set.tidy)
            learn_what_is_meant();
        for (int global = 0; global < 2; global++) {
            const char *mode = global ? "global" : "local";
            const losses seen = try_every_order(mode);
            if (set.tidy)
                assert_reported(mode, seen);
        }
    }
    printf("%d checks with a capture, %d without; %d refusals\n", with_capture, without_capture,
           refusals);
    assert_true(count < 16 || (with_capture && without_capture && refusals));
}
