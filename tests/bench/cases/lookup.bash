# Batch lookups in the engine, on one thread.

declare -A works=([hits]="hits among $(brief "$ROWS") rows, one thread"
    [misses]="misses among $(brief "$ROWS") rows, one thread")

ours() {
    local kind

    shards -t "$(nproc)" -r "$REPEATS" "$ROWS" "$LOOKUPS" >printed
    for kind in hits misses; do
        tool_figure "${works[$kind]}" dictfs $kind "M keys/s"
        answer "${works[$kind]}" dictfs "$(field ${kind}_sum printed | sort -u | xargs)"
        target_ratio "${works[$kind]}" dictfs '>=' 2 ClickHouse
    done
}

note_layout() {
    local kind

    for kind in hits misses; do
        clickhouse_rate "${works[$kind]}" "$1" $kind "$LOOKUPS" keys
        answer "${works[$kind]}" "$1" "$(field $kind printed 3 | sort -u | xargs)"
    done
}

peers() {
    each_integer_layout note_layout
}
