# SIGKILL at random moments, while three writers and the merges behind them are at work, and again
# during recovery. $DICTFS_SEED picks the moments and $DICTFS_ROUNDS says how many.

: "${DICTFS_SEED:=1}" "${DICTFS_ROUNDS:=36}"
: "${BATS_TEST_TIMEOUT:=$((120 + 2 * DICTFS_ROUNDS))}"

load helpers
load store

# Enough rows that each load is a file in the store.
ROWS=3000

# Each dictionary shows how many changes it has had, and has a function that makes the next one.
DICTIONARIES=(singles sums swapped)

rows_with_value() {
    sed "s/\$/\t$1/" keys
}

# tee reports a failed close, which the shell's own echo does not.
change_singles() {
    tee "mnt/singles/keys/$1" <<<"v$1" >/dev/null
}

count_singles() {
    awk '$2 != "v" $1 { exit 1 } $1 > most { most = $1 } END { if (most != NR) exit 1; print NR }' \
        mnt/singles/export/rows.tsv
}

change_sums() {
    cp ones.tsv mnt/sums/load/
}

# the_value DICTIONARY: every row is there, and all have this one value.
the_value() {
    awk -v rows="$ROWS" 'NR > 1 && $2 != value { exit 1 } { value = $2 }
        END { if (NR != rows) exit 1; print value }' "mnt/$1/export/rows.tsv"
}

count_sums() {
    the_value sums
}

change_swapped() {
    rows_with_value "$1" >next.tsv
    { [[ -d mnt/next ]] || mkdir mnt/next; } && cp next.tsv mnt/next/replace/ &&
        mv -T mnt/next mnt/swapped
}

count_swapped() {
    the_value swapped
}

# Changes a dictionary until the daemon dies, and notes each change that was acknowledged.
keep_changing() {
    local count
    count=$(tail -n 1 "$1.acknowledged")
    while "change_$1" $((++count)); do
        echo "$count" >>"$1.acknowledged"
    done
}

# The one change that was under way may be there too, but only whole.
verify() {
    local count acknowledged
    acknowledged=$(tail -n 1 "$1.acknowledged")
    count=$("count_$1") || fail "$1 holds part of a change" || return
    ((count == acknowledged || count == acknowledged + 1)) ||
        fail "$1 has $count changes, and $acknowledged were acknowledged" || return
    echo "$count" >"$1.acknowledged"
}

# pause MICROSECONDS: for a random time up to that.
pause() {
    local time
    printf -v time '0.%06d' $(((RANDOM * 32768 + RANDOM) % $1))
    sleep "$time"
}

# crash_while_writing MICROSECONDS: the longest that the writers get.
crash_while_writing() {
    local name writers=()
    for name in "${DICTIONARIES[@]}"; do
        keep_changing "$name" 2>/dev/null 3>&- &
        writers+=($!)
    done
    pause "$1"
    kill_dictfs
    wait "${writers[@]}"
}

crash_while_recovering() {
    dictfs -f store "$MNT" </dev/null >>"$DAEMON_LOG" 2>&1 3>&- &
    export DAEMON=$!
    pause 4000
    kill_dictfs
}

all_have_changed() {
    local name
    for name in "${DICTIONARIES[@]}"; do
        (($(<"$name.acknowledged") > 1)) || return
    done
}

@test "after a kill, every acknowledged change is there and every other is whole or absent" {
    echo "DICTFS_SEED=$DICTFS_SEED"
    RANDOM=$DICTFS_SEED
    awk -v rows="$ROWS" 'BEGIN { while (rows--) print rand() rand() rand() rand() rand() }' >keys
    rows_with_value 1 >ones.tsv
    mount_dictfs store
    mkdir mnt/singles mnt/sums
    printf 'columns key total\nmerge total sum\n' >mnt/sums/schema
    for name in "${DICTIONARIES[@]}"; do
        "change_$name" 1
        echo 1 >"$name.acknowledged"
    done

    # On a busy machine a writer may need further rounds, and longer ones, to get anywhere.
    for ((round = 0; round < DICTFS_ROUNDS + 30; round++)); do
        ((round < DICTFS_ROUNDS)) || ! all_have_changed || break
        crash_while_writing $((round < DICTFS_ROUNDS ? 150000 : 999999))
        ((RANDOM % 2)) || crash_while_recovering
        mount_dictfs store
        for name in "${DICTIONARIES[@]}"; do
            verify "$name"
        done
    done

    # The writers did get somewhere, and no file is left that belongs to no dictionary.
    all_have_changed
    dictctl check store
    rmdir mnt/*/
    eventually has_only_journal store
}
