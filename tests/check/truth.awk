# Reads the log of a traced naive host; see truth.sh. A dlopen's relocation ends where its first
# constructor starts, and it added the objects whose constructors it calls.

# Under qemu the loader names files as they are inside the sysroot.
function real(path,    command) {
    if (!(path in resolved)) {
        command = "realpath -m '" path "'"
        if (sysroot != "" && path ~ /^\//)
            command = "realpath -qe '" sysroot path "' || " command
        command | getline resolved[path]
        close(command)
    }
    return resolved[path]
}

function end_step(    i, path) {
    for (i = 0; i < count && !failed; i++)
        if (referrers[i] in added) {
            print rows[i]
            relocated[referrers[i]]
        }
    for (path in added)
        if (!failed && !(path in relocated) && index(path, here) != 1)
            print path >>"nested.paths"
    refusals += failed
    count = failed = constructing = 0
    split("", added)
    split("", relocated)
}

/^@open / { end_step(); opened = 1 }
!opened { next }
/^@fail / { failed = 1 }
$2 == "calling" && $3 == "init:" { added[real($4)]; constructing = 1 }
$2 == "binding" && $5 == "[0]" && $8 == "[0]:" && !constructing {
    referrers[count] = real($4)
    version = NF > 11 ? substr($12, 2, length($12) - 2) : "-"
    rows[count++] = real($4) "\t" substr($11, 2, length($11) - 2) "\t" version "\t" real($7)
}
END { print refusals + 0 >"real.refusals" }
