#!/usr/bin/env bats
# A writer that is killed changes nothing, whenever it dies and whoever runs the daemon.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load helpers

SFTP_SERVER=/usr/lib/openssh/sftp-server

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

# upload ARGUMENT...: scp, to an sftp-server of its own. That forbids inspection, as it always does.
upload() {
    exec setpriv --reuid nobody --regid nogroup --clear-groups scp -qD "$SFTP_SERVER" "$@"
}

@test "scp learns of a bad file and replaces with a good one, under a daemon that is not root" {
    mount_dictfs_as_user
    old_dictionary
    printf 'a\t1\nb\tx' >bad.tsv
    run ! upload bad.tsv "here:$MNT/d/load/"
    logged mnt/d 'bad.tsv: line 2'
    is_unchanged
    printf 'new\t1\n' >good.tsv
    (upload good.tsv "here:$MNT/d/replace/")
    holds mnt/d/export/rows.tsv $'new\t1'
}

@test "an upload whose connection breaks changes nothing" {
    mount_dictfs_as_user
    old_dictionary
    seq 1000000 | xargs printf '%013d\t1\n' >rows.tsv # any cut falls between two rows
    upload -l 8000 rows.tsv "here:$MNT/d/load/" 3>&- &
    eventually as_user "$(id -u nobody)" test -s mnt/d/load/rows.tsv
    kill -KILL $!
    eventually logged mnt/d "rows.tsv: the writer was killed"
    is_unchanged
}
