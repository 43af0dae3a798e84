#!/usr/bin/env bats
# What other users get through the library, on an allow_other mount. Only root can become them.

load helpers

OWNER=61001
READER=61002
OTHER=61003

setup() {
    ((EUID == 0)) || skip "only root can act as other users"
    setup_work
    # The build may lie where other users cannot reach it.
    cp "$DICTFS_BUILD"/{fs/dictctl,tests/mount/drivers/visitor} .
    seq 30000 | gawk '{ printf "%d\t%d\n", $1, $1 * $1 * 7919 % 1000000007 }' >d.noheader.tsv
}

teardown() {
    ((EUID != 0)) || teardown_work
}

# serve [STORE]: with few descriptors, so that a hoarder soon reaches its share of them.
serve() {
    ulimit -n 512
    mount_dictfs -o allow_other "$@"
    as_user $OWNER mkdir mnt/d
    as_user $OWNER cp d.noheader.tsv mnt/d/load/
}

descriptors() {
    find "/proc/$DAEMON/fd" -mindepth 1 | wc -l
}

has_descriptors() {
    (($(descriptors) <= $1))
}

@test "a user without read permission gets nothing, and chmod stops a running reader" {
    local mode
    serve store
    coproc ASKED { as_user $READER ./dictctl get mnt/d 2>&1; }
    exec {answers}<&"${ASKED[0]}"
    echo 1 >&"${ASKED[1]}"
    read -r -t "$DEADLINE" -u "$answers" answer
    same "$answer" $'1\t7919'
    for mode in 700 711 744; do
        chmod $mode mnt/d
        fails_with denied as_user $READER ./dictctl get mnt/d 1
        fails_with denied as_user $READER ./visitor write mnt/d
        same "$(as_user $OWNER ./dictctl get mnt/d 1)" 7919
    done
    echo 1 >&"${ASKED[1]}"
    read -r -t "$DEADLINE" -u "$answers" answer
    [[ $answer == *denied* ]]
}

@test "a reader can change nothing through what it is handed" {
    local store
    for store in '' store; do
        serve $store
        (($(as_user $READER ./visitor write mnt/d) >= 2))
        sort -n mnt/d/export/rows.tsv | cmp - d.noheader.tsv
        unmount_dictfs
    done
    dictctl check store
}

@test "a reader that hoards descriptors stops only itself" {
    local before served refusal input
    serve store
    before=$(descriptors)
    coproc HOARDER { as_user $READER ./visitor hoard mnt/d; }
    read -r -t "$DEADLINE" -u "${HOARDER[0]}" served refusal
    same "$refusal" "Too many open files"
    ((served > 0 && served < 64))
    logged mnt/d "descriptors on their way to the library"
    has_descriptors $((before + served))
    same "$(as_user $OTHER ./dictctl get mnt/d 2)" 31676
    as_user $OWNER cp d.noheader.tsv mnt/d/replace/

    input=${HOARDER[1]}
    exec {input}>&-
    eventually has_descriptors "$before"
    same "$(as_user $READER ./dictctl get mnt/d 2)" 31676
}

@test "a container reads through a bind mount, with no network and no privilege" {
    serve
    mkdir inside
    unshare --mount --net --pid --fork sh -ec "mount --bind -o ro mnt/d inside; umount -l mnt
        setpriv --reuid $READER --regid $READER --clear-groups ./dictctl get inside 3" >seen
    holds seen 71271
}
