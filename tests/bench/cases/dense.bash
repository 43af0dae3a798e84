# Ids from 0 up, with UInt16 values.

work="size of $(brief "$ROWS") rows"

# weigh SUBJECT
weigh() {
    load_file "$(input rows dense "$ROWS")"
    figure "$work" "$1" "$(stat_of bytes) / $ROWS" bytes/row
    check_sample "$work" "$1" dense "$ROWS"
    stop
}

ours() {
    weigh dictfs
    target "$work" dictfs '<=' 2.05
}

# FLAT is a plain array. Left to grow, it takes minutes to load, so it is told its size.
weigh_flat() {
    sql_load "$(input rows dense "$ROWS")" UInt64 UInt16 \
        "FLAT(INITIAL_ARRAY_SIZE $ROWS MAX_ARRAY_SIZE $ROWS)" | clickhouse
    figure "$work" "ClickHouse FLAT, sized beforehand" "$(field bytes printed 3) / $ROWS" bytes/row
}

peers() {
    build_release
    as_release weigh "release 1.0"
    if has_clickhouse; then peer weigh_flat; fi
}
