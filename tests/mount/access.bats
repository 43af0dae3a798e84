#!/usr/bin/env bats
# Real other users on an allow_other mount. Only root can become them.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load helpers

OWNER=61001
READER=61002
OTHER=61003

setup() {
    ((EUID == 0)) || skip "only root can act as other users"
    setup_work
    mount_dictfs -o allow_other,user_writers=3,user_names=3,user_bytes=2M store
    printf 'code,name\nDE,Germany\nFR,France\n' >d.csv
    as_user $OWNER cp d.csv mnt/
}

teardown() {
    ((EUID != 0)) || teardown_work
}

# run_as ID SCRIPT
run_as() {
    as_user "$1" bash -ec "$2"
}

@test "a mount is private to its user by default" {
    unmount_dictfs
    mount_dictfs store
    fails_with denied as_user $READER ls mnt
    same "$(stat -c %a store)" 700
}

@test "a reader can look up, query and export, and can change nothing" {
    local change
    same "$(run_as $READER 'cat mnt/d/keys/DE; echo FR >mnt/d/query/q; cat mnt/d/query/q')" \
        $'Germany\nFR\tFrance'
    same "$(as_user $READER sort mnt/d/export/rows.tsv)" $'DE\tGermany\nFR\tFrance'
    for change in 'echo x >mnt/d/keys/DE' 'echo x >mnt/d/keys/IT' 'rm -f mnt/d/keys/DE' \
        'cp d.csv mnt/d/' 'cp d.csv mnt/d/'{load,replace,delete}/{a,.a} 'echo >mnt/d/schema' \
        'rmdir mnt/d' 'rm -rf mnt/d' 'mv mnt/d mnt/e' 'mkdir mnt/mine; mv -T mnt/mine mnt/d' \
        'chmod 777 mnt/d' "chown $READER mnt/d"; do
        run ! run_as $READER "$change"
    done
    stat_is mnt/d version 1
    holds mnt/d/keys/DE Germany
}

@test "chmod takes effect at once, and with chown holds across a restart" {
    as_user $READER cat mnt/d/keys/DE mnt/d/json/DE
    as_user $OWNER chmod 770 mnt/d
    fails_with denied as_user $READER cat mnt/d/keys/DE
    chgrp $READER mnt/d
    run_as $READER 'echo Italy >mnt/d/keys/IT'
    restart_dictfs
    same "$(stat -c '%a %u %g' mnt/d)" "770 $OWNER $READER"
    fails_with denied as_user $OTHER cat mnt/d/keys/IT
}

@test "a reader who is already inside loses access too" {
    cd mnt/d/keys
    as_user $READER cat DE
    chmod 711 ..
    fails_with denied as_user $READER cat DE
    fails_with denied as_user $READER cat ../export/rows.tsv
    fails_with denied as_user $READER cat ../log
    fails_with denied run_as $READER 'echo DE >../query/q'
}

@test "a private file makes a private dictionary" {
    chmod 600 d.csv
    cp d.csv mnt/private.csv
    same "$(stat -c %a mnt/private)" 700
}

@test "nobody reads or overwrites another's answer" {
    run_as $READER 'echo DE >mnt/d/query/q'
    run ! as_user $OTHER cat mnt/d/query/q
    same "$(as_user $OWNER ls mnt/d/query)" ""
    run_as $OTHER 'echo FR >mnt/d/query/q; rm mnt/d/query/q'
    same "$(as_user $READER cat mnt/d/query/q)" $'DE\tGermany'
}

@test "nobody commits or removes another's staged file" {
    chmod 777 mnt/d
    run_as $OWNER 'echo IT,Italy >mnt/d/replace/.new.csv'
    run ! as_user $OTHER mv mnt/d/replace/.new.csv mnt/d/replace/new.csv
    run ! as_user $OTHER rm mnt/d/replace/.new.csv
    holds mnt/d/keys/DE Germany
    as_user $OWNER mv mnt/d/replace/.new.csv mnt/d/replace/new.csv
    holds mnt/d/keys/IT Italy
}

@test "the root's reports tell nothing of a dictionary that the user cannot read" {
    run_as $OWNER 'mkdir -m 700 mnt/hidden; printf "columns k v\ntype v uint8\n" >mnt/hidden/schema
        echo 1 >mnt/hidden/keys/a; echo b,secret >mnt/hidden/load/a.csv || true'
    run_as $OWNER 'grep -q secret mnt/log'
    as_user $READER cat mnt/log mnt/metrics mnt/stats >seen
    grep -q 'd\.csv: loaded' seen
    grep -qx 'dictionaries 1' seen
    grep -qx 'rows 2' seen
    as_user $OWNER rmdir mnt/hidden
    as_user $READER cat mnt/log >>seen
    run ! grep -e secret -e hidden seen
}

@test "a member of the group by a further group sees the dictionary in the root's reports" {
    chown :$OTHER mnt/d
    chmod 750 mnt/d
    setpriv --reuid $READER --regid $READER --groups $OTHER grep -qx 'rows 2' mnt/stats
    as_user $READER grep -qx 'rows 0' mnt/stats
}

@test "a user's open writers, names and bytes are capped, and leave others alone" {
    fails_with "Too many open" run_as $READER 'cd mnt; exec 5>a.csv 6>b.csv 7>c.csv 8>e.csv'
    run_as $READER 'for name in a b c; do echo DE >mnt/d/query/$name; done'
    fails_with "quota" run_as $READER 'echo DE >mnt/d/query/d'
    run_as $OTHER 'echo DE >mnt/d/query/d'
    run_as $READER 'rm mnt/d/query/[abc]'
    seq 1000000 >keys
    fails_with "quota" as_user $READER cp keys mnt/d/query/large
    fails_with "quota" as_user $OWNER cp keys mnt/.staged.txt
    logged mnt user_bytes
    run_as $READER 'echo DE >mnt/d/query/small'
}
