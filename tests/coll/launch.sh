# Starts MPI programs on this machine alone: shared memory for data, loopback for the rest.
# Needs MPIEXEC, and for `layered`, BUILD_DIR.
# shellcheck shell=sh

# launch RANKS COMMAND...
launch() {
    ranks=$1
    shift
    case $("$MPIEXEC" --version 2>&1) in
    *HYDRA*)
        UCX_TLS=self,sm UCX_NET_DEVICES=lo UCX_LOG_LEVEL=error MPIEXEC_TIMEOUT=${PATIENCE:-100} \
            "$MPIEXEC" -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 -n "$ranks" "$@"
        ;;
    *)
        OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
            "$MPIEXEC" --oversubscribe --timeout "${PATIENCE:-100}" --mca pml ob1 \
            --mca btl self,vader --mca oob_tcp_if_include lo --mca odls_base_sigkill_timeout 0 \
            -n "$ranks" "$@"
        ;;
    esac
}

# layered RANKS [NAME=VALUE...] COMMAND... does the same with the layer preloaded. MPI libraries
# leak, and the layer comes before a sanitizer's runtime.
layered() {
    ranks=$1
    shift
    launch "$ranks" env LD_PRELOAD="$BUILD_DIR/lib/libmcaload-mpi.so" \
        ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0 "$@"
}
