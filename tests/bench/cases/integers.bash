# Random UInt64 keys with UInt16 values.
# shellcheck disable=SC2154 # take_turns counts the rounds

stored="dictfs, synced to a store"
declare -A percents=([hits]=100 [misses]=0)

lookups_of() {
    echo "$1 in the engine, one thread"
}

before_loads() {
    dictfs_load store
    rate "$LOAD" "$stored" "$ROWS" rows
    check_sample "$LOAD" "$stored" random "$ROWS"
    stop
    rm -r store
}

# note_lookups SUBJECT KIND: from what `shards` has printed.
note_lookups() {
    tool_figure "$(lookups_of "$2")" "$1" "$2" "M keys/s"
    answer "$(lookups_of "$2")" "$1" "$(field "$2_sum" printed | sort -u | xargs)"
}

# Its keys are in memory before the clock starts.
clickhouse_lookups() {
    local keys

    if ((round == 0)); then
        keys=$(input lookups random "$LOOKUPS" "$ROWS" "${percents[$2]}")
        sql <<<"keys CREATE TABLE $2 ENGINE = Memory AS SELECT * FROM file('$keys', TSV, 'k UInt64')"
    fi
    sql <<<"$2 SELECT sum(dictGet(d, 'v', k)) FROM $2 SETTINGS max_threads = 1"
    clickhouse_rate "$(lookups_of "$2")" "$1" "$2" "$LOOKUPS" keys
    answer "$(lookups_of "$2")" "$1" "$(field "$2" printed 3)"
}

before_queries() {
    local kind

    ((round > 0)) || figure "$SIZE_OF" "dictfs, the daemon's resident memory" \
        "$(field rss_bytes mnt/stats) / $ROWS" bytes/row
    for kind in hits misses; do
        server_ask engine 2 $kind >printed
        note_lookups dictfs $kind
        [[ ${2-} != clickhouse ]] || clickhouse_lookups "$1" $kind
    done
    if [[ ${2-} == release ]] && ((round == REPEATS / 2)); then
        "$RELEASE/build/tests/bench/tools/shards" -t "$(nproc)" -r "$REPEATS" "$ROWS" "$LOOKUPS" >printed
        note_lookups "$1" hits
        note_lookups "$1" misses
    fi
}

duels() {
    duel_clickhouse 'UInt64 UInt16' "${INTEGER_LAYOUTS[@]}"
    duel_release
}

ours() {
    use_generated integers random "$ROWS" "$LOOKUPS"
    server_start engine shards -t "$(nproc)" -i "$ROWS" "$LOOKUPS"
    server_ask engine 3 >/dev/null
    compete duels
    server_stop engine

    target "$SIZE_OF" dictfs '<=' 7.15
    target_ratio "$LOAD" dictfs '>=' 6 ClickHouse
    target_ratio "$LOAD" "$stored" '>=' 4 ClickHouse
    target_ratio "$(lookups_of hits)" dictfs '>=' 2 ClickHouse
    target_ratio "$(lookups_of misses)" dictfs '>=' 2.5 ClickHouse
    target_ratio "$QUERY" dictfs '>=' 3.5 ClickHouse
}
