# The same random text in Redis, SQLite, tinycdb and awk.

TEXT_ROWS=$((ROWS / 10))
count=$((TEXT_ROWS / 5))
load="load $(brief "$TEXT_ROWS") text rows"
memory="size of $(brief "$TEXT_ROWS") text rows"
query="query $(brief $count) text keys, file to file"
single="one text key from the shell"
sample="a sample of values"

prepare() {
    file=$(input rows text "$TEXT_ROWS")
    keys=$(input lookups text $count "$TEXT_ROWS" 50)
    generate lookups text $((CALLS / 20)) "$TEXT_ROWS" 100 >hits
}

# time_command SUBJECT COMMAND...: the command takes a line of stdin as its last argument.
time_command() {
    cat >arguments
    stopwatch run "${@:2}" <arguments >printed
    tool_figure "$single" "$1" median µs
    xargs -d '\n' -n 1 "${@:2}" <arguments | tr -d '\n' | answer_lines "$sample" "$1"
}

try_dictfs() {
    load_file "$file"
    rate "$load" dictfs "$TEXT_ROWS" rows
    figure "$memory" dictfs "$(stat_of bytes) / $TEXT_ROWS" bytes/row
    rm -f answers
    timed ask "$keys" answers
    rate "$query" dictfs $count keys
    answer_lines "$query" dictfs <answers
    sed 's|^|mnt/d/keys/|' hits | time_command dictfs cat
    stop
}

ours() {
    prepare
    repeat try_dictfs
    generate answers text $count "$TEXT_ROWS" 50 | answer_lines "$query" generator
    target_ratio "$load" dictfs '>=' 1 tinycdb
}

try_tinycdb() {
    timed limited cdb -c -m rows.cdb "$file"
    rate "$load" tinycdb "$TEXT_ROWS" rows
    figure "$memory" tinycdb "$(stat -c %s rows.cdb) / $TEXT_ROWS" bytes/row
    time_command tinycdb cdb -q rows.cdb <hits
}

try_sqlite() {
    local sqlite=(limited sqlite3 -tabs -cmd 'PRAGMA cache_size = -2000000' rows.db)

    timed "${sqlite[@]}" 'PRAGMA journal_mode = OFF' 'PRAGMA synchronous = OFF' \
        'CREATE TABLE d (k TEXT PRIMARY KEY, v TEXT) WITHOUT ROWID' ".import '$file' d" >/dev/null
    rate "$load" SQLite "$TEXT_ROWS" rows
    figure "$memory" SQLite "$(stat -c %s rows.db) / $TEXT_ROWS" bytes/row
    timed "${sqlite[@]}" 'CREATE TEMP TABLE q (k TEXT)' ".import '$keys' q" \
        'SELECT k, v FROM q LEFT JOIN d USING (k)' >answers
    rate "$query" SQLite $count keys
    answer_lines "$query" SQLite <answers
    sed "s/.*/SELECT v FROM d WHERE k = '&'/" hits | time_command SQLite sqlite3 rows.db
}

# Its input is put into its own protocol before the clock starts.
try_redis() {
    local redis=(redis-cli -s redis.socket)

    gawk '{ printf "*3\r\n$3\r\nSET\r\n$30\r\n%s\r\n$2\r\n%s\r\n", $1, $2 }' "$file" >commands
    timed limited "${redis[@]}" --pipe <commands >/dev/null
    rate "$load" Redis "$TEXT_ROWS" rows
    "${redis[@]}" info memory | tr ':\r' '  ' >printed
    figure "$memory" Redis "$(field used_memory printed) / $TEXT_ROWS" bytes/row
    time_command Redis "${redis[@]}" get <hits
}

with_redis() {
    redis-server --port 0 --unixsocket redis.socket --unixsocketperm 700 --save '' >redis.log &
    at_end kill $!
    limited sh -c 'until [ -S redis.socket ]; do sleep 0.05; done'
    peer try_redis
    kill $!
    at_end
    wait
}

# shellcheck disable=SC2016 # the dollars are awk's
try_gawk() {
    limited gawk -l time -v rows="$file" -v keys="$keys" 'BEGIN {
        started = gettimeofday()
        while ((getline <rows) > 0)
            d[$1] = $2
        loaded = gettimeofday()
        while ((getline <keys) > 0)
            print $1 "\t" ($1 in d ? d[$1] : "") >"answers"
        printf "load %f\nquery %f\n", loaded - started, gettimeofday() - loaded
        while ((getline <"/proc/self/status") > 0)
            print
    }' >printed 2>/dev/null
    ELAPSED=$(field load printed) rate "$load" gawk "$TEXT_ROWS" rows
    ELAPSED=$(field query printed) rate "$query" gawk $count keys
    figure "$memory" gawk "$(field RssAnon: printed) * 1024 / $TEXT_ROWS" bytes/row
    answer_lines "$query" gawk <answers
}

peers() {
    prepare
    if installed cdb; then repeat peer try_tinycdb; fi
    if installed sqlite3; then peer try_sqlite; fi
    if installed redis-server; then with_redis; fi
    peer try_gawk
}
