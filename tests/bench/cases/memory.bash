# Memory for UInt64 to UInt16, with no schema.

random="memory for $(brief "$ROWS") random integer keys"
dense="memory for ids 0 to $(brief "$ROWS")"

# weigh WORK SHAPE BOUND
weigh() {
    start
    load_generated rows "$2" "$ROWS"
    figure "$1" dictfs "$(stat_of bytes) / $ROWS" bytes/row
    figure "$1" "dictfs, the daemon's resident memory" "$(field rss_bytes mnt/stats) / $ROWS" bytes/row
    target "$1" dictfs '<=' "$3"
    check_sample "$1" dictfs "$2" "$ROWS"
    stop
}

ours() {
    weigh "$random" random 7.4
    weigh "$dense" dense 2.8
}

note_layout() {
    clickhouse_size "$random" "$1" "$ROWS"
}

# FLAT is a plain array. Left to grow, it takes minutes to load, so it is told its size.
weigh_flat() {
    sql_load "$(input rows dense "$ROWS")" UInt64 UInt16 \
        "FLAT(INITIAL_ARRAY_SIZE $ROWS MAX_ARRAY_SIZE $ROWS)" | clickhouse
    clickhouse_size "$dense" "ClickHouse FLAT, sized beforehand" "$ROWS"
}

peers() {
    each_integer_layout note_layout
    if has_clickhouse; then peer weigh_flat; fi
}
