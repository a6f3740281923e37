# A private Slurm, for a trial that runs as root in namespaces of its own.
# shellcheck shell=sh

# slurm_start CONTROLLER NODES CPUS starts munged and slurmctld, and sets SLURM_CONF. Run slurmd on each
# node; several need a slurm/local of their own.
slurm_start() {
    _home=$PWD/slurm
    rm -rf "$_home" && mkdir -p "$_home/state" "$_home/local"
    head -c 64 /dev/urandom >"$_home/key" && chmod 600 "$_home/key"
    cat >"$_home/slurm.conf" <<END
ClusterName=trial
SlurmctldHost=$1
SlurmUser=root
AuthInfo=socket=$_home/munge
StateSaveLocation=$_home/state
SlurmdSpoolDir=$_home/local
TmpFS=$_home/local
SlurmctldPidFile=$_home/slurmctld.pid
SlurmdPidFile=$_home/slurmd.%n.pid
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
NodeName=$2 CPUs=$3
PartitionName=all Nodes=ALL Default=YES
END
    echo CgroupPlugin=cgroup/v1 >"$_home/cgroup.conf"
    export SLURM_CONF="$_home/slurm.conf"
    munged --force --key-file="$_home/key" --socket="$_home/munge" --pid-file="$_home/munge.pid" \
        --log-file="$_home/munge.log" --seed-file="$_home/seed" 2>/dev/null
    slurmctld -D >"$_home/slurmctld.log" 2>&1 &
}
