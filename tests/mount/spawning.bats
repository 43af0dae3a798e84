#!/usr/bin/env bats
# A close gives its own outcome while other threads of the program spawn children, which hold a copy
# of the descriptor for a moment. Each language's runtime spawns in its own way.

load helpers

PROGRAMS=$BATS_TEST_DIRNAME/spawning

setup() {
    setup_work
    mount_dictfs
    mkdir mnt/d
    printf 'columns k v\ntype v uint32\n' >mnt/d/schema
}

# check_closes COMMAND...
check_closes() {
    "$@" mnt/d 100 3>&-
    stat_is mnt/d loads 100
    stat_is mnt/d failed_loads 100
}

@test "a close gives its outcome while C spawns" {
    check_closes "$DICTFS_BUILD/tests/mount/drivers/spawning"
}

# bats test_tags=unsanitized
@test "a close gives its outcome while Python spawns" {
    check_closes python3 "$PROGRAMS/spawning.py"
}

# bats test_tags=unsanitized
@test "a close gives its outcome while Go spawns" {
    GOCACHE=$WORK/cache go build "$PROGRAMS/spawning.go"
    check_closes ./spawning
}

# bats test_tags=unsanitized
@test "a close gives its outcome while Java spawns" {
    check_closes java -XX:TieredStopAtLevel=1 -XX:-UsePerfData "$PROGRAMS/Spawning.java"
}
