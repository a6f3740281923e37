# Reads the files weak, meant, pins and outcomes; a line of the last has a reference and what it
# reached without pins, and then the same with them. Prints how many were cured, and how many left.

function complain(words) {
    print words >"/dev/stderr"
    failed = 1
}

FILENAME == "weak" { weak[$1 " " $2] = 1 }
# A library's weak variable (name4 or name5) that plugins override cannot be pinned, and mcaload has
# said so. Its other users must then stay with it.
FILENAME == "weak" && refused && $1 ~ /^lib/ && $2 ~ /[45]$/ { undivided[$2] = 1 }
FILENAME == "meant" { meant[$1 " " $2] = $3 }
FILENAME == "pins" && $1 == "pin" { sub(/@.*/, "", $3); pinned[$2 " " $3] = has_pins[$3] = 1 }

FILENAME == "outcomes" {
    reference = $1 " " $2
    if (reference != $4 " " $5)
        complain("other references were made under pins: " $0)
    # A variable's users stay together with those that are pinned.
    shares = $2 ~ /[45]$/ && $2 in has_pins && reference in meant && $6 == meant[reference]
    if (!(reference in pinned) && $3 != $6 && !shares)
        complain(reference " has no pin, and moved from " $3 " to " $6)
    excused = !(reference in pinned) && (reference in weak || $2 in undivided)
    if (reference in meant && $6 != meant[reference] && !excused)
        complain(reference " reached " $6 " and not " meant[reference])
    if (reference in pinned && $3 != $6)
        needed[reference] = ++cured
    left += !(reference in pinned)
}

END {
    for (reference in pinned)
        if (!(reference in needed))
            complain(reference " has a pin that no order needs")
    print cured + 0, left + 0
    exit failed
}
