#!/usr/bin/env bats
# A writer that is killed changes nothing, whenever it dies and whoever runs the daemon.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load helpers

old_dictionary() {
    mkdir -m 777 mnt/d
    printf 'columns k v\ntype v uint32\n' >mnt/d/schema
    printf 'old\t1\n' >mnt/d/load/old.tsv
}

is_unchanged() {
    stat_is mnt/d rows 1
    holds mnt/d/keys/old 1
}

# has_less_room_than BLOCKS: which shows that a build has begun.
has_less_room_than() {
    (($(stat -f -c %f mnt) < $1))
}

# signal_in_close SIGNAL [caught]: the daemon is stopped meanwhile, so the signal comes in time.
signal_in_close() {
    local writer
    mkfifo go
    perl -e '$SIG{INT} = $ARGV[0] eq "caught" ? sub { exit 1 } : "DEFAULT";
        open F, ">", "mnt/d/replace/new.tsv" or die $!;
        print F "$_\t1\n" for 1 .. 50000;
        F->flush;
        open GO, "<", "go"; <GO>;
        close F' "${2-}" 3>&- &
    writer=$!
    exec 5>go
    pause_dictfs
    exec 5>&-
    eventually awaits_daemon "$writer"
    kill -"$1" "$writer"
    kill -CONT "$DAEMON"
    if wait "$writer"; then fail "the writer survived"; fi
    rm go
}

@test "a writer that is killed or interrupted inside its close changes nothing" {
    mount_dictfs
    old_dictionary
    signal_in_close KILL
    signal_in_close TERM
    signal_in_close INT
    signal_in_close INT caught
    is_unchanged
    stat_is mnt/d failed_loads 4
}

@test "a kill stops a build that is under way" {
    mount_dictfs "${SLOW_BUILDS[@]}"
    old_dictionary
    close_slowly mnt/d/replace/new.tsv
    # shellcheck disable=SC2153 # close_slowly sets it
    kill -KILL "$WRITER"
    wait "$WRITER" || true
    logged mnt/d 'new.tsv: .*(cancelled|killed)'
    is_unchanged
    eventually stat_is mnt work_bytes 0
}

@test "a kill stops the commit of a staged file" {
    local free
    mount_dictfs "${SLOW_BUILDS[@]}"
    old_dictionary
    seq -f $'key %.0f\t1' 2000000 >mnt/d/replace/.new.tsv
    free=$(stat -f -c %f mnt)
    mv mnt/d/replace/{.new,new}.tsv 3>&- &
    eventually has_less_room_than "$free"
    kill -KILL $!
    wait $! || true
    logged mnt/d 'new.tsv: .*cancelled'
    is_unchanged
}

@test "a killed writer is remembered however many have written since" {
    local n
    mount_dictfs
    old_dictionary
    mkfifo wrote
    {
        sh -c 'printf "a\t1\n"; : >wrote; exec sleep 100' 3>&- &
        : <wrote
        for n in {1..40}; do
            env printf '%s\t1\n' "$n"
        done
        kill -KILL $!
        wait $! || true
    } >mnt/d/replace/x.tsv
    is_unchanged
    logged mnt/d "x.tsv: the writer was killed"
}

@test "a writer that /proc hides cannot replace, unless it stages" {
    needs_root
    install -o 1002 -m 4755 "$(type -P cat)" setuid-cat
    printf 'new\t1\n' >rows.tsv
    chown 1001 mnt
    export -f as_user
    unshare --mount bash -ec '
        mount -t proc -o hidepid=2 proc /proc
        "$@" dictfs -o allow_other mnt
        trap "umount mnt" EXIT
        as_user 1001 bash -ec "printf \"old\t1\n\" >mnt/d.tsv
            if { ./setuid-cat rows.tsv; } >mnt/d/replace/x.tsv; then exit 1; fi
            [[ -e mnt/d/keys/old ]]
            ./setuid-cat rows.tsv >mnt/d/replace/.x.tsv
            mv mnt/d/replace/{.x,x}.tsv
            [[ -e mnt/d/keys/new ]]"
        grep -q "could not tell if this writer were killed" mnt/d/log' bash "${AS_DAEMON_USER[@]}"
}
