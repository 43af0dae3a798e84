#!/usr/bin/env bats
# Random operations and restarts, compared with a naive model: see drivers/model.c.
# $DICTFS_SEED picks other operations, and $DICTFS_MODEL_SECONDS makes each test longer.

: "${DICTFS_SEED:=1}" "${DICTFS_MODEL_SECONDS:=4}"
: "${BATS_TEST_TIMEOUT:=$((DICTFS_MODEL_SECONDS + 240))}"

load helpers

# follow_model SEED: runs the driver, and restarts the daemon whenever it asks.
follow_model() {
    local ending driver asks replies

    echo "DICTFS_SEED=$DICTFS_SEED"
    mkfifo asks replies
    "${DAEMON_PREFIX[@]}" "$DICTFS_BUILD/tests/mount/drivers/model" "$MNT" "$1" "$DICTFS_MODEL_SECONDS" \
        >asks <replies 2>model.log 3>&- &
    driver=$!
    exec {asks}<asks {replies}>replies
    while read -r -u "$asks" ending; do
        "${ending}_dictfs"
        restart_dictfs
        echo >&"$replies"
    done
    wait "$driver" || fail "$(tail model.log "$MNT/log")"
    tail -n 2 model.log
    unmount_dictfs
    dictctl check store
}

@test "a mount with a store agrees with the model" {
    mount_dictfs store
    follow_model "$((4 * DICTFS_SEED))"
}

@test "a mount with the least working memory agrees with the model" {
    mount_dictfs -o work_mem=16M,threads=4 store
    follow_model "$((4 * DICTFS_SEED + 1))"
}

@test "a mount on a kernel without epochs agrees with the model" {
    mount_dictfs -o old_kernel store
    follow_model "$((4 * DICTFS_SEED + 2))"
}

@test "a daemon that is not root agrees with the model" {
    mount_dictfs_as_user store
    follow_model "$((4 * DICTFS_SEED + 3))"
}
