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
