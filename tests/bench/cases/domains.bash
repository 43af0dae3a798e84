# Host names against a list of domains, beside exact lookups of the same names.

count=$((ROWS / 10)) listed=$((ROWS / 100))
query="query $(brief $count) host names in $(brief $listed) domains"

# A domain is a Polish word under a usual ending, and one in eight has a second label.
print_domains() {
    gawk -v count="$1" 'BEGIN { split("com net org pl de co.uk com com", endings, " ") }
        /^[a-z]+$/ { print (++n % 8 ? "" : "ads.") $0 "." endings[1 + n % 8] }
        n == count { exit }' /usr/share/dict/polish
}

# Half are under a listed domain, and they have up to two labels more.
print_hosts() {
    gawk -v count="$1" 'BEGIN { split("|www.|cdn.|img3.static.", labels, "|") } { names[NR] = $0 }
        END {
            for (srand(1); count--;)
                print labels[1 + int(rand() * 4)] (count % 2 ? "" : "x9") names[1 + int(rand() * NR)]
        }' "$2"
}

search_naively() {
    gawk 'NR == FNR { listed[$0]; next } {
        for (name = $0; !(name in listed) && sub(/^[^.]*\./, "", name);)
            continue
        print $0 "\t" (name in listed)
    }' "$@"
}

# ask_as SUBJECT [SETTING...]
ask_as() {
    start
    create d 'columns name' "${@:2}"
    cp "$domains" mnt/d/load/names.txt
    rm -f answers
    timed ask "$hosts" answers
    rate "$query" "$1" $count keys
    stop
}

ask_both() {
    local -x TURN=$EPOCHREALTIME

    ask_as "dictfs, exact"
    ask_as "dictfs, as domains" 'type name domain'
}

ours() {
    domains=$(kept "domains-$listed" print_domains $listed)
    hosts=$(kept "hosts-$count" print_hosts $count "$domains")
    repeat ask_both
    answer_lines "$query" dictfs <answers
    search_naively "$domains" "$hosts" | answer_lines "$query" gawk
    target_ratio "$query" "dictfs, as domains" '>=' 0.333 "dictfs, exact"
}
