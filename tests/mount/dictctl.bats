#!/usr/bin/env bats
# dictctl against a real mount.

load helpers

setup() {
    setup_work
    mount_dictfs store
    printf 'code,name\nDE,Germany\nKR,"Korea, Republic of"\n' >mnt/countries.csv
}

# joins INPUT OUTPUT [OPTION...]
joins() {
    printf %s "$1" | dictctl join mnt/countries "${@:3}" >joined
    holds joined "$2"
}

# exits STATUS TEXT COMMAND...
exits() {
    run "-$1" "${@:3}"
    [[ $output == *"$2"* ]] || fail "expected '$2', got '$output'"
}

nothing_is_left() {
    same "$(find mnt/countries/{load,replace,query} -name '.dictctl*')" ''
}

@test "help and version succeed, and wrong arguments exit with 2" {
    exits 0 "dictctl join DIR" dictctl --help
    exits 0 "$(dictfs --version | grep -Eom1 '[0-9]+\.[0-9.]+')" dictctl --version
    for command in load join ls check; do
        exits 0 "usage: dictctl $command" dictctl "$command" --help
        exits 2 "usage: dictctl $command" dictctl "$command"
        exits 2 "usage: dictctl $command" dictctl "$command" --nonsense a b
    done
    exits 2 "no command" dictctl nonsense
    exits 2 "is not a dictionary" dictctl load mnt /dev/null
    exits 2 "is not a dictfs mount point" dictctl ls .
    exits 2 "absent: No such file" dictctl load mnt/countries absent
}

@test "load takes files of different formats and stdin as one commit" {
    printf 'name,code\nFrance,FR' >a.csv
    echo '{"code": "PL", "name": "Poland"}' | gzip >b.jsonl.gz
    printf 'IT\tItaly\n' | dictctl load mnt/countries a.csv b.jsonl.gz -
    holds <(cat mnt/countries/keys/{FR,PL,IT,DE}) $'France\nPoland\nItaly\nGermany'
    stat_is mnt/countries loads 2
    dictctl load --replace mnt/countries a.csv
    holds mnt/countries/export/rows.tsv $'FR\tFrance'
}

@test "a failed load changes nothing, and prints the log's line" {
    echo FR,France >good.csv
    printf 'IT,Italy\nES,Spain\nPL,Poland,48\n' >bad.csv
    exits 1 "line 3" dictctl load mnt/countries bad.csv
    exits 1 "bad.csv" dictctl load --replace mnt/countries good.csv bad.csv
    exits 1 "min_rows" dictctl load --replace mnt/countries /dev/null
    exits 1 "Is a directory" dictctl load mnt/countries good.csv store
    stat_is mnt/countries rows 2
    nothing_is_left
}

@test "a signal ends a load, which leaves nothing behind" {
    mkfifo rows
    dictctl load mnt/countries rows 3>&- &
    local loader=$! status=0
    exec 5>rows
    seq 300000 | sed 's/$/,x/' >&5
    kill -TERM "$loader"
    wait "$loader" || status=$?
    exec 5>&-
    same "$status" 143
    stat_is mnt/countries rows 2
    nothing_is_left
    eventually stat_is mnt work_bytes 0
}

@test "load shows its progress only on a terminal" {
    echo FR,France >a.csv
    same "$(dictctl load mnt/countries a.csv 2>&1)" ''
    exits 0 "100%" script -qec "dictctl load mnt/countries a.csv" /dev/null
}

@test "join finds the key by number, by name or by the dictionary's name for it" {
    joins $'DE\nXX\n\nKR' $'DE\tGermany\nXX\t\n\nKR\tKorea, Republic of'
    joins $'1\t"a\tDE\n' $'1\t"a\tDE\tGermany' --on 3
    joins $'n,To\n1,DE\n' $'n,To,name\n1,DE,Germany' --on to
    joins $'\xef\xbb\xbfn|code\r\n1|DE\r\n' $'n|code|name\n1|DE|Germany'
    joins $'n,to\n1,DE\n' $'n,to,name\n1,DE,Germany' --on 2 --header
    joins $'code,1\nDE,2\n' $'code,1,\nDE,2,Germany' --no-header
    joins $'n, code\n1, DE\n' $'n, code,name\n1, DE,Germany'
    joins $'DE;1,5\n' 'DE;1,5;Germany'
    joins '' ''
    nothing_is_left
}

@test "join reads and writes quoted CSV, and keeps values under their names" {
    printf 'two\n"lines": yes\n' >'mnt/countries/keys/a,"b'
    joins $'"x\ny","KR"\n,"a,""b"\n' \
        $'"x\ny","KR","Korea, Republic of"\n,"a,""b","two\n""lines"": yes"' --on 2
    joins $'code,n\nDE\n' $'code,n,name\nDE,,Germany'
    joins $'DEm1\n' $'DEm1m"Germany"' --delimiter m
}

@test "join reads whatever a load does" {
    local answer=$'order,code,name\n17,DE,Germany'
    joins $'sep=,\norder,code\n17,DE\n' "$answer"
    joins $'Orders of May\n\norder,code\n17,DE\n' "$answer"
    joins $'# orders\norder,code\n17,DE\n' "$answer" --on code
    joins $'"n"\t"code"\n"17"\t"DE"\n' $'"n"\t"code"\tname\n"17"\t"DE"\tGermany'
    printf 'order,code\r\n17,DE\r\n' >orders.csv
    for filter in gzip zstd xz bzip2 'iconv -t UTF-16'; do
        same "$($filter <orders.csv | dictctl join mnt/countries)" "$answer"
    done
}

@test "join chooses its values, rows and delimiter" {
    printf 'code,name,calling\nDE,Germany,49\n' >mnt/calls.csv
    printf 'n;code\n1,5;DE\n2;XX\n' >in.csv
    holds <(dictctl join mnt/calls in.csv --values calling,name --prefix to_ --default -) \
        $'n;code;to_calling;to_name\n1,5;DE;49;Germany\n2;XX;-;-'
    holds <(dictctl join mnt/calls in.csv --hits --output-delimiter ,) \
        $'n,code,name,calling\n"1,5",DE,Germany,49'
    holds <(dictctl join mnt/calls in.csv --misses --output-delimiter tab) $'n\tcode\n2\tXX'
    exits 2 'the nearest is "calling"' dictctl join mnt/calls in.csv --values caling
    exits 2 'not both' dictctl join mnt/calls in.csv --hits --misses
    exits 2 'output delimiter' dictctl join mnt/calls in.csv --output-delimiter none
}

@test "join adds fields to JSON Lines, by a nested key" {
    joins $'{"to":{"land":"DE"}}\n{"to":1}\n' \
        $'{"to":{"land":"DE"},"to_name":"Germany"}\n{"to":1,"to_name":null}' --on to.land --prefix to_
}

@test "join answers from a snapshot, with no daemon" {
    cp mnt/countries/export/snapshot.dict countries.dict
    unmount_dictfs
    same "$(echo DE,1 | dictctl join countries.dict)" DE,1,Germany
}

@test "join warns when most keys do not parse, and ends quietly with its reader" {
    mkdir mnt/hosts
    printf 'columns address\ntype address ip\n' >mnt/hosts/schema
    echo ::1 >mnt/hosts/load/a
    exits 0 '2 of 2 keys' dictctl join mnt/hosts <<<$'GET,::1\nPUT,::1'
    same "$({ yes DE | dictctl join mnt/countries 2>&4 | head -n 1; } 4>&1 2>/dev/null)" $'DE\tGermany'
}

@test "join refuses what it cannot place" {
    printf 'n,to\n1,DE\n2,DE,3\n' >wide.csv
    printf 'DE,1\n"KR,2\n' >open.csv
    exits 2 'no column is named "from"' dictctl join mnt/countries --on from wide.csv
    exits 2 'no column 3' dictctl join mnt/countries --on 3 wide.csv
    exits 2 'takes 1 column' dictctl join mnt/countries --on 1 --on 2 wide.csv
    exits 1 'wide.csv: line 3' dictctl join mnt/countries --on to wide.csv
    exits 1 'line 2: a quote never closes' dictctl join mnt/countries open.csv
}

@test "join answers a line while its input stays open, and sees later loads" {
    local line
    mkfifo lines answers
    dictctl join mnt/countries --delimiter space --on 2 <lines >answers 3>&- &
    local joiner=$!
    exec 5>lines 6<answers
    echo 'from  DE "a, b"' >&5
    read -rt "$DEADLINE" line <&6
    same "$line" 'from  DE "a, b" Germany'
    echo France >mnt/countries/keys/FR
    echo 'from FR' >&5
    read -rt "$DEADLINE" line <&6
    same "$line" 'from FR France'
    exec 5>&- 6<&-
    wait "$joiner"
}

@test "join keeps the order of a stream of many batches" {
    seq 1000 | awk '{ print $1 "\tv" $1 }' >mnt/numbers.tsv
    seq 400000 | awk '{ print "\"row\r\n" $1 "\"," $1 % 2000 + 1 "\r" }' >rows.csv
    seq 400000 | awk '{ key = $1 % 2000 + 1
                        print "\"row\r\n" $1 "\"," key "," (key <= 1000 ? "v" key : "") }' >expected
    dictctl join mnt/numbers --on 2 --delimiter , rows.csv | cmp - expected
    dd if=rows.csv bs=4099 status=none | dictctl join mnt/numbers --on 2 | cmp - expected
}

@test "ls has a line for each dictionary" {
    mkdir mnt/empty
    run -0 dictctl ls mnt
    same "${#lines[@]}" 3
    [[ ${lines[1]} =~ ^countries\ +2\ +[0-9.]+[BK]\ +[0-9.]+\ +[0-9]{4}- ]]
    [[ ${lines[2]} =~ ^empty\ +0\ .*never$ ]]
}

@test "check passes a sound store, and names a damaged file" {
    seq 100000 | awk '{ print $1 "\t" $1 * $1 % 99991 }' >mnt/numbers.tsv
    exits 0 "store is sound: 2 dictionaries" dictctl check store
    unmount_dictfs
    local largest
    largest=$(find store -type f -printf '%s %p\n' | sort -n | tail -n 1 | cut -d ' ' -f 2)
    echo damage | dd of="$largest" bs=1 seek=5000 conv=notrunc status=none
    exits 1 "${largest##*/}" dictctl check store
    exits 2 mnt dictctl check mnt
}
