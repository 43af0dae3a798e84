# Several hosts on one bucket.

# shellcheck source=../../s3/server.bash
source "$REPOSITORY/tests/s3/server.bash"

loaded="load $(brief "$ROWS") rows" fetched="a new host serves $(brief "$ROWS") rows"
queried="query $(brief "$LOOKUPS") cached keys, file to file" opened="open, read and close a new cached key"
shown="a commit shows on another host, poll=1: the slowest" committed="a one-key write"
appended="appending 1%: bytes moved, of the dictionary's" idle="an idle host"
cold="a cold key, ten times cache_size" batch="a query of cold keys" opening="mount ten times cache_size"
near=dictfs far="dictfs, 30 ms a request"

# host NAME [OPTIONS]: mounts NAME/mnt.
host() {
    mkdir -p "$1/mnt"
    in_network dictfs -o "cache=$1/cache,${2-}" s3://bucket/bench "$1/mnt"
}

# Removes its cache too.
leave() {
    local pid

    pid=$(field pid "$1/mnt/stats")
    fusermount3 -u "$1/mnt"
    DAEMON=$pid await_exit
    rm -r "$1/cache"
}

end_all() {
    local point

    for point in */mnt; do fusermount3 -uqz "$point" || true; done
    s3_stop
}

count_of() {
    field "$2" "$1/mnt/stats"
}

# as SUBJECT COMMAND...: for the far one, through a proxy that delays each request.
as() {
    if [[ $1 == "$far" ]]; then AWS_ENDPOINT_URL=$PROXY_URL "${@:2}"; else "${@:2}"; fi
}

load_both() {
    local file

    file=$(input rows random "$ROWS")
    load_file "$file" store
    rate "$loaded" "a local store" "$ROWS" rows
    host writer
    timed cp "$file" writer/mnt/d.tsv
    rate "$loaded" dictfs "$ROWS" rows
    bytes=$(field bytes writer/mnt/d/stats)
    sync
}

fetch_by_curl() {
    local key

    for key in "${keys[@]}"; do s3 "bucket/$key" -o "fetched/${key##*/}"; done
}

serve_first_key() {
    host new ro
    cat "new/mnt/d/keys/$first_key" >/dev/null
}

fetch_in_turns() {
    local keys

    mapfile -t keys < <(s3_objects bench/ | awk '$2 > 1000 { print $1 }')
    mkdir fetched
    timed fetch_by_curl
    figure "$fetched" curl "$ELAPSED" s
    rm -r fetched
    timed serve_first_key
    figure "$fetched" dictfs "$ELAPSED" s
    answer "$fetched: bytes that are not cached" dictfs "$(count_of new cache_paged_bytes)"
    answer "$fetched: bytes that are not cached" expected 0
    leave new
}

# ask_cached SUBJECT FOLDER
ask_cached() (
    cd "$2" || exit
    rm -f answers
    timed ask "$questions" answers
    rate "$queried" "$1" "$LOOKUPS" keys
    answer_lines "$queried" "$1" <answers
    rm answers
    env -C mnt/d/keys stopwatch read <"$WORK/keys" >printed
    tool_figure "$opened" "$1" median µs
)

ask_in_turns() {
    generate rows random "$CALLS" $((turn++ * CALLS)) | cut -f 1 >keys
    ask_cached dictfs follower
    ask_cached "a local store" .
}

await_key() {
    until [[ -e $1 ]]; do sleep 0.005; done
}

write_key() {
    echo 1 >"$1"
}

# follow_commits SUBJECT: the writes fall at different moments between the follower's polls.
follow_commits() {
    local round slowest=0 requests

    as "$1" host sender poll=3600
    as "$1" host receiver ro
    sync # or the disk would be busy with the two new caches
    requests=$(count_of sender bucket_requests)
    for ((round = 0; round < commits; round++)); do
        sleep "0.0$((round * 37 % 10))"
        timed write_key "sender/mnt/small/keys/$round-$1"
        figure "$committed" "$1" "$ELAPSED * 1000" ms
        timed await_key "receiver/mnt/small/keys/$round-$1"
        slowest=$((${ELAPSED%e*} > slowest ? ${ELAPSED%e*} : slowest))
    done
    figure "$shown" "$1" "$slowest / 1e6" s
    figure "$committed: requests" "$1" "($(count_of sender bucket_requests) - $requests) / $commits" requests
    leave sender
    leave receiver
}

count_idle_requests() {
    local requests

    requests=$(count_of follower bucket_requests)
    timed sleep "$commits"
    figure "$idle" dictfs "($(count_of follower bucket_requests) - $requests) / int($ELAPSED + 0.5)" "requests/poll"
}

# The wait takes in any compaction that the append brings about.
append() {
    local written read

    written=$(count_of writer bucket_written_bytes) read=$(count_of follower bucket_read_bytes)
    generate_into writer/mnt/d/load/more.tsv rows random $((ROWS / 100)) "$ROWS"
    await_key "follower/mnt/d/keys/$(generate rows random 1 "$ROWS" | cut -f 1)"
    sleep 2
    figure "$appended" "dictfs, sent" "($(count_of writer bucket_written_bytes) - $written) / $bytes * 100" %
    figure "$appended" "dictfs, fetched" "($(count_of follower bucket_read_bytes) - $read) / $bytes * 100" %
}

ask_in() (
    cd "$1" && ask "${@:2}"
)

# ask_cold SUBJECT
ask_cold() {
    local size=$((bytes / 10 > 16 << 20 ? bytes / 10 : 16 << 20)) count=$((CALLS / 20))
    local key requests most=0 read

    timed as "$1" host cold "ro,poll=3600,cache_size=$size"
    figure "$opening" "$1" "$ELAPSED * 1000" ms
    figure "$opening: bytes fetched" "$1" "$(count_of cold bucket_read_bytes) / 1024" KiB
    generate lookups random $((count * 2)) "$ROWS" 100 >keys
    requests=$(count_of cold bucket_requests) read=$(count_of cold bucket_read_bytes)
    head -n $count keys | env -C cold/mnt/d/keys stopwatch read >printed
    tool_figure "$cold" "$1" median µs
    requests=$(($(count_of cold bucket_requests) - requests)) read=$(($(count_of cold bucket_read_bytes) - read))
    figure "$cold: bytes fetched" "$1" "$read / 1024 / ($requests ? $requests : 1)" KiB/request
    for key in $(tail -n $((count / 5)) keys); do
        requests=$(count_of cold bucket_requests)
        cat "cold/mnt/d/keys/$key" >/dev/null
        requests=$(($(count_of cold bucket_requests) - requests)) most=$((requests > most ? requests : most))
    done
    figure "$cold: the most requests" "$1" $most requests
    figure "$cold: retries among all those" "$1" "$(count_of cold bucket_retries)" requests

    generate lookups random $((count * 2)) "$ROWS" 50 >cold/questions
    timed ask_in cold questions answers
    figure "$batch" "$1" "$count * 2 / $ELAPSED" keys/s
    answer_lines "$batch" "$1" <cold/answers
    generate answers random $((count * 2)) "$ROWS" 50 | answer_lines "$batch" generator
    figure "the cache's folder, of cache_size" "$1" "$(du -s --block-size=1 cold/cache | cut -f 1) / $size * 100" %
    leave cold
}

fetch_far() {
    timed as "$far" serve_first_key
    figure "$fetched" "$far" "$ELAPSED" s
    leave new
}

state_targets() {
    local subject

    target_ratio "$fetched" dictfs '<=' 1.5 curl
    target_ratio "$queried" dictfs '>=' 0.95 "a local store"
    target_ratio "$opened" dictfs '<=' 1.05 "a local store"
    target "$idle" dictfs '<=' 1
    target "$appended" "dictfs, sent" '<=' 2
    target "$appended" "dictfs, fetched" '<=' 2
    for subject in "$near" "$far"; do
        target "$shown" "$subject" '<=' 1.5
        target "$cold: the most requests" "$subject" '<=' 1
        target "the cache's folder, of cache_size" "$subject" '<=' 100
    done
}

ours() {
    local bytes first_key questions turn=0 commits=$((CALLS < 1000 ? 2 : 10))

    if s3_obstacle >obstacle; then
        echo "bench: the bucket case is left out: it $(<obstacle)" >&2
        return
    fi
    at_end end_all
    s3_start "$WORK/s3"
    s3_start_proxy
    s3_rules 'latency 0.03'
    first_key=$(generate rows random 1 | cut -f 1)
    questions=$(input lookups random "$LOOKUPS" "$ROWS" 50)

    load_both
    repeat fetch_in_turns
    fetch_far
    host follower ro
    repeat ask_in_turns
    stop
    ask_cold "$near"
    ask_cold "$far"
    count_idle_requests
    append
    mkdir writer/mnt/small
    leave writer
    leave follower
    follow_commits "$near"
    follow_commits "$far"
    state_targets
}
