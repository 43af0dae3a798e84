# Ten times the rows, columns or dictionaries.

load_rows() {
    load_file "$(input rows random "$1")"
}

load_columns() {
    load_file "$(input wide random $((ROWS / 500)) "$1")"
}

load_dictionaries() {
    seq -f mnt/d%g.tsv "$1" >paths
    start
    timed stopwatch write "$(input rows random 1000)" <paths >/dev/null
}

# measure WHAT COUNT
measure() {
    local subject

    subject="dictfs, $(brief "$2") $1"
    "load_$1" "$2"
    figure "time, by $1" "$subject" "$ELAPSED" s
    figure "memory, by $1" "$subject" "$(field bytes mnt/stats) / 2^20" MiB
    stop
}

# compare WHAT COUNT
compare() {
    local work

    repeat measure "$1" $(($2 / 10))
    repeat measure "$1" "$2"
    for work in time memory; do
        target_ratio "$work, by $1" "dictfs, $(brief "$2") $1" '<=' 12 \
            "dictfs, $(brief $(($2 / 10))) $1"
    done
}

ours() {
    compare rows "$ROWS"
    compare columns 200
    compare dictionaries $((CALLS / 2))
}
