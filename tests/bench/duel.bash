# dictfs and a rival do the same work in turns, since a shared machine drifts. The case sets
#
#   TABLE, TABLE_ROWS     a TSV file, and how many rows it has
#   KEYS, KEY_COUNT       a file of keys to ask for
#   LOAD, SIZE_OF, QUERY  the names of the three works
#
# A contender NAME is four functions: NAME_load [ARGUMENT...] and NAME_query set ELAPSED, and the
# latter writes the file `answers`; NAME_bytes prints its size; NAME_stop lets go of everything.

dictfs_load() {
    start "$@"
    create d
    timed cp "$TABLE" mnt/d/load/rows.noheader.tsv
}
dictfs_bytes() { stat_of bytes; }
dictfs_query() { timed ask "$KEYS" answers; }
dictfs_stop() { stop; }

# The release is the baseline. It has a folder and a mount of its own.
build_release() {
    RELEASE=$("$REPOSITORY/tests/release/build")
}

as_release() {
    local DAEMON=${RELEASE_DAEMON-}

    mkdir -p release/mnt
    cd release || return
    PATH=$RELEASE/build/fs:$PATH "$@"
    RELEASE_DAEMON=$DAEMON
    cd ..
}
release_load() { as_release dictfs_load; }
release_bytes() { as_release dictfs_bytes; }
release_query() { as_release timed ask "$KEYS" ../answers; }
release_stop() { as_release stop; }

# file_load TOOL: one of tools/peer.h.
file_load() {
    FILE_TOOL=$1
    timed limited "$FILE_TOOL" load peer.db <"$TABLE" >peer.size
}
file_bytes() { field bytes peer.size; }
file_query() { timed limited "$FILE_TOOL" query peer.db <"$KEYS" >answers; }
file_stop() { rm -f peer.db*; }

# note_load SUBJECT CONTENDER [ARGUMENT...]
note_load() {
    "$2_load" "${@:3}"
    rate "$LOAD" "$1" "$TABLE_ROWS" rows
    figure "$SIZE_OF" "$1" "$("$2_bytes") / $TABLE_ROWS" bytes/row
}

# note_query SUBJECT CONTENDER
note_query() {
    rm -f answers
    "$2_query"
    rate "$QUERY" "$1" "$KEY_COUNT" keys
    ((round > 0)) || answer_lines "$QUERY" "$1" <answers
}

# A case may replace these two, to measure more. Each is given the rival, if there is one.
before_loads() { :; }
before_queries() { :; }

# take_turns [SUBJECT CONTENDER [ARGUMENT...]]. judge.awk compares figures of the same TURN.
take_turns() {
    local -x TURN=$EPOCHREALTIME
    local round

    before_loads "$@"
    (($# == 0)) || note_load "$@"
    note_load dictfs dictfs
    for ((round = 0; round < ($# ? REPEATS : 1); round++)); do
        before_queries "$@"
        note_query dictfs dictfs
        (($# == 0)) || note_query "$1" "$2"
    done
    dictfs_stop
    (($# == 0)) || "$2_stop"
}

# duel SUBJECT CONTENDER [ARGUMENT...]
duel() {
    peer take_turns "$@"
    unmount_all
}

duel_release() {
    build_release
    duel "release 1.0" release
}

# duel_clickhouse TYPES LAYOUT...: TYPES are those of the key and the value.
duel_clickhouse() {
    local layout

    has_clickhouse || return 0
    for layout in "${@:2}"; do
        duel "ClickHouse $layout" clickhouse "${1% *}" "${1#* }" "$layout"
    done
}

duel_files() {
    if installed peer_marisa; then duel marisa file peer_marisa; fi
    if installed peer_lmdb; then duel LMDB file peer_lmdb; fi
}

# compete FUNCTION: calls it for the duels, or with --no-peers measures dictfs alone.
compete() {
    if $WITH_PEERS; then "$1"; else repeat take_turns; fi
}

# use_table WHAT FILE ANSWERS: sets all that a duel needs. ANSWERS is what query/ must give.
use_table() {
    TABLE=$2 TABLE_ROWS=$(wc -l <"$2") KEYS=$WORK/keys KEY_COUNT=$(wc -l <"$3")
    LOAD="$1: load $(brief "$TABLE_ROWS") rows" SIZE_OF="$1: size"
    QUERY="$1: query $(brief "$KEY_COUNT") keys"
    cut -f 1 "$3" >"$KEYS"
    figure "$SIZE_OF" TSV "$(stat -c %s "$2") / $TABLE_ROWS" bytes/row
    answer_lines "$QUERY" generator <"$3"
}

# use_generated WHAT SHAPE ROWS KEYS
use_generated() {
    use_table "$1" "$(input rows "$2" "$3")" "$(input answers "$2" "$4" "$3" 50)"
}

# use_real WHAT NAME: a table of ./fetch, whole at the full size.
use_real() {
    local file count

    file=$(kept "$2-$SIZE" real_rows "$2")
    count=$(wc -l <"$file")
    count=$((count > 2000000 ? 2000000 : count))
    use_table "$1" "$file" "$(kept "$2-$SIZE-answers" sample_answers "$file" $count)"
}

real_rows() {
    if [[ $SIZE == full ]]; then
        "$HERE/fetch" "$1"
    else
        "$HERE/fetch" "$1" | sed -n "1,$((ROWS / 4))p"
    fi
}

# sample_answers FILE COUNT: rows at random, of which every other is made a miss by a new ending.
sample_answers() {
    gawk -F '\t' -v count="$2" '{ rows[NR] = $0 } END {
        for (i = 1; i < NF; i++)
            no_values = no_values "\t"
        for (srand(1); count--;) {
            row = rows[1 + int(rand() * NR)]
            if (count % 2)
                print row (no_values ? "" : "\t1")
            else
                print gensub(/\t.*/, "", 1, row) "~0" (no_values ? no_values : "\t0")
        }
    }' "$1"
}
