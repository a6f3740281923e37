# The application exports a function with the same generic name as a plugin's internal helper, and
# the executable is always searched first.
#
# rules: host-capture
# names: queue_append mca_coll_tree.so host
# global: error
# local: error
# namespace: none note warning

plugin tree <<'EOF'
int queue_append(void) { return 1; }
int mca_coll_tree_probe(void) { return queue_append() != 1; }
EOF
host -rdynamic <<'EOF'
int queue_append(void) { return 99; }
EOF

bites global 'wrong answer'
bites local 'wrong answer'
