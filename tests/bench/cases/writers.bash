# Writes of one key: many at once, during a large commit, and from crowded places.

crowd="write single keys"
during="99th percentile of one-key writes during a commit"
grouping="64 programs with a store, over the lesser of 8 times one and 64 without"
single="write one key"

# key_paths COUNT: of rows that the dictionary does not have.
key_paths() {
    generate rows random "$1" "$first_row" | cut -f 1 | sed 's|^|mnt/d/keys/|' >paths
    first_row=$((first_row + $1))
}

write_shares() {
    local share pids=()

    for share in share.*; do
        stopwatch write value <"$share" >/dev/null &
        pids+=($!)
    done
    for share in "${pids[@]}"; do
        wait "$share"
    done
}

# time_crowd SUBJECT PROGRAMS: sets RATE.
time_crowd() {
    local count=$((CALLS * ($2 > 1 ? 2 : 1))) before

    key_paths $count
    rm -f share.*
    split -n "r/$2" paths share.
    before=$(stat_of rows)
    timed write_shares
    (($(stat_of rows) == before + count)) || die "acknowledged writes are missing"
    RATE="($count / $ELAPSED)"
    figure "$crowd" "$1" "$RATE" writes/s
}

time_crowds() {
    local alone together

    start store
    create d
    time_crowd "dictfs, 1 program, store" 1
    alone=$RATE
    time_crowd "dictfs, 64 programs, store" 64
    together=$RATE
    stop
    rm -r store
    start
    create d
    time_crowd "dictfs, 64 programs, no store" 64
    stop
    figure "$grouping" dictfs "$together / (8 * $alone < $RATE ? 8 * $alone : $RATE)" times
}

# The writes begin when the file has been read, and end when its close returns.
write_during_commit() {
    local file writer

    file=$(input rows random "$ROWS")
    key_paths $((CALLS * 20))
    start store
    create d
    echo 7 >mnt/d/keys/0

    # It starts first, since a child that inherited the load could be the last to close it.
    mkfifo gate
    stopwatch write value < <(cat gate paths) >printed &
    writer=$!
    at_end kill $writer
    exec 5>mnt/d/load/rows.tsv
    cat "$file" >&5
    : >gate
    while (($(stat_of rows) < 2)) && kill -0 $writer; do
        sleep 0.001
    done
    timed eval 'exec 5>&-'
    kill $writer 2>/dev/null || true
    wait $writer
    at_end
    (($(stat_of rows) > ROWS)) || die "the large load did not commit"
    figure "$during" "$big" "$(field p99 printed) / 1000" ms
    figure "the commit that they overlap" "$big" "$ELAPSED" s
    stop
    rm -r store
}

# time_writes SUBJECT [COMMAND...]: the command runs the stopwatch.
time_writes() {
    key_paths $((CALLS / 10))
    "${@:2}" stopwatch write value <paths >printed
    figure "$single" "$1" "$(field median printed) / 1000" ms
}

# with_descriptors COUNT COMMAND...
with_descriptors() (
    ulimit -n "$(ulimit -Hn)"
    perl -e '$^F = 1e6; open $idle[$_], "<", "/dev/null" or die $! for 1 .. shift; exec @ARGV' "$@"
)

# among_processes COUNT COMMAND...: they end when their parent does.
among_processes() {
    perl -e 'pipe $out, $in; for (1 .. shift) { (fork // die $!) or close $in, <$out>, exit }
        $failed = system @ARGV; close $in; 1 while wait > 0; exit !!$failed' "$@"
}

ours() {
    local big first_row=$((ROWS * 2))

    big="dictfs, $(brief "$ROWS") rows"
    echo 7 >value
    repeat time_crowds
    write_during_commit
    start
    create d
    repeat time_writes dictfs
    repeat time_writes "dictfs, 10,000 descriptors" with_descriptors 10000
    repeat time_writes "dictfs, 4,000 processes" among_processes 4000
    stop

    target "$grouping" dictfs '>=' 1
    target "$during" "$big" '<=' 20
    target "$single" "dictfs, 10,000 descriptors" '<=' 3
    target "$single" "dictfs, 4,000 processes" '<=' 3
}
