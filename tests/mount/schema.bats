#!/usr/bin/env bats
# The schema file, and what types do to loads and lookups.

load helpers

setup() {
    setup_work
    mount_dictfs store
    mkdir mnt/d
}

# set_schema SETTING...: cat reports a failed close, which echo would not.
set_schema() {
    printf '%s\n' "$@" | cat >mnt/d/schema
}

add_setting() {
    echo "$1" | cat >>mnt/d/schema
}

# load_rows NAME ROW...
load_rows() {
    printf '%s\n' "${@:2}" | cat >"mnt/d/load/$1"
}

@test "a declared type normalises loads and lookups alike" {
    set_schema 'columns id price day' 'type id uint64' 'type price decimal:2' 'type day date'
    load_rows a.csv '007,1.5,1 May 2024' '8,,'
    holds mnt/d/keys/7 $'1.50\t2024-05-01'
    holds mnt/d/columns/price/0007 1.50
    same "$(tr -d ' ' <mnt/d/json/8)" '{"id":8,"price":null,"day":null}'
    [[ ! -e mnt/d/keys/-1 && ! -e mnt/d/keys/seven ]]
}

@test "a number that does not fit is an error at its line, never a wrap" {
    set_schema 'columns id v' 'type id uint64'
    fails_with 'Bad message' load_rows a.csv 2,a 18446744073709551618,b -1,c
    logged mnt/d 'line 2.*18446744073709551618.*out of range'
    stat_is mnt/d rows 0
}

@test "an ambiguous date is refused with the reason" {
    set_schema 'columns k day' 'type day date'
    fails_with 'Bad message' load_rows a.csv a,03/04/2024
    logged mnt/d '03/04/2024.*day or the month'
}

@test "a hex SHA-1 takes twenty bytes" {
    set_schema 'columns sha' 'type sha hex'
    awk 'BEGIN { srand(1); for (i = 0; i < 50000; i++) {
        for (j = 0; j < 10; j++) printf "%04X", rand() * 65536
        print "" } }' >hashes.txt
    cp hashes.txt mnt/d/load/
    [[ -e mnt/d/keys/$(tail -1 hashes.txt | tr A-F a-f) ]]
    (($(stat_of mnt/d bytes) < 50000 * 23))
}

@test "a key of several columns is a nested path" {
    set_schema 'key country state'
    load_rows a.csv name,country,state California,US,CA Cadiz,ES,CA
    holds mnt/d/keys/US/CA California
    holds mnt/d/keys/ES/CA Cadiz
    [[ ! -e mnt/d/keys/US/TX ]]
}

@test "columns named like numbers are found by name" {
    set_schema 'values 1961'
    load_rows a.csv 'Country Code,1960,1961' ABW,5,6 AFG,7,8
    holds mnt/d/keys/AFG 8
    grep -qx 'columns "Country Code" 1960 1961' mnt/d/schema
}

@test "a mistake gives its line and the nearest word, and changes nothing" {
    set_schema 'trim yes'
    fails_with 'Bad message' set_schema 'key a' 'type a unit64'
    logged mnt/d 'line 2.*nearest is "uint64"'
    grep -qx 'trim yes' mnt/d/schema
}

@test "appending adds a setting, and overwriting resets all but the shape of a filled dictionary" {
    set_schema 'columns k v' 'type v int8' 'trim yes'
    load_rows a.csv a,1
    add_setting 'bad_rows skip'
    grep -qx 'trim yes' mnt/d/schema
    set_schema 'min_rows 5'
    same "$(grep -Ecx 'type v int8|trim no|bad_rows fail|min_rows 5' mnt/d/schema)" 4
    fails_with 'busy' add_setting 'type v int16'
    holds mnt/d/keys/a 1
}

@test "a schema survives a restart, and a copy of it behaves the same" {
    set_schema 'type 2 ip' 'default 2 not known'
    load_rows a.tsv $'a\t16909060'
    cp mnt/d/schema before
    restart_dictfs
    cmp before mnt/d/schema
    mkdir mnt/e
    cat mnt/d/schema >mnt/e/schema
    cmp before mnt/e/schema
    printf 'key\t::ffff:1.2.3.4\n' >mnt/e/load/a.tsv
    holds mnt/e/keys/key 1.2.3.4
}
