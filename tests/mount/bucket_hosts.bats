#!/usr/bin/env bats
# Several hosts on one bucket, through kills and a bad network; and their garbage.
# $DICTFS_ROUNDS makes the first two tests longer.
# shellcheck disable=SC2030,SC2031,SC2317 # each test has its own variables and functions

: "${DICTFS_ROUNDS:=6}"
: "${BATS_TEST_TIMEOUT:=$((DICTFS_ROUNDS * 20 + 300))}"

load helpers
load bucket
load sums

FAULTS=(drop_request delay_request deliver_late repeat_request repeat_late cut_request drop_reply
    delay_reply cut_reply damage_reply say_409 say_500 say_500_after say_503)

# These cost a timeout, or a wait in the server, each.
SLOW_FAULTS=(swallow_request swallow_reply damage_request)

bad_network() {
    s3_rules "${FAULTS[@]/%/ 0.015}" "${SLOW_FAULTS[@]/%/ 0.004}" 'repeat_reply 0.03 GET .*/head' \
        'fail_within_200 0.3 POST .*uploadId'
}

@test "three hosts add to one sum through kills, and every acknowledged load counts once" {
    local names=(a b c) round name

    HOST_OPTIONS+=,grace=10
    host a
    make_sums a
    host b
    host c
    host follower ro
    start_workers add_until_stopped a b c
    start_workers follow_until_stopped follower
    for ((round = 0; round < DICTFS_ROUNDS; round++)); do
        name=${names[round % 3]}
        await_loads 2 "$name"
        sleep "0.0$((RANDOM % 10))"
        on "$name" kill_dictfs
        ((round % 2)) || rm -r "$name.cache"
        host "$name"
    done
    await_loads 2 a b c
    stop_workers
    audit follower
}

@test "so they do through a network that drops, delays, repeats, cuts and damages" {
    HOST_OPTIONS+=,grace=10,bucket_timeout=12
    far_host a
    make_sums a
    far_host b
    far_host c
    far_host follower ro
    bad_network
    start_workers add_until_stopped a b c
    start_workers follow_until_stopped follower
    await_loads "$DICTFS_ROUNDS" a b c
    stop_workers
    s3_rules
    (($(cut -d ' ' -f 1 "$S3_HOME/faults" | sort -u | wc -l) >= 10))
    audit follower
}

@test "a host gets its turn against a stream of commits, even while it writes elsewhere" {
    host a
    make_sums a
    mkdir a/other
    far_host b
    s3_rules 'latency 0.03'
    stream() { until [[ -e stop ]]; do cp shared.tsv "$1/load/"; done; }
    start_workers stream a/sums b/other
    eventually test -e a/other/keys/shared1
    printf 'slow\t1\n' >slow.tsv
    timeout 30 cp slow.tsv b/sums/load/
    eventually holds a/sums/keys/slow 1
}

@test "each fault, at each step of a commit, leaves it counted once" {
    local fault count=0

    far_host a bucket_timeout=12
    make_sums a
    for fault in "${FAULTS[@]}" "${SLOW_FAULTS[@]}"; do
        s3_rules "$fault once PUT .*/head" "$fault once PUT .*/objects/" "$fault once GET .*/head"
        cp shared.tsv a/sums/load/
        grep -q "^$fault PUT .*/head" "$S3_HOME/faults"
        holds a/sums/keys/shared1 $((++count))
    done
    host b
    holds b/sums/keys/shared40 $count
}

@test "a commit whose fate is unknown says so, and is not made twice" {
    local i writers=()

    far_host a bucket_timeout=6
    make_sums a
    host b
    s3_rules 'drop_reply 1 PUT .*/head'
    fails_with "Input/output error" cp shared.tsv a/sums/load/
    logged a/sums "may or may not have been made"
    eventually holds a/sums/keys/shared1 1

    # These queue up, and then go to the bucket as a group.
    for i in 1 2 3 4; do
        printf 'load%d\t1\n' $i >"$i.tsv"
        cp "$i.tsv" a/sums/load/ 2>/dev/null 3>&- &
        writers+=($!)
    done
    wait "${writers[@]}" || true
    s3_rules
    eventually mkdir a/last
    eventually test -d b/last
    same "$(cut -f 2 b/sums/export/rows.tsv | sort -u)" 1
}

@test "a run that is larger than the cache crosses a bad network whole, both ways" {
    HOST_OPTIONS+=,cache_size=16M
    far_host a
    large_rows 600000 >rows
    shuf -n 100 rows >sample
    s3_rules 'cut_request once PUT .*partNumber' 'damage_request once PUT .*partNumber' \
        'drop_reply once POST .*uploads' 'fail_within_200 once POST .*uploadId' 'drop_reply once POST .*uploadId'
    cp rows a/d.tsv
    struck fail_within_200
    s3_rules 'cut_reply 0.2 GET .*/objects/' 'damage_reply 0.05 GET .*/objects/' 'say_503 0.1'
    far_host b
    far_host c cache_size=1G
    answers b/d sample
    answers c/d rows
    struck cut_reply
}

# is_tidy HOST: the bucket has little but that host's dictionaries.
is_tidy() {
    local bytes

    bytes=$(s3_objects "$PREFIX/" | awk '{ sum += $2 } END { print sum }')
    ((bytes <= $(stat_of "$1" bytes) * 1001 / 1000 + 2048)) || fail "the bucket has $bytes bytes" || return
    same "$(s3_objects "$PREFIX/leases/")$(s3_uploads "$PREFIX/")" ""
}

# await_passes COUNT: until the collectors have made so many more, which takes a change for each.
await_passes() {
    local goal

    passes() { s3 "bucket/$PREFIX/head" | od -An -j 48 -N 8 -t u8 --endian little; }
    has_passed() { chmod 755 "$1" && (($(passes) >= goal)); }
    goal=$(($(passes) + $1))
    eventually slowly has_passed "$2"
}

@test "collecting leaves the live data, and spares a slow reader" {
    local i requests

    HOST_OPTIONS+=,grace=2,cache_size=16M
    host a
    large_rows 400000 >rows
    cp rows a/d.tsv
    for i in $(seq 30); do echo "$i" >"a/d/keys/key$i"; done
    host reader
    cat reader/d/export/rows.tsv >expected
    exec 5<reader/d/export/rows.tsv
    dd bs=4096 count=1 status=none <&5 >got

    head -n 50000 rows | put a/d/replace/rows.tsv
    echo 'more than a page of a listing' >litter
    s3 "bucket/$PREFIX/objects/800000000000[0000-1100]" -T litter
    await_passes 4 a/d
    cat <&5 >>got
    exec 5<&-
    cmp <(sort got) <(sort expected)
    eventually slowly is_tidy a
    fails_with "" grep "cannot" a/log
    check_store

    is_quiet() {
        requests=$(stat_of a bucket_written_bytes)
        sleep 2.5
        stat_is a bucket_written_bytes "$requests"
    }
    eventually is_quiet
}

# Holds up a load on `writer` just after its run has reached the bucket.
start_unfinished_load() {
    host a
    mkdir a/d
    far_host writer bucket_timeout=240
    large_rows 250000 >rows
    s3_rules 'say_503 1 PUT .*/head'
    cp rows writer/d/load/rows.tsv 2>said 3>&- &
    LOAD=$!
    has_run() { s3_objects "$PREFIX/objects/" | awk '$2 > 1e7 { found = 1 } END { exit !found }'; }
    eventually slowly has_run
}

@test "collecting spares an unfinished writer" {
    HOST_OPTIONS+=,grace=2
    start_unfinished_load
    mkdir a/other
    await_passes 4 a/other
    s3_rules
    wait "$LOAD"
    host b
    answers b/d rows
}

@test "a writer that was away for too long fails, and a dead one's uploads are collected" {
    HOST_OPTIONS+=,grace=1
    start_unfinished_load
    on writer pause_dictfs

    s3_rules 'say_503 1 PUT .*/head' 'say_503 1 POST .*uploadId'
    far_host doomed
    cp rows doomed/e.tsv 2>/dev/null 3>&- &
    eventually grep -q POST "$S3_HOME/faults"
    on doomed kill_dictfs
    mkdir a/other
    eventually slowly is_tidy a

    s3_rules
    kill -CONT "${HOSTS[writer]}"
    if wait "$LOAD"; then fail "the load succeeded"; fi
    logged writer/d "another has collected its upload|lost the upload|is missing"
    stat_is a/d rows 0
    check_store
}
