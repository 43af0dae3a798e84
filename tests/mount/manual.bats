#!/usr/bin/env bats
# The manual's commands print what it says they print. transcript.bash has the form of its blocks.

load helpers
load servers

teardown() {
    stop_servers
    teardown_work
}

# follow PAGE: in an empty folder, where the page mounts for itself.
follow() {
    local folder
    folder=$(mktemp -d "$WORK/reader.XXXXXX")
    (cd "$folder" && bash "$BATS_TEST_DIRNAME/transcript.bash" "$1" 3>&-)
}

# page LINE...: makes page.md, of one block.
page() {
    printf '%s\n' '```console' "$@" '```' >page.md
}

@test "the recipes work as written" {
    export GEOIP_DIR=${GEOIP_DIR:-/usr/share/tor}
    [[ -f $GEOIP_DIR/geoip ]] || fail "install tor-geoipdb, or set GEOIP_DIR to its files"
    follow "$REPOSITORY/docs/recipes.md"
}

@test "the examples of queries and dictctl work as written" {
    follow "$REPOSITORY/docs/queries.md"
}

@test "the nightly refreshes work as written" {
    serve_postgres
    serve_http
    rmdir mnt
    XDG_STATE_HOME=$WORK/state bash "$BATS_TEST_DIRNAME/transcript.bash" "$REPOSITORY/docs/refresh.md" 3>&-
}

@test "the README works as written" {
    follow "$REPOSITORY/README.md"
}

@test "a page that is wrong is found out" {
    page '$ echo "one [2] *"' 'one [2] *' '$ seq 1 '\\ '> 5' 1 ... 5
    follow "$WORK/page.md"
    page '$ echo one' '*'
    fails_with "the page shows" follow "$WORK/page.md"
    page '$ false'
    fails_with "the page shows" follow "$WORK/page.md"
    page
    fails_with "has no commands" follow "$WORK/page.md"
}
