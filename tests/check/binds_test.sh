# --bind and --env describe a container. Each verdict is held to a real run under bubblewrap, where
# the kernel allows one.
# shellcheck shell=sh disable=SC2016
. "$SOURCE_DIR/tests/support/assertions.sh"

# library FILE SOURCE [FLAG...]
library() {
    _file=$1 _source=$2
    shift 2
    echo "$_source" | shared_object "$_file" -Wl,-soname,"${_file##*/}" "$@"
}

# An image with the C library, and /bin/app, which calls f in libv.so.1 and has that RUNPATH.
image() {
    mkdir -p root/bin root/proc
    ldd /bin/true | grep -o '/[^ ]*' | xargs cp -L --parents -t root
    LIBC=$(ldd /bin/true | grep -o '/[^ ]*/libc.so.6')
    [ -e site/libv.so.1 ] || library site/libv.so.1 'int f(void) { return 0; }'
    echo 'int f(void); int main(void) { return f(); }' |
        $CC -x c - -x none -o root/bin/app site/libv.so.1 -Wl,--enable-new-dtags,-rpath,"$1",--allow-shlib-undefined
}

# really OPTION... runs /bin/app in a copy of the image, with each --bind=SOURCE:TARGET and --env=NAME=VALUE.
really() {
    rm -rf copy && cp -a root copy
    for _option; do
        shift
        _value=${_option#*=}
        case $_option in
        --bind=*) set -- "$@" --bind "${_value%%:*}" "${_value#*:}" ;;
        *) set -- "$@" --setenv "${_value%%=*}" "${_value#*=}" ;;
        esac
    done
    bwrap --unshare-user --bind copy / --ro-bind /proc /proc "$@" /bin/app 2>/dev/null
}

# verdict passes|fails OPTION... leaves the report in $out.
verdict() {
    _verdict=$1
    shift
    if [ "$_verdict" = passes ]; then status=0; else status=1; fi
    expect $status mcaload --check /bin/app --sysroot root "$@"
    bwrap --unshare-user --dev-bind / / true 2>/dev/null || return 0
    if really "$@"; then equal "$_verdict" passes; else equal "$_verdict" fails; fi
}

# advised OPTION... prints what the report adds to those options.
advised() {
    need jq
    { mcaload --check /bin/app --sysroot root --json "$@" || :; } |
        jq -r '.findings[0] | "--bind=\(.binds[])", "--env=\(.variables[])"'
}

test_a_host_that_cannot_start_gets_the_list_of_binds() {
    library site/libdep.so.1 ''
    library site/libv.so.1 'int f(void) { return 0; }' site/libdep.so.1 "-Wl,-rpath,$PWD/site"
    image /lib
    echo | shared_object root/plugins/a.so
    expect 2 mcaload --check /plugins --host /bin/app --sysroot root --bind site/libv.so.1:/lib/libv.so.1
    has "$out" '[missing-bind]' "--bind=$PWD/site/libdep.so.1:" 'NOT EVERYTHING WAS JUDGED'
}

test_a_file_or_a_directory_is_bound_where_the_image_has_nothing() {
    image /opt/site/lib
    verdict fails
    verdict passes --bind=site:/opt/site/lib
    verdict passes --bind=site/libv.so.1:/opt/site/lib/libv.so.1
    expect 0 mcaload --check /bin/app --sysroot root --bind site:/opt/../opt/./site/lib/
}

test_a_later_bind_lies_on_an_earlier_one_or_hides_it() {
    image /opt/lib
    mkdir -p outer/lib
    verdict passes --bind=outer:/opt --bind=site:/opt/lib
    verdict fails --bind=site:/opt/lib --bind=outer:/opt
}

test_a_target_behind_a_link_lands_where_the_link_leads() {
    image /real/lib
    mkdir root/real
    ln -s real root/opt
    verdict passes --bind=site:/opt/lib
}

test_links_and_origins_in_a_bound_directory_are_the_containers() {
    library deep/libw.so.1 'int w;'
    library site/libv.so.1 'int f(void) { return 0; }' deep/libw.so.1 '-Wl,-rpath,$ORIGIN/../deep'
    image /opt/lib
    verdict fails --bind=site:/opt/lib
    verdict passes --bind=site:/opt/lib --bind=deep:/opt/deep
    mkdir links
    ln -s "$PWD/site/libv.so.1" links
    verdict fails --bind=links:/opt/lib --bind=deep:/opt/deep
    verdict passes --bind=links:/opt/lib --bind=deep:/opt/deep "--bind=site:$PWD/site"
}

test_a_listing_shows_mount_points() {
    image /opt
    mkdir root/plugins
    for name in root/plugins/own one more/two; do echo 'int p;' | shared_object $name.so; done
    expect 0 mcaload --check /plugins --recursive --sysroot root --bind one.so:/plugins/bound.so,more:/plugins/a/b:ro --json
    has "$out" /plugins/own.so /plugins/bound.so /plugins/a/b/two.so
    expect 0 mcaload --check /made --sysroot root --bind one.so:/made/bound.so --json
    has "$out" /made/bound.so
    expect 0 mcaload --check more --sysroot root --bind more:/opt/more --json
    has "$out" root/opt/more/two.so
}

test_a_bind_is_spelt_as_apptainer_spells_it() {
    image "$PWD/site"
    cp -r site 'a:b,c'
    for bind in site "$PWD/site" site::ro "/etc,site:$PWD/site:rw" "a\\:b\\,c:$PWD/site"; do
        expect 0 mcaload --check /bin/app --sysroot root --bind "$bind"
    done
    expect 1 mcaload --check "$PWD/root/bin/app" --bind "root/proc:$PWD/site"
}

test_bad_binds_and_variables_are_refused_with_the_cause() {
    image /opt
    set -- mcaload --check /bin/app --sysroot root
    refuses 'absent: No such file' "$@" --bind absent:/opt
    refuses 'not an absolute path' "$@" --bind site:opt
    for bind in site:/opt:fast site:/opt:ro:more 'site,' :/opt; do refuses 'write SOURCE, SOURCE:TARGET' "$@" --bind "$bind"; done
    refuses 'give the image with --sysroot' "$@" --bind site:/bin/..
    refuses 'site is a directory and /bin/app is not' "$@" --bind site:/bin/app
    refuses '/bin is a directory and site/libv.so.1 is not' "$@" --bind site/libv.so.1:/bin
    refuses 'nothing can be mounted at /bin/app/x' "$@" --bind site:/bin/app/x
    refuses 'takes NAME=VALUE' "$@" --env LD_PRELOAD
    refuses 'leave out --env' mcaload --check site --probe --env A=b
}

test_ld_sos_variables_and_files_are_the_containers() {
    image /nowhere
    verdict passes --bind=site:/opt --env=LD_LIBRARY_PATH=/wrong --env=LD_LIBRARY_PATH=/opt
    verdict passes --bind=site:/opt --env=LD_PRELOAD=/opt/libv.so.1
    verdict fails "--env=LD_LIBRARY_PATH=$PWD/site"
    expect 1 env LD_LIBRARY_PATH=/opt mcaload --check /bin/app --sysroot root --bind site:/opt --env LD_LIBRARY_PATH=
    echo /opt/libv.so.1 >preload
    verdict passes --bind=site:/opt --bind=preload:/etc/ld.so.preload
    expect 0 mcaload --check root/bin/app --env "LD_LIBRARY_PATH=$PWD/site"
}

test_a_hosts_variables_are_the_containers() {
    image /opt
    mkdir -p root/usr/lib/openmpi root/conf conf
    for name in a b; do echo "int $name;" | shared_object root/usr/lib/openmpi/mca_coll_$name.so; done
    set -- mcaload --check /usr/lib/openmpi --preset openmpi --sysroot root --bind site:/opt
    expect 0 env OMPI_MCA_coll=^a "$@" --env OMPI_MCA_coll=^b --env PATH=/sbin:/bin --host app
    has "$out" 'excluded coll: b' root/bin/app
    echo 'coll = ^a' >conf/openmpi-mca-params.conf
    expect 0 "$@" --env "OPAL_SYSCONFDIR=$PWD/conf"
    lacks "$out" excluded
    expect 0 "$@" --env OPAL_SYSCONFDIR=/conf --bind conf:/conf
    has "$out" 'excluded coll: a'
}

# shellcheck disable=SC2046
test_the_whole_list_of_binds_makes_the_program_start() {
    library far/libx.so.1 'int x;'
    library 'deep/libw.so.1' 'int w;' far/libx.so.1
    library site/libv.so.1 'int f(void) { return 0; }' deep/libw.so.1 -Wl,--disable-new-dtags \
        '-Wl,-rpath,$ORIGIN/../deep:$ORIGIN/../far'
    image /opt/lib
    verdict fails --bind=site:/opt/lib
    has "$out" '[missing-bind]' "--bind=$PWD/deep/libw.so.1:" "--bind=$PWD/far/libx.so.1:" '1 error, 0 warnings'
    verdict passes --bind=site:/opt/lib $(advised --bind=site:/opt/lib)
    verdict fails --bind=site:/opt/lib $(advised --bind=site:/opt/lib | head -n 1)
    rm far/libx.so.1
    verdict fails --bind=site:/opt/lib
    has "$out" 'libw.so.1 needs libx.so.1, and no bind can supply it' 'not enough'
}

# shellcheck disable=SC2046
test_a_library_that_is_bound_out_of_the_search_gets_a_variable() {
    image /nowhere
    equal "$(advised --bind=site:/host)" --env=LD_LIBRARY_PATH=/host
    verdict passes --bind=site:/host $(advised --bind=site:/host)
    cp "$LIBC" site
    lacks "$(advised --bind=site:/host)" LD_LIBRARY_PATH
    verdict passes --bind=site:/host $(advised --bind=site:/host)
}

# shellcheck disable=SC2046
test_what_a_bound_link_leads_to_must_be_bound_too() {
    image /opt
    mkdir links
    ln -s ../site/libv.so.1 links
    verdict fails --bind=links:/opt
    verdict passes --bind=links:/opt $(advised --bind=links:/opt)
}

# shellcheck disable=SC2046
test_a_whole_image_gets_one_list() {
    library far/libx.so.1 'int x;'
    library far/liby.so.1 'int y;'
    library site/libv.so.1 'int f(void) { return 0; }' far/libx.so.1 '-Wl,-rpath,$ORIGIN/../far'
    library site/libu.so.1 'int u;' far/liby.so.1 '-Wl,-rpath,$ORIGIN/../far'
    image /usr/lib/site
    set -- mcaload --check / --sysroot root --bind=site:/usr/lib/site
    expect 1 "$@"
    has "$out" "--bind=$PWD/far/libx.so.1:" "--bind=$PWD/far/liby.so.1:" '1 error'
    expect 0 "$@" $(echo "$out" | grep -o -- '--bind=.*')
    expect 0 "$@" --external 'lib[xy].so.*'
}

test_a_name_in_the_advice_stays_text() {
    library "it's:a,b/libw.so.1" 'int w;'
    library site/libv.so.1 'int f(void) { return 0; }' "it's:a,b/libw.so.1" '-Wl,-rpath,$ORIGIN/../link'
    ln -s "it's:a,b" link
    image /opt
    verdict fails --bind=site:/opt
    eval "expect 0 mcaload --check /bin/app --sysroot root --bind site:/opt $(echo "$out" | sed -n 's/^  add  *//p')"
}

test_no_part_of_glibc_is_advised() {
    library site/libv.so.1 'int f(void) { return 0; }' -lm
    image /opt
    verdict fails --bind=site:/opt
    has "$out" 'libm.so.6' '[missing-library]'
    lacks "$out" --bind
}

test_a_library_that_needs_a_newer_glibc_is_told_so() {
    echo 'GLIBC_2.99 { future; };' >versions
    library next/libc.so.6 'int future(void) { return 0; }' -nostdlib -Wl,--version-script=versions
    library site/libv.so.1 'int future(void); int f(void) { return future(); }' -nostdlib next/libc.so.6 '-Wl,-rpath,$ORIGIN/../next'
    image /opt
    library root/opt/libv.so.1 'int f(void) { return 0; }'
    verdict fails --bind=site:/opt
    has "$out" 'libv.so.1 needs a newer glibc than the image has [old-image]' GLIBC_2.99 '1 error, 0 warnings, 0 notes' \
        "hides the image's /opt/libv.so.1"
    lacks "$out" --bind=
}

# shellcheck disable=SC2046
test_an_older_library_of_the_image_is_bound_over() {
    echo 'CXX_1 { old; }; CXX_2 { new; } CXX_1;' >versions
    echo 'CXX_1 { old; };' >old-versions
    for versioned in yes ''; do
        library new/libcxx.so.6 'int old, new;' ${versioned:+-Wl,--version-script=versions}
        library site/libv.so.1 'extern int new; int f(void) { return new; }' new/libcxx.so.6 '-Wl,-rpath,$ORIGIN/../new'
        image /opt/lib
        echo 'int old;' | shared_object root/opt/new/libcxx.so.6.1 -Wl,-soname,libcxx.so.6 ${versioned:+-Wl,--version-script=old-versions}
        ln -sf libcxx.so.6.1 root/opt/new/libcxx.so.6
        verdict fails --bind=site:/opt/lib
        has "$out" 'libv.so.1 needs a newer libcxx.so.6 than the image has [old-image]' '1 error, 0 warnings'
        verdict passes --bind=site:/opt/lib $(advised --bind=site:/opt/lib)
    done
}

test_a_bind_that_hides_a_copy_that_works_is_named() {
    image /opt
    cp -r site root/opt
    library lesser/libv.so.1 'int other;'
    library equal/libv.so.1 'int other; int f(void) { return 0; }'
    mkdir empty
    verdict fails --bind=lesser:/opt
    has "$out" "the bound libv.so.1 hides the image's, and lacks f" '[hidden-copy]' '1 error, 0 warnings, 0 notes'
    verdict fails --bind=lesser:/host --env=LD_LIBRARY_PATH=/host
    has "$out" 'lacks f' '[hidden-copy]'
    verdict fails --bind=empty:/opt
    has "$out" "a bind hides the image's libv.so.1, which app needs"
    verdict passes --bind=equal:/opt
    has "$out" "note: the bound libv.so.1 hides the image's own"
    verdict passes --bind=site:/opt
    lacks "$out" hidden-copy
}
