# Prints what Tab offers at the end of `mcaload ARGUMENT...`, one to a line.
# shellcheck shell=bash
. "$SOURCE_DIR/docs/mcaload.bash"

COMP_WORDS=(mcaload "$@") COMP_CWORD=$#
function=$(complete -p mcaload | cut -d ' ' -f 3)
$function mcaload "${COMP_WORDS[$#]}" "${COMP_WORDS[$# - 1]}"
for offer in "${COMPREPLY[@]}"; do echo "$offer"; done
