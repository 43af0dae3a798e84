#!/usr/bin/env bats
# Rows by their paths: real data, escapes, nested keys, ranges and listings.

load helpers

setup() {
    setup_work
    mount_dictfs -o list_max=40000
}

# dictionary NAME SETTING...
dictionary() {
    mkdir "mnt/$1"
    printf '%s\n' "${@:2}" >"mnt/$1/schema"
}

names_in() {
    (cd "$1" && find . -type f -printf '%P\n' | sort | paste -sd ' ')
}

@test "every row of UnicodeData.txt reads back exactly" {
    local source=/usr/share/unicode/UnicodeData.txt
    cp $source mnt/
    stat_is mnt/UnicodeData rows "$(wc -l <$source)"
    perl -ne '($key, $rest) = split /;/, $_, 2; $rest =~ tr/;/\t/;
        open $f, "<", "mnt/UnicodeData/keys/$key" or die "$key: $!"; <$f> eq $rest or die $key' $source
    holds mnt/UnicodeData/columns/c2/00E9 "LATIN SMALL LETTER E WITH ACUTE"
    cmp <(ls mnt/UnicodeData/keys) <(cut -d ';' -f 1 $source | sort)
}

@test "every word of wamerican-huge is in its set, and nothing else" {
    local source=/usr/share/dict/american-english-huge
    cp $source mnt/words.txt
    cmp <(sort mnt/words/export/rows.tsv) <(sort $source)
    cp $source mnt/words/query/all.hits
    cmp mnt/words/query/all.hits <(sed 's/$/\t1/' $source)
    perl -ne 'chomp; next if $. % 40 && !/[^ -~]/; -z "mnt/words/keys/$_" or die $_' $source
    [[ -e mnt/words/keys/stats && -e "mnt/words/keys/café's" && ! -e mnt/words/keys/qqqq ]]
}

@test "keys that cannot be file names have escapes, and listed names find their own rows" {
    dictionary d "columns k v" "header no"
    printf '%s\n' 'a/b,1' '.,2' '..,3' ',4' '50%,5' 'a%20b,6' '%2F,7' '%-,8' '.x,9' >mnt/d/load/a.csv
    same "$(names_in mnt/d/keys)" '%- %25- %252F %2E %2E%2E .x 50% a%20b a%2Fb'
    same "$(cd mnt/d/keys && cat %- %25- %252F %2E %2E%2E .x 50% a%20b a%2fb | paste -sd ' ')" \
        "4 8 7 2 3 9 5 6 1"
    echo nul >mnt/d/keys/a%00b
    holds mnt/d/json/a%00b '{"k":"a\u0000b","v":"nul"}'
}

@test "a key as long as the kernel passes is written, read and listed" {
    local key
    key=$(printf '%01000d' 7)
    mkdir mnt/d
    echo long >"mnt/d/keys/$key"
    holds "mnt/d/keys/$key" long
    same "$(ls mnt/d/keys)" "$key"
    (($(stat -f -c %l mnt) >= 1024))
}

@test "keys/, columns/ and json/ show one row in three ways" {
    printf 'code,name,note\nDE,Germany,"a\tb"\nFR,France,\n' >mnt/d.csv
    holds mnt/d/keys/DE 'Germany	a\tb'
    holds mnt/d/columns/note/DE $'a\tb'
    holds mnt/d/columns/code/FR FR
    holds mnt/d/json/FR '{"code":"FR","name":"France","note":""}'
    same "$(ls mnt/d/columns)" $'code\nname\nnote'
    same "$(ls mnt/d/json)$(ls mnt/d/columns/name)" ""
    [[ ! -e mnt/d/columns/other && ! -e mnt/d/json/XX ]]
    fails_with "denied" tee mnt/d/json/DE </dev/null
}

@test "a key of several columns is a path whose folders always exist" {
    dictionary d "columns country zone name" "key country zone" "type zone uint8"
    printf 'US\t1\teast\nUS\t2\twest\nUS.\t1\tdot\nDE\t1\tall\n' >mnt/d/load/a
    holds mnt/d/keys/US/2 west
    holds mnt/d/columns/name/DE/01 all
    same "$(ls mnt/d/keys)" $'DE\nUS\nUS.'
    same "$(names_in mnt/d/keys)" "DE/1 US./1 US/1 US/2"
    [[ -d mnt/d/keys/FR && ! -e mnt/d/keys/FR/1 ]]
    echo north >mnt/d/keys/FR/1
    fails_with "not empty" rmdir mnt/d/keys/US
    rm -r mnt/d/keys/US
    echo again >mnt/d/keys/US/3
    same "$(names_in mnt/d/keys)" "DE/1 FR/1 US./1 US/3"
}

@test "a range is read by any point, and listed, written and removed as START..END" {
    dictionary d "columns from to band" "range from to" "type from int32" "type to int32"
    printf '\t0\tcold\n1\t100\tmild\n10001\t\thot\n' >mnt/d/load/a
    same "$(names_in mnt/d/keys)" "..0 1..100 10001.."
    holds mnt/d/keys/16000 hot
    holds mnt/d/keys/..0 cold
    [[ ! -e mnt/d/keys/500 && ! -e mnt/d/keys/1..99 ]]
    echo inner >mnt/d/keys/40..60
    holds mnt/d/keys/50 inner
    run ! rm mnt/d/keys/50
    fails_with "Bad message" tee mnt/d/keys/50 </dev/null
    logged mnt/d "is a point; a row is named START\.\.END"
    rm mnt/d/keys/40..60
    holds mnt/d/keys/50 mild
}

@test "an as-of row is named by its start" {
    dictionary d "columns currency day rate" "key currency" "range day" "type day date"
    echo 1.07 >mnt/d/keys/EUR/2024-05-03
    holds mnt/d/keys/EUR/2024-05-04 1.07
    same "$(names_in mnt/d/keys)" EUR/2024-05-03
    run ! rm mnt/d/keys/EUR/2024-05-04
    rm mnt/d/keys/EUR/2024-05-03
    stat_is mnt/d rows 0
}

@test "a network is read by any address, and named with an escaped slash" {
    dictionary d "columns net owner" "type net cidr"
    echo wide >mnt/d/keys/10.0.0.0%2F8
    echo narrow >mnt/d/keys/10.1.0.0%2F16
    same "$(names_in mnt/d/keys)" "10.0.0.0%2F8 10.1.0.0%2F16"
    holds mnt/d/keys/10.1.2.3 narrow
    holds mnt/d/keys/10.0.0.0%2F8 wide
    [[ ! -e mnt/d/keys/10.0.0.0%2F9 ]]
    rm mnt/d/keys/10.1.0.0%2F16
    holds mnt/d/keys/::ffff:10.1.2.3 wide
}

@test "past list_max the listing fails, and the log points to export/" {
    seq 40001 >mnt/d.txt
    fails_with "Argument list too long" ls mnt/d/keys
    logged mnt/d "list_max is 40000.*export/"
    rm mnt/d/keys/1
    same "$(find mnt/d/keys -type f | wc -l)" 40000
}
