# Addresses to countries, with Tor's geoip file.

count=$((ROWS / 10))
query="query $(brief $count) IPv4 addresses, file to file"
memory="memory for the geoip file"

ask_once() {
    rm -f answers
    timed ask "$addresses" answers
    rate "$query" dictfs $count keys
}

ours() {
    addresses=$(input lookups address $count "$ROWS" 100)
    start
    create d 'columns first last country' 'type first ip' 'type last ip' 'range first last' \
        'comment "#"'
    cp "$GEOIP_DIR/geoip" mnt/d/load/
    figure "$memory" dictfs "$(stat_of bytes) / 2^20" MiB
    repeat ask_once
    stop
    answer_lines "$query" dictfs <answers
    target_ratio "$query" dictfs '>=' 1 ClickHouse
    target_ratio "$memory" dictfs '<=' 0.5 ClickHouse
}

# ip_trie takes only networks, so each range is cut into the fewest that cover it.
print_networks() {
    gawk -F , '!/^#/ {
        for (at = $1; at <= $2; at += size) {
            for (bits = 32; bits && at % (size = 2 ^ (33 - bits)) == 0 && at + size - 1 <= $2;)
                bits--
            size = 2 ^ (32 - bits)
            printf "%d.%d.%d.%d/%d\t%s\n", at / 2^24, at / 2^16 % 256, at / 2^8 % 256, at % 256,
                bits, $3
        }
    }' "$GEOIP_DIR/geoip"
}

try_ip_trie() {
    print_networks >networks
    addresses=$(input lookups address $count "$ROWS" 100)
    {
        sql_load "$WORK/networks" String String 'IP_TRIE()'
        repeat sql_answer query \
            "SELECT k, dictGet(d, 'v', toIPv4(k)) FROM file('$addresses', TSV, 'k String')"
    } | clickhouse
    clickhouse_rate "$query" "ClickHouse IP_TRIE" query $count keys
    figure "$memory" "ClickHouse IP_TRIE" "$(field bytes printed 3) / 2^20" MiB
    answer_lines "$query" ClickHouse <answers
}

peers() {
    if has_clickhouse; then peer try_ip_trie; fi
}
