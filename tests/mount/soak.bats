#!/usr/bin/env bats
# Everything at once, in several rounds on one daemon: see drivers/soak.c. Each round ends with an
# empty mount, so what the daemon then holds more than before has leaked. Leaks too small for that
# to show are found when the daemon ends under LeakSanitizer.
# $DICTFS_SOAK_SECONDS is the length of each test, and $DICTFS_SEED picks other loads.

: "${DICTFS_SEED:=1}" "${DICTFS_SOAK_SECONDS:=6}"
: "${BATS_TEST_TIMEOUT:=$((DICTFS_SOAK_SECONDS * 2 + 240))}"

load helpers
load ../s3/server

ROUNDS=$((DICTFS_SOAK_SECONDS < 120 ? 3 : 10))

teardown() {
    local status=0

    teardown_work || status=1
    s3_stop
    return $status
}

# What the first round may add for good, such as threads' stacks, and what all the others may.
WARM_UP_KIB=$((24 * 1024)) SLACK_KIB=$((4 * 1024))

# Names and dictionaries vanish under a walker, a large keys/ does not list, and an open load or
# question cannot be read. Any other complaint is a fault, and so is a row of a failed load.
EXCUSES='No such file|Stale file handle|/keys.*: Argument list too long'
EXCUSES+='|\.(tsv|csv|jsonl): Operation not permitted|/query/.*: Device or resource busy'

walk_while() {
    until has_exited "$1"; do
        "${@:2}" 2>&1 >/dev/null || true
        sleep 0.1
    done | grep -vE "$EXCUSES" >>complaints || true
}

find_failed_rows() {
    grep -r 'never committed' "$MNT" >&2
}

# Connections to a bucket come and go.
descriptors() {
    find "/proc/$DAEMON/fd" -mindepth 1 \( -lname '/*' -o ! -lname "${S3_NETWORK:+*}" \) | wc -l
}

anonymous_kib() {
    awk '$1 == "RssAnon:" { print $2 }' "/proc/$DAEMON/status"
}

threads() {
    find "/proc/$DAEMON/task" -mindepth 1 -maxdepth 1 | wc -l
}

# Up to eight workers stay to listen, and the pool keeps its threads.
crowd_has_gone() {
    (($(threads) <= fresh_threads + 8 + pool_threads))
}

is_idle() {
    stat_is "$MNT" dictionaries 0 && stat_is "$MNT" bytes 0 && stat_is "$MNT" work_bytes 0 &&
        same "$(stat -f -c %f "$MNT")" "$(stat -f -c %b "$MNT")" && same "$(descriptors)" "$1"
}

# has_not_grown FROM SLACK
has_not_grown() {
    (($(anonymous_kib) <= $1 + $2)) || fail "the daemon grew from $1 to $(anonymous_kib) KiB"
}

# What the driver leaves out: JSON, domains, an index, updates, history and expiry.
use_features() {
    local d=$MNT/features count=$((100 + RANDOM % (DICTFS_SOAK_SECONDS < 120 ? 1000 : 20000)))

    mkdir "$d"
    printf 'columns host group until\ntype host domain\nindex group\nexpires until\nkeep 2\n' >"$d/schema"
    seq "$count" | awk '{ printf "{\"host\":\"h%d.example.org\",\"group\":%d,\"until\":null}\n", $1, $1 % 50 }' >hosts.jsonl
    cp hosts.jsonl "$d/load/"
    holds "$d/columns/group/www.h57.example.org" 7
    same "$(wc -l <"$d/by/group/1")" $(((count + 49) / 50))

    printf 'host,group\nh57.example.org,moved\n' >moved.csv
    cp moved.csv "$d/update/"
    same "$(cut -f 1 "$d/by/group/moved")" h57.example.org
    same "$(cut -f 1,2 "$d/versions/previous/changes.tsv")" $'~\th57.example.org'
    echo previous >"$d/versions/restore"
    holds "$d/columns/group/h57.example.org" 7

    printf 'h1.example.org\t1\t%s\n' "$(date -u -d '1 second' +%FT%TZ)" >brief.tsv
    cp brief.tsv "$d/load/"
    eventually stat_is "$d" rows $((count - 1))
    rmdir "$d"
}

use_features_while() {
    until has_exited "$1"; do use_features; done
}

soak_round() {
    local driver features walkers=() status=0

    "${DAEMON_PREFIX[@]}" "$DICTFS_BUILD/tests/mount/drivers/soak" "$MNT" "$1" \
        "$((DICTFS_SOAK_SECONDS / ROUNDS))" 3>&- &
    driver=$!
    use_features_while "$driver" 3>&- &
    features=$!
    walk_while "$driver" find "$MNT" -ls 3>&- &
    walkers+=($!)
    walk_while "$driver" du -a "$MNT" 3>&- &
    walkers+=($!)
    walk_while "$driver" find_failed_rows 3>&- &
    walkers+=($!)
    wait "$driver" || status=$?
    wait "$features" || status=$?
    wait "${walkers[@]}"
    ((status == 0)) || fail "$(tail "$MNT/log")"
    same "$(head complaints)" ""
}

# soak [COMMAND]: runs the command after each round, with the round's number.
soak() {
    local round at_start

    echo "DICTFS_SEED=$DICTFS_SEED"
    at_start=$(descriptors)
    for ((round = 0; round < ROUNDS; round++)); do
        soak_round "$((DICTFS_SEED * ROUNDS + round))"
        eventually is_idle "$at_start"
        "${1-:}" "$round"
        echo "at rest: $(anonymous_kib) KiB, $(descriptors) descriptors"
    done
}

# Compares the first round with the new daemon, and the others with the first.
check_growth() {
    eventually crowd_has_gone
    if (($1 == 0)); then
        eventually has_not_grown "$fresh_kib" $WARM_UP_KIB
        sleep 2 # the daemon gives free memory back once a second
        warm_kib=$(anonymous_kib)
    else
        eventually has_not_grown "$warm_kib" $SLACK_KIB
    fi
}

# A sanitizer's own memory grows with every address that the daemon has ever used.
# bats test_tags=unsanitized
@test "the daemon does not grow, in memory or with a store" {
    local store

    # malloc_trim leaves the ends of all arenas but the first, and each holds 0 to 4 MiB by chance.
    export MALLOC_ARENA_MAX=1
    for store in none store; do
        mount_dictfs -o list_max=5000,node_cache=256K $store
        fresh_kib=$(anonymous_kib) fresh_threads=$(threads) pool_threads=$(stat_of "$MNT" threads)
        soak check_growth
        unmount_dictfs
    done
}

@test "a crowd gets right answers from memory" {
    mount_dictfs -o list_max=5000,node_cache=256K
    soak
}

@test "a crowd gets right answers from a store with the least working memory" {
    mount_dictfs -o list_max=5000,work_mem=16M store
    soak
    unmount_dictfs
    dictctl check store
}

@test "a crowd gets right answers from a daemon that is not root" {
    mount_dictfs_as_user -o list_max=5000
    soak
}

# bats test_tags=unsanitized
@test "a crowd gets right answers from a bucket with the least cache" {
    local obstacle

    if obstacle=$(s3_obstacle); then skip "$obstacle"; fi
    s3_start "$BATS_TEST_TMPDIR/s3"
    DAEMON_PREFIX=(nsenter --net --target "$S3_NETWORK")
    mount_dictfs -o list_max=5000,cache=cache,cache_size=16M,size=1G,grace=4 s3://bucket/soak
    soak
    in_network dictctl check s3://bucket/soak
}
