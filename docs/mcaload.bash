# Bash completion for mcaload. Names come from --list and --params, which run no plugin code.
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

_mcaload_flags() {
    case $action in
    '') echo --check --bindings --list --params --load --version --help ;;
    --check) echo --mca --host --preload --mode --preset --sysroot --probe --strict --baseline \
        --write-baseline --timeout --json --verbose ;;
    --bindings) echo --host --preload --mode --preset --sysroot --json --verbose ;;
    --list | --params) echo --mca --path --project --json --verbose ;;
    --load) echo --mca --path --project --timeout --json --verbose ;;
    --version) echo --verbose ;;
    esac
}

_mcaload() {
    local program=$1 word=$2 previous=$3 action='' path=() i
    COMPREPLY=()
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --check | --bindings | --list | --params | --load | --version | --help)
            action=${COMP_WORDS[i]}
            ;;
        --path) path+=(--path "${COMP_WORDS[i + 1]}") ;;
        esac
    done
    # Bash splits --mode=local into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}

    case $previous in
    --mode) _mcaload_offer -W 'global local namespace' ;;
    --preset) _mcaload_offer -W 'openmpi pmix ucc ucx libibverbs hwloc none' ;;
    --path | --sysroot) _mcaload_files -d ;;
    --host | --preload | --baseline | --write-baseline) _mcaload_files -f ;;
    --mca) _mcaload_names --params ' = ' ;;
    --timeout | --project) ;;
    *)
        case $word:$action in
        -* | *:) _mcaload_offer -W "$(_mcaload_flags)" ;;
        *:--check | *:--bindings) _mcaload_files -f ;;
        *:--list | *:--params | *:--load) _mcaload_names --list ': ' ;;
        esac
        ;;
    esac
    return 0
}

complete -F _mcaload mcaload
