#!/usr/bin/env bats
# The project's own checks fail when they should.
# bats file_tags=unsanitized

load helpers

# including FILE HEADER: checks a tree in which only that file includes only that.
including() {
    rm -rf low high
    mkdir -p low high "$(dirname "$1")"
    printf '# comment\nlow a b\nhigh c\n' >order
    echo "#include $2" >"$1"
    "$REPOSITORY/tests/lint/check-includes" order
}

@test "a folder may include only itself and those before it" {
    including low/b/x.c '"low/a/y.h"'
    including low/b/deep/x.c '"low/b/y.h"'
    including high/c/x.h '"low/b/y.h"'
    fails_with 'low/a/x.c:1: low/a/ may not include low/b/' including low/a/x.c '"low/b/y.h"'
    fails_with 'may not include high/c/' including low/b/x.h '"high/c/y.h"'
    fails_with 'low/new/ is not in order' including low/new/x.c '<stdio.h>'
    fails_with 'low/ is not in order' including low/x.c '<stdio.h>'
    fails_with 'not a path from the top' including low/a/x.c '"low/a/../b/y.h"'
    fails_with 'only fs/ may use libfuse' including low/a/x.c '<fuse_lowlevel.h>'
}

# check_release EXCUSE...: with a stand-in for the release, of two tests.
check_release() {
    mkdir -p release/{tests/mount,build/tests}
    touch release/built
    printf '@test "%s" {\n%s\n}\n' holds true breaks false >release/tests/mount/a.bats
    printf '%s\n' '# comment' "$@" >excused
    env -i PATH="${PATH#*bats*:}" DICTFS_BUILD="$DICTFS_BUILD" DICTFS_RELEASE="$WORK/release" \
        DICTFS_EXCUSED="$WORK/excused" "$REPOSITORY/tests/release/check" 3>&-
}

@test "a test of the release may fail only if it is excused by name, with a reason" {
    fails_with 'not ok 2 breaks' check_release
    check_release 'breaks => it took 1 for 2'
    fails_with 'not the name of a test' check_release 'breaks'
    fails_with 'not the name of a test' check_release 'break => it took 1 for 2'
    fails_with 'its excuse must go' check_release 'breaks => wrong' 'holds => wrong'
}
