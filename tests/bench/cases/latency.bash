# One key by its path, against a FUSE filesystem that does nothing.

works=("open, read and close a new key" "open, read and close it again" "cat a new key")

# time_paths SUBJECT FOLDER
time_paths() {
    head -n "$CALLS" keys | env -C "$2" stopwatch read >printed
    tool_figure "${works[0]}" "$1" median µs
    head -n "$CALLS" keys | env -C "$2" stopwatch read >printed
    tool_figure "${works[1]}" "$1" median µs
    tail -n $((CALLS / 20)) keys | env -C "$2" stopwatch run cat >printed
    tool_figure "${works[2]}" "$1" median µs
}

# The two take turns, since a machine's wake-up times drift.
time_both() {
    generate rows random $((CALLS * 2)) "$first_row" | cut -f 1 >keys
    first_row=$((first_row + CALLS * 2))
    time_paths dictfs mnt/d/keys
    time_paths idlefs idle
}

ours() {
    local work first_row=0

    start
    load_generated rows random $((ROWS + CALLS * 2 * REPEATS))
    mkdir idle
    idlefs idle
    at_end fusermount3 -uz idle
    repeat time_both
    stop
    for work in "${works[@]}"; do
        target_ratio "$work" dictfs '<=' 1.2 idlefs
    done
}
