# Small loads must not pay for threads.

# time_loads SUBJECT [OPTION...]
time_loads() {
    local rows

    start "${@:2}"
    for rows in 1 1000; do
        create d
        seq -f mnt/d/load/%g.tsv $((CALLS / 10)) |
            stopwatch write "$(input rows random $rows)" >printed
        tool_figure "a $rows-row load" "$1" median µs
        rmdir mnt/d
    done
    stop
}

time_both() {
    time_loads "dictfs, all threads"
    time_loads "dictfs, threads=1" -o threads=1
}

# The bound is 1 and a tenth, since equal code differs by that much from run to run.
ours() {
    repeat time_both
    target_ratio "a 1-row load" "dictfs, all threads" '<=' 1.1 "dictfs, threads=1"
    target_ratio "a 1000-row load" "dictfs, all threads" '<=' 1.1 "dictfs, threads=1"
}
