#!/usr/bin/env bats
# dictctl load from archives, URLs and commands, and into a dictionary that is absent.
# shellcheck disable=SC2016 # the dollars are for the shells that are started

load helpers
load servers

setup() {
    setup_work
    export XDG_STATE_HOME=$WORK/state
    mount_dictfs store
    printf 'code,name\nDE,Germany\n' >mnt/d.csv
    printf 'code,name\nFR,France\n' >a.csv
    printf 'code,name\nPL,Poland\n' >b.csv
}

teardown() {
    stop_servers
    teardown_work
}

has_keys() {
    same "$(cut -f 1 mnt/d/export/rows.tsv | sort | xargs)" "$*"
}

# refused TEXT ARGUMENT...: the replace exits with 1, says why, and leaves nothing.
refused() {
    local version

    version=$(stat_of mnt/d version)
    run -1 dictctl load --replace mnt/d "${@:2}"
    [[ $output == *"$1"* ]] || fail "expected '$1', got '$output'"
    stat_is mnt/d version "$version"
    same "$(find mnt -name '.dictctl*')" ''
}

# long_table FILE: more than dictctl looks ahead, so that a fault at its end comes after rows.
long_table() {
    awk 'BEGIN { print "code,name"; while (n < 100000) print n++ "," rand() rand() rand() }' >"$1"
}

# publish FILE PATH AGE: as changed that many seconds ago.
publish() {
    cp "$1" "www/$2"
    touch -d "$3 seconds ago" "www/$2"
}

@test "an absent dictionary is made, with its schema, and appears only with its rows" {
    echo 'type value uint8' >schema
    mkfifo rows
    dictctl load --schema schema mnt/new/ rows 3>&- &
    exec 5>rows
    echo a,007 >&5
    test ! -e mnt/new
    exec 5>&-
    wait $!
    holds mnt/new/keys/a 7
    echo 'type value ip' >schema
    echo b,08 | (cd mnt && dictctl load --schema ../schema new -)
    holds mnt/new/keys/b 8
    (cd mnt && dictctl load other ../a.csv)
    holds mnt/other/keys/FR France
}

@test "a dictionary that was being made is gone after a failure or a signal" {
    echo 'tipe value uint8' >schema
    fails_with 'schema: line 1' dictctl load --schema schema mnt/new a.csv
    fails_with 'status 3' dictctl load mnt/new --run 'cat a.csv; exit 3'
    fails_with 'not a dictfs mount point' dictctl load new a.csv
    fails_with 'File exists' dictctl load mnt/taken --run 'mkdir mnt/taken; cat a.csv'
    rmdir mnt/taken
    run -143 dictctl load mnt/new --run 'kill $PPID'
    same "$(cd mnt && shopt -s dotglob && echo *)" 'd log metrics stats'
}

@test "zip and tar archives load, however they are compressed and whatever they are called" {
    local archive

    mkdir -p tables/__MACOSX
    cp a.csv tables/
    cp b.csv tables/żółć.csv
    echo junk | tee tables/._a.csv >tables/.DS_Store
    zip -qr t.zip tables
    tar -cf t.tar ./tables
    for archive in t.tgz t.tar.xz t.tar.bz2 t.tar.zst; do
        tar -caf $archive tables
    done
    cp t.tgz unnamed
    for archive in t.* unnamed; do
        echo XX,x | dictctl load --replace mnt/d -
        dictctl load --replace mnt/d "$archive"
        has_keys FR PL
    done
    printf 'IT,Italy\n' >c.csv
    tar -cz tables | dictctl load --replace mnt/d c.csv -
    has_keys FR IT PL
}

@test "an archive that holds other files too takes a pattern" {
    echo 'See the web site' | tee README.txt >notes.md
    ln a.csv link.csv
    zip -q readme.zip README.txt a.csv b.csv
    tar -cf notes.tar a.csv notes.md
    tar -cf link.tar a.csv link.csv
    refused '"README.txt" is no table' readme.zip
    refused 'both "a.csv" and "notes.md"' notes.tar
    refused '"link.csv" is a link' link.tar
    refused 'no file that matches' --members '*.tsv' readme.zip
    dictctl load --replace mnt/d --members '*.csv' readme.zip
    has_keys FR PL
    cp readme.zip book.xlsx
    refused workbook book.xlsx
}

@test "an archive that is cut off or damaged changes nothing" {
    local archive

    long_table long.csv
    zip -q t.zip a.csv long.csv
    tar -cf t.tar a.csv long.csv
    tar -czf t.tgz a.csv long.csv
    tar -caf t.tar.zst a.csv long.csv
    for archive in t.*; do
        head -c -20000 "$archive" >short
        refused short: short
    done
    head -c 1024 t.tar >between
    refused 'cut off' between
    head -c -4 t.tar.zst >no-checksum
    refused no-checksum: no-checksum
    { head -c -8 t.tgz && printf 1234 && tail -c 4 t.tgz; } >bad-crc
    refused 'gzip data is damaged' bad-crc
    zip -q0 stored.zip a.csv
    sed 's/France/Frunce/' stored.zip >flipped
    refused CRC flipped
}

@test "a load of many files logs one line with its total, and each warning once" {
    local i

    mkdir many
    for i in {1..816}; do
        printf 'code,name\n%d,x\n' "$i" >"many/$i.csv"
    done
    dictctl load mnt/clean many/*
    same "$(grep -c csv mnt/clean/log)" 0
    same "$(grep -c ': 816 files: loaded 816 rows' mnt/clean/log)" 1

    sed -i 's/$/,spare/' many/*
    run -0 dictctl load mnt/clean many/*
    same "${#lines[@]}" 2
    [[ ${lines[0]} == *'1.csv: warning: ignored '*spare* ]]
    [[ ${lines[1]} == *'816 files: warning: 815 more warnings are not shown' ]]

    echo 'min_rows 3' >>mnt/d/schema
    refused '2 files: ' a.csv b.csv
    printf 'code,name\nIT,Italy,39\n' >c.csv
    refused 'dictctl: c.csv: line 2' c.csv
    refused 'dictctl: c.csv: line 2' a.csv c.csv b.csv
    logged mnt/d 'c.csv: line 1 is a header'
    zip -q one.zip a.csv
    dictctl load mnt/one one.zip
    logged mnt/one 'a.csv: line 1 is a header'
}

@test "--update changes only the columns that the files have" {
    printf 'code,name,calling\nDE,Germany,49\nFR,France,33\n' >mnt/e.csv
    printf 'code,calling\nFR,+33\n' >calling.csv
    dictctl load --update mnt/e calling.csv
    holds mnt/e/keys/FR $'France\t+33'
    holds mnt/e/keys/DE $'Germany\t49'
    run -2 dictctl load --update --replace mnt/e calling.csv
}

@test "a command's rows commit only if it exits with 0" {
    long_table long.csv
    refused 'exited with status 3' --run 'cat long.csv; exit 3'
    refused 'killed by signal 9' --run 'cat a.csv; kill -9 $$'
    refused 'stalled for 1 seconds' --timeout 1 --run 'cat a.csv; exec sleep 30'
    refused 'stalled for 1 seconds' --timeout 1 --run 'cat a.csv; exec sleep 30 >&-'
    refused 'line 1' --run 'exec yes a,b,c'
    dictctl load --replace mnt/d --run 'cat a.csv' b.csv
    has_keys FR PL
    dictctl load mnt/map --name map.json --run 'echo "{\"a\": 1, \"b\": 2}"'
    holds mnt/map/keys/b 2
}

@test "a URL loads, through redirects, and takes its format from its name or its type" {
    serve_http
    long_table long.csv
    gzip <long.csv >www/long.csv.gz
    zip -q www/t.zip a.csv b.csv
    respond moved <<<'printf "HTTP/1.1 302 Found\r\nLocation: /t.zip\r\n\r\nmoved"'
    respond api <<<'printf "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n{\"a\":1,\"b\":2}"'
    dictctl load --replace mnt/d "$SITE/long.csv.gz"
    stat_is mnt/d rows 100000
    dictctl load --replace mnt/d "$SITE/cgi-bin/moved"
    has_keys FR PL
    dictctl load mnt/map "$SITE/cgi-bin/api?all"
    holds mnt/map/keys/b 2
}

@test "an HTTP error, a cut transfer, a loop of redirects and a stall commit nothing" {
    serve_http
    long_table www/long.csv
    respond gateway <<<'printf "HTTP/1.1 502 Bad Gateway\r\n\r\nFR,France\n"'
    respond part <<<'printf "HTTP/1.1 206 Partial Content\r\n\r\nFR,France\n"'
    respond short <<<'printf "HTTP/1.1 200 OK\r\nContent-Length: 9000000\r\n\r\n"; cat ../long.csv'
    respond chunks <<<'printf "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\na,b\n\r\n"'
    respond loop <<<'printf "HTTP/1.1 302 Found\r\nLocation: loop\r\n\r\n"'
    respond local <<<"printf 'HTTP/1.1 302 Found\r\nLocation: file://$WORK/a.csv\r\n\r\n'"
    respond stall <<<'printf "HTTP/1.1 200 OK\r\n\r\nFR,France\n"; sleep 10'
    refused 'HTTP status 404' "$SITE/absent.csv"
    refused 'HTTP status 502' a.csv "$SITE/cgi-bin/gateway"
    refused 'HTTP status 206' "$SITE/cgi-bin/part"
    refused 'cut off' "$SITE/cgi-bin/short"
    refused 'cut off' "$SITE/cgi-bin/chunks"
    refused 'redirects run in a loop' "$SITE/cgi-bin/loop"
    refused '"file"' "$SITE/cgi-bin/local"
    refused 'stalled for 1 seconds' --timeout 1 "$SITE/cgi-bin/stall"
}

@test "a server with a certificate that nobody vouches for is refused" {
    openssl req -x509 -newkey ed25519 -nodes -subj /CN=127.0.0.1 -keyout key -out cert 2>/dev/null
    serve openssl s_server -accept 127.0.0.1:0 -key key -cert cert -WWW
    refused certificate "https://127.0.0.1:$PORT/a.csv"
}

@test "credentials in a URL are used, and reach no log, message, file or process list" {
    serve_http
    publish a.csv private/a.csv 100
    printf 'a,b,c\n' >www/private/bad.csv
    respond ps <<<"tr '\\0' ' ' <\"/proc/\$(cat $WORK/pid)/cmdline\" >$WORK/seen; printf 'HTTP/1.1 500 No\r\n\r\n'"
    local with_password=${SITE/\/\////ann:s3cret@}
    {
        dictctl load --if-changed mnt/d "$with_password/private/a.csv?token=s3cret"
        run -1 dictctl load mnt/d "$with_password/private/bad.csv?s3cret"
        echo "$output"
        run -1 sh -c 'echo $$ >pid; exec dictctl load mnt/d "$0"' "$with_password/cgi-bin/ps"
        echo "$output"
        run -2 dictctl load mnt/d "${with_password/http/ftp}/a.csv"
        echo "$output"
        run -1 dictctl load mnt/d "${with_password/@/@@[}/a.csv"
        echo "$output"
    } >said 2>&1
    has_keys DE FR
    refused 'HTTP status 401' "$SITE/private/a.csv"
    grep -q 'load mnt/d' seen
    run -1 grep -r s3cret said seen state mnt/log mnt/d/log "$DAEMON_LOG"
}

@test "--if-changed remembers across restarts, but not a failure or another dictionary" {
    local refresh=(dictctl load --replace --if-changed mnt/d)

    serve_http
    publish a.csv t.csv 300
    same "$("${refresh[@]}" "$SITE/t.csv")" ''
    restart_dictfs
    same "$("${refresh[@]}" "$SITE/t.csv")" 'not changed'
    stat_is mnt/d loads 2

    echo a,b,c >bad.csv
    publish bad.csv t.csv 200
    refused 'line 1' --if-changed "$SITE/t.csv"
    refused 'line 1' --if-changed "$SITE/t.csv"
    publish b.csv t.csv 100
    publish a.csv other.csv 100
    "${refresh[@]}" "$SITE/t.csv"
    "${refresh[@]}" "$SITE/other.csv"
    "${refresh[@]}" "$SITE/t.csv"
    has_keys PL

    rmdir mnt/d
    cp a.csv mnt/d.csv
    "${refresh[@]}" "$SITE/t.csv"
    has_keys PL
    run -2 "${refresh[@]}" a.csv
}

@test "--if-changed asks by date where there is no ETag, and warns if it cannot ask" {
    serve_http
    respond dated <<'END'
        since='Mon, 01 Jan 2024 00:00:00 GMT'
        [ "$HTTP_IF_MODIFIED_SINCE" != "$since" ] || exec printf 'HTTP/1.1 304 Not Modified\r\n\r\n'
        printf 'HTTP/1.1 200 OK\r\nLast-Modified: %s\r\n\r\nFR,France\n' "$since"
END
    respond plain <<<'printf "HTTP/1.1 200 OK\r\n\r\nPL,Poland\n"'
    same "$(dictctl load --if-changed mnt/d "$SITE/cgi-bin/dated")" ''
    same "$(dictctl load --if-changed mnt/d "$SITE/cgi-bin/dated")" 'not changed'
    run -0 dictctl load --if-changed mnt/d "$SITE/cgi-bin/plain"
    [[ $output == *'will be loaded again'* ]]
    dictctl load --if-changed mnt/d "$SITE/cgi-bin/plain"
    stat_is mnt/d loads 4
}

@test "of several URLs, an append loads those that have changed, and a replace all or none" {
    serve_http
    publish a.csv a.csv 200
    publish b.csv b.csv 200
    echo 'count times' >schema
    dictctl load --if-changed --schema schema mnt/counts "$SITE"/{a,b}.csv
    dictctl load --if-changed --replace mnt/d "$SITE"/{a,b}.csv
    same "$(dictctl load --if-changed --replace mnt/d "$SITE"/{a,b}.csv)" 'not changed'
    echo IT,Italy >>b.csv
    publish b.csv b.csv 100
    dictctl load --if-changed mnt/counts "$SITE"/{a,b}.csv
    holds <(cat mnt/counts/columns/times/{FR,PL,IT}) $'1\n2\n1'
    dictctl load --if-changed --replace mnt/d "$SITE"/{a,b}.csv
    has_keys FR IT PL
    dictctl load --if-changed --replace mnt/d "$SITE"/a.csv
    has_keys FR
}

@test "the refresh service's command loads what its settings name" {
    local unit=$REPOSITORY/fs/packaging/dictfs-refresh@.service command

    command=$(sed -n 's/\$\$/$/g; s/^ExecStart=//p' "$unit")
    echo 'type value uint8' >'my schema'
    OPTIONS=--replace DIR=mnt/d FROM='a.csv b.csv' sh -c "$command"
    has_keys FR PL
    OPTIONS=--replace DIR='mnt/a b' SCHEMA='my schema' RUN="echo 'x y,007'" sh -c "$command"
    holds 'mnt/a b/keys/x y' 7
}
