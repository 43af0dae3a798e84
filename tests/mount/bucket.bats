#!/usr/bin/env bats
# A store in a bucket, on a real server: the whole tree, what travels, and what goes wrong at a mount.
# shellcheck disable=SC2030,SC2031,SC2317 # each test has its own variables and functions

load helpers
load bucket
load store
load ../golden/tables

UNICODE=/usr/share/unicode/UnicodeData.txt WORDS=/usr/share/dict/american-english-huge

@test "every change of one host shows on another, and on a new one" {
    STORE+='/a b+ü%'
    host a
    host b
    cp $UNICODE a/
    eventually agree UnicodeData a b
    holds b/UnicodeData/columns/c2/00E9 "LATIN SMALL LETTER E WITH ACUTE"

    echo 'index c3' >>b/UnicodeData/schema
    eventually test -e a/UnicodeData/by/c3/Zl
    same "$(cut -f 1 a/UnicodeData/by/c3/Zl)" 2028

    printf 'DE\tGermany\nFR\tFrance\n' >b/countries.tsv
    eventually holds a/countries/keys/DE Germany
    is_absent a/countries/keys/JP
    echo Japan >b/countries/keys/JP
    rm b/countries/keys/DE
    eventually is_absent a/countries/keys/DE
    holds a/countries/keys/JP Japan

    printf 'FR\tFrankreich\n' >b/next.tsv
    mv -T b/next b/countries
    eventually holds a/countries/keys/FR Frankreich
    mv a/countries a/lands
    eventually is_absent b/countries
    holds b/lands/keys/FR Frankreich
    rmdir b/lands
    eventually is_absent a/lands

    host c
    same "$(cd c && echo */)" UnicodeData/
    agree UnicodeData a c
    [[ $(check_store) == *"is sound: 1 dictionary"* ]]
}

@test "a host that has not heard of a commit builds on it all the same" {
    host a
    mkdir a/sums
    printf 'columns k n\nmerge n sum\n' >a/sums/schema
    host b poll=3600
    printf 'x\t1\n' | put a/sums/load/rows.tsv
    printf 'x\t10\n' | put b/sums/load/rows.tsv
    holds b/sums/keys/x 11

    chmod 700 a/sums
    chown 1002 b/sums
    same "$(stat -c '%a %u' b/sums)" "700 1002"

    echo 5 | put a/sums/keys/touched
    touch b/sums/keys/touched
    holds b/sums/keys/touched 5
    echo 1 | put a/sums/keys/lock
    echo 1 | fails_with "File exists" dd of=b/sums/keys/lock conv=excl
    holds b/sums/keys/lock 1

    mkdir a/taken
    fails_with "File exists" mkdir b/taken
    rmdir a/sums
    echo 1 >one
    fails_with "No such file" cp one b/sums/keys/y
    is_absent b/sums
}

@test "history, expiry and permissions are the same on every host" {
    host a allow_other
    host b allow_other
    printf 'k\tgood\n' >a/d.tsv
    echo 'keep 2' >>a/d/schema
    printf 'k\tbad\n' | put a/d/replace/rows.tsv
    eventually holds b/d/keys/k bad
    holds b/d/versions/previous/keys/k good
    echo previous >b/d/versions/restore
    eventually holds a/d/keys/k good

    same "$(as_user 1002 cat b/d/keys/k)" good
    chmod 750 a/d
    eventually fails_with "Permission denied" as_user 1002 cat b/d/keys/k
    chown 1002 a/d
    eventually as_user 1002 cat b/d/keys/k

    mkdir a/sessions
    printf 'columns id user\nttl 2s\n' >a/sessions/schema
    echo ann >a/sessions/keys/s1
    on a kill_dictfs
    eventually stat_is b/sessions version 3
    stat_is b/sessions rows 0
}

@test "a program that has a dictionary open follows the other hosts" {
    local answer

    host a
    host b
    printf 'k\t1\n' >a/d.tsv
    eventually test -d b/d
    coproc dictctl join b/d 3>&-
    program_sees() {
        echo k >&"${COPROC[1]}"
        read -r -t 10 answer <&"${COPROC[0]}"
        same "$answer" "$1"
    }
    program_sees $'k\t1'
    echo 2 >a/d/keys/k
    eventually program_sees $'k\t2'
    printf 'k\t3\n' >a/next.tsv
    mv -T a/next a/d
    eventually program_sees $'k\t3'
    kill "$COPROC_PID"
}

@test "ro needs only the right to read, and still answers queries" {
    host a
    printf 'DE\tGermany\n' >rows.tsv
    cp rows.tsv a/d.tsv
    AWS_ACCESS_KEY_ID=reader AWS_SECRET_ACCESS_KEY=reader-secret host b ro
    answers b/d rows.tsv
    fails_with "Read-only file system" cp rows.tsv b/d/load/
    fails_with "Read-only file system" mkdir b/e
    fails_with "Read-only file system" rm b/d/keys/DE
    logged b "mounted with -o ro"
    echo Japan >a/d/keys/JP
    eventually holds b/d/keys/JP Japan
    AWS_ACCESS_KEY_ID=reader AWS_SECRET_ACCESS_KEY=reader-secret check_store
}

@test "only new runs travel, and an idle host makes one request a poll" {
    local written read requests started

    host a
    cp $WORDS a/words.txt
    host b
    written=$(stat_of a bucket_written_bytes) read=$(stat_of b bucket_read_bytes)
    ((written > $(stat_of a/words bytes) && read > $(stat_of a/words bytes)))
    seq -f 'word%g' 1000 | put a/words/load/more.txt
    eventually test -e b/words/keys/word1000
    (($(stat_of a bucket_written_bytes) - written < written / 50))
    (($(stat_of b bucket_read_bytes) - read < read / 50))

    started=${EPOCHREALTIME/./} requests=$(stat_of b bucket_requests) read=$(stat_of b bucket_read_bytes)
    sleep 1.5
    (($(stat_of b bucket_requests) - requests <= (${EPOCHREALTIME/./} - started) / 100000 + 2))
    (($(stat_of b bucket_requests) > requests && $(stat_of b synced_time) >= ${started%??????}))
    stat_is b bucket_read_bytes "$read"
    promtool check metrics <b/metrics

    on b unmount_dictfs
    host b
    (($(stat_of b bucket_read_bytes) < 4096))
    agree words a b
}

@test "with the bucket out of reach, cached rows are served and changes fail" {
    far_host a bucket_timeout=8
    s3_rules 'repeat_reply 1 GET .*/head'
    S3_URL=$PROXY_URL s3 "bucket/$PREFIX/head" >/dev/null # the proxy keeps this one, of an empty store
    s3_rules
    cp $UNICODE a/
    cat a/UnicodeData/digest >digest
    s3_rules 'drop_request 1'
    eventually logged a "cannot follow the store"
    fails_with "Input/output error" cp $UNICODE a/UnicodeData/load/
    fails_with "Input/output error" mkdir a/new
    fails_with "cannot reach $PROXY_URL" dictctl load a/new $UNICODE
    logged a "cannot reach $PROXY_URL"
    cmp a/UnicodeData/digest digest

    on a kill_dictfs
    far_host a
    cmp a/UnicodeData/digest digest
    stat_is a synced_time 0
    AWS_ENDPOINT_URL=$PROXY_URL does_not_mount "cannot reach $PROXY_URL"

    : >"$S3_HOME/faults"
    s3_rules 'repeat_reply 1 GET .*/head'
    has_refused_old_head() { (($(grep -c repeat_reply "$S3_HOME/faults") > 8)); }
    eventually has_refused_old_head
    cmp a/UnicodeData/digest digest
    s3_rules
    eventually mkdir a/new
    host b
    test -d b/new
}

@test "a wrong endpoint, bucket, prefix or credential gets a sentence that says what to do" {
    AWS_ENDPOINT_URL=http://127.0.0.1:1 does_not_mount "Check AWS_ENDPOINT_URL"
    AWS_ENDPOINT_URL=127.0.0.1:8333 does_not_mount "set AWS_ENDPOINT_URL to the server's address"
    s3_rules 'be_a_web_server 1'
    AWS_ENDPOINT_URL=$PROXY_URL does_not_mount "That is not how S3 answers"
    STORE=s3://absent/x does_not_mount "There is no such bucket: make it first"
    STORE=s3:// does_not_mount "s3://BUCKET/PREFIX"
    does_not_mount "there is no store at $STORE: it has no head. Check the prefix" ro
    AWS_ACCESS_KEY_ID=nobody does_not_mount "check AWS_ACCESS_KEY_ID"
    AWS_SECRET_ACCESS_KEY=wrong does_not_mount "check AWS_SECRET_ACCESS_KEY"
    AWS_ACCESS_KEY_ID='' does_not_mount "there are no credentials"
    AWS_ACCESS_KEY_ID=reader AWS_SECRET_ACCESS_KEY=reader-secret does_not_mount "mount with -o ro"
    fails_with "unknown option(s): \`-o cachesize=5G'" dictfs -o cachesize=5G mnt
    fails_with "is for a store in a bucket" dictfs -o poll=5 store mnt
    touch refused.cache/thesis.tex
    does_not_mount "is not a dictfs cache"
    same "$(s3_objects "$PREFIX/")" ""
}

# The sanitizers must be the first library that is loaded.
# bats test_tags=unsanitized
@test "so does a wrong clock" {
    # shellcheck disable=SC2034 # for does_not_mount
    WRAPPER=(env FAKETIME_DONT_FAKE_MONOTONIC=1 faketime -f -2h)
    does_not_mount "clock is too far from the server's: set it right"
}

@test "a server without conditional writes is only read, and one that wants bare ETags gets them" {
    s3_rules 'refuse_quoted_etags 1'
    far_host a
    printf 'k\tv\n' | put a/d.tsv
    s3_rules 'ignore_conditions 1'
    AWS_ENDPOINT_URL=$PROXY_URL does_not_mount "does not honour conditional writes"
    far_host b ro
    holds b/d/keys/k v
}

@test "credentials come from the usual files, are renewed from them, and are shown nowhere" {
    host a
    fails_with "" grep -a writer-secret "/proc/${HOSTS[a]}"/{environ,cmdline} a.log a/log

    export AWS_CONFIG_FILE=config AWS_SHARED_CREDENTIALS_FILE=credentials AWS_PROFILE=etl
    unset AWS_ENDPOINT_URL AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
    printf '[default]\nendpoint_url = http://127.0.0.1:1\n\n[profile etl]\nendpoint_url = %s\n' "$S3_URL" >config
    profile() {
        printf '# keys\r\n[other]\r\naws_session_token=%01500d\r\n[etl]\r\n' 0
        printf 'aws_access_key_id = %s\r\naws_secret_access_key = %s-secret\r\n' "$1" "$1"
    }
    profile reader >credentials
    mkdir a/d
    host b ro
    test -d b/d

    profile nobody >credentials
    does_not_mount "The server does not know this key"
    profile writer >credentials
    AWS_ENDPOINT_URL=$PROXY_URL host c
    on c unmount_dictfs
    profile nobody >credentials
    s3_rules 'drop_request 1'
    AWS_ENDPOINT_URL=$PROXY_URL host c
    s3_rules
    profile writer >credentials
    eventually mkdir c/renewed
}

@test "a session's token is sent whole and signed, from a variable or a file" {
    local token

    token=$(printf '%01498d+=' 0)
    s3_rules 'expire_signed_tokens 1'
    export AWS_ENDPOINT_URL=$PROXY_URL AWS_SHARED_CREDENTIALS_FILE=credentials
    AWS_SESSION_TOKEN=$token does_not_mount "The session has expired"
    printf '[default]\naws_access_key_id=%s\naws_secret_access_key=%s\naws_session_token=%s\n' \
        "$AWS_ACCESS_KEY_ID" "$AWS_SECRET_ACCESS_KEY" "$token" >credentials
    unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY
    does_not_mount "The session has expired"
}

@test "over TLS, the server must have a certificate that is trusted" {
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null
    cat key.pem certificate.pem >both.pem
    nsenter --net --target "$S3_NETWORK" python3 "$S3_TOOLS/proxy.py" 8443 "${S3_URL##*:}" \
        "$S3_HOME/rules" both.pem >/dev/null 2>&1 3>&- &
    echo $! >"$S3_HOME/tls.pid" && disown
    S3_URL=https://127.0.0.1:8443 eventually s3 bucket/ready --cacert certificate.pem

    AWS_ENDPOINT_URL=https://127.0.0.1:8333 does_not_mount "write its address with http://"
    export AWS_ENDPOINT_URL=https://127.0.0.1:8443
    does_not_mount "Set AWS_CA_BUNDLE"
    AWS_CA_BUNDLE=certificate.pem host a
    cp $UNICODE a/
    AWS_CA_BUNDLE=certificate.pem host b
    agree UnicodeData a b
}

@test "damage in the bucket fails its dictionary with an error, and is named by the check" {
    local key

    host a
    cp $WORDS a/words.txt
    printf 'k\tv\n' >a/other.tsv
    key=$(largest_object)
    s3 "bucket/$key" -o object
    cp object sound
    flip object 100000
    s3 "bucket/$key" -T object
    fails_with "$key is damaged: block 1 does not match its checksum" check_store

    host b bucket_timeout=8
    holds b/other/keys/k v
    fails_with "Input/output error" cat b/words/digest
    s3 "bucket/$key" -X DELETE
    fails_with "$key is missing" check_store
    fails_with "Input/output error" cat b/words/digest
    s3 "bucket/$key" -T sound
    eventually agree words a b

    s3 "bucket/$PREFIX/head" -o head
    flip head 40
    s3 "bucket/$PREFIX/head" -T head
    does_not_mount "$STORE/head is damaged"
    s3 "bucket/$PREFIX/head" -X DELETE
    does_not_mount "it has objects but no head"
    fails_with "Input/output error" mkdir a/new
    holds a/other/keys/k v
}

@test "a cache that was damaged or removed while unmounted is fetched again" {
    local file

    host a
    cp $WORDS a/words.txt
    printf 'k\tv\n' >a/small.tsv
    cat a/words/digest >digest
    on a unmount_dictfs
    for file in a.cache/*.object; do
        flip "$file" $(($(stat -c %s "$file") / 2))
    done
    host a
    eventually cmp a/words/digest digest
    eventually holds a/small/keys/k v
    on a unmount_dictfs
    rm -r a.cache
    host a
    cmp a/words/digest digest
}

@test "the bucket of format 2 opens, and takes changes" {
    local golden=$REPOSITORY/tests/golden file name

    for file in "$golden"/bucket-2/{head,*/*}; do
        s3 "bucket/$PREFIX/${file#"$golden"/bucket-2/}" -T "$file"
    done
    check_store
    host a grace=1
    same "$(cd a && echo */)" "coded/ geoip/ indexed/ settings/"
    same "$(stat -c %a a/settings)" 750
    for name in coded geoip indexed settings; do
        (cd a && describe $name) | diff -a "$golden/expected/$name.txt" -
    done
    check_store
}
