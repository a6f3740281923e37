# shellcheck shell=sh

write_baseline() { subject --check plugins --write-baseline "$SEEDS/$1" >/dev/null 2>&1; }
for_each_case write_baseline
