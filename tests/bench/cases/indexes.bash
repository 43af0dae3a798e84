# Indexes, ranges and expiry.

small="paths: a small answer" sizing="paths: size of an index"

add_setting() {
    echo "$*" >setting
    cat setting >>mnt/d/schema
}

# index_column NAME
index_column() {
    local before

    before=$(stat_of bytes)
    timed add_setting index "$1"
    figure "paths: index the $1s" dictfs "$ELAPSED" s
    figure "$sizing" "dictfs, ${1}s" "($(stat_of bytes) - $before) / $(stat_of rows)" bytes/row
    target "$sizing" "dictfs, ${1}s" '<=' 4
}

sqlite_index() {
    timed limited sqlite3 rows.db 'PRAGMA journal_mode = OFF' 'PRAGMA synchronous = OFF' \
        'PRAGMA cache_size = -1000000' "PRAGMA threads = $(nproc)" \
        "CREATE INDEX by_$1 ON d ($1)" >/dev/null
    figure "paths: index the $1s" SQLite "$ELAPSED" s
}

# time_answers FOLDER <NAMES
time_answers() {
    sed -n "s|/|%2F|g; 1,${CALLS}p" | env -C "mnt/d/$1" stopwatch read >printed
    figure "$small" "dictfs, ${1%/*}/" "$(field median printed) / 1000" ms
    target "$small" "dictfs, ${1%/*}/" '<=' 1
}

# The packages, or the folders, that have 10 to 30 files.
with_few_files() {
    gawk -F '\t' "{ files[$1]++ }"' END {
        for (name in files) if (name != "" && files[name] >= 10 && files[name] <= 30) print name }' "$table"
}

ask_paths() {
    local package folder

    # shellcheck disable=SC2016 # for awk
    with_few_files '$2' >packages
    # shellcheck disable=SC2016
    with_few_files 'gensub(/[^/]*$/, "", 1, $1)' >folders
    time_answers by/package <packages
    time_answers prefix/path <folders
    package=$(sed 1q packages) folder=$(sed 1q folders)
    cat "mnt/d/by/package/${package//\//%2F}" "mnt/d/prefix/path/${folder//\//%2F}" |
        answer_lines "$small" dictfs
    gawk -F '\t' -v package="$package" -v folder="$folder" '$2 == package; index($1, folder) == 1' \
        "$table" | answer_lines "$small" gawk
    timed head mnt/d/sorted/path/descending >lines
    figure "paths: head of sorted/" dictfs "$ELAPSED * 1000" ms
    answer "paths: head of sorted/" dictfs "$(sed 1q lines | cut -f 1)"
    answer "paths: head of sorted/" sort "$(cut -f 1 "$table" | sort | tail -n 1)"
}

index_paths() {
    local name=contents column

    # The tiny size is for tests, which should not have to download the index.
    [[ $SIZE != tiny ]] || name=installed
    table=$(kept "$name-$SIZE" real_rows $name)
    if $WITH_PEERS && installed sqlite3; then
        sqlite3 rows.db 'PRAGMA journal_mode = OFF' '.mode ascii' '.separator "\t" "\n"' \
            'CREATE TABLE d (path TEXT, package TEXT)' ".import '$table' d" >/dev/null
    fi
    start
    create d 'columns path package' 'header no'
    cp "$table" mnt/d/load/rows.tsv
    for column in package path; do
        index_column $column
        [[ ! -e rows.db ]] || peer sqlite_index $column
        target_ratio "paths: index the ${column}s" dictfs '<=' 0.5 SQLite
    done
    rm -f rows.db
    ask_paths
    stop
}

# time_writes SUBJECT [SETTING...]
time_writes() {
    start
    create d 'columns key value' "${@:2}"
    cp "$(input rows random $((ROWS / 10)))" mnt/d/load/rows.tsv
    generate rows random $((CALLS / 5)) "$ROWS" | cut -f 1 >fresh
    env -C mnt/d/keys stopwatch write "$WORK/value" <fresh >printed
    tool_figure "$writing" "$1" median µs
    stop
}

compare_writes() {
    local -x TURN=$EPOCHREALTIME

    time_writes "dictfs, plain"
    time_writes "dictfs, indexed" 'index value'
    time_writes "dictfs, ranges" 'type key uint64' 'range key'
}

# The rows that stay are read while the others go.
expire_rows() {
    local count=$((ROWS / 100)) due=$((EPOCHSECONDS + 3)) expiring

    expiring="$(brief $count) rows expire together"
    start
    create d 'columns key value until' 'expires until'
    generate rows random $((count * 2)) | gawk -v due=$due -v count=$count \
        '{ print $0 "\t" (NR > count ? due : "") }' >mnt/d/load/rows.tsv
    generate lookups random $((count * 4)) $count 100 >staying
    (($(stat_of rows) == count * 2)) || die "the rows expired before they were loaded"
    sleep "$(gawk "BEGIN { print $due - $EPOCHREALTIME }")"
    env -C mnt/d/keys stopwatch read <staying >printed &
    at_end kill $!
    while (($(stat_of rows) > count)); do
        sleep 0.01
    done
    figure "$expiring" "dictfs, until the last is gone" "($EPOCHREALTIME - $due) * 1000" ms
    kill $! 2>/dev/null || true
    wait $!
    at_end
    figure "$expiring" "dictfs, 99th percentile of lookups meanwhile" "$(field p99 printed) / 1000" ms
    stop
    target "$expiring" "dictfs, until the last is gone" '<=' 1000
    target "$expiring" "dictfs, 99th percentile of lookups meanwhile" '<=' 5
}

ours() {
    local table writing

    writing="write one key among $(brief $((ROWS / 10)))"
    index_paths
    echo 7 >value
    repeat compare_writes
    target_ratio "$writing" "dictfs, indexed" '<=' 3 "dictfs, plain"
    target_ratio "$writing" "dictfs, ranges" '<=' 3 "dictfs, plain"
    expire_rows
}
