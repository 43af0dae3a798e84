#!/usr/bin/env bats
# Changing some columns of a row: update/, and writes to columns/.

load helpers

setup() {
    setup_work
    mount_dictfs store
    mkdir mnt/d
}

load_people() {
    printf 'type age uint8\n' >mnt/d/schema
    printf '%s\n' name,city,age ann,Oslo,31 bob,Rome,45 >mnt/d/load/a.csv
}

@test "an update changes only the columns of its header, and adds absent keys with nulls" {
    load_people
    printf '%s\n' age,name 32,ann 7,cy >mnt/d/update/a.csv
    restart_dictfs
    holds mnt/d/keys/ann $'Oslo\t32'
    holds mnt/d/keys/bob $'Rome\t45'
    holds mnt/d/json/cy '{"name":"cy","city":null,"age":7}'
    stat_is mnt/d rows 3
}

@test "in JSON an absent field stays and a null one is emptied, row by row" {
    load_people
    printf '%s\n' '{"name":"ann","city":null}' '{"name":"bob","age":46}' '{"name":"bob","city":"Bern"}' \
        >mnt/d/update/a.jsonl
    holds mnt/d/json/ann '{"name":"ann","city":null,"age":31}'
    holds mnt/d/keys/bob $'Bern\t46'
}

@test "a bad update changes nothing, and says why" {
    load_people
    printf '%s\n' name,age ann,32 bob,old >bad.csv
    fails_with 'Bad message' cp bad.csv mnt/d/update/
    printf '%s\n' ann,32 bob,46 >unnamed.csv
    fails_with 'Bad message' cp unnamed.csv mnt/d/update/
    logged mnt/d 'needs a header that names the key'
    printf '%s\n' city,age Oslo,32 >keyless.csv
    fails_with 'Bad message' cp keyless.csv mnt/d/update/
    logged mnt/d 'lacks the column "name"'
    holds mnt/d/keys/ann $'Oslo\t31'
}

@test "columns without names are updated by their stand-ins" {
    printf 'a\t1\tx\nb\t2\ty\n' >mnt/d/load/a.tsv
    printf 'c1\tc3\na\tz\n' >mnt/d/update/a.tsv
    holds mnt/d/keys/a $'1\tz'
}

@test "an update sets a merged column and a count, which then fold on" {
    printf 'columns url bytes took\nmerge bytes sum\nmerge took median\ncount hits\n' >mnt/d/schema
    printf '%s\n' a,10,1 a,20,2 a,30,9 b,5,1 >mnt/d/load/a.csv
    printf '%s\n' url,bytes a,7 a,0 >mnt/d/update/a.csv
    holds mnt/d/keys/a $'0\t2\t3'
    printf '%s\n' url,hits a,100 >mnt/d/update/a.csv
    echo '{"url":"b","hits":0}' >mnt/d/update/a.jsonl
    printf '%s\n' a,4,9 b,1,1 >mnt/d/load/a.csv
    holds mnt/d/keys/a $'4\t5.5\t101'
    holds mnt/d/keys/b $'6\t1\t1'
    echo 0 >mnt/d/columns/hits/a
    holds mnt/d/keys/a $'4\t5.5\t0'
}

@test "an update takes a key that is there, whatever duplicates says" {
    for rule in first error; do
        mkdir mnt/$rule
        printf 'columns k v\nduplicates %s\n' $rule >mnt/$rule/schema
        echo old >mnt/$rule/keys/a
        printf '%s\n' k,v a,new >mnt/$rule/update/a.csv
        holds mnt/$rule/keys/a new
    done
}

@test "a write to columns/ changes one cell" {
    load_people
    holds mnt/d/keys/ann $'Oslo\t31'
    printf 'Bad\tEms\n' >mnt/d/columns/city/ann
    holds mnt/d/json/ann '{"name":"ann","city":"Bad\tEms","age":31}'
    sed -i s/45/46/ mnt/d/columns/age/bob
    holds mnt/d/keys/bob $'Rome\t46'
    echo 7 >mnt/d/columns/age/cy
    holds mnt/d/json/cy '{"name":"cy","city":null,"age":7}'
    fails_with 'Bad message' cp <(echo old) mnt/d/columns/age/bob
    fails_with 'Permission denied' cp <(echo robert) mnt/d/columns/name/bob
    fails_with 'not permitted' rm mnt/d/columns/age/bob
    holds mnt/d/keys/bob $'Rome\t46'
}

@test "writers of different columns of one row lose nothing" {
    printf 'columns g k a b\nkey g k\n' >mnt/d/schema
    local writers=()
    for column in a b; do
        for i in $(seq 50); do echo "$i" >mnt/d/columns/$column/x/y; done &
        writers+=($!)
    done
    wait "${writers[@]}"
    holds mnt/d/keys/x/y $'50\t50'
}

@test "a row that an update has added without a count survives a snapshot, and counts on" {
    mkdir mnt/counted
    printf 'columns k v\ncount n\n' >mnt/counted/schema
    printf 'k,v\na,1\n' >mnt/counted/update/a.csv
    cp mnt/counted/export/snapshot.dict mnt/copy.dict
    holds mnt/copy/json/a '{"k":"a","v":"1","n":null}'
    printf 'k,v\na,2\n' >mnt/copy/load/a.csv
    holds mnt/copy/columns/n/a 1
}
