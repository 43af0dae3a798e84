#!/usr/bin/env bats
# Rows expire on a host that may not write, whether or not there is another that may.
# shellcheck disable=SC2317 # each test has its own functions

load helpers
load bucket

WORDS=/usr/share/dict/american-english-huge

# from_now SECONDS
from_now() {
    date -u -d "$1 seconds" +%FT%T.%3NZ
}

# Notes in `counts` how many rows b/d has, and the time just after, again and again.
count_rows() {
    until [[ -e enough ]] || ! is_mounted "$WORK/b"; do
        echo "$(stat_of b/d rows) $(date -u +%FT%TZ)" && sleep 0.02
    done >counts 3>&- &
    COUNTER=$!
}

# That takes it several commits, at none of which may a hidden row come back.
let_writer_catch_up() {
    far_host a
    eventually stat_is b/d version "$(stat_of a/d version)"
    agree d a b
    touch enough
    wait "$COUNTER"
    cut -d ' ' -f 1 counts | sort --check -rn
}

@test "without a writer, a row goes from every view, and stays gone" {
    local soon version

    host a
    host b ro
    mkdir a/cities a/hosts a/networks
    printf 'columns country city size until\nkey country city\nindex size\nexpires until\n' >a/cities/schema
    printf 'columns host list until\ntype host domain\nexpires until\n' >a/hosts/schema
    printf 'columns from to name until\nrange from to\ntype from uint32\nexpires until\n' >a/networks/schema
    soon=$(from_now 4)
    printf '%s\n' "FR,Lyon,5,$soon" FR,Paris,21, | put a/cities/load/rows.csv
    printf '%s\n' example.org,wide, "ads.example.org,narrow,$soon" | put a/hosts/load/rows.csv
    printf '%s\n' 1,100,wide, "40,60,narrow,$soon" | put a/networks/load/rows.csv
    version=$(stat_of a/cities version)
    on a kill_dictfs

    has_only_paris() {
        same "$(ls "$1/keys/FR")" Paris && is_absent "$1/keys/FR/Lyon" && is_absent "$1/by/size/5" &&
            same "$(cut -f 2 "$1/export/rows.tsv")" Paris && stat_is "$1" rows 1
    }
    eventually test -e b/cities/keys/FR/Paris
    eventually has_only_paris b/cities
    eventually holds b/hosts/columns/list/www.ads.example.org wide
    eventually holds b/networks/columns/name/50 wide
    same "$(echo 50 | dictctl join b/networks)" $'50\twide\t'
    stat_is b/cities version "$version"

    host c ro
    has_only_paris c/cities
}

@test "a row that is renewed during an outage is never missed" {
    local due

    host a
    far_host b ro,bucket_timeout=8
    mkdir a/d
    printf 'columns id user until\nexpires until\n' >a/d/schema
    due=$((EPOCHSECONDS + 12))
    echo "s1,ann,$(date -u -d @$due +%FT%TZ)" | put a/d/load/rows.csv
    eventually holds b/d/columns/user/s1 ann
    s3_rules 'drop_request 1'
    echo "s1,bob,$(from_now 3600)" | put a/d/load/rows.csv
    until ((EPOCHSECONDS > due + 2)); do sleep 0.1; done
    holds b/d/columns/user/s1 ann
    s3_rules
    eventually holds b/d/columns/user/s1 bob
}

@test "a paged dictionary is left to the writer, and costs no requests meanwhile" {
    host a
    mkdir a/d
    printf 'columns id text until\nexpires until\n' >a/d/schema
    large_rows 400000 | awk -v soon="$(from_now 5)" '{ print $0 "\t" (NR % 400 ? "" : soon) }' >rows.tsv
    cp rows.tsv a/d/load/
    host b ro,cache_size=16M
    eventually stat_is b/d rows 399000
    logged b 'cannot remove the expired rows of "d": it is paged'
    (($(stat_of b bucket_read_bytes) < 4 << 20))
}

@test "rows that expire in a stream never go early, and never come back" {
    local start

    host a
    host b ro,work_mem=16M
    mkdir a/d
    printf 'columns word until\nexpires until\nheader no\n' >a/d/schema
    start=$((EPOCHSECONDS + 6))
    gawk -v start=$start '{ at = NR % 10 ? start + NR % 4 : start + 3600
        print $0 "\t" strftime("%FT%TZ", at, 1) }' $WORDS >rows.tsv
    awk 'NR % 10 == 0' rows.tsv >lasting.tsv
    cp rows.tsv a/d/load/
    on a unmount_dictfs
    eventually test -e "b/d/keys/$(head -n 1 lasting.tsv | cut -f 1)"

    count_rows
    eventually stat_is b/d rows "$(wc -l <lasting.tsv)"
    cmp <(sort b/d/export/rows.tsv) <(sort lasting.tsv)
    cut -f 1 lasting.tsv | dictctl join b/d | cmp - lasting.tsv

    let_writer_catch_up
    same "$(gawk 'NR == FNR { due[$NF]++; next }
        { n = 0; for (time in due) n += time > $2 ? due[time] : 0 } $1 < n' rows.tsv counts)" ""
}

# The writer's clock is behind, so that it leaves the rows however long their load takes. The
# sanitizers must be the first library that is loaded.
# bats test_tags=unsanitized
@test "hidden keys are capped by work_mem, and the log says so" {
    LD_PRELOAD=$(faketime -f +0 printenv LD_PRELOAD) FAKETIME=-10m FAKETIME_DONT_FAKE_MONOTONIC=1 host a
    mkdir a/d
    printf 'columns id until\nexpires until\nheader no\n' >a/d/schema
    large_rows 420000 | cut -f 2 >keys
    sed "s/$/\t$(from_now -1)/" keys | put a/d/load/rows.tsv
    on a unmount_dictfs
    host b ro,work_mem=16M
    logged b "their keys take more than work_mem"
    (($(stat_of b/d rows) < 100000))
    count_rows
    s3_rules 'latency 0.1'
    let_writer_catch_up
    stat_is b/d rows 0
}

@test "a row that was renewed stays, and one that is restored goes again" {
    host a
    host b ro
    mkdir a/d
    printf 'columns id user until\nexpires until\nkeep 3\n' >a/d/schema
    printf '%s\n' "s1,ann,$(from_now 5)" "s2,bob,$(from_now 5)" | put a/d/load/rows.csv
    printf '%s\n' "s1,ann,$(from_now 3600)" "s2,bob,$(from_now 3600)" "s3,eve,$(from_now 5)" |
        put a/d/load/rows.csv
    on a kill_dictfs
    eventually stat_is b/d loads 2
    eventually stat_is b/d rows 2
    holds b/d/columns/user/s2 bob

    host a
    echo previous >a/d/versions/restore
    eventually stat_is b/d rows 0
}
