# Keys made to collide.

count=$((ROWS / 20))
load="load $(brief $count) rows"
query="query $(brief $count) keys"

# Without the seed, the worst a writer can do is to make keys that share their low bits.
try_shape() {
    load_file "$(input rows "$1" $count)"
    rate "$load" "dictfs, $1 keys" $count rows
    timed ask "$(input lookups "$1" $count $count 50)" answers
    rate "$query" "dictfs, $1 keys" $count keys
    check_sample "a sample of $1 keys" dictfs "$1" $count
    stop
}

# try_engine SUBJECT [OPTION]
try_engine() {
    shards "${@:2}" $count $count >printed
    tool_figure "$load in the engine" "$1" load "M rows/s"
    tool_figure "hits in the engine" "$1" hits "M keys/s"
    answer "hits in the engine" "$1" "$(field hits_sum printed)"
}

ours() {
    local work crafted="dictfs, keys of one address, made with the seed"

    repeat try_shape random
    repeat try_shape strided
    repeat try_engine "dictfs, random keys"
    repeat try_engine "$crafted" -c
    for work in "$load" "$query"; do
        target_ratio "$work" "dictfs, strided keys" '>=' 0.25 "dictfs, random keys"
    done
    for work in "$load in the engine" "hits in the engine"; do
        target_ratio "$work" "$crafted" '>=' 0.25 "dictfs, random keys"
    done
}
