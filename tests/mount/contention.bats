#!/usr/bin/env bats
# Many writers, busy programs and crowded machines: no write is lost, refused or seen late.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load helpers

numeric_dictionary() {
    mkdir mnt/d
    printf 'columns k v\ntype v uint32\n' >mnt/d/schema
}

# await_all PID...
await_all() {
    local pid
    for pid; do
        wait "$pid"
    done
}

@test "every write of 64 shells is there, with the least working memory" {
    local shell pids=()
    mount_dictfs -o work_mem=16M store
    mkdir mnt/d
    for shell in {1..64}; do
        bash -ec 'for n in {1..20}; do echo "v$n" >"mnt/d/keys/$0-$n"; done' "$shell" 3>&- &
        pids+=($!)
    done
    await_all "${pids[@]}"
    stat_is mnt/d rows 1280
    stat_is mnt/d failed_loads 0
}

@test "a key that cannot be stored is refused before its close" {
    mount_dictfs -o size=64K
    mkdir mnt/d
    run ! bash -ec 'for n in {1..100000}; do
        echo "$(head -c 600 /dev/urandom | base64 -w 0)" >"mnt/d/keys/$n"; echo "$n" >acknowledged; done'
    [[ $output == *"No space left"* ]]
    stat_is mnt/d rows "$(<acknowledged)"
}

@test "files that a reader holds open in query/ cost others nothing, and are shown as theirs" {
    needs_root
    mount_dictfs -o work_mem=16M,allow_other
    numeric_dictionary
    mkfifo release
    as_user 1001 bash -c 'for n in {1..200}; do exec {fd}>"mnt/d/query/$n" || exit; done
        echo some key >&$fd; read -r _ <release' 3>&- &
    eventually grep -qx 'dictfs_user_writers{user="1001"} 200' mnt/metrics
    same "$(as_user 1001 grep '^your_writers' mnt/stats)" "your_writers 200"
    same "$(as_user 1002 grep -c 1001'"' mnt/metrics)" 0
    stat_is mnt your_writers 0
    echo 1 >mnt/d/keys/a
    cp <(printf 'b\t2\n') mnt/d/load/rows.tsv
    cp <(printf 'a\nb\n') mnt/d/query/mine
    holds mnt/d/query/mine $'a\t1\nb\t2'
    echo >release
    wait $!
}

@test "a load is shown as its user's while it is open" {
    mount_dictfs
    numeric_dictionary
    exec 5>mnt/d/load/rows.tsv
    seq 20000 | sed 's/$/\t1/' >&5
    (($(stat_of mnt your_bytes) > 20000))
    exec 5>&-
    stat_is mnt your_bytes 0
}

@test "split can deal rows out to 200 open loads" {
    mount_dictfs -o work_mem=16M
    numeric_dictionary
    seq 200000 | sed 's/$/\t1/' | split -n r/200 - mnt/d/load/
    stat_is mnt/d rows 200000
}

@test "keys are written and removed while a large load is built, and the load keeps them" {
    mount_dictfs "${SLOW_BUILDS[@]}"
    numeric_dictionary
    close_slowly mnt/d/load/rows.tsv
    bash -ec 'for n in {1..10}; do echo "$n" >"mnt/d/keys/$n"; done; rm mnt/d/keys/1
        [[ ! -e "mnt/d/keys/key 1" ]]'
    wait "$WRITER"
    stat_is mnt/d rows 1000009
    holds mnt/d/keys/10 10
}

@test "a staged file beside the dictionaries is built at its close, while the folder is not locked" {
    local free
    mount_dictfs "${SLOW_BUILDS[@]}"
    free=$(stat -f -c %f mnt)
    close_slowly mnt/.d.tsv
    wait "$WRITER"
    (($(stat -f -c %f mnt) < free - 256))
    [[ ! -e mnt/d ]]
    mv mnt/{.d,d}.tsv
    stat_is mnt/d rows 1000000
}

@test "of racers for one key with O_EXCL, one wins and the others fail at the open" {
    local round racer pids
    mount_dictfs
    mkdir mnt/d
    printf 'columns k v\ntype k uint32\n' >mnt/d/schema
    for round in {1..25}; do
        pids=()
        for racer in {1..6}; do
            # Each spells the key in its own way.
            bash -Cc 'if echo "$0" >"mnt/d/keys/$1"; then echo "$0"; fi' \
                "$racer" "$(printf "%0$((racer + 2))d" "$round")" >>"won$round" 2>/dev/null 3>&- &
            pids+=($!)
        done
        await_all "${pids[@]}"
        holds "mnt/d/keys/$round" "$(<"won$round")"
    done
}

@test "a key or a dictionary that is being created is not free" {
    mount_dictfs
    mkdir mnt/d
    exec 5>mnt/d/keys/lock 6>mnt/new.tsv
    run ! bash -Cc 'echo 2 >mnt/d/keys/lock'
    fails_with "File exists" perl -MFcntl -e 'sysopen F, "mnt/d/keys/lock", O_WRONLY|O_CREAT|O_EXCL or die $!'
    fails_with "File exists" bash -c 'echo a,b >mnt/new.csv'
    echo 1 >&5
    exec 5>&- 6>&-
    holds mnt/d/keys/lock 1
}

@test "settings that are refused at a shell's close stop the loads that follow" {
    mount_dictfs
    mkdir mnt/d
    printf '1\t5\tx\n' >rows.tsv
    printf 'columns a b v\nrange a b\n' >mnt/d/schema
    fails_with "Bad message" cp rows.tsv mnt/d/load/
    fails_with "Bad message" cp rows.tsv mnt/d/replace/
    fails_with "Bad message" bash -c 'echo x >mnt/d/keys/1'
    logged mnt/d "rows.tsv: a write to schema was refused"
    echo 'trim yes' >>mnt/d/schema
    fails_with "Bad message" cp rows.tsv mnt/d/load/
    printf 'columns a b v\ntype a uint32\ntype b uint32\nrange a b\n' >mnt/d/schema
    cp rows.tsv mnt/d/load/
    holds mnt/d/keys/3 x
}

@test "touching the schema accepts the old settings" {
    mount_dictfs
    mkdir mnt/d
    printf 'columns a b v\nrange a b\n' >mnt/d/schema
    touch mnt/d/schema
    echo x >mnt/d/keys/1
    holds mnt/d/keys/1 x
}

@test "a process with thousands of descriptors commits at its last close, and no sooner" {
    mount_dictfs
    numeric_dictionary
    perl -e 'sub has { -e "mnt/d/keys/$_[0]" }
        open $idle[$_], "<", "/dev/null" or die $! for 1 .. 900;
        for $key (1 .. 3) {
            close $idle[$key * 200] if $key > 1; # leaves a hole for the copy
            open $first, ">", "mnt/d/load/$key.tsv" or die $!;
            syswrite $first, "$key\t1\n";
            open $copy, ">&", $first or die $!;
            close $first or die $!;
            die "committed early" if has $key;
            close $copy or die $!;
            die "committed late" unless has $key;
        }
        open $only, ">", "mnt/d/keys/4" or die $!;
        syswrite $only, "x";
        die "the close hid an error" if close $only'
    bash -ec 'for _ in {1..900}; do exec {fd}</dev/null; done
        { echo -n 1; echo 2; } >mnt/d/keys/5; [[ $(<mnt/d/keys/5) == 12 ]]'
}

is_absent() {
    [[ ! -e $1 ]]
}

@test "first lookups in one folder reach the daemon side by side" {
    local first second status=0
    mount_dictfs
    numeric_dictionary
    cd mnt/d/keys
    touch . # so that the kernel has the folder's attributes, and asks for nothing but the names
    pause_dictfs
    is_absent 1 3>&- &
    first=$!
    is_absent 2 3>&- &
    second=$!
    eventually awaits_daemon $first && eventually awaits_daemon $second || status=1
    kill -CONT "$DAEMON"
    await_all $first $second
    ((status == 0))
}
