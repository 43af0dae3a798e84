# Loading into a store with little memory.

work="load $(brief "$ROWS") distinct rows"

# load_once SUBJECT [OPTION...]
load_once() {
    load_file "$file" "${@:2}" store
    finish "$1"
}

finish() {
    figure "$work" "$1" "$ELAPSED" s
    check_sample "$work" "$1" random "$ROWS"
    stop
    rm -r store
}

# The kernel keeps no peak of anonymous memory, so it is sampled, in a load that is not timed.
watch_memory() {
    local work="peak anonymous memory with work_mem=64M"

    start -o work_mem=64M store
    cp "$file" mnt/d.tsv &
    while grep RssAnon: "/proc/$DAEMON/status" && kill -0 $! 2>/dev/null; do
        sleep 0.002
    done >printed
    wait $!
    figure "$work" dictfs "$(field RssAnon: printed | sort -n | tail -n 1) / 1024" MiB
    target "$work" dictfs '<=' 96
    stop
    rm -r store
}

# Makes GROUP, a child of this process's memory cgroup, of version 1 or 2.
make_cgroup() {
    local own limit=memory.limit_in_bytes

    own=$(gawk -F : '$2 == "memory" { print "/memory" $3 }' /proc/self/cgroup)
    if [[ -z $own ]]; then
        own=$(gawk -F : '$1 == 0 { print $3 }' /proc/self/cgroup) limit=memory.max
    fi
    GROUP=/sys/fs/cgroup$own/dictfs-bench.$$
    mkdir "$GROUP" || return
    at_end rmdir "$GROUP"
    [[ -e $GROUP/$limit ]] && echo $((256 << 20)) >"$GROUP/$limit"
}

load_in_cgroup() {
    (
        echo $BASHPID >"$GROUP/cgroup.procs"
        dictfs -o work_mem=64M store mnt
    )
    DAEMON=$(field pid mnt/stats)
    timed cp "$file" mnt/d.tsv
    finish "dictfs, work_mem=64M in a cgroup of 256 MiB"
}

ours() {
    file=$(input rows random "$ROWS")
    repeat load_once "dictfs, ample memory"
    repeat load_once "dictfs, work_mem=64M" -o work_mem=64M
    target_ratio "$work" "dictfs, work_mem=64M" '<=' 1.5 "dictfs, ample memory"
    watch_memory
    if make_cgroup 2>/dev/null; then
        load_in_cgroup
    else
        echo "bench: no child memory cgroup can be made here, so that load is left out" >&2
    fi
}
