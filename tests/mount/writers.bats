#!/usr/bin/env bats
# Each way that tools write a file is one transaction, which commits at its last close.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load helpers

setup() {
    setup_work
    mount_dictfs
    mkdir mnt/d
    printf 'columns k v\ntype v uint32\n' >mnt/d/schema
}

# Each of these copies $1 to $2, and fails if the tool does.
by_cp() { cp "$1" "$2"; }
by_cp_p() { cp -p "$1" "$2"; }
by_mv() { cp "$1" moved && mv moved "$2"; }
by_tee() { tee "$2" <"$1" >/dev/null; }
by_bash_cat() { cat "$1" >"$2"; }
by_append() { cat "$1" >>"$2"; }
by_both_streams() { cat "$1" >"$2" 2>&1; }
by_dd() { dd if="$1" of="$2" bs=3 conv=fsync status=none; }
by_sort() { sort -o "$2" "$1"; }
by_dash_cat() { dash -c 'cat "$1" > "$2"' dash "$1" "$2"; }
by_builtin() { printf '%s\n' "$(<"$1")" >"$2"; }
by_gawk() { gawk -v to="$2" '{ print > to }' "$1"; }
by_perl() { perl -e 'open my $f, ">", pop or die; print {$f} <>; close $f or die' "$1" "$2"; }
by_busybox_cat() { busybox cat "$1" >"$2"; }
by_busybox_cp() { busybox cp "$1" "$2"; }
by_install() { install -m 644 "$1" "$2"; }
by_rsync() { rsync -a "$1" "$2"; }
by_dev_stdout() { dd if="$1" of=/dev/stdout status=none >"$2"; }

WRITERS=(cp cp_p mv tee bash_cat append both_streams dd sort dash_cat builtin gawk perl busybox_cat
    busybox_cp install rsync dev_stdout)

every_writer_is_seen_at_once() {
    local writer count=0
    for writer in "$@"; do
        count=$((count + 1))
        printf '%s\t1\nshared\t%s\n' "$writer" "$count" >rows.tsv
        [[ ! -e mnt/d/keys/$writer ]]
        "by_$writer" rows.tsv mnt/d/load/rows.tsv
        holds "mnt/d/keys/$writer" 1
        holds mnt/d/keys/shared "$count"
        stat_is mnt/d loads "$count"
    done
    same "$(ls -A mnt/d/load)" ""
}

@test "every writer's rows are visible to the next command, even a key that just missed" {
    every_writer_is_seen_at_once "${WRITERS[@]}"
}

@test "the same holds on a kernel without epochs" {
    unmount_dictfs
    mount_dictfs -o old_kernel
    mkdir mnt/d
    every_writer_is_seen_at_once "${WRITERS[@]}"
}

@test "the same holds when writers cannot be inspected" {
    unmount_dictfs
    mount_dictfs -o no_proc
    mkdir mnt/d
    every_writer_is_seen_at_once "${WRITERS[@]:0:${#WRITERS[@]}-1}"
}

@test "a bad row fails every writer, changes nothing and is explained in the log" {
    local writer
    # Only a close can refuse a file too short to show its format, and some writers miss that.
    { seq 100 | sed 's/$/\t1/'; printf 'good\t1\nbad\tminus one\n'; } >rows.tsv
    for writer in "${WRITERS[@]}"; do
        run "by_$writer" rows.tsv "mnt/d/load/$writer.tsv"
        ((status != 0)) || fail "$writer succeeded"
        [[ ! -e mnt/d/keys/good ]]
        logged mnt/d "$writer\.tsv.*: line 10[12]:.*minus one"
    done
    stat_is mnt/d failed_loads ${#WRITERS[@]}
    stat_is mnt/d rows 0
}

@test "a bad last row without a newline fails the close" {
    printf 'good\t1\nbad\tx' >rows.tsv
    fails_with "Bad message" cp rows.tsv mnt/d/load/
    stat_is mnt/d rows 0
}

@test "a row split over several writes and child processes is one row" {
    { env printf 'spl'; printf 'it\t1'; env printf '2\nnext'; env printf '\t3\n'; } >mnt/d/load/a
    dash -c '{ env printf "da"; env printf "sh\t4"; env printf 5; } > "$1"' dash mnt/d/load/b
    holds mnt/d/keys/split 12
    holds mnt/d/keys/dash 45
    stat_is mnt/d rows 3
    stat_is mnt/d loads 2
}

@test "nothing is visible until the last copy of the descriptor closes" {
    exec 5>mnt/d/load/a
    printf 'a\t1\n' >&5
    env printf 'b\t2\n' >&5
    exec 6>&5 5>&-
    [[ ! -e mnt/d/keys/a ]]
    exec 6>&-
    holds mnt/d/keys/b 2
}

@test "a child that has yet to write keeps the load open after its parent has closed" {
    mkfifo go
    exec 5>mnt/d/load/a
    printf 'early\t1\n' >&5
    { read -r _ <go; printf 'late\t2\n' >&5; } 3>&- &
    exec 5>&-
    [[ ! -e mnt/d/keys/early ]]
    echo >go
    wait $!
    holds mnt/d/keys/late 2
    stat_is mnt/d loads 1
}

@test "a reader of the name does not hold up the commit" {
    exec 5>mnt/d/load/a
    exec 6<mnt/d/load/a
    printf 'a\t1\n' >&5
    exec 5>&-
    holds mnt/d/keys/a 1
    exec 6<&-
}

@test "a writer that is killed half way changes nothing" {
    local signal
    echo 1 >mnt/d/keys/kept
    for signal in KILL TERM; do
        mkfifo "$signal"
        cp "$signal" mnt/d/replace/ 3>&- &
        exec 5>"$signal"
        seq 1000 | sed 's/$/\t1/' >&5
        eventually test -s "mnt/d/replace/$signal"
        kill -"$signal" $!
        wait $! || true
        exec 5>&-
        logged mnt/d "$signal: the writer was killed"
    done
    same "$(ls mnt/d/keys)" kept
    stat_is mnt/d failed_loads 2
    eventually stat_is mnt work_bytes 0
}

@test "a killed child aborts the load that its shell holds open" {
    { printf 'a\t1\n'; sh -c 'printf "b\t2\n"; kill -KILL $$' || true; } >mnt/d/load/a
    stat_is mnt/d rows 0
}

@test "a producer that is killed before it writes leaves a key as it was" {
    echo 7 >mnt/d/keys/a
    run dash -c 'sh -c "kill -KILL \$\$" > "$1"; true' dash mnt/d/keys/a
    holds mnt/d/keys/a 7
}

@test "a bystander that dies of SIGPIPE does not abort the load" {
    exec 5>mnt/d/load/a
    printf 'a\t1\n' >&5
    yes | head -n 1 >/dev/null
    exec 5>&-
    holds mnt/d/keys/a 1
}

@test "writes out of sequence are refused" {
    printf 'a\t1\n' >rows.tsv
    run ! dd if=rows.tsv of=mnt/d/load/a bs=1 seek=5 conv=notrunc
    logged mnt/d "a: a write at byte 5"
    stat_is mnt/d rows 0
}

@test "loads of one name run at once, and all take effect" {
    local n pids=()
    for n in {1..24}; do
        seq "${n}000" "${n}099" | sed 's/$/\t1/' >"$n.tsv"
    done
    for n in {1..24}; do
        cp "$n.tsv" mnt/d/load/same.tsv 3>&- &
        pids+=($!)
    done
    for n in "${pids[@]}"; do
        wait "$n"
    done
    stat_is mnt/d rows 2400
}

@test "loads take effect in the order of their closes" {
    exec 5>mnt/d/load/a 6>mnt/d/load/a
    printf 'a\t5\n' >&5
    printf 'a\t6\n' >&6
    exec 6>&-
    holds mnt/d/keys/a 6
    exec 5>&-
    holds mnt/d/keys/a 5
}

@test "rsync loads an unchanged file again" {
    printf 'a\t1\n' >rows.tsv
    rsync -a rows.tsv mnt/d/load/
    rsync -a rows.tsv mnt/d/load/
    stat_is mnt/d loads 2
}

@test "a finished name goes away by itself" {
    printf 'a\t1\n' >mnt/d/load/a
    eventually test ! -e mnt/d/load/a
}

@test "where a kill cannot be seen, replace/ takes only staged names" {
    unmount_dictfs
    mount_dictfs -o no_proc
    mkdir mnt/d
    printf 'a\t1\n' >rows.tsv
    fails_with "not permitted" cp rows.tsv mnt/d/replace/
    logged mnt/d "write replace/\.rows\.tsv"
    cp rows.tsv mnt/d/replace/.rows.tsv
    mv mnt/d/replace/.rows.tsv mnt/d/replace/rows.tsv
    holds mnt/d/keys/a 1
}
