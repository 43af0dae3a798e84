# A sum by key, in bounded memory.

keys=$((ROWS / 10))
mebibytes=$((ROWS >= 100000000 ? 256 : 16))
work="sum $(brief "$ROWS") rows over $(brief $keys) keys in $mebibytes MiB"

load_and_export() {
    cp "$file" mnt/d/load/
    cp mnt/d/export/rows.tsv answers
}

sum_once() {
    rm -f answers
    start -o work_mem=${mebibytes}M
    create d 'columns k v' 'merge v sum'
    timed load_and_export
    rate "$work" dictfs "$ROWS" rows
    answer_lines "$work" dictfs <answers
    stop
}

sum_few_keys() {
    local work="spilled by a sum over 1,000 keys in 16 MiB"

    start -o work_mem=16M
    create d 'columns k v' 'merge v sum'
    generate_into mnt/d/load/rows.tsv groups random "$ROWS" 1000
    figure "$work" dictfs "$(stat_of last_load_spilled_bytes)" bytes
    target "$work" dictfs '<=' 0
    stop
}

ours() {
    file=$(input groups random "$ROWS" $keys)
    repeat sum_once
    target_ratio "$work" dictfs '>=' 10 sort
    target_ratio "$work" dictfs '>=' 1 ClickHouse
    sum_few_keys
}

sort_and_sum() {
    limited sort -S ${mebibytes}M --parallel "$(nproc)" "$file" | datamash -g 1 sum 2 >answers
}

try_sort() {
    timed sort_and_sum
    rate "$work" "sort, then datamash" "$ROWS" rows
    answer_lines "$work" sort <answers
}

# The memory is where it starts to spill; it is free to use more.
try_clickhouse() {
    {
        echo "limit SET max_bytes_before_external_group_by = $((mebibytes << 20))," \
            "max_bytes_ratio_before_external_group_by = 0"
        sql_answer sum "SELECT k, sum(v) FROM file('$file', TSV, 'k UInt64, v UInt16') GROUP BY k"
    } | clickhouse
    clickhouse_rate "$work" "ClickHouse GROUP BY" sum "$ROWS" rows
    answer_lines "$work" ClickHouse <answers
}

peers() {
    file=$(input groups random "$ROWS" $keys)
    if has_clickhouse; then peer try_clickhouse; fi
    if installed datamash; then peer try_sort; fi
}
