# A launcher starts the host with an empty environment, and so without the recorder.
#
# global: none note
# local: none note
# job: not-seen

echo 'int mca_coll_basic_probe(void) { return 0; }' | plugin basic
echo 'exec env -i "$@"' >job

safe local
