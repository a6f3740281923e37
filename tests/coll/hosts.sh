# Two hosts for Open MPI's programs: network namespaces, joined by one link with a rate limit.
# Needs BUILD_DIR, iproute2, and root or user namespaces.
# shellcheck shell=sh
: "${RATE:=1gbit}"
# The addresses are of the range for benchmarks, and the namespaces have no other link.
HOSTS=198.18.0.1:2,198.18.0.2:2

# enter_hosts SECONDS SCRIPT ARGUMENT... starts the script again on the first host, and returns only
# there. The script is then the first process of a PID namespace, so however it ends, the kernel
# ends the others and removes the hosts.
enter_hosts() {
    if [ $$ != 1 ] || [ -z "${ON_HOSTS:-}" ]; then
        seconds=$1 as_root=
        shift
        [ "$(id -u)" = 0 ] || as_root=--map-root-user
        ON_HOSTS=yes exec timeout --foreground --kill-after 1 "$seconds" setpriv --pdeathsig KILL \
            unshare $as_root --net --uts --pid --mount-proc --kill-child "$@"
    fi
    PATH=$PATH:/usr/sbin:/sbin
    mount -t tmpfs hosts /run
    mount -t tmpfs hosts /dev/shm
    export TMPDIR=/dev/shm
    hostname first
    ip netns add second
    ip link add wire type veth peer name wire netns second
    set_up_host 1
    set_up_host 2 -netns second
    # Stands for ssh.
    cat >/dev/shm/on_second <<'END'
shift
exec nsenter --net=/run/netns/second unshare --uts sh -c "hostname second; $*"
END
}

# set_up_host NUMBER [OPTION...]
set_up_host() {
    number=$1
    shift
    ip "$@" address add "198.18.0.$number/24" dev wire
    ip "$@" link set lo up
    ip "$@" link set wire up
    tc "$@" qdisc add dev wire root tbf rate "$RATE" burst 72kb latency 50ms
}

# on_hosts COMMAND... runs two ranks on each host. They yield while they wait, since the four may
# share fewer cores.
on_hosts() (
    export OMPI_MCA_plm_rsh_agent="sh /dev/shm/on_second" OMPI_MCA_orte_default_dash_host=$HOSTS \
        OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1 \
        OMPI_MCA_rtc=^hwloc
    BTL=self,vader,tcp INTERFACE=wire launch 4 "$@"
)
