# A large dictionary in a store.

big="dictfs, $(brief "$ROWS") rows"

# time_small_changes SUBJECT DICTIONARY
time_small_changes() {
    local count=$((CALLS / 50)) i

    echo 7 >value
    generate_into fresh rows random $count $((first_row += 1000))
    cut -f 1 fresh | sed "s|^|mnt/$2/keys/|" | stopwatch write value >printed
    tool_figure "write one key" "$1" median µs
    for ((i = 0; i < count / 4; i++)); do
        generate_into fresh rows random 1000 $((first_row += 1000))
        stopwatch write fresh <<<"mnt/$2/load/rows.tsv" >printed
        tool_figure "load 1,000 rows" "$1" median µs
    done
}

compare_small_changes() {
    create empty
    time_small_changes "dictfs, empty" empty
    rmdir mnt/empty
    time_small_changes "$big" d
}

mount_and_ask() {
    start store
    cat "mnt/d/keys/$1" >/dev/null
}

time_restart() {
    stop
    timed mount_and_ask "$(generate lookups random 1 "$ROWS" 100)"
    figure "mount to first answer" "$big" "$ELAPSED * 1000" ms
}

# The stopwatch fails at the first key that it cannot read.
read_during_replace() {
    local work="99th percentile of lookups during a replace" keys before

    keys=$(input lookups random "$LOOKUPS" "$ROWS" 100)
    before=$(stat_of lookups)
    env -C mnt/d/keys stopwatch read <"$keys" >printed &
    at_end kill $!
    while [[ $(stat_of lookups) == "$before" ]] && kill -0 $!; do
        sleep 0.001
    done
    cp "$file" mnt/d/replace/
    kill $! 2>/dev/null || true
    wait $!
    at_end
    figure "$work" "$big" "$(field p99 printed) / 1000" ms
    target "$work" "$big" '<=' 5
}

append_all() {
    local piece

    for piece in piece.*; do
        cp "$piece" mnt/d/load/rows.tsv
    done
}

time_appends() {
    split -n l/100 "$file" piece.
    sync piece.*
    start store
    create d
    timed append_all
    figure "$loads" "dictfs, in 100 appends" "$ELAPSED" s
    check_sample "$loads" dictfs random "$ROWS"
    stop
}

ours() {
    local loads first_row=$((ROWS * 2))

    loads="load $(brief "$ROWS") rows"
    file=$(input rows random "$ROWS")
    load_file "$file" store
    figure "$loads" "dictfs, at once" "$ELAPSED" s
    repeat time_restart
    repeat compare_small_changes
    read_during_replace
    stop
    rm -r store
    time_appends

    target "mount to first answer" "$big" '<=' 200
    target_ratio "write one key" "$big" '<=' 2 "dictfs, empty"
    target_ratio "load 1,000 rows" "$big" '<=' 2 "dictfs, empty"
    target_ratio "$loads" "dictfs, in 100 appends" '<=' 4 "dictfs, at once"
}
