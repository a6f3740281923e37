# Starts MPI programs on this machine alone: shared memory for data, loopback for the rest.
# Needs BUILD_DIR, and takes that build's launcher unless MPIEXEC names another.
# shellcheck shell=sh
: "${MPIEXEC:=$(sed -n '/-NOTFOUND$/!s/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$BUILD_DIR/CMakeCache.txt")}"
LAYER=$BUILD_DIR/lib/libmcaload-mpi.so

is_mpich() { "$MPIEXEC" --version 2>&1 | grep -q HYDRA; }

# launch RANKS COMMAND... The ranks' standard error comes at the end, through a file, since
# launchers cut one rank's lines in two with another's.
launch() (
    ranks=$1 log=$(mktemp)
    trap 'cat "$log" >&2; rm "$log"' EXIT
    shift
    # shellcheck disable=SC2016
    set -- -n "$ranks" sh -c 'exec "$@" 2>>"$0"' "$log" "$@"
    # MPI libraries leak, and the layer comes before a sanitizer's runtime.
    export UCX_TLS=self,sm UCX_NET_DEVICES=lo UCX_LOG_LEVEL=error \
        ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0
    if is_mpich; then
        MPIEXEC_TIMEOUT=${PATIENCE:-100} \
            "$MPIEXEC" -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 "$@"
    else
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
            "$MPIEXEC" --oversubscribe --timeout "${PATIENCE:-100}" --mca pml "${PML:-ob1}" \
            --mca btl "${BTL:-self,vader}" --mca btl_tcp_if_include "${INTERFACE:-lo}" \
            --mca oob_tcp_if_include "${INTERFACE:-lo}" \
            --mca pml_ucx_tls any --mca pml_ucx_devices any \
            --mca odls_base_sigkill_timeout 0 "$@"
    fi
)

# layered RANKS [NAME=VALUE...] COMMAND... does the same with the layer preloaded.
layered() {
    ranks=$1
    shift
    launch "$ranks" env LD_PRELOAD="$LAYER" "$@"
}
