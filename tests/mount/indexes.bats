#!/usr/bin/env bats
# by/, prefix/, sorted/ and ancestors/.

load helpers

setup() {
    setup_work
    mount_dictfs -o list_max=1000 store
    mkdir mnt/d
}

load_cities() {
    printf 'columns city country people\ntype people uint32\nindex country\nindex people\n' >mnt/d/schema
    printf '%s\n' Bonn,DE,336000 Basel,CH,173000 Atlantis,DEEP, Berlin,DE,3700000 Zug,CH,31000 >mnt/d/load/a.csv
}

# cities FILE: its first column, on one line.
cities() {
    cut -f1 "$1" | paste -sd ' '
}

@test "by/ and prefix/ give the rows as rows.tsv does, and follow changes" {
    load_cities
    same "$(sort mnt/d/by/country/DE)" $'Berlin\tDE\t3700000\nBonn\tDE\t336000'
    same "$(cities <(sort mnt/d/prefix/country/DE))" 'Atlantis Berlin Bonn'
    same "$(cities mnt/d/by/people/031000)" Zug
    [[ ! -e mnt/d/by/country/FR && ! -e mnt/d/by/people/many && ! -e mnt/d/by/city ]]
    printf 'FR\t1\n' >mnt/d/keys/Bonn
    rm mnt/d/keys/Berlin
    same "$(cities mnt/d/by/country/FR)" Bonn
    [[ ! -e mnt/d/by/country/DE ]]
}

@test "sorted/ follows the type, with nulls last either way" {
    load_cities
    same "$(cities mnt/d/sorted/people/ascending)" 'Zug Basel Bonn Berlin Atlantis'
    same "$(cities mnt/d/sorted/people/descending)" 'Berlin Bonn Basel Zug Atlantis'
}

@test "an index can be added and dropped, and its folders come and go with it" {
    printf 'a\t1\nb\t1\n' >mnt/d/load/a.tsv
    [[ ! -e mnt/d/by && $(ls mnt/d) != *sorted* ]]
    cat mnt/d/schema >plain
    echo 'index value' >>mnt/d/schema
    same "$(ls mnt/d/by)" value
    restart_dictfs
    same "$(wc -l <mnt/d/by/value/1)" 2
    cp plain mnt/d/schema
    [[ ! -e mnt/d/by/value/1 && ! -e mnt/d/by ]]
}

@test "large answers agree with grep and sort, and report their sizes" {
    awk -F';' -v OFS='\t' '{ print $1, $2, $3 }' /usr/share/unicode/UnicodeData.txt >rows.tsv
    printf 'columns code name class\nindex name\nindex class\n' >mnt/d/schema
    cp rows.tsv mnt/d/load/
    cp mnt/d/export/snapshot.dict e.dict
    cp e.dict mnt/
    for name in d e; do
        cmp <(grep $'\tLo$' rows.tsv | sort) <(sort mnt/$name/by/class/Lo)
        cmp <(grep $'\tLATIN ' rows.tsv | sort -t $'\t' -k2,2) mnt/$name/prefix/name/'LATIN '
        cmp <(cut -f2 rows.tsv | sort -r) <(cut -f2 mnt/$name/sorted/name/descending)
    done
    same "$(stat -c %s mnt/d/by/class/Lo)" "$(grep $'\tLo$' rows.tsv | wc -c)"
    same "$(stat -c %s mnt/d/sorted/name/ascending)" "$(wc -c <rows.tsv)"
    same "$(tail -n 1 mnt/d/sorted/name/ascending | cut -f2)" "$(cut -f2 rows.tsv | sort | tail -n 1)"
    unmount_dictfs
    dictctl check store
}

@test "an index of a key's part lists its folder past list_max" {
    printf 'columns gene term\nkey gene term\nindex gene\n' >mnt/d/schema
    seq 5000 | awk '{ print "G" $1 % 2000 "\tT" $1 }' >mnt/d/load/a.tsv
    same "$(ls mnt/d/keys/G7)" $'T2007\nT4007\nT7'
    fails_with 'too long' ls mnt/d/keys
}

@test "ancestors/ ends at a parent that is null, absent or the row itself" {
    printf 'columns id up\ntype id uint32\ntype up uint32\nparent up\n' >mnt/d/schema
    printf '%s\n' 1,1 2,1 3,2 4, 5,4 6,99 7,8 8,9 9,8 >mnt/d/load/a.csv
    holds mnt/d/ancestors/3 $'3\t2\n2\t1\n1\t1'
    holds mnt/d/ancestors/5 $'5\t4\n4\t'
    holds mnt/d/ancestors/6 $'6\t99'
    fails_with 'No such file' cat mnt/d/ancestors/99
    fails_with 'Too many levels' cat mnt/d/ancestors/7
    logged mnt/d 'among its own ancestors'
}

@test "a query by a column gives a line for each matching row" {
    load_cities
    printf 'DE\tvisit\nFR\nDEEP\n' | tee mnt/d/query/q.by=country{,.hits,.misses} >/dev/null
    same "$(sort mnt/d/query/q.by=country | tr '\t' '|')" \
        $'DE|visit|Berlin|3700000\nDE|visit|Bonn|336000\nDEEP|Atlantis|\nFR||'
    same "$(wc -l <mnt/d/query/q.by=country.hits)" 3
    holds mnt/d/query/q.by=country.misses FR
    printf 'order,people\n7,031000\n' >mnt/d/query/q.by=people.csv
    holds mnt/d/query/q.by=people.csv $'order,people,city,country\n7,031000,Zug,CH'
    echo '{"people":31000}' >mnt/d/query/by=people.jsonl
    holds mnt/d/query/by=people.jsonl '{"people":31000,"city":"Zug","country":"CH"}'
    fails_with 'Invalid argument' cp /dev/null mnt/d/query/q.by=city
    logged mnt/d 'needs its .index.'
}

@test "dictctl join --by agrees with join(1), on a mount and on a snapshot" {
    awk -F';' -v OFS='\t' '{ print $1, $3 }' /usr/share/unicode/UnicodeData.txt >rows.tsv
    printf 'columns code class\nindex class\n' >mnt/d/schema
    cp rows.tsv mnt/d/load/
    cp mnt/d/export/snapshot.dict d.dict
    printf '%s\n' Lo Lu Lu Xx Zl >classes
    join -t $'\t' -2 2 classes <(sort -k2,2 rows.tsv) | sort >expected
    cp classes mnt/d/query/q.by=class.hits
    cmp expected <(sort mnt/d/query/q.by=class.hits)
    cmp expected <(dictctl join mnt/d --by class --hits classes | sort)
    cmp expected <(dictctl join d.dict --by class --hits --values code <classes | sort)
    fails_with 'no column "kind"' dictctl join mnt/d --by kind classes
}
