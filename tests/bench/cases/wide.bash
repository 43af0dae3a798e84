# Reading a store of 1,000 columns with little memory.

count=$((ROWS / 1000))
work="anonymous memory after reading $(brief $count) rows with work_mem=16M"

# read_all SUBJECT
read_all() {
    start -o work_mem=16M store
    create d
    generate_into mnt/d/load/rows.tsv wide random $count 1000
    stop
    start -o work_mem=16M store
    generate_into keys rows random $count
    cut -f 1 keys >mnt/d/query/all
    answer_lines "$work" "$1" <mnt/d/query/all
    rm mnt/d/query/all
    figure "$work" "$1" "$(field RssAnon: "/proc/$DAEMON/status") / 1024" MiB
    stop
    rm -r store
}

# The bound is work_mem and the 32 MiB that the manual allows a daemon at rest.
ours() {
    read_all dictfs
    generate wide random $count 1000 | answer_lines "$work" generator
    target "$work" dictfs '<=' 48
}

peers() {
    build_release
    as_release read_all "release 1.0"
}
