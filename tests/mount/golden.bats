#!/usr/bin/env bats
# Stores and snapshots written by earlier builds (tests/golden/make.sh) must read for ever.

load helpers
load store
load ../golden/tables

GOLDEN=$REPOSITORY/tests/golden

wide_is_whole() {
    crowded_keys "$GOLDEN/snapshots-1/wide.dict" >keys
    has_rows mnt/wide keys
    { cat keys && seq 1000; } >mnt/wide/query/all.hits
    cut -f 1 mnt/wide/query/all.hits | cmp - keys
}

# is_as_expected NAME...: each reads as it did in the build that wrote it, and takes a change.
is_as_expected() {
    local name

    for name; do
        if [[ $name == wide ]]; then
            wide_is_whole
        else
            (cd mnt && describe "$name") >described
            diff -a "$GOLDEN/expected/$name.txt" described || fail "$name has changed"
        fi
    done
}

# tables_of FORMAT
tables_of() {
    basename -s .dict "$GOLDEN/snapshots-$1"/*.dict
}

store_opens() {
    local names

    mapfile -t names < <(tables_of "$1")
    cp -r "$GOLDEN/store-$1" store
    dictctl check store
    mount_dictfs store
    same "$(cd mnt && echo */)" "${names[*]/%//}"
    same "$(stat -c %a mnt/settings)" 750
    is_as_expected "${names[@]}"
    unmount_dictfs
    dictctl check store
}

snapshots_load() {
    local name

    mount_dictfs
    for name in $(tables_of "$1"); do
        cp "$GOLDEN/snapshots-$1/$name.dict" mnt/
        is_as_expected "$name"
    done
}

@test "the store of format 1 opens, and takes changes" {
    store_opens 1
}

@test "the snapshots of format 1 load, and take changes" {
    snapshots_load 1
}

@test "the store of format 2 opens with its kept versions, and takes changes" {
    store_opens 2
    cp -r "$GOLDEN/store-2" unchanged
    mount_dictfs unchanged
    same "$(sort mnt/indexed/versions/previous/changes.tsv)" $'+\t601\t300\t1000\t\n~\t7\t1\t-1000\t'
}

@test "the snapshots of format 2 load, and take changes" {
    snapshots_load 2
}

@test "the same loads give the same dictionaries today" {
    local name

    mount_dictfs
    for name in $(golden_tables); do
        mkdir "mnt/$name"
        (cd "mnt/$name" && "fill_$name")
        is_as_expected "$name"
    done
}
