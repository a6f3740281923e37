# Reads the report of `abidiff --leaf-changes-only --no-added-syms`, and prints what would break a
# user's binary. That is everything but members added past the end of a struct that may grow.
/^$/ || / summary: / { next }
# A component's entry table grows with its type, which is reported by itself.
/^1 Changed variable:$/ || /^  \[C\] 'const mcaload_component / { next }
/^    type of variable changed:$/ || (/^    size of symbol changed from / && $8 > $6) { next }
/^'struct mcaload_[a-z_]+.*' changed:$/ {
    type = $2
    sub(/'$/, "", type)
    may_grow = type !~ /^mcaload_(error|reason|param)$/
    old_bits = -1
    inserting = 0
    next
}
may_grow && /^  type size changed from / && $7 > $5 { old_bits = $5; next }
may_grow && /^  type size hasn't changed$/ { next }
may_grow && /^  [0-9]+ data member insertions?:$/ { inserting = 1; next }
inserting && match($0, /', at offset [0-9]+/) {
    if (old_bits >= 0 && substr($0, RSTART + 13, RLENGTH - 13) + 0 >= old_bits)
        next
}
{
    inserting = 0
    print type ": " $0
}
