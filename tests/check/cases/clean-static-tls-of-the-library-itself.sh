# A library with initial-exec TLS has a fixed place whoever brings it, so its users may mix models.
#
# global: none note
# local: none note
# namespace: none note

lib libstate.so -ftls-model=initial-exec <<'EOF'
__thread int state;
__attribute__((constructor)) static void start(void) { state = 1; }
EOF
for model in global-dynamic initial-exec; do
    echo "extern __thread int state; int mca_coll_${model%-*}_probe(void) { return state != 1; }" |
        plugin "${model%-*}" lib/libstate.so "$RPATH" -ftls-model=$model
done

safe local
