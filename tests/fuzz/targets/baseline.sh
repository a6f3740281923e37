# shellcheck shell=sh

write_baseline() { subject --check plugins --write-baseline "$SEEDS/$1" >/dev/null 2>&1; }
for_each_case write_baseline

cp "$SOURCE_DIR/tests/check/baseline-0.1.txt" "$SOURCE_DIR/tests/abi/frozen/baseline.txt" seeds
printf '%s\n' 'mcaload-baseline 2' 'error sibling-capture ./a.so ../lib/b\x20c.so' \
    '  files plugins/mca_coll_ml.so' '  names - setup' '  hashes AAAAAAAA 01234+/z' >seeds/hashed
