# Keys of 30 random letters and digits, with values of 2 letters.

duels() {
    duel_clickhouse 'String String' "${TEXT_LAYOUTS[@]}"
    duel_release
}

ours() {
    use_generated "random text" text $((ROWS / 10)) $((ROWS / 50))
    compete duels
    target "$SIZE_OF" dictfs '<=' 25
    target_ratio "$LOAD" dictfs '>=' 4 ClickHouse
    target_ratio "$QUERY" dictfs '>=' 4 ClickHouse
}
