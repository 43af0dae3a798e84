# A mount with a STORE: what it keeps, what it refuses, and how it meets damage and a full disk.

load helpers
load store

# refused TEXT STORE: a daemon on this store says TEXT and mounts nothing.
refused() {
    mkdir -p elsewhere
    fails_with "$1" timeout "$DEADLINE" dictfs -f "$2" elsewhere || return
    ! is_mounted "$WORK/elsewhere"
}

# Mounts a store with "large", in the one file $IMAGE, and "small", in the journal.
mount_two() {
    noise 1 20000 >large.tsv
    mount_dictfs "${1:-store}"
    cp large.tsv mnt/
    printf 'DE\tGermany\nFR\tFrance\n' >mnt/small.tsv
    IMAGE=$(cd "${1:-store}" && echo *.image)
}

@test "rows, schemas, names, modes and figures are there after a restart" {
    mount_two
    echo Deutschland >mnt/small/keys/DE
    rm mnt/small/keys/FR
    echo 'min_rows 7' >>mnt/small/schema
    chmod 750 mnt/small
    mv mnt/small mnt/countries
    mkdir mnt/empty mnt/gone
    rmdir mnt/gone
    before=$(grep -E '^(rows|version|loads|last_load)' mnt/countries/stats && cat mnt/countries/schema)

    restart_dictfs
    same "$(echo mnt/*/)" 'mnt/countries/ mnt/empty/ mnt/large/'
    has_rows mnt/large large.tsv
    holds mnt/countries/keys/DE Deutschland
    [[ ! -e mnt/countries/keys/FR ]]
    same "$(stat -c %a mnt/countries)" 750
    same "$(grep -E '^(rows|version|loads|last_load)' mnt/countries/stats &&
        cat mnt/countries/schema)" "$before"
}

@test "a store is private, also when made in a folder that was there" {
    mkdir -m 755 store store/lost+found
    mount_two
    same "$(stat -c %a store store/journal "store/$IMAGE" | xargs)" '700 600 600'
}

@test "a second daemon on a store is refused" {
    mount_two
    refused "$WORK/store is in use by another dictfs" store
    holds mnt/small/keys/DE Germany
}

@test "a folder that is no store is refused and left as it was" {
    mkdir -m 755 papers
    echo mine >papers/thesis.txt
    refused "$WORK/papers is not a dictfs store" papers
    same "$(ls -A papers) $(stat -c %a papers)" 'thesis.txt 755'
    seq 100 >papers/journal
    refused "$WORK/papers/journal" papers
    seq 100 | cmp - papers/journal
}

@test "a store of a newer version is refused" {
    mount_two
    unmount_dictfs
    printf '\3' | dd of=store/journal bs=1 seek=8 conv=notrunc status=none
    refused 'store/journal has format version 3' store
}

@test "a journal that is changed, cut or missing is refused, and no file is swept" {
    mount_two
    unmount_dictfs
    cp store/journal sound
    flip store/journal 100
    refused 'store/journal is damaged' store
    head -c -1 sound >store/journal
    refused 'store/journal is damaged' store
    rm store/journal
    refused 'store/journal is damaged: it is missing' store
    cp sound store/journal
    restart_dictfs
    has_rows mnt/large large.tsv
}

@test "a flipped bit in a run gives EIO, and the other dictionaries serve on" {
    mount_two
    unmount_dictfs
    flip "store/$IMAGE" 1000
    fails_with "$IMAGE" dictctl check store
    restart_dictfs
    fails_with 'Input/output error' cat mnt/large/export/rows.tsv
    fails_with 'Input/output error' cp mnt/large/export/snapshot.dict copy.dict
    cat mnt/large/keys/{1..500} >values 2>errors || true
    same "$(cut -d: -f3 errors | sort -u)" ' Input/output error'
    same "$(sort values | comm -23 - <(cut -f2 large.tsv | sort))" ''
    holds mnt/small/keys/DE Germany
}

@test "a run that is cut short under a daemon gives EIO, and its dictionary can be dropped" {
    mount_two
    has_rows mnt/large large.tsv
    truncate -s 5000 "store/$IMAGE"
    fails_with 'Input/output error' cat mnt/large/keys/77
    fails_with 'Input/output error' cat mnt/large/keys/absent
    holds mnt/small/keys/DE Germany

    restart_dictfs
    grep -q "$IMAGE is damaged" "$DAEMON_LOG"
    fails_with 'Input/output error' cat mnt/large/keys/77
    rmdir mnt/large
    eventually has_only_journal store
}

@test "a replace gives the old file back, and a killed writer leaves none" {
    mount_two
    noise 5 20000 >next.tsv
    cp next.tsv mnt/large/replace/
    eventually test ! -e "store/$IMAGE"
    has_rows mnt/large next.tsv
    run -137 bash -c '{ cat next.tsv; kill -KILL $$; } >mnt/small/load/more.tsv'
    rmdir mnt/large
    eventually has_only_journal store
}

@test "on a full disk a load fails, and a delete, a restart and a drop still work" {
    mkdir disk
    mount -t tmpfs -o size=3M tmpfs disk
    mount_two disk/store
    noise 20001 200000 >more.tsv
    fails_with 'No space left on device' cp more.tsv mnt/large/load/
    has_rows mnt/large large.tsv
    same "$(ls disk/store)" "$IMAGE"$'\n'journal

    run ! cp /dev/zero disk/ballast
    for ((key = 1; key < 100; key++)); do
        noise $((key * 500)) $((key * 500 + 499)) | tee mnt/small/load/rows.tsv >/dev/null || break
    done
    logged mnt/small 'No space left on device'
    stat_is mnt/small rows $((2 + (key - 1) * 500))

    rm mnt/large/keys/7
    restart_dictfs
    [[ ! -e mnt/large/keys/7 ]]
    rm mnt/large/keys/8
    [[ -e disk/store/$IMAGE ]]
    rmdir mnt/large
    eventually test ! -e "disk/store/$IMAGE"

    # Not all of it again: the journal, too, may need some of the room that the drop has made.
    head -n 8000 large.tsv >part.tsv
    eventually cp part.tsv mnt/small/replace/
    has_rows mnt/small part.tsv
}
