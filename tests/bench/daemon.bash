# Runs dictfs on ./mnt. Every measure starts a fresh daemon, so none inherits warm memory.

# start [-o OPTIONS] [STORE]
start() {
    dictfs "$@" mnt
    DAEMON=$(field pid mnt/stats)
}

await_exit() {
    while grep -qs '^State:.[^Z]' "/proc/${DAEMON-}/status"; do
        sleep 0.01
    done
}

stop() {
    fusermount3 -u mnt
    await_exit
}

# at_end [COMMAND...]: sets the one command that runs when this side ends, however it ends.
at_end() {
    LAST_COMMAND=("$@")
}

unmount_all() {
    fusermount3 -uqz "$WORK/release/mnt" 2>/dev/null || true
    if fusermount3 -uqz "$WORK/mnt" 2>/dev/null; then await_exit; fi
}

clean_up() {
    unmount_all
    "${LAST_COMMAND[@]}" 2>/dev/null || true
    rm -rf --one-file-system "$WORK"
}

# create NAME [SETTING...]
create() {
    mkdir "mnt/$1"
    (($# == 1)) || printf '%s\n' "${@:2}" >"mnt/$1/schema"
}

# stat_of NAME: of the dictionary `d`.
stat_of() {
    field "$1" mnt/d/stats
}

peak_resident_bytes() {
    echo $(($(field VmHWM: "/proc/$DAEMON/status") * 1024))
}

# load_file FILE [DICTFS ARGUMENT...]: a timed load into `d` on a new mount.
load_file() {
    start "${@:2}"
    timed cp "$1" mnt/d.tsv
}

# load_generated ARGUMENT...: a timed load into a new `d`, straight from `generate`.
load_generated() {
    create d
    timed generate_into mnt/d/load/rows.tsv "$@"
}

generate_into() {
    generate "${@:2}" >"$1"
}

# ask KEYS ANSWERS: one query of `d`, file to file.
ask() {
    cp "$1" mnt/d/query/keys
    cp mnt/d/query/keys "$2"
    rm mnt/d/query/keys
}

# check_sample WORK SUBJECT SHAPE ROWS: `d` must answer hits and misses as the generator says.
check_sample() {
    local count=$((ROWS / 100))

    ask "$(input lookups "$3" $count "$4" 50)" sample
    answer_lines "$1" "$2" <sample
    generate answers "$3" $count "$4" 50 | answer_lines "$1" generator
}
