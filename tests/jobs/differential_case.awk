# Prints one case of differential_test.sh, as commands of that script: awk -v seed=N -f THIS.
#
# Files are numbered: the start-up libraries from 0, then the plugins, then the TLS of the programs.
# No expression draws twice unless && || or ?: orders the draws, since awks differ in the order of
# operands. For the same reason nothing uses rand() or "for (x in y)".

# The product stays below 2^53, so it is exact.
function pick(count) {
    seed = seed * 48271 % 2147483647
    return int(seed / 16) % count
}

function chance(percent) { return pick(100) < percent }

function between(low, high) { return low + pick(high - low + 1) }

function one_of(list,    words, count) {
    count = split(list, words, " ")
    return words[1 + pick(count)]
}

# A modest case stays within what ld.so reserves anyway, where a fault is not a failure to start.
function random_size(is_plugin,    kind) {
    kind = pick(modest && !is_plugin ? 50 : 100)
    if (kind < 10) return 1
    if (kind < 50) return between(2, 64)
    if (kind < 80) return between(65, 900)
    if (kind < 93) return between(901, 9000)
    return between(9001, 400000)
}

function random_alignment() {
    return modest || chance(75) ? one_of("1 2 4 8 16 32 64") : one_of("128 256 512 1024 2048 4096")
}

function binding_flag() { return " -Wl,-z," one_of("lazy now") }

# Gives the flags with which a file uses the variable of one of the first `count`, if it does.
function borrowing(count,    lender) {
    if (!count || chance(65)) return ""
    lender = pick(count)
    if (!exported[lender]) return ""
    lent[lender] = 1
    return " -DLENDER=" lender " -DLENDER_MODEL='\"" \
        one_of("initial-exec initial-exec global-dynamic") "\"' lib" lender ".so"
}

function variable_flags(number, model, is_plugin,    flags) {
    flags = " -DNUMBER=" number " -DMODEL='\"" model "\"' -DSIZE=" random_size(is_plugin)
    flags = flags " -DALIGNMENT=" random_alignment()
    exported[number] = model != "local-dynamic" && chance(80)
    if (!exported[number]) flags = flags " -DPRIVATE"
    if (chance(50)) flags = flags " -DINITIALISED"
    if (chance(25)) flags = flags " -DRELOCATED"
    if (chance(25)) flags = flags " -DCONSTRUCTED"
    return flags
}

function print_library(number,    model, flags) {
    model = one_of("global-dynamic global-dynamic local-dynamic initial-exec")
    flags = variable_flags(number, model, number >= libraries)
    if (chance(30)) flags = flags " $DESCRIPTORS"
    flags = flags binding_flag()
    print "build_library " number flags borrowing(number)
}

function print_program(name, number, share,    flags, i) {
    flags = " " one_of("-pie -pie -no-pie")
    flags = flags binding_flag()
    if (chance(60)) {
        flags = flags " \"$PARTS/module.c\"" variable_flags(number, "local-exec", 0)
        flags = flags borrowing(libraries)
    }
    if (heap == "linked") flags = flags " libheap.so"
    for (i = 0; i < libraries; i++)
        if (!preloaded[i] && chance(share)) flags = flags " lib" i ".so"
    print "build_program " name flags
}

# The pins lead where the references go anyway.
function print_pins(    number) {
    number = pick(libraries + plugins)
    print "write_pins lib" number ".so own_" number \
        (exported[number] && !lent[number] ? " variable_" number : "")
}

function random_tunables(    kind) {
    kind = pick(4)
    if (kind == 0) return "glibc.malloc.arena_max=2"
    # ld.so refuses to start if these and the auditors make over 16, before any auditor is loaded.
    if (kind == 1) return "glibc.rtld.nns=" between(1, 14)
    if (kind == 2) return "glibc.pthread.rseq=0:glibc.malloc.perturb=90"
    return "glibc.rtld.optional_static_tls=" one_of("0 100 2000 20000")
}

function print_settings(    preload, settings, i) {
    preload = heap == "preloaded" ? ":./libheap.so" : ""
    for (i = 0; i < libraries; i++)
        if (preloaded[i]) preload = preload ":./lib" i ".so"
    settings = preload == "" ? "" : "LD_PRELOAD=" substr(preload, 2)
    if (chance(30)) settings = settings " GLIBC_TUNABLES=" random_tunables()
    print "settings='" settings "'"
    print "loader=" (chance(20) ? "$(interpreter first)" : "")
}

function add(step) { steps = steps " " step }

function add_look() { add(one_of("main main thread resident handler fork thread-fork")) }

function toggle(number) {
    add((is_open[number] ? "close" : one_of("open-now open-lazy open-global")) "=" number)
    is_open[number] = !is_open[number]
}

function add_random_step(    kind) {
    kind = pick(100)
    if (kind < 45) toggle(libraries + pick(plugins))
    else if (kind < 80) add_look()
    else if (kind < 92) add(one_of("identity processors broadcast"))
    else if (kind < 95) add("plugin-room=" one_of("1 16 64 128 4096"))
    else if (kind < 97) add("tunables=" random_tunables())
    else add("spawn=./second")
}

# The steps of one program, from its start to just before its end or its exec.
function add_life(    i) {
    for (i = libraries; i < libraries + plugins; i++) is_open[i] = 0
    if (chance(70)) add_look()
    add("plugin-room=1 smallest-stack stack-left")
    if (crowded)
        for (i = libraries; i < libraries + plugins; i++) {
            toggle(i)
            if (chance(20)) add_look()
        }
    for (i = between(6, 20); i > 0; i--) add_random_step()
    add("main thread identity processors broadcast inherited plugin-room=8")
    if (chance(40)) {
        add("leave")
        toggle(libraries + pick(plugins))
        add_look()
        add("broadcast")
    }
}

function print_steps(    i, ending) {
    add_life()
    for (i = pick(3); i > 0; i--) {
        add("exec=./" one_of("first second"))
        add_life()
    }
    ending = one_of("exit=0 exit=0 exit=0 exit=1 exit=7 _exit=0 _exit=3 signal=6 signal=9 signal=15")
    print "steps='" substr(steps, 2) " " ending "'"
}

BEGIN {
    # Neighbouring seeds start with similar draws.
    seed = seed % 2147483646 + 1
    for (n = 0; n < 5; n++) pick(2)

    # A thread's first table of TLS blocks has 14 spare entries, and a crowded case outgrows it.
    crowded = chance(25)
    modest = chance(35)
    libraries = crowded ? between(13, 21) : pick(7)
    plugins = crowded ? between(15, 22) : between(1, 6)
    for (n = 0; n < libraries + plugins; n++) print_library(n)
    for (n = 0; n < libraries; n++) preloaded[n] = chance(10)

    heap = one_of("absent linked linked preloaded")
    if (heap != "absent")
        print "build_heap" (chance(50) ? " -DMODEL='\"" one_of("initial-exec global-dynamic") "\"'" : "")
    print_program("first", libraries + plugins, 100)
    print_program("second", libraries + plugins + 1, 50)
    print_pins()
    print_settings()
    print_steps()
}
