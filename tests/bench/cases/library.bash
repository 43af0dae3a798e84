# One key at a time from a program, with libdictfs.

# use_keys WHAT: names the works for a table, and makes the smaller samples of `keys`.
use_keys() {
    one="$1: a key from C" first="$1: a key from C, in a new process"
    head -n $((CALLS * 20)) keys >some
    head -n $((CALLS * 2)) keys >few
}

# figures WORK SUBJECT NAME: the time and the checksum that a tool has printed.
figures() {
    tool_figure "$1" "$2" "$3" ns
    answer "$1" "$2" "$(field sum printed)"
}

# time_c SUBJECT TOOL FILE [integers]
time_c() {
    "$2" time "${@:3}" <keys >printed
    figures "$one" "$1" second
    tool_figure "$first" "$1" first ns
}

# c_turn [integers]
c_turn() {
    local -x TURN=$EPOCHREALTIME

    time_c dictfs peer_dictfs mnt/d
    time_c "dictfs, from a snapshot" peer_dictfs d.dict
    client batch mnt/d <keys >printed
    figures "$one" "dictfs, in batches" second
    [[ ! -e rows.cdb ]] || time_c tinycdb peer_cdb rows.cdb "$@"
    [[ ! -e rows.lmdb ]] || time_c LMDB peer_lmdb rows.lmdb "$@"
}

# open_in SUBJECT PATH
open_in() {
    client open "$2" <few >printed
    figure "$what: open" "$1" "$(field open printed) / 1000" µs
    figure "$what: open, and get a key" "$1" "$(field first printed) / 1000" µs
    target "$what: open" "$1" '<=' 2000
}

# from_c WHAT TABLE [integers]: leaves the table in `d`.
from_c() {
    local what=$1

    use_keys "$what"
    if $WITH_PEERS && installed peer_cdb; then peer_cdb load rows.cdb "${@:3}" <"$2" >/dev/null; fi
    if $WITH_PEERS && installed peer_lmdb; then
        # LMDB appends sorted keys, which also makes its tree the smallest.
        sort -t $'\t' -k "1,1${3:+n}" -S 25% "$2" | peer_lmdb load rows.lmdb "${@:3}" >/dev/null
    fi
    TABLE=$2 dictfs_load
    cp mnt/d/export/snapshot.dict d.dict
    sync d.dict rows.* 2>/dev/null || true

    repeat c_turn "${@:3}"
    repeat open_in dictfs mnt/d
    repeat open_in "dictfs, from a snapshot" d.dict
    client crowd mnt/d <some >printed
    tool_figure "$what: private memory of each of 32 readers" dictfs private KiB
    target "$what: private memory of each of 32 readers" dictfs '<=' 1024
    target_ratio "$one" dictfs '<=' 1 LMDB
    rm -f rows.* d.dict
}

python="paths: a key from Python" coprocess="paths: a key from another process"

# time_python SUBJECT MODULE PATH <KEYS
time_python() {
    PYTHONPATH=$BUILD/fs/python /usr/bin/python3 "$HERE/tools/lookups.py" "${@:2}" >printed
    tool_figure "$python" "$1" second ns
}

# Redis gets fewer keys, so it is checked by the coprocess's answers.
scripts_turn() {
    local -x TURN=$EPOCHREALTIME

    time_python dictfs dictfs mnt/d <keys
    answer "$python" dictfs "$(field sum printed)"
    client coprocess mnt/d <some >printed
    figures "$coprocess" "dictfs, dictctl get" each
    if [[ -e rows.db ]]; then
        time_python sqlite3 sqlite3 rows.db <keys
        answer "$python" sqlite3 "$(field sum printed)"
    fi
    if [[ -S redis.socket ]]; then
        time_python redis-py redis redis.socket <few
        client redis redis.socket <some >printed
        figures "$coprocess" Redis each
    fi
}

start_redis() {
    redis-server --port 0 --unixsocket redis.socket --unixsocketperm 700 --save '' >redis.log &
    at_end kill $!
    limited sh -c 'until [ -S redis.socket ]; do sleep 0.05; done'
    gawk -F '\t' '{ printf "*3\r\n$3\r\nSET\r\n$%d\r\n%s\r\n$%d\r\n%s\r\n", length($1), $1, length($2), $2 }' \
        "$1" | redis-cli -s redis.socket --pipe >/dev/null
}

# from_scripts TABLE
from_scripts() {
    if $WITH_PEERS && installed sqlite3; then
        sqlite3 rows.db 'PRAGMA journal_mode = OFF' '.mode ascii' '.separator "\t" "\n"' \
            'CREATE TABLE d (k TEXT PRIMARY KEY, v TEXT) WITHOUT ROWID' ".import '$1' d" >/dev/null
    fi
    if $WITH_PEERS && installed redis-server; then start_redis "$1"; fi
    repeat scripts_turn
    [[ ! -S redis.socket ]] || redis-cli -s redis.socket shutdown
    at_end
    rm -f rows.db
    target_ratio "$python" dictfs '<=' 0.05 redis-py
    target_ratio "$python" dictfs '<=' 0.25 sqlite3
    target_ratio "$coprocess" "dictfs, dictctl get" '<=' 1 Redis
}

ours() {
    local name=contents table count

    # The tiny size is for tests, which should not have to download the index.
    [[ $SIZE != tiny ]] || name=installed
    table=$(kept "$name-$SIZE" real_rows $name)
    count=$((LOOKUPS > 2000000 ? 2000000 : LOOKUPS))
    gawk -F '\t' -v count=$count '{ keys[NR] = $1 }
        END { for (srand(1); count--;) print keys[1 + int(rand() * NR)] }' "$table" >keys
    from_c paths "$table"
    target_ratio "$one" dictfs '<=' 1.5 tinycdb
    from_scripts "$table"
    stop

    generate lookups random $count "$ROWS" 100 >keys
    from_c integers "$(input rows random "$ROWS")" integers
    target_ratio "$one" dictfs '<=' 1 tinycdb
    env -C mnt/d/keys stopwatch read <few >printed
    figure "$one" "dictfs, by path" "$(field median printed) * 1000" ns
    stop
}
