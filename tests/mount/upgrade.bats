#!/usr/bin/env bats
# Stores and snapshots pass between the release's own programs and today's.

load helpers
load store

WORDS=/usr/share/dict/american-english-huge

setup_file() {
    RELEASE=$("$REPOSITORY/tests/release/build")/build/fs
    export RELEASE
}

# as_release COMMAND...: with the release's programs on the PATH.
as_release() {
    PATH=$RELEASE:$PATH "$@"
}

# A store of the release, with real words in runs that it has left unmerged.
setup() {
    setup_work
    awk '{ print "/usr/share/dict/" $0 "\t" length($0) }' $WORDS >all.tsv
    head -n 60000 all.tsv >rows.tsv
    as_release mount_dictfs store
    same "$(readlink "/proc/$DAEMON/exe")" "$(realpath "$RELEASE/dictfs")"
    head -n 59000 rows.tsv >mnt/words.tsv
    tail -n 1000 rows.tsv >mnt/words/load/more.tsv
    printf 'a\t1\n' >mnt/other.tsv
    unmount_dictfs
}

# But for the journal's watermarks, which every start brings up to date.
contents_of_store() {
    ls store
    { cat store/*.image && head -c 32 store/journal && tail -c +65 store/journal; } | cksum
}

@test "a store that today's daemon has only read is still the release's" {
    local before

    before=$(contents_of_store)
    dictctl check store
    mount_dictfs store
    has_rows mnt/words rows.tsv
    cut -f 1 rows.tsv >mnt/words/query/all
    cmp mnt/words/query/all rows.tsv
    cp mnt/words/export/snapshot.dict new.dict
    fails_with 'Bad message' cp $WORDS mnt/other/load/bad.json
    sleep 1 # for any compaction that the start has set off
    unmount_dictfs
    same "$(contents_of_store)" "$before"
    as_release mount_dictfs store
    has_rows mnt/words rows.tsv
}

@test "once today's daemon has written, the release refuses the store as newer and leaves it" {
    local before refusal='but this dictfs reads version 1: it is from a newer dictfs'

    mount_dictfs store
    echo 2 >mnt/other/keys/b
    unmount_dictfs
    before=$(contents_of_store)
    fails_with "$refusal" as_release dictfs store mnt
    fails_with "$refusal" as_release dictctl check store
    same "$(contents_of_store)" "$before"
    mount_dictfs store
    has_rows mnt/words rows.tsv
    holds mnt/other/keys/b 2
}

@test "a kill around the first write loses nothing" {
    local pause

    mv store old-store
    for pause in 0 0.005 0.01 0.02 0.04 0.08; do
        rm -rf store
        cp -r old-store store
        mount_dictfs store
        cp all.tsv mnt/words/load/ 2>/dev/null 3>&- &
        sleep $pause
        kill_dictfs
        local expected=rows.tsv
        if wait $!; then expected=all.tsv; fi
        mount_dictfs store
        has_rows mnt/words $expected || has_rows mnt/words all.tsv
        unmount_dictfs
        dictctl check store
    done
}
