# ClickHouse as a peer. It is measured in several layouts, and each target takes the best of them.

readonly INTEGER_LAYOUTS=('HASHED()' 'HASHED(SHARDS 2)' 'SPARSE_HASHED()' 'SPARSE_HASHED(SHARDS 2)'
    'SPARSE_HASHED(SHARDS 2 MAX_LOAD_FACTOR 0.95)')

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
SOURCE(CLICKHOUSE(QUERY \$\$SELECT * FROM file('$1', TSV, '$columns')\$\$))
load SYSTEM RELOAD DICTIONARY d
bytes SELECT bytes_allocated FROM system.dictionaries WHERE name = 'd'
END
}

# sql_answer LABEL SELECT: writes the file `answers`, as dictfs would spell it.
sql_answer() {
    echo "$1 INSERT INTO FUNCTION file('$WORK/answers', TSV) $2" \
        "SETTINGS engine_file_truncate_on_insert = 1, format_tsv_null_representation = ''"
}

# sql_query KEYS KEY_TYPE
sql_query() {
    repeat sql_answer query "SELECT k, dictGetOrNull(d, 'v', k) FROM file('$1', TSV, 'k $2')"
}

# sql_lookups LABEL HIT_PERCENT: the keys are in memory before the clock starts.
sql_lookups() {
    local keys

    keys=$(input lookups random "$LOOKUPS" "$ROWS" "$2")
    echo "keys CREATE TABLE $1 ENGINE = Memory AS SELECT * FROM file('$keys', TSV, 'k UInt64')"
    repeat echo "$1 SELECT sum(dictGet(d, 'v', k)) FROM $1 SETTINGS max_threads = 1"
}

# clickhouse_rate WORK SUBJECT LABEL COUNT UNIT
clickhouse_rate() {
    local seconds times

    times=$(field "$3" printed)
    for seconds in $times; do
        ELAPSED=$seconds rate "$1" "$2" "$4" "$5"
    done
}

# clickhouse_size WORK SUBJECT ROWS
clickhouse_size() {
    figure "$1" "$2" "$(field bytes printed 3) / $3" bytes/row
}

measure_integers() {
    {
        sql_load "$(input rows random "$ROWS")" UInt64 UInt16 "$1"
        sql_lookups hits 100
        sql_lookups misses 0
        sql_query "$(input lookups random "$LOOKUPS" "$ROWS" 50)" UInt64
    } >statements
    clickhouse <statements
    echo "digest $(digest <answers)" >>printed
    cp printed "$2"
}

# each_integer_layout FUNCTION: calls it with each subject, and its measures in `printed`. Five
# cases need these slow loads, so a layout is loaded once in a run, for all of them.
each_integer_layout() {
    local layout kept

    has_clickhouse || return 0
    for layout in "${INTEGER_LAYOUTS[@]}"; do
        kept=$SESSION/$layout
        if [[ ! -e $kept ]]; then
            touch "$kept"
            peer measure_integers "$layout" "$kept"
        fi
        if [[ -s $kept ]]; then
            cp "$kept" printed
            "$1" "ClickHouse $layout"
        fi
    done
}
