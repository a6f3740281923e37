# shellcheck shell=sh

shared_object seeds/puppet -DFRAMEWORK=coll -DNAME=ring -DPRIORITY=5 -I"$FIXTURES/host" \
    <"$FIXTURES/host/puppet.c"
