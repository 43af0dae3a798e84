#!/usr/bin/env bats
# A bucket on a cluster of three nodes, which loses one of them.

# shellcheck disable=SC2034 # for bucket.bash
START_SERVER=s3_start_cluster
: "${BATS_TEST_TIMEOUT:=500}"

load helpers
load bucket
load sums

leading_master() {
    in_network curl -sf --noproxy '*' http://127.0.0.1:9331/cluster/status |
        sed -E 's/.*"Leader":"[^:]*:933([123]).*/master\1/'
}

# bats test_tags=unsanitized
@test "no load is lost or doubled, and no lookup wrong, when a master and a volume server are killed" {
    HOST_OPTIONS=poll=0.2
    host a
    make_sums a
    large_rows 500000 >rows
    shuf -n 100 rows >sample
    cp rows a/large.tsv
    host b
    host c
    host follower ro,cache_size=16M
    start_workers add_until_stopped a b c
    start_workers follow_until_stopped follower
    await_loads 3 a b c

    s3_kill "$(leading_master)" volume1
    if cut -f 1 sample | dictctl join follower/large >answer; then cmp answer sample; fi
    await_loads 3 a b c
    stop_workers
    eventually answers follower/large sample
    audit follower
}
