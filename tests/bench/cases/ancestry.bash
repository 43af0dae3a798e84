# The tables that this design descends from.

load="load $(brief "$ROWS") rows"
hits="hits, one thread"
memory="memory"

# try_tool SUBJECT COMMAND...
try_tool() {
    "${@:2}" >printed
    tool_figure "$load" "$1" load "M rows/s"
    tool_figure "$hits" "$1" hits "M keys/s"
    tool_figure "$memory" "$1" bytes_per_row bytes/row
    answer "$hits" "$1" "$(field hits_sum printed)"
}

ours() {
    local factor

    try_tool "dictfs, shards" shards "$ROWS" "$LOOKUPS"
    for factor in 0.5 0.75 0.9 0.95 0.99; do
        try_tool "dictfs, fold table at $factor" fold_table "$ROWS" "$LOOKUPS" $factor
    done
}

peers() {
    if installed sparse_hash; then
        peer try_tool sparse_hash_map limited sparse_hash "$ROWS" "$LOOKUPS"
    fi
}
