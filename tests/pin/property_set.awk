# Writes the sources of a random set of libraries and plugins, and prints the commands that build
# it. Every definition gives its object's number, and every constructor prints what its references
# give. The file "weak" lists definitions that are there to be overridden.

function below(bound) {
    state = state * 48271 % 2147483647
    return int(state / 256) % bound
}

function define(self, name, symbol, source,    kind, attribute) {
    kind = below(9)
    attribute = kind == 0 ? "weak" : kind == 1 ? "visibility(\"protected\")" : ""
    if (kind == 0)
        print file[self], symbol >"weak"
    if (name >= FUNCTIONS)
        printf "__attribute__((%s)) int %s = %d;\n", attribute, symbol, self >source
    else if (kind == 2)
        printf "static int real%d(void) { return %d; }\n" \
               "static int (*pick%d(void))(void) { return real%d; }\n" \
               "int %s(void) __attribute__((ifunc(\"pick%d\")));\n", name, self, name, name, symbol, name >source
    else
        printf "__attribute__((%s)) int %s(void) { return %d; }\n", attribute, symbol, self >source
    offers[self, name] = 1
}

function write_source(self,    source, name, symbol, uses, call) {
    source = self ".c"
    print "#include <stdio.h>" >source
    for (name = 0; name < NAMES; name++) {
        symbol = "name" name
        if (below(density) == 0)
            define(self, name, symbol, source)
        else if (offers[self, name])
            printf "extern int %s%s;\n", symbol, name < FUNCTIONS ? "(void)" : "" >source
        if (!offers[self, name] || !below(3))
            continue
        call = name >= FUNCTIONS ? symbol : below(4) ? symbol "()" : "(address = " symbol ")()"
        uses = uses sprintf("dprintf(1, \"%s %s %%d\\n\", %s);\n", file[self], symbol, call)
    }
    printf "__attribute__((constructor)) static void tell(void) {\n" \
           "int (*volatile address)(void);\n%s}\n", uses >source
    close(source)
}

function link_flags(self,    flags, step, start, other, name) {
    start = below(libraries)
    for (step = 0; step < libraries && self < libraries + plugins; step++) {
        other = (start + step) % libraries
        if (other >= self || below(5) >= 2)
            continue
        flags = flags " lib/" file[other]
        for (name = 0; name < NAMES; name++)
            offers[self, name] += offers[other, name]
    }
    if (!below(4)) {
        printf "V%d { global: name*; };\n", below(2) >(self ".map")
        flags = flags " -Wl,--version-script=" self ".map"
    }
    return flags (below(8) ? "" : " -Wl,-Bsymbolic") (below(5) ? "" : " -Wl,--hash-style=sysv") \
           (below(4) ? "" : " -Wl,--build-id=none")
}

BEGIN {
    NAMES = 6
    FUNCTIONS = 4
    state = seed * 7919 % 2147483646 + 1
    below(2)
    libraries = 1 + below(4)
    plugins = 2 + !below(3)
    count = libraries + plugins + !below(3)
    density = 2 + below(3)
    print "none" >"weak"
    for (self = 0; self < count; self++) {
        is_plugin = self >= libraries && self < libraries + plugins
        file[self] = is_plugin ? "mca_coll_p" self ".so" : self < libraries ? "lib" self ".so" : "libhost.so"
        flags = link_flags(self)
        write_source(self)
        print is_plugin ? "plugin p" self : "lib " file[self], flags, "\"$RPATH\" <" self ".c"
    }
    if (count > libraries + plugins)
        print "ln -s lib/libhost.so host"
}
