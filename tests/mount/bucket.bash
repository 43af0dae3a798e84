# What the tests of a store in a bucket load, after helpers. A file has one server, with the proxy in
# front of it, and each test a prefix, $PREFIX, whose address is $STORE. A host is a daemon: the one
# named `a` is mounted on ./a, and has its cache in ./a.cache.
# shellcheck disable=SC2034 # the variables are for helpers.bash

# shellcheck source=../s3/server.bash
source "$REPOSITORY/tests/s3/server.bash"

# Polls and gives up sooner than by default. The same goes for waits, on a busy machine.
HOST_OPTIONS=poll=0.1,bucket_timeout=24
DEADLINE=60

setup_file() {
    s3_obstacle >/dev/null && return
    "${START_SERVER:-s3_start}" "$BATS_FILE_TMPDIR/s3"
    s3_start_proxy
}

teardown_file() {
    s3_stop
}

setup() {
    local obstacle

    setup_work
    declare -gA HOSTS=()
    if obstacle=$(s3_obstacle); then skip "$obstacle"; fi
    PREFIX=test$BATS_TEST_NUMBER
    STORE=s3://bucket/$PREFIX
    DAEMON_PREFIX=(nsenter --net --target "$S3_NETWORK")
    s3_rules ''
    : >"$S3_HOME/faults"
}

teardown() {
    local name status=0

    [[ ! -v WORKERS ]] || stop_workers # see sums.bash
    for name in "${!HOSTS[@]}"; do
        kill -CONT "${HOSTS[$name]}" 2>/dev/null || true
        [[ ${BATS_TEST_COMPLETED-} ]] || tail -n 8 "$WORK/$name.log" <(timeout 5 cat "$WORK/$name/log")
        on "$name" unmount_dictfs || status=1
    done
    teardown_work && return "$status"
}

# on HOST FUNCTION...: calls one of the helpers for a daemon, such as kill_dictfs.
on() {
    local MNT=$WORK/$1 DAEMON_LOG=$WORK/$1.log DAEMON=${HOSTS[$1]-} status=0

    "${@:2}" || status=$?
    if [[ $DAEMON ]]; then HOSTS[$1]=$DAEMON; else unset "HOSTS[$1]"; fi
    return $status
}

# host NAME [OPTIONS]
host() {
    is_mounted "$WORK/$1" || mkdir -p "$1"
    on "$1" mount_dictfs -o "cache=$1.cache,$HOST_OPTIONS,${2-}" "$STORE"
}

# far_host NAME [OPTIONS]: one that goes through the proxy.
far_host() {
    AWS_ENDPOINT_URL=$PROXY_URL host "$@"
}

# does_not_mount TEXT [OPTIONS]: and says TEXT.
does_not_mount() {
    fails_with "$1" in_network timeout 60 "${WRAPPER[@]}" dictfs -f -o "cache=refused.cache,${2-}" "$STORE" mnt
}

check_store() {
    in_network dictctl check "$STORE"
}

# agree DICTIONARY HOST HOST: they have the same rows.
agree() {
    local digest

    digest=$(cat "$2/$1/digest") && holds "$3/$1/digest" "$digest"
}

# put FILE <ROWS: unlike a redirection, it tells of a failed close.
put() {
    cp /dev/stdin "$1"
}

is_absent() {
    fails_with "No such file" stat "$1"
}

struck() {
    grep -q "^$1 " "$S3_HOME/faults" || fail "the proxy never did $1"
}

# large_rows COUNT: numbered rows of 48 bytes that nothing can shrink.
large_rows() {
    head -c $(($1 * 48)) /dev/urandom | base64 -w 64 | awk '{ print NR "\t" $0 }'
}

# answers FOLDER ROWS: the dictionary has exactly these values for these keys.
answers() {
    cut -f 1 "$2" >"$1/query/keys" && cmp "$1/query/keys" "$2"
}

# The key of the prefix's largest object.
largest_object() {
    s3_objects "$PREFIX/objects/" | sort -k 2n | tail -n 1 | cut -d ' ' -f 1
}
