# shellcheck shell=sh

shared_object seeds/puppet -DFRAMEWORK=coll -DNAME=ring -DPRIORITY=5 -DREQUIRES=topo -I"$FIXTURES/host" \
    <"$FIXTURES/host/puppet.c"
