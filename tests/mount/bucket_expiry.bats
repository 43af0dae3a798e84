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

    far_host c ro
    has_only_paris c/cities
    on c kill_dictfs
    s3_rules 'drop_request 1'
    far_host c ro,bucket_timeout=4
    has_only_paris c/cities
}

@test "rows that expire in a stream never go early, and never come back" {
    local start watcher

    host a
    host b ro
    mkdir a/d
    printf 'columns word until\nexpires until\nheader no\n' >a/d/schema
    start=$((EPOCHSECONDS + 6))
    gawk -v start=$start '{ at = NR % 10 ? start + NR % 4 : start + 3600
        print $0 "\t" strftime("%FT%TZ", at, 1) }' $WORDS >rows.tsv
    awk 'NR % 10 == 0' rows.tsv >lasting.tsv
    cp rows.tsv a/d/load/
    on a unmount_dictfs
    eventually test -e "b/d/keys/$(head -n 1 lasting.tsv | cut -f 1)"

    # Notes the count, and the time just after it.
    until [[ -e enough ]] || ! is_mounted "$WORK/b"; do
        echo "$(stat_of b/d rows) $(date -u +%FT%TZ)" && sleep 0.02
    done >counts 3>&- &
    watcher=$!
    eventually stat_is b/d rows "$(wc -l <lasting.tsv)"
    cmp <(sort b/d/export/rows.tsv) <(sort lasting.tsv)
    cut -f 1 lasting.tsv | dictctl join b/d | cmp - lasting.tsv

    # The writer catches up in several commits.
    host a
    eventually stat_is b/d version "$(stat_of a/d version)"
    agree d a b
    touch enough
    wait "$watcher"
    cut -d ' ' -f 1 counts | sort --check -rn
    same "$(gawk 'NR == FNR { due[$NF]++; next }
        { n = 0; for (time in due) n += time > $2 ? due[time] : 0 } $1 < n' rows.tsv counts)" ""
}

@test "a row that was renewed stays, and one that is restored goes again" {
    host a
    host b ro
    mkdir a/d
    printf 'columns id user until\nexpires until\nkeep 3\n' >a/d/schema
    printf '%s\n' "s1,ann,$(from_now 3)" "s2,bob,$(from_now 3)" | put a/d/load/rows.csv
    printf '%s\n' "s1,ann,$(from_now 3600)" "s2,bob,$(from_now 3600)" "s3,eve,$(from_now 3)" |
        put a/d/load/rows.csv
    on a kill_dictfs
    eventually holds b/d/columns/user/s1 ann
    eventually stat_is b/d version "$(($(readlink b/d/versions/previous) + 1))"
    eventually stat_is b/d rows 2
    holds b/d/columns/user/s2 bob

    host a
    echo previous >a/d/versions/restore
    eventually stat_is b/d rows 0
}
