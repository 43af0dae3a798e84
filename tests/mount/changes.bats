#!/usr/bin/env bats
# Changing rows and dictionaries while they are read.

load helpers

setup() {
    setup_work
    mount_dictfs -o size=4M,staged_timeout=2
    printf 'code,name\nDE,Germany\nFR,France\n' >countries.csv
    cp countries.csv mnt/
}

rows_are() {
    same "$(sort mnt/countries/export/rows.tsv | tr '\t\n' '= ')" "$1 "
}

available_is() {
    same "$(stat -f -c %a mnt)" "$1"
}

random_rows() {
    awk -v rows="$1" 'BEGIN { for (i = 0; i < rows; i++) print "k" i "\t" rand() rand() rand() }'
}

@test "a key is set, overwritten without a tail, and removed" {
    echo "a rather long name" >mnt/countries/keys/IT
    printf Italy >mnt/countries/keys/IT
    cmp mnt/countries/keys/IT <(echo Italy)
    rm mnt/countries/keys/FR
    fails_with "No such file" rm mnt/countries/keys/FR
    rows_are "DE=Germany IT=Italy"
    stat_is mnt/countries rows 2
}

@test "touch adds a key to a set, and leaves a value alone" {
    touch mnt/countries/keys/DE
    holds mnt/countries/keys/DE Germany
    printf 'a\nb\n' >mnt/set.txt
    touch mnt/set/keys/c
    [[ -e mnt/set/keys/c && ! -s mnt/set/keys/c ]]
}

@test "even echo learns of a key, value or setting that is refused" {
    mkdir mnt/d
    printf 'columns k v\ntype k uint8\ntype v uint8\n' >mnt/d/schema
    run ! bash -c 'echo 1 > mnt/d/keys/256'
    run ! bash -c 'echo 256 > mnt/d/keys/1'
    run ! bash -c 'echo "heder no" >> mnt/d/schema'
    logged mnt/d 'schema: line 1.*"header"'
    fails_with "busy" bash -c "echo 'type name uint8' >> mnt/countries/schema"
    stat_is mnt/d rows 0
}

@test "a value past the limit is refused by name" {
    head -c 17000000 /dev/zero >value
    run ! cp value mnt/countries/keys/DE
    logged mnt/countries "over the limit"
    holds mnt/countries/keys/DE Germany
}

@test "load/ adds, delete/ removes and replace/ leaves only its own rows" {
    printf 'IT,Italy\n' >mnt/countries/more.CSV
    printf 'DE\n' >mnt/countries/delete/keys
    rows_are "FR=France IT=Italy"
    printf 'ES,Spain\n' >mnt/countries/replace/new.csv
    rows_are "ES=Spain"
}

@test "an empty load changes nothing, and a replace must leave min_rows" {
    local version
    version=$(stat_of mnt/countries version)
    cp /dev/null mnt/countries/load/empty
    stat_is mnt/countries version "$version"
    run ! cp /dev/null mnt/countries/replace/empty
    echo "min_rows 2" >>mnt/countries/schema
    echo ES,Spain >one.csv
    run ! cp one.csv mnt/countries/replace/
    logged mnt/countries "one\.csv.*min_rows"
    rows_are "DE=Germany FR=France"
}

@test "a file in the root makes a dictionary only if it commits and the name is free" {
    fails_with "File exists" cp countries.csv mnt/
    logged mnt "countries/load/.*countries/replace/"
    fails_with "File exists" cp countries.csv mnt/stats.csv
    fails_with "not permitted" cp countries.csv mnt/notes
    printf 'a,b\n1,2\n3,"open\n' >bad.csv
    fails_with "Bad message" cp bad.csv mnt/
    logged mnt "bad\.csv.*line 3"
    gzip <countries.csv >mnt/Packed.CSV.gz
    same "$(cd mnt && echo *)" "Packed countries log metrics stats"
}

@test "a staged file commits when it is renamed, and is dropped when it is removed" {
    echo ES,Spain | tee mnt/countries/replace/.new.csv mnt/countries/load/.unwanted.csv >/dev/null
    same "$(ls -A mnt/countries/replace)" .new.csv
    rows_are "DE=Germany FR=France"
    rm mnt/countries/load/.unwanted.csv
    mv mnt/countries/replace/.new.csv mnt/countries/replace/.newer
    mv mnt/countries/replace/.newer mnt/countries/replace/new.csv
    rows_are "ES=Spain"
    same "$(ls -A mnt/countries/replace)$(ls -A mnt/countries/load)" ""
    eventually stat_is mnt work_bytes 0
}

@test "a staged file that failed or was killed fails its rename" {
    echo 'ES,Spain,extra' >mnt/countries/replace/.bad.csv || true
    fails_with "Bad message" mv mnt/countries/replace/.bad.csv mnt/countries/replace/bad.csv
    # shellcheck disable=SC2016
    sh -c 'echo ES,Spain; kill -KILL $$' >mnt/countries/replace/.cut.csv || true
    run ! mv mnt/countries/replace/.cut.csv mnt/countries/replace/cut.csv
    rows_are "DE=Germany FR=France"
}

@test "a staged file takes one writer, once, and stays in its folder" {
    exec 5>mnt/countries/load/.a.csv
    echo ES,Spain >&5
    fails_with "busy" cp countries.csv mnt/countries/load/.a.csv
    fails_with "busy" mv mnt/countries/load/.a.csv mnt/countries/load/a.csv
    exec 5>&-
    fails_with "not permitted" tee -a mnt/countries/load/.a.csv </dev/null
    fails_with "not permitted" mv mnt/countries/load/.a.csv mnt/countries/replace/a.csv
    mv mnt/countries/load/.a.csv mnt/countries/load/a.csv
    rows_are "DE=Germany ES=Spain FR=France"
}

@test "a staged file expires" {
    echo ES,Spain >mnt/countries/load/.a.csv
    eventually logged mnt/countries "\.a\.csv: dropped"
    [[ ! -e mnt/countries/load/.a.csv ]]
    eventually stat_is mnt work_bytes 0
}

@test "rsync makes, adds to and replaces a dictionary" {
    rsync -a countries.csv mnt/copy.csv
    holds mnt/copy/keys/DE Germany
    same "$(stat -c %a mnt/copy)" 755
    echo ES,Spain >new.csv
    rsync new.csv mnt/countries/
    rows_are "DE=Germany ES=Spain FR=France"
    rsync new.csv mnt/countries/replace/
    rows_are "ES=Spain"
}

@test "mv renames a dictionary with its log, and mv -T replaces another" {
    holds mnt/countries/keys/DE Germany
    echo DE,Deutschland >mnt/next.csv
    mv mnt/next mnt/german
    [[ ! -e mnt/next ]]
    logged mnt/german "next\.csv: loaded"
    mv -T mnt/german mnt/countries
    holds mnt/countries/keys/DE Deutschland
    stat_is mnt dictionaries 1
    run ! mv -T mnt/countries mnt/stats
}

@test "a process inside a replaced dictionary gets no old value" {
    echo DE,Deutschland >mnt/next.csv
    cd mnt/countries/keys
    holds DE Germany
    mv -T "$MNT/next" "$MNT/countries"
    fails_with "Stale file handle" cat DE
}

@test "no lookup fails while a dictionary is replaced, by either means" {
    local round
    perl -e 'until (-e "done") { open my $f, "<", "mnt/countries/keys/DE" or die $!;
        <$f> eq "Germany\n" or die }' 3>&- &
    for round in {1..40}; do
        cp countries.csv mnt/countries/replace/
        cp countries.csv "mnt/$round.csv"
        mv -T "mnt/$round" mnt/countries
    done
    touch ./done
    wait $!
}

@test "rm -r drops a dictionary without deleting its rows one by one" {
    local remove
    for remove in "rm -r" "busybox rm -r" rmdir; do
        seq 5000 >mnt/d.txt
        echo 1 | tee mnt/d/query/q mnt/d/load/.staged >/dev/null
        exec 5<mnt/d/export/rows.tsv
        $remove mnt/d
        [[ ! -e mnt/d ]]
        same "$(wc -l <&5)" 5000
        exec 5<&-
    done
    rm mnt/countries/{stats,log,schema}
    rmdir mnt/countries/keys
    stat_is mnt/countries loads 1
    same "$(ls mnt/countries/keys)" $'DE\nFR'
}

@test "a load into a dictionary that is dropped meanwhile fails" {
    mkfifo rows.csv
    cp rows.csv mnt/countries/load/ 3>&- &
    exec 5>rows.csv
    eventually test -e mnt/countries/load/rows.csv
    rmdir mnt/countries
    mkdir mnt/countries
    echo ES,Spain >&5
    exec 5>&-
    run ! wait $!
    stat_is mnt/countries rows 0
}

@test "past size a load fails with ENOSPC, a delete works, and df tells the truth" {
    local before
    same "$(($(stat -f -c '%b * %S' mnt)))" $((4 << 20))
    before=$(stat -f -c %a mnt)
    random_rows 50000 >mnt/d.tsv
    (($(stat -f -c '(%b - %a) * %S' mnt) >= $(stat_of mnt bytes)))
    random_rows 250000 >large.tsv
    fails_with "No space left" cp large.tsv mnt/d/load/
    stat_is mnt/d rows 50000
    rm mnt/d/keys/k1
    rmdir mnt/d
    eventually available_is "$before"
}

@test "a dropped or replaced dictionary gives its room back while a process stands in it" {
    local before
    before=$(stat -f -c %a mnt)
    random_rows 25000 | tee mnt/dropped.tsv >mnt/replaced.tsv
    exec 5<mnt/dropped/keys 6<mnt/replaced
    rmdir mnt/dropped
    mv -T mnt/countries mnt/replaced
    eventually available_is "$before"
    exec 5<&- 6<&-
}

@test "the mount's reports show one moment, however dictionaries are swapped" {
    local round swapper
    for ((round = 0; round < 300; round++)); do
        echo a,1 >mnt/next.csv && mv -T mnt/next mnt/countries
    done 3>&- &
    swapper=$!
    until has_exited "$swapper"; do
        grep '^dictfs_rows{dictionary="countries"}' mnt/metrics | xargs
    done | sort -u >seen
    wait "$swapper"
    same "$(grep -v '^dictfs_rows{dictionary=countries} 2$' seen)" \
        'dictfs_rows{dictionary=countries} 1'
}

@test "an open export stays on its version, which counts as used until it closes" {
    local before
    before=$(stat -f -c %a mnt)
    random_rows 50000 | tee rows.tsv >mnt/d.tsv
    exec 5<mnt/d/export/rows.tsv
    printf 'a\tb\n' >mnt/d/replace/small
    (($(stat -f -c %a mnt) < before - 100))
    cmp <(sort <&5) <(sort rows.tsv)
    exec 5<&-
    rmdir mnt/d
    eventually available_is "$before"
}
