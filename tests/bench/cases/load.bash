# Loading integers.

work="load $(brief "$ROWS") integer rows from TSV"

load_once() {
    load_file "$file" "${@:2}"
    rate "$work" "$1" "$ROWS" rows
    check_sample "$work" "$1" random "$ROWS"
    stop
    rm -rf store
}

ours() {
    file=$(input rows random "$ROWS")
    repeat load_once dictfs
    repeat load_once "dictfs, synced to a store" store
    target_ratio "$work" dictfs '>=' 4 ClickHouse
    target_ratio "$work" "dictfs, synced to a store" '>=' 3 ClickHouse
}

note_layout() {
    clickhouse_rate "$work" "$1" load "$ROWS" rows
}

peers() {
    each_integer_layout note_layout
}
