#!/usr/bin/env bats
# Dictionaries in a bucket that are larger than a host's cache.

load helpers
load bucket

HOST_OPTIONS+=,cache_size=16M

# Three times the cache, but for the test that says otherwise.
ROWS=1000000

is_within_cap() {
    (($(du -s --block-size=1 "$1.cache" | cut -f 1) <= 16 << 20 && $(stat_of "$1" cache_bytes) <= 16 << 20))
}

# Loads `d` on a, and leaves its rows in `rows`, and some of them in `sample`.
load_large() {
    host a
    large_rows "$ROWS" >rows
    cp rows a/d.tsv
    shuf -n 200 rows >sample
}

# bats test_tags=unsanitized
@test "ten times the cache is loaded and answered within the cap, by one request a cold key" {
    local key value requests

    ROWS=3500000 load_large
    (($(stat_of a/d bytes) >= 160 << 20))
    is_within_cap a
    host b poll=3600
    (($(stat_of b cache_paged_bytes) >= 160 << 20))
    cat b/d/keys/1 >/dev/null
    while read -r key value; do
        requests=$(stat_of b bucket_requests)
        holds "b/d/keys/$key" "$value"
        (($(stat_of b bucket_requests) - requests <= 1))
    done < <(head -n 60 sample)
    is_absent b/d/keys/0

    requests=$(stat_of b bucket_requests)
    answers b/d sample
    (($(stat_of b bucket_requests) - requests <= 200 && $(stat_of b cache_evicted_bytes) > 0))
    is_within_cap b
    sort -n b/d/export/rows.tsv | cmp - rows
    is_within_cap b
}

@test "loads, snapshots, the library and the check work on what does not fit" {
    load_large
    host b
    cut -f 1 sample | dictctl join b/d | cmp - sample
    cp b/d/export/snapshot.dict d.dict
    cut -f 1 sample | dictctl join d.dict | cmp - sample

    sed 's/$/!/' sample >changed
    cp changed b/d/load/changed.tsv
    stat_is b/d rows "$ROWS"
    eventually answers a/d changed
    is_within_cap b
    check_store
}

@test "ranges and indexes are searched by the part" {
    host a
    mkdir a/d
    printf 'columns first last owner text\nrange first last\ntype first uint64\nindex owner\n' >a/d/schema
    large_rows 700000 | awk -v OFS='\t' '{ print $1 * 1000, $1 * 1000 + 499, $1 % 100003, $2 }' >rows
    cp rows a/d/load/rows.tsv
    host b
    (($(stat_of b cache_paged_bytes) > 32 << 20))
    shuf -n 100 rows >sample
    awk '{ print $1 + 250; print $1 + 750 }' sample | dictctl join --hits b/d | awk '{ print $NF }' |
        cmp - <(cut -f 4 sample)
    same "$(sort -n b/d/by/owner/77)" "$(awk '$3 == 77' rows)"
}

@test "a reader whose rows have left the cache gets them again, or an error" {
    load_large
    far_host b
    cat a/d/export/rows.tsv >expected
    exec 5<b/d/export/rows.tsv 6<b/d/export/rows.tsv
    dd bs=4096 count=1 status=none <&5 >first
    dd bs=4096 count=1 status=none <&6 >second
    cat b/d/export/snapshot.dict >/dev/null
    cat <&5 >>first
    cmp first expected

    s3_rules 'drop_request 1'
    fails_with "Input/output error" dd of=second oflag=append conv=notrunc <&6
    exec 5<&- 6<&-
    cmp -n "$(stat -c %s second)" second expected
    s3_rules
    eventually answers b/d sample
}

@test "with the bucket out of reach a key is right or an error, after a restart too" {
    local key value failed=0

    load_large
    far_host b
    head -n 5 sample >cached
    answers b/d cached
    s3_rules 'drop_request 1'
    on b kill_dictfs
    far_host b
    answers b/d cached
    while read -r key value; do
        holds "b/d/keys/$key" "$value" 2>/dev/null && continue
        fails_with "Input/output error" cat "b/d/keys/$key"
        fails_with "cannot fetch these rows" dictctl get b/d "$key"
        failed=$((failed + 1))
    done < <(tail -n 12 sample)
    ((failed > 0))
    fails_with "Input/output error" cp <(cut -f 1 sample) b/d/query/keys
    logged b "cannot reach"
    s3_rules
    eventually answers b/d sample
}

@test "the current version is held whole, at the cost of a kept one" {
    host a cache_size=1G
    large_rows 120000 >old
    large_rows 120000 >new
    cp old a/d.tsv
    echo 'keep 1' >>a/d/schema
    host b
    stat_is b cache_paged_bytes 0
    cp new a/d/replace/new.tsv
    eventually holds b/d/keys/1 "$(head -n 1 new | cut -f 2)"
    eventually dictctl_maps_no_mount b/d
    head -n 50 old >sample
    cut -f 1 sample | dictctl join b/d/versions/previous | cmp - sample
    is_within_cap b

    echo previous >a/d/versions/restore
    eventually answers b/d sample
    eventually dictctl_maps_no_mount b/d
}

# Python cannot load a module that has a sanitizer.
# bats test_tags=unsanitized
@test "a program's pin outlives the daemon, and a next one that evicts" {
    host a cache_size=1G
    large_rows 400000 >rows
    cp rows a/d.tsv
    mkfifo pinned restarted
    PYTHONPATH=$DICTFS_BUILD/fs/python /usr/bin/python3 -c '
import dictfs, sys
with dictfs.open("a/d") as d, d.pin() as pin:
    before = list(pin.items())
    open("pinned", "w").close()
    open("restarted").close()
    sys.exit(len(before) != 400000 or list(pin.items()) != before)' 3>&- &
    PROGRAM=$!
    : <pinned
    on a unmount_dictfs
    host a
    is_within_cap a
    shuf -n 200 rows >sample
    answers a/d sample
    : >restarted
    wait "$PROGRAM"
}

@test "a disk that is smaller than cache_size is paged, and the host goes on following" {
    load_large
    mkdir b.cache
    mount -t tmpfs -o size=30M none b.cache
    host b cache_size=128M
    answers b/d sample
    echo 1 >a/d/keys/new
    eventually holds b/d/keys/new 1
}

# Whether the library reads the dictionary from the cache's files, which it does only if it is whole.
dictctl_maps_no_mount() {
    local maps

    coproc dictctl join "$1" 3>&-
    echo 1 >&"${COPROC[1]}"
    read -r -t 10 _ <&"${COPROC[0]}"
    maps=$(<"/proc/$COPROC_PID/maps")
    kill "$COPROC_PID"
    wait "$COPROC_PID" || true
    [[ $maps == *.cache/*.object* && $maps != *"$1/.libdictfs"* ]]
}
