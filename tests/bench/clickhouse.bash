# ClickHouse as a peer. It is measured in several layouts, and each target takes the best of them.
# shellcheck disable=SC2034 # the cases and duel.bash use these

readonly INTEGER_LAYOUTS=('HASHED()' 'HASHED(SHARDS 2)' 'SPARSE_HASHED()' 'SPARSE_HASHED(SHARDS 2)'
    'SPARSE_HASHED(SHARDS 2 MAX_LOAD_FACTOR 0.95)')
readonly TEXT_LAYOUTS=('COMPLEX_KEY_HASHED(SHARDS 2)' 'COMPLEX_KEY_HASHED_ARRAY(SHARDS 2)'
    'COMPLEX_KEY_SPARSE_HASHED(SHARDS 2 MAX_LOAD_FACTOR 0.95)')

has_clickhouse() {
    installed node && [[ -d $NODE_PATH/chdb ]] && return
    echo "bench: chdb is not installed, so ClickHouse is left out" >&2
    return 1
}

# Runs `LABEL SQL` lines in a new process, into the file `printed`.
clickhouse() {
    rm -rf database
    limited node "$HERE/clickhouse.js" database >printed
}

# sql_load FILE KEY_TYPE VALUE_TYPE LAYOUT: makes the dictionary `d`.
sql_load() {
    local columns="k $2, v $3"

    cat <<END
create CREATE DICTIONARY d ($columns) PRIMARY KEY k LAYOUT($4) LIFETIME(0) \
SOURCE(CLICKHOUSE(QUERY \$\$SELECT * FROM file('$1', TSVRaw, '$columns')\$\$))
load SYSTEM RELOAD DICTIONARY d
bytes SELECT bytes_allocated FROM system.dictionaries WHERE name = 'd'
END
}

# sql_answer LABEL SELECT: writes the file `answers`, as dictfs would spell it.
sql_answer() {
    echo "$1 INSERT INTO FUNCTION file('$WORK/answers', TSVRaw) $2" \
        "SETTINGS engine_file_truncate_on_insert = 1, format_tsv_null_representation = ''"
}

# clickhouse_rate WORK SUBJECT LABEL COUNT UNIT
clickhouse_rate() {
    local seconds times

    times=$(field "$3" printed)
    for seconds in $times; do
        ELAPSED=$seconds rate "$1" "$2" "$4" "$5"
    done
}

# The same in the process that clickhouse_load has started.
sql() {
    local line

    while read -r line; do
        server_ask clickhouse 1 "$line"
    done >printed
}

# clickhouse_load KEY_TYPE VALUE_TYPE LAYOUT: this and the rest make a contender for duel.bash.
clickhouse_load() {
    KEY_TYPE=$1
    rm -rf database
    server_start clickhouse limited node "$HERE/clickhouse.js" database
    sql <<<"$(sql_load "$TABLE" "$@")"
    ELAPSED=$(field load printed)
}

clickhouse_bytes() {
    field bytes printed 3
}

clickhouse_query() {
    sql <<<"$(sql_answer query \
        "SELECT k, dictGetOrNull(d, 'v', k) FROM file('$KEYS', TSVRaw, 'k $KEY_TYPE')")"
    ELAPSED=$(field query printed)
}

clickhouse_stop() {
    server_stop clickhouse
}
