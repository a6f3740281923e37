# Fetches Debian's packages of any release or architecture, and installs nothing.
# shellcheck shell=sh disable=SC2154

# unpack ARCHITECTURE SUITE PACKAGE... into $here/root; the suite "" is the system's. apt works from
# a state of its own, so the system's sources and architectures stay as they are.
unpack() {
    state=$here/apt architecture=$1 suite=$2
    shift 2
    packages=$*
    mkdir -p "$state/lists/partial" "$state/cache/archives/partial" "$state/sources.list.d"
    : >"$state/status"
    # shellcheck disable=SC2016 # apt expands these
    apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Label: Debian' | sort | head -n 1 |
        while read -r mirror codename; do
            echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror ${suite:-$codename} main"
        done >"$state/sources.list"
    set -- -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state/cache" \
        -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/sources.list.d"
    apt-get "$@" update
    # shellcheck disable=SC2086
    (cd "$state" && apt-get "$@" download $packages)
    for package in "$state"/*.deb; do dpkg-deb -x "$package" "$here/root"; done
    rm -r "$state"
}
