# A file of integer keys to a file of answers.

work="query $(brief "$LOOKUPS") integer keys, file to file"

ask_once() {
    rm -f answers
    timed ask "$keys" answers
    rate "$work" dictfs "$LOOKUPS" keys
}

ours() {
    keys=$(input lookups random "$LOOKUPS" "$ROWS" 50)
    start
    load_generated rows random "$ROWS"
    repeat ask_once
    stop
    answer_lines "$work" dictfs <answers
    generate answers random "$LOOKUPS" "$ROWS" 50 | answer_lines "$work" generator
    target_ratio "$work" dictfs '>=' 2 ClickHouse
}

note_layout() {
    clickhouse_rate "$work" "$1" query "$LOOKUPS" keys
    answer "$work" "$1" "$(field digest printed)"
}

peers() {
    each_integer_layout note_layout
}
