#!/usr/bin/env bats
# Uploads by scp and sftp, under a daemon that is not root and so cannot see the descriptors of
# OpenSSH's servers. ssh starts an sshd for each connection, on a pipe.

load helpers

# The servers: the one inside sshd, the program, and the one of scp's old protocol.
INTERNAL=(-F ssh/client -o Hostname=internal)
PROGRAM=(-F ssh/client -o Hostname=program)
OLD=(-O "${PROGRAM[@]}")

# sshd runs as user 1002, whose account is in a passwd file that only it sees.
configure_ssh() {
    mkdir ssh
    ssh-keygen -qt ed25519 -N '' -f ssh/key
    chown 1002 ssh/key
    echo "uploader::1002:1002::/:/bin/sh" >ssh/passwd
    install -m 755 "$(PATH=$PATH:/usr/sbin type -P sshd)" ssh/ # the checkout may be private
    cat >ssh/serve <<END
cd "$WORK/ssh" && mount --bind passwd /etc/passwd &&
    exec setpriv --reuid 1002 --regid 1002 --clear-groups "$WORK/ssh/sshd" -i -f "\$1"
END
    printf '%s\n' "HostKey $WORK/ssh/key" "AuthorizedKeysFile $WORK/ssh/key.pub" "StrictModes no" \
        "AuthenticationMethods publickey" | tee ssh/internal >ssh/program
    echo "Subsystem sftp internal-sftp" >>ssh/internal
    echo "Subsystem sftp /usr/lib/openssh/sftp-server" >>ssh/program
    printf '%s\n' "User uploader" "IdentityFile $WORK/ssh/key" "BatchMode yes" "LogLevel error" \
        "KexAlgorithms curve25519-sha256" "StrictHostKeyChecking no" "UserKnownHostsFile /dev/null" \
        "ProxyCommand unshare --mount sh ssh/serve %h" >ssh/client
}

setup() {
    setup_work
    mount_dictfs_as_user
    configure_ssh
    mkdir -m 777 mnt/d
    printf 'columns k v\ntype v uint32\n' >mnt/d/schema
    printf 'old\t1\n' >mnt/d/load/old.tsv
    printf 'new\t1\n' >good.tsv
    printf 'a\t1\nb\tx' >bad.tsv # with no newline, only the close can refuse it
}

is_unchanged() {
    holds mnt/d/export/rows.tsv $'old\t1'
}

# check_outcomes OPTION...
check_outcomes() {
    run ! scp "$@" bad.tsv "here:$MNT/d/load/"
    logged mnt/d 'bad.tsv: line 2'
    is_unchanged
    scp "$@" good.tsv "here:$MNT/d/replace/"
    holds mnt/d/export/rows.tsv $'new\t1'
}

@test "scp learns of a bad file and replaces with a good one, through sshd's own server" {
    check_outcomes "${INTERNAL[@]}"
}

@test "scp learns of a bad file and replaces with a good one, through sftp-server" {
    check_outcomes "${PROGRAM[@]}"
}

@test "scp learns of a bad file and replaces with a good one, in its old protocol" {
    check_outcomes "${OLD[@]}"
}

# check_signal SIGNAL OPTION...
check_signal() {
    env --default-signal=INT scp "${@:2}" -l 8000 rows.tsv "here:$MNT/d/replace/$1.tsv" 3>&- &
    eventually as_user 1002 test -s "mnt/d/replace/$1.tsv"
    kill -"$1" $!
    wait $! || true
    eventually logged mnt/d "$1.tsv: the writer was killed"
    is_unchanged
}

@test "an scp that is killed or interrupted changes nothing" {
    seq 1000000 | xargs printf '%013d\t1\n' >rows.tsv # any cut falls between two rows
    check_signal KILL "${INTERNAL[@]}"
    check_signal INT "${PROGRAM[@]}"
    check_signal TERM "${OLD[@]}"
}

@test "sftp learns of a bad file, and commits a staged one by its rename" {
    run ! sftp "${PROGRAM[@]}" -b - here <<<"put bad.tsv $MNT/d/load/"
    logged mnt/d 'bad.tsv: line 2'
    sftp "${PROGRAM[@]}" -b - here <<<"put good.tsv $MNT/d/replace/.good.tsv"
    is_unchanged
    sftp "${PROGRAM[@]}" -b - here <<<"rename $MNT/d/replace/.good.tsv $MNT/d/replace/good.tsv"
    holds mnt/d/export/rows.tsv $'new\t1'
}
