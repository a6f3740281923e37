# Finding the host, and how it opens its plugins, where no preset knows.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/check/prelude.sh"

clashing() { echo "int helper(void) { return $1; } int use(void) { return helper(); }"; }
opener() { printf '#include <dlfcn.h>\nvoid *open_plugin(char *path) { return dlopen(path, %s); }\n' "$1"; }
LOGS='void acme_log(void); void log_it(void) { acme_log(); }'

# executable FILE [FLAG...] makes a program that exports its names, from standard input.
executable() {
    file=$1
    shift
    mkdir -p "$(dirname "$file")"
    { cat && echo 'int main(void) { return 0; }'; } | $CC -rdynamic -xc - -xnone -o "$file" -Wl,--no-as-needed "$@" -ldl
}

# modules SOURCE [FLAG...] makes two plugins in lib/acme that clash under RTLD_GLOBAL.
modules() {
    source=$1
    shift
    for n in 1 2; do echo "$source $(clashing $n)" | shared_object lib/acme/m$n.so "$@"; done
}

# assumed STATUS [OPTION...] prints the first host, the evidence, the mode and whether that is a guess.
assumed() {
    wanted=$1
    shift
    expect "$wanted" mcaload --check lib/acme --json "$@"
    query '[(.hosts[0] // "" | sub(".*/"; "")), .host_assumed, .mode, .mode_guessed] | map(tostring) | join(" ")'
}

test_the_program_that_defines_their_names_is_the_host_and_its_flags_decide() {
    modules "$LOGS"
    echo "$(opener RTLD_LAZY) void acme_log(void) {}" | executable sbin/server
    expect 0 mcaload --check lib/acme
    has "${out%%"$NL"*}" 'opened RTLD_LOCAL|RTLD_LAZY' 'host server (assumed: it supplies 1 name' 'flags read from server'
    has "$out" "host     $PWD/sbin/server"
    echo "$(opener 'RTLD_NOW | RTLD_GLOBAL') void acme_log(void) {}" | executable sbin/server
    equal "$(assumed 1)" 'server defines-names global false'
    equal "$(assumed 0 --mode local)" 'server defines-names local false'
    equal "$(assumed 1 --host none)" ' null global false'
}

test_flags_that_are_not_constant_make_a_clash_a_warning() {
    modules "$LOGS"
    echo "int flags;$NL$(opener flags) void acme_log(void) {}" | executable sbin/server
    equal "$(assumed 0)" 'server defines-names global true'
    equal "$(assumed 1 --host sbin/server)" 'server null global false'
    expect 0 mcaload --check lib/acme --json
    equal "$(query '.findings[0] | [.severity, .rule]')" '["warning","sibling-capture"]'
}

test_a_host_that_supplies_nothing_is_known_by_other_signs() {
    modules 'int acme_descriptor;'
    equal "$(assumed 0)" ' null global true'
    opener RTLD_NOW | executable bin/stranger
    equal "$(assumed 0)" ' null global true'
    opener RTLD_NOW | executable bin/acmed
    equal "$(assumed 0)" ' null global true'
    echo "$(opener RTLD_NOW) char *place = \"$PWD/lib/acme\";" | executable bin/viewer
    equal "$(assumed 0)" 'viewer names-directory local false'
    opener RTLD_NOW | lib libacme.so.1 -ldl
    modules '' lib/libacme.so.1 '-Wl,-rpath,$ORIGIN/..'
    equal "$(assumed 0)" 'libacme.so.1 linked local false'
}

test_a_mere_library_that_a_plugin_forgot_is_not_taken_for_its_host() {
    echo "$LOGS" | shared_object lib/acme/m.so
    echo 'void acme_log(void) {}' | lib libsyslog.so.1
    equal "$(assumed 0)" ' null global true'
    has "$(mcaload --check lib/acme)" '[no-host]'
}

test_a_host_that_cannot_start_is_not_assumed_and_the_report_says_why() {
    modules "$LOGS"
    echo | lib libgone.so.1
    echo 'void acme_log(void) {}' | executable sbin/acmed lib/libgone.so.1
    expect 0 mcaload --check lib/acme
    has "$out" 'no host given' 'looks like the host, but cannot' libgone.so.1
}

suite() {
    echo "$(opener RTLD_NOW) void route(void) {}" | executable sbin/acme-route
    echo "$(opener RTLD_NOW) void peer(void) {} int send_packet(void) { return 1; }" | executable sbin/acme-peer
    echo 'void route(void); int send_packet(void) { return 2; } int f(void) { route(); return send_packet(); }' |
        shared_object lib/acme/route_irdp.so
    echo 'void peer(void); void g(void) { peer(); }' | shared_object lib/acme/peer_snmp.so
}

test_a_program_captures_nothing_of_a_plugin_that_is_for_another() {
    suite
    expect 0 mcaload --check lib/acme --strict
    has "$out" acme-route acme-peer
    echo 'int send_packet(void) { return 3; } void route(void) {}' | executable sbin/acme-route
    expect 1 mcaload --check lib/acme
    has "$out" '[host-capture]'
}

test_a_plugin_for_another_program_of_the_package_is_a_warning() {
    suite
    expect 0 mcaload --check lib/acme --host sbin/acme-route
    has "$out" 'warning: peer_snmp.so uses symbols of acme-peer' "check again with --host $PWD/sbin/acme-peer"
    cp sbin/acme-route stranger
    expect 1 mcaload --check lib/acme --host ./stranger
    mv sbin/acme-peer sbin/chat
    expect 1 mcaload --check lib/acme --host sbin/acme-route
    echo 'int nick, topic, channel;' | executable sbin/chat
    echo 'extern int nick, topic, channel; int *all[] = {&nick, &topic, &channel};' | shared_object lib/acme/peer_snmp.so
    expect 0 mcaload --check lib/acme --host sbin/acme-route
}

test_a_file_without_the_entry_point_may_be_no_plugin() {
    echo "$(opener RTLD_NOW) char *entry = \"create_server\";" | executable bin/acmed
    echo 'int create_server;' | shared_object lib/acme/a.so
    cp lib/acme/a.so lib/acme/b.so
    cp lib/acme/a.so lib/acme/c.so
    echo "$LOGS" | shared_object lib/acme/tcl.so
    expect 0 mcaload --check lib/acme --host bin/acmed
    has "$out" 'it lacks create_server'
    echo "int create_server; $LOGS" | shared_object lib/acme/tcl.so
    expect 1 mcaload --check lib/acme --host bin/acmed
}

test_providers_may_be_below_or_above_the_directory() {
    opener 'RTLD_LAZY | RTLD_GLOBAL' | executable bin/acmed
    echo 'void draw(void) {}' | shared_object lib/acme/drivers/net/socket.so
    echo 'void blit(void) {}' | shared_object lib/acme/libshadow.so
    echo 'void draw(void), blit(void); void f(void) { draw(); blit(); }' |
        shared_object lib/acme/drivers/video.so
    expect 0 mcaload --check lib/acme/drivers --host bin/acmed --json
    equal "$(query '[.parts[0] | .judged, (.providers | length)]')" '[1,2]'
    equal "$(query '[.findings[] | select(.severity == "warning") | .rule] | unique')" '["needs-sibling"]'
}

test_a_local_host_may_open_global_the_plugins_that_others_extend() {
    echo 'void acme_log(void) {}' | shared_object lib/acme/base.so
    echo "$LOGS" | shared_object lib/acme/more.so
    opener RTLD_NOW | executable bin/acmed
    expect 1 mcaload --check lib/acme --host bin/acmed --mode local
    echo "int asks;$NL$(opener 'RTLD_NOW | (asks ? RTLD_GLOBAL : 0)')" | executable bin/acmed
    expect 0 mcaload --check lib/acme --host bin/acmed --mode local
    has "$out" 'warning: more.so extends base.so'
}
