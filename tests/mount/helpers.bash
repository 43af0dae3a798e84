# What every mount test loads. A test runs in a fresh folder, $WORK, which holds the mount point
# `mnt` ($MNT). The daemon runs in the foreground, so its exit status and its stderr are known: a
# crash or a sanitizer report fails the test. A file with its own setup or teardown calls
# setup_work or teardown_work from it.

bats_require_minimum_version 1.8.0

REPOSITORY=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
DICTFS_BUILD=$(cd "$REPOSITORY" && realpath "${DICTFS_BUILD:-build/dev}")
export DICTFS_BUILD
export PATH="$DICTFS_BUILD/fs:$PATH"
export LC_ALL=C

# Seconds that one wait may take, and that a whole test may take.
: "${DEADLINE:=20}" "${BATS_TEST_TIMEOUT:=300}"

fail() {
    echo "$*" >&2
    return 1
}

# same ACTUAL EXPECTED
same() {
    [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

# holds FILE TEXT: the file's content, less its final newlines, is TEXT.
holds() {
    local content
    content=$(cat "$1") || return
    same "$content" "$2"
}

# fails_with TEXT COMMAND...: the command fails, and says TEXT.
fails_with() {
    local said
    if said=$("${@:2}" 2>&1); then
        fail "'${*:2}' succeeded: $said"
    else
        [[ $said == *"$1"* ]] || fail "expected '$1' from '${*:2}', got '$said'"
    fi
}

# eventually COMMAND...: repeats the command until it succeeds or the deadline passes.
eventually() {
    local end=$((SECONDS + DEADLINE))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < end)) || "$@" || fail "still not true after $DEADLINE s: $*" || return
        sleep 0.01
    done
}

# stat_of FOLDER NAME: one figure from FOLDER/stats.
stat_of() {
    awk -v name="$2" '$1 == name { print $2; found = 1 } END { exit !found }' "$1/stats"
}

# stat_is FOLDER NAME VALUE
stat_is() {
    same "$(stat_of "$1" "$2")" "$3"
}

# logged FOLDER PATTERN: a line of FOLDER/log matches the extended regular expression.
logged() {
    grep -Eq -- "$2" "$1/log" || fail "no '$2' in $1/log:"$'\n'"$(cat "$1/log")"
}

needs_root() {
    ((EUID == 0)) || skip "needs root, to act as other users"
}

# as_user ID COMMAND...: runs the command with this user and group id. Needs root.
as_user() {
    setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}"
}

# is_mounted [FOLDER]: asks the kernel's table, so it never waits for a daemon.
is_mounted() {
    grep -qF " ${1:-$MNT} " /proc/self/mounts
}

has_exited() {
    [[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"
}

# awaits_daemon PID: the kernel has sent that process's request, which is not answered yet.
awaits_daemon() {
    grep -q request_wait "/proc/$1/wchan"
}

# close_slowly FILE: starts a writer, $WRITER, and returns once it is inside its close. Under
# $SLOW_BUILDS its million rows take long to build. One of the keys is "key 1".
# shellcheck disable=SC2034 # for the tests
SLOW_BUILDS=(-o 'threads=1,work_mem=16M')
close_slowly() {
    mkfifo closing
    # shellcheck disable=SC2016 # for perl
    perl -e 'open F, ">", shift or die $!; print F "key $_\t1\n" for 1 .. 1e6;
        F->flush; open CLOSING, ">", "closing"; close F or die $!' "$1" 3>&- &
    WRITER=$!
    : <closing
    rm closing
    eventually awaits_daemon "$WRITER"
}

daemon_has_settled() {
    has_exited "$DAEMON" || [[ $(stat_of "$MNT" pid) == "$DAEMON" ]]
}

# mount_dictfs [-o OPTIONS] [STORE]: mounts on $MNT, and sets $DAEMON to the daemon's pid.
mount_dictfs() {
    MOUNT_ARGUMENTS=("$@")
    "${DAEMON_PREFIX[@]}" dictfs -f "$@" "$MNT" </dev/null >>"$DAEMON_LOG" 2>&1 3>&- &
    DAEMON=$!
    eventually daemon_has_settled
    if has_exited "$DAEMON"; then
        DAEMON=
        fail "dictfs did not start: $(cat "$DAEMON_LOG")"
    fi
}

# Root stands in for fusermount3 and an open /dev/fuse by lending the daemon two capabilities. It
# does not lend CAP_SYS_PTRACE, so the daemon sees of other processes what any user would.
AS_DAEMON_USER=(setpriv --reuid 1001 --regid 1001 --clear-groups
    --inh-caps '+sys_admin,+dac_override' --ambient-caps '+sys_admin,+dac_override')

# mount_dictfs, as user 1001 and with allow_other.
mount_dictfs_as_user() {
    needs_root
    chown 1001 "$MNT"
    DAEMON_PREFIX=("${AS_DAEMON_USER[@]}")
    mount_dictfs -o allow_other "$@"
}

# reap_dictfs STATUS: waits for the daemon, which must end with this status and no report.
reap_dictfs() {
    local pid=$DAEMON status=0
    DAEMON=
    eventually has_exited "$pid" || kill -KILL "$pid"
    wait "$pid" 2>/dev/null || status=$?
    if ((status != $1)) || grep -Eq 'Sanitizer|runtime error:' "$DAEMON_LOG"; then
        fail "dictfs ended with status $status:"$'\n'"$(cat "$DAEMON_LOG")"
    fi
}

# Stops the daemon with SIGTERM, which works even while files are open.
unmount_dictfs() {
    kill -TERM "$DAEMON" 2>/dev/null || true
    reap_dictfs 0 || return
    if is_mounted "$MNT"; then
        fail "$MNT is still mounted"
    fi
}

is_stopped() {
    ! grep -L '^State:.T' "/proc/$1"/task/*/status | grep -q .
}

# Returns once every thread has stopped. SIGCONT lets it go on.
pause_dictfs() {
    kill -STOP "$DAEMON"
    eventually is_stopped "$DAEMON"
}

# A crash: leaves a dead mount, which the next mount_dictfs clears.
kill_dictfs() {
    kill -KILL "$DAEMON"
    reap_dictfs 137
}

# Stops the daemon if it runs, and mounts again with the same arguments.
restart_dictfs() {
    [[ -z $DAEMON ]] || unmount_dictfs || return
    mount_dictfs "${MOUNT_ARGUMENTS[@]}"
}

setup_work() {
    WORK=$(realpath "$(mktemp -d "${TMPDIR:-/tmp}/dictfs-test.XXXXXX")")
    MNT=$WORK/mnt
    DAEMON_LOG=$WORK/daemon.log
    DAEMON=
    DAEMON_PREFIX=()
    umask 022
    chmod 755 "$WORK" # other users must reach the mount
    mkdir "$MNT"
    cd "$WORK" || return
}

teardown_work() {
    local status=0 point
    cd / || return
    [[ -z $DAEMON ]] || unmount_dictfs || status=1
    while read -r _ point _; do
        [[ $point != "$WORK"/* ]] || fusermount3 -uz "$point" 2>/dev/null || umount -l "$point"
    done < <(tac /proc/self/mounts)
    rm -rf --one-file-system "$WORK"
    return "$status"
}

setup() {
    setup_work
}

teardown() {
    teardown_work
}
