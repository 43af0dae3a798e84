#!/usr/bin/env bats
# libdictfs, its Python module and dictctl get. readers.bats has them against concurrent changes.

load helpers

setup() {
    setup_work
    mount_dictfs
    printf 'code,name\nDE,Germany\nFR,France\n' >mnt/countries.csv
}

play() {
    "$DICTFS_BUILD/tests/mount/drivers/calls" "$1" "$MNT/d"
}

# check_python CLASS: runs those tests of library.py. Python itself is not sanitized, and leaks.
check_python() {
    local module=$DICTFS_BUILD/fs/python
    LD_PRELOAD=$(ldd "$module/dictfs.abi3.so" | awk '/libasan/ { print $3 }') \
    ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 PYTHONPATH=$module \
        /usr/bin/python3 -B -X dev "$BATS_TEST_DIRNAME/library.py" "$1"
}

@test "cells are read as text and as numbers" {
    play cells
}

@test "a batch answers its keys in order" {
    play batches
}

@test "a row or a pin keeps its version, and nothing is left once they are freed" {
    play lifetimes
}

# bats test_tags=unsanitized
@test "a lookup makes no system call" {
    play silence
}

# bats test_tags=unsanitized
@test "a child can look up, whatever other threads were doing at the fork" {
    play forks
}

# bats test_tags=unsanitized
@test "the library exports what its header declares, and calls nothing that prints, exits or spawns" {
    local library=$DICTFS_BUILD/fs/library/libdictfs.so.1
    same "$(nm -D --defined-only "$library" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }')" \
        "$(grep -v '^ *[/]\?\*' "$REPOSITORY/fs/library/dictfs.h" | grep -oP 'dictfs_\w+(?=\()' | sort)"
    readelf -d "$library" | grep -F 'soname: [libdictfs.so.1]'
    run ! grep -Ew 'f?printf|f?puts|perror|_?exit|errx?|pthread_create|sigaction|signal|fork' \
        <(nm -D --undefined-only "$library")
}

@test "Python reads a dictionary as a Mapping" {
    check_python Mapping
}

@test "Python finds rows by range, by match and by index" {
    check_python Matching
}

@test "every kind of table reads as it exports, from a mount and from either format of snapshot" {
    check_python Golden
}

@test "a damaged snapshot gives an error, never a wrong answer" {
    check_python Damage
}

@test "get prints each value, and names each key that is missing" {
    same "$(dictctl get mnt/countries FR DE)" $'France\nGermany'
    run -1 --separate-stderr dictctl get mnt/countries -- -XX DE
    same "$output" Germany
    # shellcheck disable=SC2154 # `run` sets it
    same "$stderr" 'dictctl: mnt/countries has no key "-XX"'

    mkdir mnt/routes
    printf 'columns site network via\nkey site network\ntype network cidr\n' >mnt/routes/schema
    echo oslo,10.0.0.0/8,tunnel >mnt/routes/load/rows.csv
    same "$(dictctl get mnt/routes oslo/10.1.2.3 oslo/10.0.0.0/8 $'oslo\t10.0.0.1' | uniq -c)" \
        '      3 tunnel'
    run -2 dictctl get mnt/routes oslo
    [[ $output == *"has 2 parts, not 1" ]]
}

@test "get reads a snapshot with no daemon, and says what else is no dictionary" {
    cp mnt/countries/export/snapshot.dict countries.dict
    same "$(dictctl get mnt/countries/export/snapshot.dict DE)" Germany
    fails_with "is not a dictionary" dictctl get mnt DE
    unmount_dictfs
    same "$(dictctl get countries.dict DE)" Germany
    same "$(echo FR | dictctl get countries.dict)" $'FR\tFrance'
    same "$(dictctl get <(cat countries.dict) DE)" Germany
    fails_with "neither a dictionary's folder nor a snapshot" dictctl get "$BATS_TEST_FILENAME" DE
    run -2 dictctl get absent DE
}

# asked LINE: what the coprocess answers.
asked() {
    local answer
    echo "$1" >&"$to"
    IFS= read -r -t "$DEADLINE" -u "$from" answer
    echo "$answer"
}

@test "get answers each line at once as a coprocess, from the latest commit" {
    local to from status=0
    mkfifo keys answers
    dictctl get mnt/countries <keys >answers 3>&- &
    exec {to}>keys {from}<answers
    same "$(asked code)" $'code\t'
    same "$(asked DE)" $'DE\tGermany'
    same "$(asked '')" $'\t'
    echo Japan >mnt/countries/keys/JP
    same "$(asked $'JP\t"carried, along')" $'JP\t"carried, along\tJapan'
    exec {to}>&-
    wait $! || status=$?
    same "$status" 1
}

@test "a mount can be unmounted while a reader has its dictionary open" {
    local to from
    mkfifo keys answers
    dictctl get mnt/countries <keys >answers 2>&1 3>&- &
    exec {to}>keys {from}<answers
    same "$(asked DE)" $'DE\tGermany'
    fusermount3 -u mnt
    reap_dictfs 0
    [[ $(asked DE) == *"its daemon is not running" ]]
}
