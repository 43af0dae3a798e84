#!/usr/bin/env bats
# Rows that expire: `expires` and `ttl`.

load helpers

setup() {
    setup_work
    mount_dictfs store
    mkdir mnt/d
}

# from_now SECONDS
from_now() {
    date -u -d "$1 seconds" +%FT%T.%3NZ
}

is_small() {
    (($(stat_of mnt/d bytes) < 4096))
}

# expires_in FILE SECONDS: the time in the file is that far off, less what the test has taken.
expires_in() {
    local left=$(($(date -d "$(cat "$1")" +%s) - $(date +%s)))
    ((left <= $2 && left > $2 - 60)) || fail "$1 expires in $left s, not $2"
}

@test "a row goes at its time from every view, and null is never" {
    printf 'columns k v until\nexpires until\nindex v\n' >mnt/d/schema
    printf '%s\n' "soon,x,$(from_now 2)" "later,y,$(from_now 3600)" never,y, past,y,2001-01-01T00:00:00Z >mnt/d/load/a.csv
    [[ -e mnt/d/keys/soon && -e mnt/d/by/v/x && ! -e mnt/d/keys/past ]]
    eventually stat_is mnt/d rows 2
    [[ ! -e mnt/d/keys/soon && ! -e mnt/d/json/soon && ! -e mnt/d/by/v/x ]]
    same "$(cut -f1 mnt/d/export/rows.tsv | sort)" $'later\nnever'
    stat_is mnt/d loads 1
}

@test "rows that expired while nothing was mounted are never seen" {
    printf 'ttl 1s\n' >mnt/d/schema
    echo x >mnt/d/keys/a
    cp mnt/d/export/snapshot.dict e.dict
    unmount_dictfs
    sleep 1
    mount_dictfs store
    [[ ! -e mnt/d/keys/a ]]
    cp e.dict mnt/
    stat_is mnt/e rows 0
}

@test "ttl adds a last column, and fills it however a row is written" {
    printf 'ttl 1h\n' >mnt/d/schema
    printf 'a\t1\n' >mnt/d/load/a.tsv
    same "$(grep ^columns mnt/d/schema)" 'columns key value expires'
    printf 'b\t2\n' >mnt/d/load/a.tsv
    printf 'c\t3\t\nown\t4\t%s\n' "$(from_now 600)" >mnt/d/load/a.tsv
    printf '%s\n' key,value d,5 >mnt/d/load/a.csv
    echo '{"key":"e","value":6}' >mnt/d/load/a.jsonl
    echo '{"f":7,"g":8}' >mnt/d/load/a.json
    echo 9 >mnt/d/keys/h
    echo 10 >mnt/d/columns/value/i
    echo 11 >mnt/d/columns/value/own
    restart_dictfs
    for key in a b c d e f g h i; do
        expires_in mnt/d/columns/expires/$key 3600
    done
    expires_in mnt/d/columns/expires/own 600
    same "$(cut -f2 mnt/d/export/rows.tsv | sort -n | paste -sd ' ')" '1 2 3 5 6 7 8 9 10 11'
    echo >mnt/d/columns/expires/own
    expires_in mnt/d/columns/expires/own 3600
}

@test "a set and a hosts file take a ttl too" {
    printf 'ttl 15m\n' >mnt/d/schema
    printf '%s\n' a b >mnt/d/load/a.txt
    printf '%s\n' c d >mnt/d/load/a.txt
    echo '["e"]' >mnt/d/load/a.json
    touch mnt/d/keys/f
    for key in a b c d e f; do
        expires_in mnt/d/keys/$key 900
    done
    mkdir mnt/hosts
    printf 'format hosts\nttl 7d\n' >mnt/hosts/schema
    echo '0.0.0.0 ads.example' >mnt/hosts/load/hosts
    expires_in mnt/hosts/columns/expires/ads.example 604800
}

@test "a row that is renewed stays, and the space of the others comes back" {
    printf 'ttl 2s\n' >mnt/d/schema
    seq 200000 | awk '{ print "key" $1 "\t" $1 }' >rows.tsv
    cp rows.tsv mnt/d/load/
    from_now 3600 >mnt/d/columns/expires/key7
    eventually stat_is mnt/d rows 1
    holds mnt/d/columns/value/key7 7
    eventually is_small
}

@test "expires can be added to a filled dictionary, and dropped" {
    printf 'columns k until\ntype until datetime\n' >mnt/d/schema
    printf '%s\n' past,2001-01-01T00:00:00Z never, >mnt/d/load/a.csv
    cat mnt/d/schema >plain
    echo 'expires until' >>mnt/d/schema
    same "$(ls mnt/d/keys)" never
    cp plain mnt/d/schema
    echo 2001-01-01T00:00:00Z >mnt/d/keys/past
    stat_is mnt/d rows 2
}

@test "settings that cannot expire rows are refused with the reason" {
    fails_with 'Bad message' cp <(printf 'columns k v\ntype v date\nexpires v\n') mnt/d/schema
    logged mnt/d 'must hold one datetime'
    fails_with 'Bad message' cp <(printf 'ttl 90\n') mnt/d/schema
    logged mnt/d 'such as 90s'
    printf 'columns k v\n' >mnt/d/schema
    echo 1 >mnt/d/keys/a
    fails_with 'busy' tee -a mnt/d/schema <<<'ttl 1h'
    logged mnt/d 'ttl'
}

@test "touch renews a key of a set" {
    local before
    mkdir mnt/banned
    printf 'columns name\nttl 1h\n' >mnt/banned/schema
    touch mnt/banned/keys/a
    before=$(<mnt/banned/keys/a)
    sleep 0.01
    touch mnt/banned/keys/a
    [[ $(<mnt/banned/keys/a) != "$before" ]]
}
