# shellcheck shell=sh

$CC -shared -fPIC -I"$SOURCE_DIR/include" -DFRAMEWORK=coll -DNAME=a -DPRIORITY=5 -DREQUIRES=topo \
    -o plugins/mca_coll_a.so "$SOURCE_DIR/tests/fixtures/host/puppet.c"
echo 'not ELF' >'plugins/mca_coll_b\.so'
mcaload --write-index plugins >/dev/null 2>&1
cp plugins/mcaload.index seeds
