#!/usr/bin/env bats
# Everything at once, in several rounds on one daemon: see drivers/soak.c. Each round ends with an
# empty mount, so whatever the daemon holds more than after the first round has leaked.
# $DICTFS_SOAK_SECONDS is the length of each test, and $DICTFS_SEED picks other loads.

: "${DICTFS_SEED:=1}" "${DICTFS_SOAK_SECONDS:=6}"
: "${BATS_TEST_TIMEOUT:=$((DICTFS_SOAK_SECONDS * 2 + 240))}"

load helpers

ROUNDS=$((DICTFS_SOAK_SECONDS < 120 ? 2 : 10))

# What the allocator may keep, and the stacks of threads that the first round did not need.
SLACK_KIB=$((32 * 1024))

# Names and dictionaries vanish under a walker, a large keys/ does not list, and an open load or
# question cannot be read. Any other complaint is a fault, and so is a row of a failed load.
EXCUSES='No such file|Stale file handle|/keys.*: Argument list too long'
EXCUSES+='|\.tsv: Operation not permitted|/query/.*: Device or resource busy'

walk_while() {
    until has_exited "$1"; do
        "${@:2}" 2>&1 >/dev/null || true
        sleep 0.1
    done | grep -vE "$EXCUSES" >>complaints || true
}

find_failed_rows() {
    grep -r 'never committed' "$MNT" >&2
}

descriptors() {
    find "/proc/$DAEMON/fd" -mindepth 1 | wc -l
}

anonymous_kib() {
    awk '$1 == "RssAnon:" { print $2 }' "/proc/$DAEMON/status"
}

is_idle() {
    stat_is "$MNT" dictionaries 0 && stat_is "$MNT" bytes 0 && stat_is "$MNT" work_bytes 0 &&
        same "$(stat -f -c %f "$MNT")" "$(stat -f -c %b "$MNT")" && same "$(descriptors)" "$1"
}

# A sanitizer's own memory grows with every address that the daemon has ever used.
has_not_grown() {
    grep -qE 'lib[at]san' "/proc/$DAEMON/maps" || (($(anonymous_kib) <= $1 + SLACK_KIB)) ||
        fail "the daemon grew from $1 to $(anonymous_kib) KiB"
}

soak_round() {
    local driver walkers=() status=0

    "$DICTFS_BUILD/tests/mount/drivers/soak" "$MNT" "$1" "$((DICTFS_SOAK_SECONDS / ROUNDS))" 3>&- &
    driver=$!
    walk_while "$driver" find "$MNT" -ls 3>&- &
    walkers+=($!)
    walk_while "$driver" du -a "$MNT" 3>&- &
    walkers+=($!)
    walk_while "$driver" find_failed_rows 3>&- &
    walkers+=($!)
    wait "$driver" || status=$?
    wait "${walkers[@]}"
    ((status == 0)) || fail "$(tail "$MNT/log")"
    same "$(head complaints)" ""
}

soak() {
    local round first_kib at_start

    echo "DICTFS_SEED=$DICTFS_SEED"
    at_start=$(descriptors)
    for ((round = 0; round < ROUNDS; round++)); do
        soak_round "$((DICTFS_SEED * ROUNDS + round))"
        eventually is_idle "$at_start"
        eventually has_not_grown "${first_kib:=$(anonymous_kib)}"
        echo "at rest: $(anonymous_kib) KiB, $(descriptors) descriptors"
    done
}

@test "a crowd gets right answers from memory, and the daemon does not grow" {
    mount_dictfs -o list_max=5000,node_cache=256K
    soak
}

@test "a crowd gets right answers from a store with the least working memory" {
    mount_dictfs -o list_max=5000,work_mem=16M store
    soak
    unmount_dictfs
    dictctl check store
}
