# The golden dictionaries, which between them hold everything that a store can. For each NAME:
#
#   fill_NAME    loads the empty dictionary that is the current folder
#   keys_NAME    prints keys to ask for, hits and misses
#   change_NAME  changes it further, which shows that stored merge states and keys still work
#
# A released format's files are never made again, so add tables here, but change none.
# shellcheck disable=SC2016 # the dollars are awk's

# put FILE: unlike the shell's own >, tee reports a failed commit.
put() {
    tee "$1" >/dev/null
}

settings() {
    printf '%s\n' "$@" | put schema
}

# tsv LINE...: with a bar for each tab.
tsv() {
    printf '%s\n' "$@" | tr '|' '\t'
}

add() {
    tsv "$@" | put load/rows.tsv
}

# each FIRST LAST STATEMENT: runs awk's STATEMENT for each n. `r` is pseudo-random below 2^31.
each() {
    seq "$1" "$2" | gawk -v OFS='\t' "{ n = \$1; r = (n * n % 65537 * 31337 + n * 48271) % 2^31; $3 }"
}

# Text and number keys, a write and a delete of one key.
fill_countries() {
    printf 'code,name\nDE,Germany\nFR,France\nYU,Yugoslavia\n49,Prefix\n' | put load/a.csv
    echo Deutschland | put keys/DE
    rm keys/YU
}
keys_countries() { tsv DE FR YU 49 049; }
change_countries() { add 'YU|Back' '49|Forty-nine'; }

# No rows, with and without columns.
fill_empty() { :; }
keys_empty() { tsv a; }
change_empty() { add 'a|b' 'c|d'; }

fill_emptied() {
    add 'a|1' 'b|2'
    tsv a b | put delete/keys.tsv
}
keys_emptied() { tsv a b; }
change_emptied() { add 'b|3'; }

# Every setting that is not part of the shape.
fill_settings() {
    settings 'columns id "full name" unused note' 'values note "full name"' 'duplicates first' \
        'default note none at all' 'header no' 'delimiter ;' 'quotes yes' 'escapes yes' \
        'comment //' 'skip 1' 'trim yes' 'encoding latin1' 'bad_rows skip' 'min_rows 2'
    printf 'title\n// remark\n1; J\366rg ;x;a\\tb\n1;later;x;y\nshort\n2;"B;C";x;\\N\n' | put load/a.txt
    chmod 750 .
}
keys_settings() { tsv 1 2 3; }
change_settings() { printf 'title\n2;later;x;y\n3;\305sa;x;z\n' | put load/b.txt; }

# Each type as a value: its least, its greatest, a usual one and null.
fill_types() {
    local type types=(text uint{8,16,32,64} int{8,16,32,64} decimal:{0,2,18} float64 date datetime
        uuid hex ip cidr) lines=()

    for type in "${types[@]}"; do
        lines+=("type ${type/:/} $type")
    done
    settings "columns key ${types[*]/:/}" "${lines[@]}"
    {
        printf %s 'least||0|0|0|0|-128|-32768|-2147483648|-9223372036854775808|' \
            '-9223372036854775808|-92233720368547758.08|-9.223372036854775808|-inf|0000-01-01|' \
            '0000-01-01T00:00:00Z|00000000-0000-0000-0000-000000000000|00|0.0.0.0|0.0.0.0/0' $'\n' \
            'most|18446744073709551616|255|65535|4294967295|18446744073709551615|127|32767|' \
            '2147483647|9223372036854775807|9223372036854775807|92233720368547758.07|' \
            '9.223372036854775807|nan|9999-12-31|9999-12-31T23:59:59.999999999Z|' \
            'ffffffff-ffff-ffff-ffff-ffffffffffff|ffffffffffffffffff|ffff::ffff|ffff::1/128' $'\n' \
            'usual|007|7|300|70000|5000000000|-7|-300|-70000|-5000000000|12|4.5|0.1|5e-324|' \
            '2024-02-29|2024-05-01T13:45:00.25Z|123e4567-e89b-12d3-a456-426614174000|0x00FF|' \
            '::ffff:8.8.8.8|2001:db8::/32' $'\n' 'null|||||||||||||||||||' $'\n'
    } | tr '|' '\t' | put load/a.tsv
}
keys_types() { tsv least most usual null other; }
change_types() { rm keys/least; }

# Each type as a part of a key, with a part too long for a tag of one byte.
fill_parts() {
    settings 'columns text int decimal float date time uuid hex ip value' \
        'key text int decimal float date time uuid hex ip' 'type int int64' \
        'type decimal decimal:3' 'type float float64' 'type date date' 'type time datetime' \
        'type uuid uuid' 'type hex hex' 'type ip ip'
    keys_parts | head -3 | gawk '{ print $0 "\trow " NR }' | put load/a.tsv
}
keys_parts() {
    local uuid=123e4567-e89b-12d3-a456-426614174000

    tsv "0|-1|-0.001|-1.5|2024-05-01|2024-05-01T00:00:00.000000001Z|$uuid|ab|::1" \
        "$(printf %0300d 7)|0|0|0|1970-01-01|1970-01-01T00:00:00Z|$uuid|00|1.2.3.4" \
        "|5|1|1e300|2000-01-01|2000-01-01T12:00:00Z|$uuid|0000|255.255.255.255" \
        "|6|1|1e300|2000-01-01|2000-01-01T12:00:00Z|$uuid|0000|255.255.255.255"
}
change_parts() { keys_parts | sed -n '2p; 4p' | sed 's/$/\tchanged/' | put load/b.tsv; }

# Two numbers below 2^32 make one number; any other pair is bytes.
fill_pairs() {
    settings 'columns a b value' 'key a b' 'duplicates error'
    add '1|2|small' '4294967295|4294967295|full' '4294967296|1|large' '1|x|mixed' '0|0|zero'
}
keys_pairs() { tsv '1|2' '2|1' '4294967295|4294967295' '4294967296|1' '1|x' '0|0'; }
change_pairs() { add '2|1|swapped'; }

fill_uuids() {
    settings 'columns id value' 'type id uuid'
    each 1 50 'printf "%08x-0000-4000-8000-%012x\t%d\n", r, n, n' | put load/a.tsv
}
keys_uuids() { each 49 51 'printf "%08X000040008000%012X\n", r, n'; }
change_uuids() { each 50 51 'printf "%08x000040008000%012x\tnew\n", r, n' | put load/b.tsv; }

# Every merge function, on untyped numbers, over several loads.
fill_merges() {
    local name names=(sum mean median min max list first last) lines=()

    for name in "${names[@]}"; do
        lines+=("merge $name $name")
    done
    settings "columns key ${names[*]}" "${lines[@]}" 'count rows'
    add_to_merges one:5 whole:1 whole:300 signed:-1.5 signed:2 null: gaps: gaps:3 \
        large:9000000000000000000 fine:0.000000000000000001 fine:1
    add_to_merges whole:70000 signed:-7.25 null: gaps: large:9000000000000000001
}
# add_to_merges KEY:VALUE...: the value goes into every column.
add_to_merges() {
    printf '%s\n' "$@" | sed -E 's/:(.*)/\t\1\t\1\t\1\t\1\t\1\t\1\t\1\t\1/' | put load/rows.tsv
}
keys_merges() { tsv one whole signed null gaps large fine other; }
change_merges() { add_to_merges one:6 whole:2 signed:100 null:1 gaps:4 large:-1 fine:-1; }

# Merges of typed columns.
fill_visits() {
    settings 'columns site day total mean median names earliest greatest' 'key site day' \
        'type day date' 'type total decimal:2' 'type mean int8' 'type median int16' \
        'type earliest datetime' 'type greatest text' 'merge total sum' 'merge mean mean' \
        'merge median median' 'merge names list' 'merge earliest min' 'merge greatest max' \
        'count visits'
    add 'a|2024-05-01|1.50|1|1|x|2024-05-01T10:00:00Z|9' 'a|2024-05-01|2.25|2|9|y|2024-05-01|10'
    add 'b|2024-05-02|-1|-7|-7|z|2024-05-02T00:00:00.000000001Z|b'
}
keys_visits() { tsv 'a|2024-05-01' 'b|2024-05-02' 'a|2024-05-02'; }
change_visits() { add 'a|2024-05-01|1|6|2|w|2024-04-30|91' 'b|2024-05-02|1|0|0|z|2025-01-01|a'; }

# Float totals stay exact, so a small term outlives a huge one that is later taken away.
fill_floats() {
    settings 'columns key sum mean median' 'type sum float64' 'type mean float64' \
        'type median float64' 'merge sum sum' 'merge mean mean' 'merge median median'
    add 'huge|1e300|1e300|1e300' 'huge|0.1|0.1|0.1' 'tiny|5e-324|5e-324|5e-324' 'one|0.5|0.5|0.5'
    add 'tiny|5e-324|5e-324|5e-324' 'minus|-0.1|-0.1|-0.1' 'minus|-0.2|-0.2|-0.2'
}
keys_floats() { tsv huge tiny one minus; }
change_floats() { add 'huge|-1e300|-1e300|-1e300' 'minus|0.3|0.3|0.3' 'one|1|1|1'; }

fill_networks() {
    settings 'columns network name' 'type network cidr'
    add '10.0.0.0/8|wide' '10.1.0.0/16|narrow' '2001:db8::/32|six' '::/0|all'
}
keys_networks() { tsv 10.1.2.3 10.2.2.3 2001:db8::1 11.0.0.0 ::1; }
change_networks() { tsv 10.1.0.0/16 | put delete/keys.tsv; }

fill_tenants() {
    settings 'columns tenant network name' 'key tenant network' 'type network cidr'
    add 'a|10.0.0.0/8|a-wide' 'a|10.1.0.0/16|a-narrow' '7|10.0.0.0/8|seven' '7|fd00::/8|six'
}
keys_tenants() { tsv 'a|10.1.2.3' 'a|10.2.0.0' '7|10.1.2.3' '7|fd00::1' 'a|fd00::1' 'b|10.0.0.1'; }
change_tenants() { add 'b|0.0.0.0/0|b-all'; }

# Open, nested and negative ranges.
fill_bands() {
    settings 'columns from to band' 'range from to' 'type from int64'
    add '|-1|below' '0|100|low' '10|20|inner' '10|15|innermost' '1000||above'
}
keys_bands() { tsv -9223372036854775808 -1 0 10 16 21 101 1000 9223372036854775807; }
change_bands() { tsv '10|15' | put delete/keys.tsv; }

fill_tariffs() {
    settings 'columns plan zone from to price' 'key plan zone' 'range from to' 'type from datetime'
    add 'day|1|2024-01-01|2024-06-30T23:59:59.999999999Z|10' 'day|1|2024-07-01||12' \
        'night|eu||2024-03-01|5'
}
keys_tariffs() {
    tsv 'day|1|2024-06-30T23:59:59.999999999Z' 'day|1|2030-01-01' 'day|1|2023-01-01' \
        'night|eu|1999-01-01' 'night|1|2024-01-01'
}
change_tariffs() { add 'day|1|2029-01-01||14'; }

# As-of ranges, with and without a key.
fill_rates() {
    settings 'columns currency day rate' 'key currency' 'range day' 'type day date'
    add 'EUR|2024-05-03|1.07' 'EUR|2024-05-06|1.08' 'GBP|2024-05-03|1.25'
}
keys_rates() { tsv 'EUR|2024-05-02' 'EUR|2024-05-04' 'EUR|2024-05-06' 'GBP|2030-01-01' 'JPY|2024-05-04'; }
change_rates() { add 'EUR|2024-05-04|1.075'; }

fill_grades() {
    settings 'columns score grade' 'range score' 'type score float64'
    add '-inf|F' '49.5|C' '80|A'
}
keys_grades() { tsv -1e9 49.4 49.5 1e9; }
change_grades() { add '65|B'; }

# A range index that is large enough for a file of its own.
fill_geoip() {
    settings 'columns first last country' 'range first last' 'type first ip'
    each 1 7000 'printf "%d\t%d\tC%d\n", n * 600000, n * 600000 + r % 500000, r % 200' | put load/a.tsv
}
keys_geoip() { each 6995 7001 'printf "%d\n%d\n", n * 600000, n * 600000 + 550000'; }
change_geoip() { add '2001:db8::|2001:db8::ffff|six'; }

# JSON's values without quotes, in keys too.
fill_json() {
    settings 'key id tag'
    printf '%s\n' '{"id":1,"tag":"1","value":7,"more":"7"}' \
        '{"id":"2","tag":true,"value":-0,"more":1.50e+3}' \
        '{"id":1.5,"tag":2,"value":null,"more":false}' \
        '{"id":"x","tag":"","value":{"a":[1,"b"]},"more":[]}' \
        '{"id":18446744073709551616,"tag":"\u0000\t\u00e9","value":""}' | put load/a.jsonl
}
keys_json() { tsv '1|1' '2|true' '1.5|2' 'x|' '1|2'; }
change_json() { echo '{"id":"1","tag":1,"value":"7","more":7}' | put load/b.jsonl; }

# Each coding of a column: constant, stepped, few texts, all different, and odd cells among numbers.
fill_codings() {
    settings 'columns key constant stepped few distinct odd wide sparse'
    each 1 400 'print n * 4096, "same", 1000 + r % 50 * 25, "kind " r % 5, "text " r,
        n % 97 ? r % 1000 : n % 2 ? "n/a" : "007", n % 2 ? "18446744073709551615" : 0,
        n % 100 ? "" : "rare"' | put load/a.tsv
}
keys_codings() { tsv 4096 397312 794624 409600 4097; }
change_codings() { add '4096|other|1|||-1|x|'; }

# Bytes that are not text, the empty key, and the longest.
fill_bytes() {
    settings 'columns key value' 'escapes yes' 'delimiter tab' 'header no'
    printf '%s\t%s\n' '' 'empty key' 'nul\000' 'a\000b' '\377\376' '\300\200' 'line\nend' 'tab\there' \
        "$(printf %065536d 1)" "$(each 1 3000 'printf "%d", r')" | put load/a.tsv
}
keys_bytes() { tsv '' 'nul\000' nul '\377\376' 'line\nend'; }
change_bytes() { add '\377\376|\N'; }

fill_columns() {
    each 1 3 'printf "%d", n; for (i = 1; i < 1024; i++) printf "\t%d", i * n; print ""' |
        put load/a.tsv
}
keys_columns() { tsv 2; }
change_columns() { rm keys/1; }

# A set in many shards.
fill_set() {
    settings 'columns id' 'values'
    each 1 70000 'print n * 3' | put load/a.tsv
}
keys_set() { tsv 0 3 4 196608 210000 210003; }
change_set() { tsv 3 | put delete/keys.tsv; }

# Runs of falling sizes, which are left unmerged. Each overwrites, deletes or revives older rows.
fill_layers() {
    each 1 12000 'print (n % 2 ? "" : "n") n, n " squared is " n * n' | put load/a.tsv
    each 1 600 'print (n % 2 ? "" : "n") n, "second"' | put load/b.tsv
    each 551 650 'print (n % 2 ? "" : "n") n' | put delete/c.tsv
    add '551|revived' 'n650|revived'
    rm keys/1
}
keys_layers() { tsv 1 n2 549 551 n552 649 n650 651 n12000 12001; }
change_layers() { each 500 6000 'print (n % 2 ? "" : "n") n' | put delete/d.tsv; }

# Text that is coded by tokens, by shapes of each kind of field, and as common values; with odd cells.
fill_coded() {
    settings 'columns path digest order price kind'
    each 1 12000 'printf "usr/share/%s/%s-%d/%s\t%s\t%s-%07d\t%s\tthe kind of number %d\n",
        n % 3 ? "doc" : "locale", n % 7 ? "library" : "python3", n, n % 5 ? "changelog.gz" : "copyright",
        n % 1000 ? sprintf("%08x%08x%08x", r, n * r % 2^31, r * 7 % 2^31) : "none", n % 2 ? "DE" : "PL",
        n * 3, sprintf("%.2f", r % 20000 / 100 - 100), r % 900' | put load/a.tsv
}
keys_coded() { tsv usr/share/doc/library-1000/copyright usr/share/doc/library-1/changelog.gz usr; }
change_coded() { add 'usr|-0|DE-3|1.5|other'; }

# Keys that a shape packs.
fill_orders() {
    settings 'columns order shop'
    each 1 500 'printf "%s-%06d.%d\t%d\n", n % 2 ? "DE" : "PL", n * 7, n % 3, n % 5' | put load/a.tsv
    add 'odd one|9'
}
keys_orders() { tsv DE-000007.1 DE-000007.2 de-000007.1 'odd one'; }
change_orders() { rm keys/DE-000007.1; }

# Ids with no gaps, and with some.
fill_ids() {
    settings 'columns id value'
    each 0 999 'print n, r % 500' | put load/a.tsv
    each 2000 2199 'if (r % 4) print n, n' | put load/b.tsv
}
keys_ids() { tsv 0 999 1000 2001 2002 2003 2004; }
change_ids() { add '1000|new'; }

fill_domains() {
    settings 'columns name owner' 'type name domain' 'type owner nocase'
    add 'Example.com.|Straße' '*.a.example.com|B' 'bücher.example|C'
}
keys_domains() { tsv x.example.com a.example.com x.a.example.com xn--bcher-kva.example com; }
change_domains() { add 'com|D'; }

fill_prefixes() {
    settings 'columns code place' 'match code prefix'
    add '44|UK' '4420|London' '1|America'
}
keys_prefixes() { tsv 442071 4430 4 1; }
change_prefixes() { tsv 4420 | put delete/keys.tsv; }

# Sorted indexes over two runs, a parent, a time of expiry and a kept version.
fill_indexed() {
    settings 'columns id above size until' 'type size int32' 'index size' 'index id' 'parent above' \
        'expires until' 'keep 1'
    each 1 600 'print n, int(n / 2), n % 50 ? r % 200 - 100 : "", n % 2 ? "9999-01-01" : ""' |
        put load/a.tsv
    add '7|1|-1000|' '601|300|1000|'
}
keys_indexed() {
    cut -f 3 sorted/size/descending | sed -n '1,3p'
    cut -f 1 by/size/-1000 ancestors/601
}
change_indexed() { add '8|1|2000|'; }

# crowded_keys SNAPSHOT: 70,000 numbers that have one address under the seed of this snapshot of
# format 1. They make the table `wide`, a shard so large that its directory has wide entries.
crowded_keys() {
    gawk -M -v seed="$(od -An -tu8 -j 40 -N 8 "$1")" '
        function stir(word, factor,    product) {
            product = xor(word, seed) * factor
            return xor(rshift(product, 64), product)
        }
        BEGIN {
            for (high = 1; high <= 70000; high++) {
                key = high * 256 + rshift(stir(high, 0xbf58476d1ce4e5b9), 8) % 256
                print key * 256 + stir(key, 0x9e3779b97f4a7c15) % 256
            }
        }'
}

golden_tables() {
    compgen -A function fill_ | sed 's/^fill_//'
}

# Many or long rows are given by their digest, to keep the expected files readable.
abridge() {
    local text

    text=$(tr '\0' '@')
    if ((${#text} > 4000)); then sha256sum <<<"$text"; else echo "$text"; fi
}

describe_rows() {
    grep '^rows ' stats
    LC_ALL=C sort export/rows.jsonl | abridge
    echo '-- rows.tsv'
    LC_ALL=C sort export/rows.tsv | sha256sum
    echo '-- answers'
    "keys_$1" | put query/golden
    abridge <query/golden
    rm query/golden
}

# describe NAME: what expected/NAME.txt holds, from the dictionary NAME in the current folder.
# It changes that dictionary.
describe() (
    set -eo pipefail
    cd "$1"
    echo '== schema'
    abridge <schema
    echo '== as stored'
    describe_rows "$1"
    echo '== after a change'
    "change_$1"
    describe_rows "$1"
)
