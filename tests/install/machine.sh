# A pretend machine for ./bootstrap. Its whole PATH is bin/, where package managers, sudo and
# cmake only write their arguments to `calls`.
# shellcheck shell=sh disable=SC2016

mock() { printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }
recording() { mock "$1" "echo \"$1 \$*\" >>'$PWD/calls'; ${2:-}"; }

# machine UID COMMAND...: the commands are the ones that it has. Its compiler finds every header
# but those listed in `absent`, and the packages listed in `installed` are installed.
machine() {
    mkdir -p bin
    touch calls absent installed
    for tool in cat dirname env grep nproc readlink; do ln -s "$(command -v $tool)" bin/; done
    mock id "echo $1"
    mock dpkg-query "grep -qx \"\$4\" '$PWD/installed' && echo install ok installed"
    mock rpm "grep -qx \"\$4\" '$PWD/installed'"
    shift
    for tool; do
        case $tool in
        cc) mock cc "! grep -qFf '$PWD/absent'" ;;
        sudo) recording sudo '"$@"' ;;
        *) recording "$tool" ;;
        esac
    done
}

bootstrap() { env -i PATH="$PWD/bin" "$SOURCE_DIR/bootstrap" "$@"; }
