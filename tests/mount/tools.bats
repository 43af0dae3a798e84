#!/usr/bin/env bats
# Editors, rsync, rm and bind mounts do in the mount what their users expect.
# shellcheck disable=SC2016 # the quoted scripts are for sed

load helpers

setup() {
    setup_work
    mount_dictfs -o list_max=100
    mkdir mnt/d
    printf 'columns k v\ntype v uint32\n' >mnt/d/schema
    printf 'a\t1\n4913\t2\n' >mnt/d/load/rows.tsv
}

# in_vim FILE KEYS: types the keys, with a swap file and a backup as vim has them by default.
in_vim() {
    printf '%b' "$2" >typed
    HOME=$WORK vim.tiny -u NONE -N --cmd 'set backupskip=' -s typed "$1" </dev/null >screen 2>&1
    ! grep -aE 'E[0-9]+:' screen
}

@test "vim saves a key, and leaves no row of its own" {
    in_vim mnt/d/keys/a 'A7\e:w\nA8\e:preserve\n:wq\n'
    holds mnt/d/keys/a 178
    in_vim mnt/d/keys/new 'i5\e:wq\n'
    holds mnt/d/keys/new 5
    stat_is mnt/d rows 3
    stat_is mnt/d loads 4
    stat_is mnt your_names 0
}

@test "vim saves the schema" {
    in_vim mnt/d/schema 'Gomin_rows 77\e:wq\n'
    grep -qx 'min_rows 77' mnt/d/schema
    stat_is mnt/d failed_loads 0
}

@test "sed -i edits a key and the schema, and reports a bad edit" {
    holds mnt/d/keys/a 1
    sed -i s/1/42/ mnt/d/keys/a
    holds mnt/d/keys/a 42
    holds mnt/d/json/a '{"k":"a","v":42}'
    fails_with "Bad message" sed -i s/42/x/ mnt/d/keys/a
    sed -i '$a min_rows 2' mnt/d/schema
    grep -qx 'min_rows 2' mnt/d/schema
    fails_with "Bad message" sed -i '$a nonsense' mnt/d/schema
    stat_is mnt/d rows 2
    stat_is mnt your_names 0
}

@test "names that look like an editor's are still keys" {
    local name
    for name in .a.swp a~ sed123456 5036; do
        echo 1 >"mnt/d/keys/$name"
    done
    stat_is mnt/d rows 6
}

@test "rsync --delay-updates loads its files, wherever they go" {
    printf 'b\t2\n' >b.tsv
    printf 'c\t3\n' >c.tsv
    rsync --delay-updates b.tsv c.tsv mnt/d/load/
    stat_is mnt/d rows 4
    rsync --delay-updates b.tsv mnt/d/replace/
    stat_is mnt/d rows 1
    rsync --delay-updates c.tsv mnt/d/
    stat_is mnt/d rows 2
    rsync --delay-updates b.tsv c.tsv mnt/
    holds mnt/c/keys/c 3
    echo 9 >key
    rsync --delay-updates key mnt/d/keys/
    holds mnt/d/keys/key 9
    stat_is mnt dictionaries 3
    printf 'b\tx' >bad.tsv
    run ! rsync --delay-updates bad.tsv mnt/d/load/
}

@test "rm -r of keys/ removes every row, or fails where it cannot list them" {
    rm -r mnt/d/keys
    stat_is mnt/d rows 0
    seq 101 | sed 's/$/\t1/' >mnt/d/load/rows.tsv
    run ! rm -rf mnt/d/keys
    run ! busybox rm -rf mnt/d/keys
    stat_is mnt/d rows 101
    rm -r mnt/d
    [[ ! -e mnt/d ]]
}

change_in_every_way() {
    local change
    for change in "cp rows.tsv $1/load/" "echo 5 >$1/keys/a" "rm $1/keys/4913" \
        "echo min_rows 1 >>$1/schema" "cp rows.tsv $1/replace/" "chmod 755 $1"; do
        eventually is_cached "$1"
        (cd "$WORK" && eval "$change")
    done
}

is_cached() {
    local before
    cat "$WORK/$1"/{keys,json,columns/v}/a >/dev/null
    before=$(stat_of "$WORK/$1" misses)
    [[ ! -e $WORK/$1/keys/none && ! -e $WORK/$1/keys/none ]]
    (($(stat_of "$WORK/$1" misses) < before + 2)) || ! has_epochs
}

has_epochs() {
    printf '6.16\n%s\n' "$(uname -r)" | sort -CV
}

@test "a commit disturbs no working directory and no bind mount" {
    local folder
    needs_root
    printf 'a\t1\n4913\t2\n' | tee rows.tsv >mnt/other.tsv
    for folder in other d/json d/columns/v; do
        mount --bind -o ro "mnt/$folder" "mnt/$folder"
    done
    cd mnt/d/keys
    change_in_every_way mnt/d
    ls "$MNT"/{other,d/json,d/columns/v,d/keys} >/dev/null
    same "$(readlink /proc/self/cwd)" "$MNT/d/keys"
    for folder in other d/json d/columns/v; do
        is_mounted "$MNT/$folder"
    done
    fails_with "Read-only" touch "$MNT/other/keys/b"
}

@test "max_read gives a mount that works" {
    unmount_dictfs
    mount_dictfs -o max_read=4096
    seq 5000 | sed 's/$/\t1/' >rows.tsv
    cp rows.tsv mnt/
    cmp <(sort rows.tsv) <(sort mnt/rows/export/rows.tsv)
    grep -q " $MNT .*max_read=4096" /proc/self/mounts
}
