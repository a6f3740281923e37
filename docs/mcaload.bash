# Bash completion for mcaload. Names come from --list, --params and --explain, which run no plugin code.
# shellcheck shell=bash

_mcaload_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_mcaload_files() {
    compopt -o filenames 2>/dev/null
    _mcaload_offer "$1"
}

# _mcaload_names ACTION PATTERN offers the names that start lines, on the path typed so far.
_mcaload_names() {
    local names
    names=$("$program" "$1" "${path[@]}" 2>/dev/null | sed -nE "s/^([A-Za-z0-9_]+)$2.*/\1/p")
    _mcaload_offer -W "$names"
}

# The actions, or the options that --help lists for the action typed so far.
_mcaload_flags() {
    local heading="^With.* ${action}[ :]"
    [[ $action ]] || heading=^Actions
    "$program" --help | sed -nE "/$heading/,/^\$/s/^  (--[a-z-]+).*/\\1/p"
}

_mcaload() {
    local program=$1 word=$2 previous=$3 action='' path=() i
    COMPREPLY=()
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --check | --run | --cure | --pid | --core | --compare | --explain | --bindings | \
            --list | --params | --load | --write-index | --version | --help)
            action=${COMP_WORDS[i]}
            ;;
        --)
            if ((i + 1 == COMP_CWORD)); then _mcaload_files -c; else _mcaload_files -f; fi
            return 0
            ;;
        --path) path+=(--path "${COMP_WORDS[i + 1]}") ;;
        esac
    done
    # Bash splits --mode=local into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != -* ]] || previous=

    case $previous in
    --mode) _mcaload_offer -W 'global local namespace' ;;
    --format) _mcaload_offer -W 'text json junit sarif dot' ;;
    --preset) _mcaload_offer -W 'openmpi pmix prrte ucc ucx libibverbs hwloc slurm hdf5 cpython node none' ;;
    --path | --sysroot | --write-index) _mcaload_files -d ;;
    --host | --preload | --core | --baseline | --write-baseline | --pins | --write-pins | --output | \
        --record | --skip | --bind)
        _mcaload_files -f
        ;;
    --mca) _mcaload_names --params ' = ' ;;
    --timeout | --tries | --project | --pid | --why | --env | --external) ;;
    *)
        case $word:$action in
        -* | *:) _mcaload_offer -W "$(_mcaload_flags)" ;;
        *:--check | *:--compare | *:--bindings) _mcaload_files -f ;;
        *:--explain) _mcaload_offer -W "$("$program" --explain | cut -d ' ' -f 1)" ;;
        *:--list | *:--params | *:--load) _mcaload_names --list ': ' ;;
        esac
        ;;
    esac
    return 0
}

complete -F _mcaload mcaload
