# How many partitions a load should be cut into.

keys=$((ROWS / 10))
mebibytes=$((ROWS >= 100000000 ? 256 : 16))
work="sum $(brief "$ROWS") rows over $(brief $keys) keys in $mebibytes MiB, in the engine"

sum_with_bits() {
    shards -t "$(nproc)" -m $((mebibytes << 20)) -f "$1" -s $keys "$ROWS" 0 >printed
}

# try_bits SUBJECT BITS
try_bits() {
    sum_with_bits "$2"
    tool_figure "$work" "$1" load "M rows/s"
    answer "$work" "$1" "$(field rows printed)"
}

sweep() {
    local bits

    sum_with_bits 0 # whichever setting comes first tends to be slower
    try_bits "dictfs, as built" 0
    for bits in {5..12}; do
        try_bits "dictfs, fan-out $((1 << bits))" "$bits"
    done
}

# Whole sweeps take turns, so that a slow minute does not fall on one setting.
ours() {
    repeat sweep
    target_ratio "$work" "dictfs, as built" '>=' 0.85 "dictfs, fan-out"
}
