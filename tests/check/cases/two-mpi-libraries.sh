# One plugin's libraries were built against two MPI libraries, whose handles differ. These are
# stand-ins with two functions each.
#
# rules: duplicate-runtime
# names: MPI libmpi.so.40 libmpich.so.12 libarchive.so.1 libsolver.so.1 MPI_Type_size
# global: error
# local: error
# namespace: error

for pair in mpi.so.40:40 mpich.so.12:12; do
    echo "int PMPI_Comm_size(void) { return 1; } int MPI_Type_size(int type) { return type == ${pair#*:}; }" |
        lib "lib${pair%:*}"
done
echo 'int MPI_Type_size(int); int solve(void) { return MPI_Type_size(40); }' |
    lib libsolver.so.1 lib/libmpi.so.40 "$RPATH"
echo 'int MPI_Type_size(int); int store(void) { return MPI_Type_size(12); }' |
    lib libarchive.so.1 lib/libmpich.so.12 "$RPATH"
echo 'int solve(void), store(void); int mca_coll_job_probe(void) { return !solve() || !store(); }' |
    plugin job lib/libsolver.so.1 lib/libarchive.so.1 "$RPATH"

bites local 'wrong answer'
