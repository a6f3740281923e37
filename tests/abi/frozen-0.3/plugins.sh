# Makes the plugins of which release 0.3 wrote the files beside this one. Never edit any of them.
# shellcheck shell=sh
number=0
for name in first second skipped raised lowered kept; do
    number=$((number + 1))
    {
        [ $number -gt 2 ] || echo "int acme_step(void) { return $number; }"
        echo "int $name(void) { return $([ $number -gt 2 ] && echo 0 || echo "acme_step()"); }"
    } | shared_object plugins/$name.so -Wl,--build-id=0x0123456789abcdef0$number
done
