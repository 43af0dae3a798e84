#!/usr/bin/env bats
# Kept versions, changes.tsv, restores and the digest.

load helpers

setup() {
    setup_work
    mount_dictfs store
    mkdir mnt/d
    printf 'columns code name\nkeep 2\n' >mnt/d/schema
    replace DE,Germany FR,France
}

# replace ROW...
replace() {
    printf '%s\n' "$@" >rows.csv
    cp rows.csv mnt/d/replace/
}

# shows FILE LINE...: in any order, and with a blank for each tab.
shows() {
    same "$(sort "$1" | tr '\t' ' ')" "$(printf '%s\n' "${@:2}")"
    same "$(stat -L -c %s "$1")" "$(wc -c < <(cat "$1"))"
}

@test "a kept version answers as it did, and takes no change" {
    local first
    first=$(stat_of mnt/d version)
    replace DE,Deutschland PL,Poland
    same "$(readlink mnt/d/versions/previous)" "$first"
    cd mnt/d/versions/previous
    holds keys/DE Germany
    holds json/FR '{"code":"FR","name":"France"}'
    test ! -e keys/PL
    stat_is . rows 2
    grep -qx 'keep 2' schema
    printf 'FR\nPL\n' >query/q
    holds query/q $'FR\tFrance\nPL\t'
    shows export/rows.tsv 'DE Germany' 'FR France'
    run ! cp "$WORK/rows.csv" keys/XX
    run ! rm keys/DE
    run ! cp "$WORK/rows.csv" schema
    holds keys/DE Germany
    holds "$MNT/d/keys/DE" Deutschland
}

@test "changes.tsv leads to the current rows, as they change" {
    replace DE,Deutschland PL,Poland
    shows mnt/d/versions/previous/changes.tsv '+ PL Poland' '- FR France' '~ DE Deutschland'
    echo Germany >mnt/d/keys/DE
    rm mnt/d/keys/PL
    shows mnt/d/versions/previous/changes.tsv '- FR France'
}

@test "the changes of a real table agree with comm" {
    local table=/usr/share/unicode/UnicodeData.txt
    cp $table mnt/u.txt
    echo 'keep 1' >>mnt/u/schema
    sort mnt/u/export/rows.tsv >before
    sed '/SNOWMAN/d; s/LATIN SMALL/latin small/; $a 110000;NEW;Co;0;L;;;;;N;;;;;' $table >new.txt
    cp new.txt mnt/u/replace/
    sort mnt/u/export/rows.tsv >after
    sed -n 's/^[+~]\t//p' mnt/u/versions/previous/changes.tsv | sort | cmp - <(comm -13 before after)
    sed -n 's/^-\t//p' mnt/u/versions/previous/changes.tsv | sort | cmp - <(grep SNOWMAN before)
    same "$(tail -n 1 mnt/u/versions/previous/changes.tsv)" \
        "$(tail -n 1 < <(cat mnt/u/versions/previous/changes.tsv))"
}

@test "file loads use up the kept versions, single keys do not, and a restart keeps them" {
    replace DE,2
    replace DE,3
    replace DE,4
    for i in 5 6 7; do echo $i >mnt/d/keys/DE; done
    restart_dictfs
    stat_is mnt/d kept_versions 2
    same "$(cat mnt/d/versions/[0-9]*/keys/DE | sort | xargs)" '2 3'
    echo 'keep 0' >>mnt/d/schema
    test ! -e mnt/d/versions
    stat_is mnt/d kept_bytes 0
}

@test "a restore is a new version, and can be undone" {
    local bad
    replace XX,nothing
    test ! -e mnt/d/keys/DE
    bad=$(stat_of mnt/d version)
    echo previous >mnt/d/versions/restore
    holds mnt/d/keys/DE Germany
    test ! -e mnt/d/keys/XX
    (($(stat_of mnt/d version) > bad))
    kill_dictfs
    restart_dictfs
    holds mnt/d/keys/DE Germany
    dictctl rollback mnt/d "$bad"
    shows mnt/d/export/rows.tsv 'XX nothing'
    same "$(dictctl history mnt/d | awk 'NR > 1 { print $2 }' | xargs)" '1 2 1'
}

@test "a restore of what is not kept fails at the write, and says why" {
    fails_with 'No such file' bash -c 'echo 99 >mnt/d/versions/restore'
    fails_with 'Bad message' bash -c 'echo yesterday >mnt/d/versions/restore'
    fails_with 'version 99 is not kept' dictctl rollback mnt/d 99
    mkdir mnt/plain
    fails_with 'keep N' dictctl history mnt/plain
    holds mnt/d/keys/DE Germany
}

@test "min_rows and keep survive a restore and a snapshot, and other changes are logged" {
    cp mnt/d/export/snapshot.dict old.dict
    replace DE,a FR,b
    printf 'min_rows 90%%\nkeep 3\ndefault name none\n' >>mnt/d/schema
    for undo in 'dictctl rollback mnt/d' 'cp old.dict mnt/d/replace/'; do
        echo 'default name none' >>mnt/d/schema
        $undo
        tail -n 2 mnt/d/log | grep -q default
        holds mnt/d/keys/DE Germany
        grep -qx 'keep 3' mnt/d/schema
        fails_with 'Bad message' replace DE,short
        logged mnt/d min_rows
    done
}

@test "kept versions share runs, count against size, and free them when they go" {
    local whole
    seq 200000 | awk '{ print $1 * 7919 "," $1 * $1 % 99991 }' >big.csv
    cp big.csv mnt/d/replace/
    whole=$(stat_of mnt/d bytes)
    echo a,1 >mnt/d/load/a.csv
    echo b,2 >mnt/d/load/b.csv
    (($(stat_of mnt/d kept_bytes) < whole / 100))
    replace DE,Germany
    (($(stat_of mnt/d kept_bytes) >= whole))
    (($(df -B1 --output=used mnt | tail -n 1) >= whole))
    replace DE,Germany
    replace DE,Germany
    eventually test "$(stat_of mnt/d kept_bytes)" -lt $((whole / 100))
    unmount_dictfs
    same "$(find store -size +100k)" ''
}

@test "the digest depends on the rows alone" {
    local digest
    digest=$(<mnt/d/digest)
    printf 'FR\tFrance\nXX\tgone\nDE\tfirst\n' >mnt/e.tsv
    [[ $(<mnt/e/digest) != "$digest" ]]
    rm mnt/e/keys/XX
    echo Germany >mnt/e/keys/DE
    holds mnt/e/digest "$digest"
    replace DE,France FR,Germany
    [[ $(<mnt/d/digest) != "$digest" ]]
    holds mnt/d/versions/previous/digest "$digest"
}

@test "only who may write may restore, and only who may read sees a kept version" {
    needs_root
    unmount_dictfs
    mount_dictfs -o allow_other store
    replace XX,nothing
    same "$(as_user 1002 cat mnt/d/versions/previous/keys/DE)" Germany
    fails_with 'Permission denied' as_user 1002 bash -c 'echo previous >mnt/d/versions/restore'
    chmod 700 mnt/d
    fails_with 'Permission denied' as_user 1002 cat mnt/d/versions/previous/keys/DE
}

@test "a page of HTML is refused by name" {
    printf '<html>\n<head><title>502 Bad Gateway</title></head>\n</html>\n' >page
    fails_with 'Bad message' cp page mnt/d/replace/list.txt
    logged mnt/d HTML
    holds mnt/d/keys/DE Germany
}

@test "rm -r drops a dictionary with kept versions and indexes" {
    printf 'index name\nparent name\n' >>mnt/d/schema
    replace DE,Deutschland
    rm -r mnt/d
    test ! -e mnt/d
}

@test "dictctl and the library read a kept version" {
    replace DE,second
    same "$(dictctl get mnt/d/versions/previous DE)" Germany
    replace DE,third
    same "$(echo DE | dictctl join mnt/d/versions/previous)" $'DE\tsecond'
}
