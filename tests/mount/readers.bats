#!/usr/bin/env bats
# The library against commits, renames, drops and restarts: see drivers/readers.c.
# $DICTFS_SEED picks other operations, and $DICTFS_MODEL_SECONDS makes each test longer.

: "${DICTFS_SEED:=1}" "${DICTFS_MODEL_SECONDS:=2}"
: "${BATS_TEST_TIMEOUT:=$((DICTFS_MODEL_SECONDS + 240))}"

load helpers

# read_along store|memory [COMMAND...]: runs the driver, perhaps under a command, and does to the
# daemon what it asks.
read_along() {
    local deed driver asks replies

    echo "DICTFS_SEED=$DICTFS_SEED"
    mkfifo asks replies
    "${@:2}" "$DICTFS_BUILD/tests/mount/drivers/readers" "$MNT" "$DICTFS_SEED" \
        "$DICTFS_MODEL_SECONDS" "$1" >asks <replies 2>readers.log 3>&- &
    driver=$!
    exec {asks}<asks {replies}>replies
    while read -r -u "$asks" deed; do
        "${deed}_dictfs"
        echo >&"$replies"
    done
    wait "$driver" || fail "$(tail -n 40 readers.log)"
    cat readers.log
}

@test "readers of a store never get a stale, torn or wrong answer" {
    mount_dictfs store
    read_along store
}

@test "nor do readers of a mount in memory, on a kernel without epochs" {
    mount_dictfs -o old_kernel
    read_along memory
}

@test "nor do readers in a network namespace of their own, as in a container" {
    local apart=(unshare --net)
    ((EUID == 0)) || apart+=(--map-current-user)
    mount_dictfs store
    read_along store "${apart[@]}"
}
