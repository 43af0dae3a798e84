#!/usr/bin/env bats
# query/: many keys in, and their answers out of the same name.

load helpers

setup() {
    setup_work
    mount_dictfs -o work_mem=16M
    printf 'code,name,calling\nDE,Germany,49\nKR,"Korea, Republic of",82\n' >mnt/countries.csv
}

# answers DICTIONARY NAME QUESTION ANSWER
answers() {
    printf %s "$3" >"mnt/$1/query/$2"
    holds "mnt/$1/query/$2" "$4"
}

@test "each line comes back in order with its values, and a miss with the defaults" {
    answers countries q $'KR\tcarried\nXX\nDE' \
        $'KR\tcarried\tKorea, Republic of\t82\nXX\t\t\nDE\tGermany\t49'
    echo 'default name unknown' >>mnt/countries/schema
    answers countries q $'XX\n' $'XX\tunknown\t'
    stat_is mnt/countries lookups 4
    stat_is mnt/countries misses 2
}

@test "the name chooses the lines and the format" {
    answers countries q.hits $'XX\nDE\n' $'DE\tGermany\t49'
    answers countries q.misses $'XX\t1\nDE\t2\n' $'XX\t1'
    answers countries q.csv $'n,code\n1,KR\n' $'n,code,name,calling\n1,KR,"Korea, Republic of",82'
    answers countries q.misses.csv $'n,code\n1,KR\n2,XX\n' $'n,code\n2,XX'
    answers countries q.hits.jsonl $'{"code":"XX"}\n{"code":"DE"}\n' \
        '{"code":"DE","name":"Germany","calling":"49"}'
}

@test "a set of real words answers 1 or 0" {
    cp /usr/share/dict/american-english-huge mnt/words.txt
    cp /usr/share/dict/american-english-huge mnt/words/query/all
    sed 's/$/\t1/' /usr/share/dict/american-english-huge | cmp - mnt/words/query/all
    answers words q $'stats\nzzzzzzz\n' $'stats\t1\nzzzzzzz\t0'
}

@test "a query that is refused says why in the log" {
    printf 'order,country\n1,DE\n' >orders.csv
    fails_with "Bad message" cp orders.csv mnt/countries/query/
    logged mnt/countries 'orders.csv.*"code"'
    head -c 3000000 /dev/zero | tr '\0' x >long
    fails_with "Bad message" cp long mnt/countries/query/
    logged mnt/countries 'line 1.*longer than'
}

@test "all answers come from the version at the open" {
    exec 5>mnt/countries/query/q
    echo DE >&5
    printf 'Deutschland\t49\n' >mnt/countries/keys/DE
    echo DE >&5
    exec 5>&-
    holds mnt/countries/query/q $'DE\tGermany\t49\nDE\tGermany\t49'
}

@test "an answer far larger than work_mem spills, lets loads run, and goes on rm" {
    seq 100000 | awk '{ print $1 "\t" $1 * 3 }' >mnt/numbers.tsv
    seq 4000000 >mnt/numbers/query/q
    seq 200000 >mnt/more.txt
    seq 4000000 | awk '{ print $1 "\t" ($1 <= 100000 ? $1 * 3 : "") }' | cmp - mnt/numbers/query/q
    (($(stat_of mnt work_peak_bytes) <= 16 * 1024 * 1024))
    rm mnt/numbers/query/q
    [[ ! -e mnt/numbers/query/q ]]
    eventually stat_is mnt work_bytes 0
}

@test "scripts that query at once each get their own answers" {
    local scripts=()
    seq 50000 | awk '{ print $1 "\tv" $1 }' >numbers.tsv
    cp numbers.tsv mnt/
    for script in {1..8}; do
        seq "$script" 8 50000 >"mnt/numbers/query/$script" 3>&- &
        scripts+=($!)
    done
    wait "${scripts[@]}"
    for script in {1..8}; do
        sed -n "$script~8p" numbers.tsv | cmp - "mnt/numbers/query/$script"
    done
}

@test "a list of padded keys that miss earns a line in the log" {
    printf 'DE\tGermany\n' >mnt/padded.tsv
    printf 'DE \nFR \n' >mnt/padded/query/q
    holds mnt/padded/query/q $'DE \t\nFR \t'
    logged mnt/padded 'line 1 has a key that starts or ends with a blank'
}

@test "an empty table of keys gets an empty answer" {
    printf 'k\tv\n' >mnt/single.tsv
    cp /dev/null mnt/single/query/none.csv
    holds mnt/single/query/none.csv ""
    same "$(dictctl join --delimiter , mnt/single </dev/null)" ""
}
