# Makes the plugins of which release 0.2 wrote the files beside this one. Never edit any of them.
# shellcheck shell=sh
for number in 1 2; do
    for name in $(seq 13); do
        echo "int step$name(void) { return $number; }"
    done >steps.c
    echo "int acme_p${number}_init(void) { return $(seq -s + -f 'step%g()' 13); }" | cat steps.c - |
        shared_object plugins/acme_p$number.so -Wl,--build-id=0x0123456789abcdef0$number
done
