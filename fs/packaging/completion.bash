# Bash completion for dictfs and dictctl. Whatever these leave open is completed as a path.

_dictfs_offer() {
    mapfile -t COMPREPLY < <(compgen -P "${3-}" -W "$1" -- "$2")
}

_dictfs() {
    local word=$2 previous=$3
    local last=${word##*,}
    local options='allow_other answer_timeout= bucket_timeout= cache= cache_size= grace= list_max=
        max_load_factor= max_threads= no_proc node_cache= old_kernel poll= ro size= spill=
        staged_timeout= threads= user_bytes= user_names= user_writers= work_mem='

    if [[ $previous == -o ]]; then
        # A whole name, such as cache, is not the start of a longer one.
        [[ $options != *[[:space:]]"$last="* ]] || options=$last=
        _dictfs_offer "$options" "$last" "${word%"$last"}"
        compopt -o nospace 2>/dev/null || true
    elif [[ $word == -* ]]; then
        _dictfs_offer '-f -o --help --version' "$word"
    fi
}

_dictctl() {
    local word=$2
    local -A flags=([load]='--replace --update --schema --run --if-changed --members --name --timeout'
        [join]='--on --delimiter --header --no-header --values --prefix --default --hits --misses
            --output-delimiter --by')

    if ((COMP_CWORD == 1)); then
        _dictfs_offer 'check get history join load ls rollback --help --version' "$word"
    elif [[ $word == -* ]]; then
        _dictfs_offer "${flags[${COMP_WORDS[1]}]-} --help" "$word"
    fi
}

complete -o dirnames -F _dictfs dictfs
complete -o default -F _dictctl dictctl
