# Instructions of aarch64 and ppc64le that the compiled fixtures do not reach, or not for certain.
# shellcheck shell=sh disable=SC2154
# shellcheck source=tests/disasm/architectures.sh
. "$SOURCE_DIR/tests/disasm/architectures.sh"

# assemble FILE SECOND CODE [DATA] makes a library whose function `f` is CODE. DATA is read-only.
assemble() {
    cat >f.s <<END
    .set SECOND, $2
    $preamble
    .text
    .globl f
    .type f, %function
f:  .cfi_startproc
    $prologue
    $3
    .cfi_endproc
    .size f, . - f
    .section .rodata
    .balign 16
    ${4:-}
    .section .note.GNU-stack, "", %progbits
END
    build "$1" f.s
}

aarch64() {
    target aarch64
    preamble='' prologue='' call='bl dlopen; ret'
}

ppc64le() {
    target powerpc64le
    preamble='.abiversion 2; .machine power9' call='bl dlopen; nop; blr'
    prologue='addis 2, 12, .TOC.-f@ha; addi 2, 2, .TOC.-f@l; .localentry f, .-f'
}

# passes FLAGS CODE: after CODE, dlopen is found to get those flags; "?" stands for any other.
passes() {
    assemble a.so 0 "$2; $call"
    expect 0 "$ASK" dlopen a.so
    equal "$2:$(echo "$out" | sed -n 's/^0x[0-9a-f]* [^ ]*//p')" "$2: $1"
}

# judged VERDICT CODE [DATA]: the verdict on `f`, built with SECOND as 0 and as 1.
judged() {
    assemble a.so 0 "$2" "${3:-}"
    assemble b.so 1 "$2" "${3:-}"
    expect 0 "$ASK" twins a.so b.so f
    has "$2: $out" ": f $1"
}

test_aarch64_arithmetic_is_followed() {
    aarch64
    passes 0x102 'mov w2, 2; orr w1, w2, 0x100'
    passes 0x101 'mov w2, 0x103; eor w1, w2, 2'
    passes 0x2 'mov w2, 0x102; and w1, w2, 3'
    passes 0x100 'mov w2, 1; lsl w1, w2, 8'
    passes 0x101 'mov w2, 0x102; sub w1, w2, 1'
    passes 0x1002 'mov w2, 2; add w1, w2, 1, lsl 12'
    passes '?' 'mov w1, 1; mov w2, 1; add w1, w1, w2, lsl 8'
    passes '?' 'mov w1, 2; mul w1, w1, w3'
}

test_aarch64_choices_give_both_values() {
    aarch64
    passes '0x1 0x102' 'mov w2, 1; mov w3, 0x102; cmp w4, 0; csel w1, w2, w3, eq'
    passes '0x1 0x102' 'mov w2, 0x102; cmp w4, 0; csinc w1, w2, wzr, eq'
    passes '0x1 0x2' 'cmp w4, 0; cset w1, eq; add w1, w1, 1'
    passes '0 0x100' 'cmp w4, 0; csetm w1, eq; and w1, w1, 0x100'
    passes '0x1 0x2' 'mov w1, 1; tbz w4, 3, 1f; mov w1, 2; 1: nop'
    passes 0x2 'mov w1, 2; cmp w1, 0; tst w1, 1; ccmp w1, 0, 0, ne; hint 34'
}

test_aarch64_loads_and_stores_keep_or_lose_a_value() {
    aarch64
    passes 0x102 'mov x2, 1; mov x3, 0x102; stp x2, x3, [sp, 16]; ldr x1, [sp, 24]'
    passes '?' 'mov w2, 2; str w2, [sp, 16]; strb w3, [sp, 17]; ldr w1, [sp, 16]'
    passes '?' 'mov w1, 2; stxr w1, w2, [x3]'
    passes '?' 'mov x1, 2; ldr x2, [x1], 8'
}

test_aarch64_a_literal_is_compared_by_its_value() {
    aarch64
    judged same 'ldr x0, value; ret' '.skip 16 * SECOND; value: .quad 7'
    judged different 'ldr x0, value; ret' 'value: .quad 7 + SECOND'
}

test_aarch64_a_table_that_is_walked_down_is_not_overlooked() {
    aarch64
    judged unknown 'adrp x1, end; add x1, x1, :lo12:end; 1: ldr x0, [x1], -8; cbnz x0, 1b; ret' \
        '.quad 0, 5 + SECOND, 6, 7; end: .quad 8'
}

test_aarch64_a_word_that_capstone_does_not_know_is_compared_unless_it_may_branch() {
    aarch64
    judged same '.inst 0x03ffffff; ret'
    judged different '.inst 0x03fffffe + SECOND; ret'
    judged 'unknown: Capstone does not know' '.inst 0xd7ffffff; ret'
}

test_ppc64le_arithmetic_is_followed() {
    ppc64le
    passes 0x102 'li 5, 2; ori 4, 5, 0x100'
    passes 0x10002 'li 5, 2; oris 4, 5, 1'
    passes 0x10001 'lis 5, 1; addi 4, 5, 1'
    passes 0x101 'li 5, 0x102; addi 4, 5, -1'
    passes 0x2 'li 5, 0x102; andi. 4, 5, 3'
    passes 0x100 'li 5, 1; slwi 4, 5, 8'
    passes 0x102 'li 5, 2; li 6, 0x100; or 7, 5, 6; extsw 4, 7'
    passes '?' 'li 4, 2; mullw 4, 4, 5'
}

test_ppc64le_choices_give_both_values() {
    ppc64le
    passes '0x1 0x102' 'li 5, 1; li 6, 0x102; cmpdi 7, 0; isel 4, 5, 6, 2'
    passes '0x1 0x2' 'li 4, 1; cmpdi 7, 0; beq+ 1f; li 4, 2; 1: nop'
    passes 0x2 'li 4, 2; cmpdi 4, 0; beqlr; mtlr 4; ori 2, 2, 0'
    passes 0x2 'li 4, 2; cmpdi 7, 0; beq 1f; li 4, 1; trap; 1: nop'
}

test_ppc64le_loads_and_stores_keep_or_lose_a_value() {
    ppc64le
    passes 0x102 'li 5, 0x102; stw 5, 40(1); lwz 4, 40(1)'
    passes '?' 'li 5, 2; stw 5, 40(1); stb 6, 41(1); lwz 4, 40(1)'
    passes '?' 'li 5, 2; stw 5, 40(1); li 6, 40; stvebx 0, 1, 6; lwz 4, 40(1)'
    passes '?' 'li 4, 2; ldu 5, 8(4)'
}

test_ppc64le_a_constant_is_compared_by_its_value() {
    ppc64le
    load='addis 9, 2, value@toc@ha; ld 3, value@toc@l(9); blr'
    judged same "$load" '.skip 0x20000 * SECOND; value: .quad 7'
    judged different "$load" 'value: .quad 7 + SECOND'
}

test_ppc64le_a_word_that_capstone_does_not_know_is_compared_unless_it_may_hold_an_address() {
    ppc64le
    judged same '.long 0x7c0007fa; blr'
    judged different '.long 0x7c0007fa + (SECOND << 21); blr'
    judged 'unknown: Capstone does not know' '.long 0x18000000; blr'
}
