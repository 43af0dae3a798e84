#!/usr/bin/env bats
# Starting and stopping: options, the background, and a sentence for each thing that goes wrong.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load helpers

needs_root() {
    ((EUID == 0)) || skip "only root can set this up"
}

@test "--help and --version answer, and a wrong command line says what is wrong" {
    dictfs --help | grep -q '^Usage: dictfs'
    dictfs --version | grep -Eq '^dictfs [0-9]+\.[0-9]+'
    fails_with "give a mount point" dictfs
    fails_with "unknown option --fast" dictfs --fast mnt
    fails_with "colour" dictfs -o colour mnt
    fails_with "needs a size" dictfs -o size=12Q mnt
    fails_with "needs a size" dictfs -o size=-1 mnt
    fails_with "at least 16M" dictfs -o work_mem=1M mnt
    fails_with "0.5 to 0.99" dictfs -o max_load_factor=1 mnt
    fails_with "from 1 to" dictfs -o threads=0 mnt
    fails_with "cannot spill to" dictfs -o spill=nowhere mnt
    fails_with "outside the mount point" dictfs mnt/store mnt
    run ! is_mounted
}

@test "options show in stats, and those of mount(8) pass" {
    mount_dictfs -o size=1.5G,work_mem=32m,threads=3 -o rw,nodev,nosuid,noatime,nofail,x-a.b=c none
    stat_is mnt size $((3 << 29))
    stat_is mnt work_mem $((32 << 20))
    stat_is mnt threads 3
    grep -q "^none $MNT fuse.dictfs .*noatime" /proc/self/mounts
}

@test "by default it takes half of memory, and the CPUs it may use" {
    local ram=$(($(awk '/^MemTotal/ { print $2 }' /proc/meminfo) * 1024)) size cpu
    cpu=$(taskset -cp $$ | grep -Eo '[0-9]+$')
    taskset -cp "$cpu" $BASHPID
    mount_dictfs
    size=$(stat_of mnt size)
    ((size <= ram / 2))
    stat_is mnt work_mem $((size / 4))
    stat_is mnt threads 1
}

@test "the limits of a control group count, in either version" {
    local version
    needs_root
    for version in 1 2; do
        printf '4:memory:/a/b\n3:cpu,cpuacct:/a\n' >groups1
        printf '0::/a/b\n' >groups2
        run unshare -m sh -ec 'mount -t tmpfs none /sys; mkdir -p /sys/fs/cgroup; cd /sys/fs/cgroup
            mkdir -p a/b memory/a/b cpu,cpuacct/a
            echo max >a/b/memory.max; echo 50000 100000 >a/cpu.max
            echo 1073741824 | tee a/memory.max memory/a/memory.limit_in_bytes >/dev/null
            echo 50000 >cpu,cpuacct/a/cpu.cfs_quota_us; echo 100000 >cpu,cpuacct/a/cpu.cfs_period_us
            sh -ec "mount --bind $1 /proc/\$\$/cgroup; exec dictfs $2"
            grep -E "^(size|threads) " "$2/stats"; umount "$2"' sh "$WORK/groups$version" "$MNT"
        same "$output" $'size 536870912\nthreads 1'
    done
}

@test "in the background it returns once the mount answers, and ends when unmounted" {
    local pid
    same "$(dictfs store mnt/ 2>&1)" ""
    pid=$(stat_of mnt pid)
    echo a,1 >mnt/d.csv
    fusermount3 -u mnt
    dictfs store mnt
    eventually has_exited "$pid"
    holds mnt/d/keys/a 1
    pid=$(stat_of mnt pid)
    kill "$pid"
    eventually has_exited "$pid"
    run ! is_mounted
}

@test "a busy, missing or unfit mount point gets a sentence that says what to do" {
    mount_dictfs
    touch file
    fails_with "fusermount3 -u $MNT" dictfs mnt
    fails_with "Make the folder first" dictfs nowhere
    fails_with "not a folder" dictfs file
    stat_is mnt pid "$DAEMON"
}

@test "so does a missing device, and a missing permission" {
    needs_root
    cp "$(command -v dictfs)" .
    fails_with "modprobe fuse" unshare -m sh -c 'mount -t tmpfs none /dev; exec dictfs mnt'
    fails_with "folder that you may write to" as_user 61001 ./dictfs mnt
    chown 61001 mnt
    fails_with "no permission to open /dev/fuse" unshare -m sh -c 'mount -t tmpfs none /dev
        install -m 600 /etc/passwd /dev/fuse
        exec setpriv --reuid 61001 --regid 61001 --clear-groups ./dictfs mnt'
}

@test "a store that cannot be opened is reported before the command returns" {
    mkdir full
    touch full/other
    fails_with "$WORK/full" dictfs full mnt
    run ! is_mounted
}

@test "a mount left dead by a crash is cleared at the next start" {
    mount_dictfs store
    echo a,1 >mnt/d.csv
    kill_dictfs
    fails_with "not connected" cat mnt/d/keys/b
    restart_dictfs
    holds mnt/d/keys/a 1
    same "$(grep -c " $MNT " /proc/self/mounts)" 1
}

@test "SIGTERM in the middle of a load fails the writer, and leaves a clean store and no mount" {
    mount_dictfs store
    echo a,1 >mnt/d.csv
    echo b,2 | tee mnt/d/load/.staged.csv mnt/d/query/q >/dev/null
    exec 5>mnt/d/replace/open.csv 6<mnt/d/export/rows.csv
    seq 100000 | sed 's/$/,x/' >&5
    unmount_dictfs
    run ! bash -c 'echo more >&5'
    exec 5>&- 6<&-
    dictctl check store
    restart_dictfs
    holds mnt/d/export/rows.tsv $'a\t1'
}

@test "with a store, df shows its disk" {
    mount_dictfs store
    same $(($(stat -f -c '%b * %S' mnt) >> 20)) $(($(stat -f -c '%b * %S' store) >> 20))
}

@test "a read-only mount answers lookups and takes no change" {
    mount_dictfs store
    echo a,1 >mnt/d.csv
    unmount_dictfs
    mount_dictfs -o ro store
    holds mnt/d/keys/a 1
    fails_with "Read-only" rm mnt/d/keys/a
}
