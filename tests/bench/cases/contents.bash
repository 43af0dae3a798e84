# Debian's Contents index: every path to its package.

duels() {
    duel_clickhouse 'String String' "${TEXT_LAYOUTS[@]}"
    duel_files
    duel_release
}

# The tiny size is for tests, which should not have to download the index.
ours() {
    if [[ $SIZE == tiny ]]; then use_real paths installed; else use_real paths contents; fi
    compete duels
    target "$SIZE_OF" dictfs '<=' 20
    target_ratio "$LOAD" dictfs '>=' 2 ClickHouse
    target_ratio "$QUERY" dictfs '>=' 2 ClickHouse
}
