# JSON Lines beside TSV with the same rows: integers, and random text.

# as_json QUOTE <TSV
as_json() {
    gawk -F '\t' -v q="$1" '{ print "{\"id\":" q $1 q ",\"value\":" q $2 q "}" }'
}

# load_as WORK SUBJECT FILE NAME SHAPE ROWS
load_as() {
    start
    timed cp "$3" "mnt/$4"
    rate "$1" "$2" "$6" rows
    check_sample "$1" "$2" "$5" "$6"
    stop
}

# load_both WORK SHAPE ROWS TSV JSON
load_both() {
    local -x TURN=$EPOCHREALTIME

    load_as "$1" "dictfs, TSV" "$4" d.tsv "$2" "$3"
    load_as "$1" "dictfs, JSON Lines" "$5" d.jsonl "$2" "$3"
}

# compare WHAT SHAPE ROWS QUOTE
compare() {
    local work tsv json

    work="$1 by format: load $(brief "$3") rows"
    tsv=$(input rows "$2" "$3")
    json=$(kept "json-$2-$3" as_json "$4" <"$tsv")
    repeat load_both "$work" "$2" "$3" "$tsv" "$json"
    target_ratio "$work" "dictfs, JSON Lines" '>=' 0.5 "dictfs, TSV"
}

ours() {
    compare integers random $((ROWS / 10)) ''
    compare "random text" text $((ROWS / 10)) '"'
}
