#!/usr/bin/env bats
# Keys that match without regard to case, as domains, or by prefix.

load helpers

setup() {
    setup_work
    mount_dictfs store
    mkdir mnt/d
}

@test "nocase folds case and normalises, and lists the folded form" {
    echo 'type key nocase' >mnt/d/schema
    printf 'Straße\tstreet\nCAF\xc3\x89\tcoffee\n' >mnt/d/load/a.tsv
    holds mnt/d/keys/STRASSE street
    holds mnt/d/keys/Straße street
    holds mnt/d/keys/$'cafe\xcc\x81' coffee
    [[ ! -e mnt/d/keys/cafe ]]
    echo road >mnt/d/keys/STRASSE
    same "$(ls mnt/d/keys)" $'café\nstrasse'
    holds mnt/d/keys/straße road
}

@test "a domain holds for all below it, and a wildcard only for those below" {
    echo 'type key domain' >mnt/d/schema
    printf '%s\t%s\n' Ads.Example. ads ok.ads.example allowed '*.cdn.example' cdn bücher.de books \
        >mnt/d/load/a.tsv
    holds mnt/d/keys/x.y.ADS.example ads
    holds mnt/d/keys/a.ok.ads.example. allowed
    holds mnt/d/keys/a.b.cdn.example cdn
    holds mnt/d/keys/www.xn--bcher-kva.de books
    holds mnt/d/keys/BÜCHER.de books
    [[ ! -e mnt/d/keys/cdn.example && ! -e mnt/d/keys/bads.example && ! -e mnt/d/keys/example ]]
    holds mnt/d/json/x.ads.example '{"key":"ads.example","value":"ads"}'
}

@test "writing, rm and delete/ take exact keys" {
    echo 'type key domain' >mnt/d/schema
    printf 'example.com\tall\n' >mnt/d/load/a.tsv
    fails_with 'No such file' rm mnt/d/keys/www.example.com
    echo www.example.com >mnt/d/delete/a.txt
    echo web >mnt/d/keys/www.example.com
    holds mnt/d/keys/a.www.example.com web
    holds mnt/d/keys/example.com all
    rm mnt/d/keys/WWW.example.com
    holds mnt/d/keys/a.www.example.com all
    holds mnt/d/keys/WWW.example.com all
}

@test "the longest prefix wins, after a restart and from a snapshot" {
    printf 'columns plan code name\nkey plan code\nmatch code prefix\n' >mnt/d/schema
    printf '%s\n' a,1,America a,1242,Bahamas a,44,Britain b,,anywhere >mnt/d/load/a.csv
    restart_dictfs
    cp mnt/d/export/snapshot.dict e.dict
    cp e.dict mnt/
    for name in d e; do
        holds mnt/$name/keys/a/12425550100 Bahamas
        holds mnt/$name/keys/a/12125550100 America
        holds mnt/$name/keys/b/12125550100 anywhere
        [[ ! -e mnt/$name/keys/a/4 ]]
    done
}

@test "the public suffix list agrees with a naive search for the longest suffix" {
    grep -v -e '^//' -e '^!' -e '^$' /usr/share/publicsuffix/public_suffix_list.dat >rules
    printf 'columns domain rule\ntype domain domain\n' >mnt/d/schema
    paste rules rules >mnt/d/load/rules.tsv
    stat_is mnt/d rows "$(wc -l <rules)"
    awk '{ sub(/^\*\./, ""); print; print "a." $0; print "b.a." $0 } /^[a-z]/ { print "x" $0 }' rules >names
    awk 'NR == FNR { rule[$0]; next }
        {
            for (name = $0; !(name in rule) && sub(/^[^.]*\./, "", name);)
                if (("*." name) in rule) name = "*." name
            print $0 "\t" (name in rule ? name : "")
        }' rules names >expected
    cp names mnt/d/query/names.txt
    cmp expected mnt/d/query/names.txt
}

@test "settings that cannot match are refused with the reason" {
    fails_with 'Bad message' cp <(printf 'columns a b\nmatch b prefix\n') mnt/d/schema
    logged mnt/d 'is not a key'
    fails_with 'Bad message' cp <(printf 'columns a b\ntype a ip\nmatch a prefix\n') mnt/d/schema
    logged mnt/d 'text, nocase or hex'
    fails_with 'Bad message' cp <(printf 'columns a b\nkey a b\ntype a domain\ntype b cidr\n') mnt/d/schema
    logged mnt/d 'cannot go with a range'
}

@test "touch adds a name to a set although a shorter key matches it" {
    printf 'columns name\ntype name domain\n' >mnt/d/schema
    touch mnt/d/keys/example.com mnt/d/keys/www.example.com
    rm mnt/d/keys/example.com
    same "$(ls mnt/d/keys)" www.example.com
}
