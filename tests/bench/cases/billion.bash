# Ten times the rows, straight from the generator.

ours() {
    local count=$((ROWS * 10)) work bytes allowed

    work="load $(brief $count) integer rows"
    timed generate_into /dev/null rows random "$ROWS"
    rate "generate rows into /dev/null" generator "$ROWS" rows

    start
    load_generated rows random $count
    rate "$work" dictfs $count rows
    bytes=$(stat_of bytes)
    allowed="($bytes + $(field work_mem mnt/stats)) * 1.05"
    figure "memory" dictfs "$bytes / $count" bytes/row
    target "memory" dictfs '<=' 6.75
    figure "peak resident memory" dictfs "$(peak_resident_bytes) / 2^20" MiB
    target "peak resident memory" dictfs '<=' "$(gawk "BEGIN { print int($allowed / 2^20) }")"

    answer "the count of rows" dictfs "$(stat_of rows)"
    answer "the count of rows" generator $count
    check_sample "a sample of hits and misses" dictfs random $count
    stop
}
