#!/usr/bin/env bats
# Real files, and what real tools write, loaded through a mount.

load helpers

OUI=/usr/share/ieee-data/oui.csv

setup() {
    setup_work
    mount_dictfs -o work_mem=64M
}

# create NAME SETTING...
create() {
    mkdir "mnt/$1"
    printf '%s\n' "${@:2}" >"mnt/$1/schema"
}

@test "oui.csv loads by its assignments, with quoted commas and line breaks" {
    create oui 'key Assignment'
    cp "$OUI" mnt/oui/load/
    sqlite3 oui.db ".import --csv $OUI given" '.import --csv mnt/oui/export/rows.csv kept'
    stat_is mnt/oui rows "$(sqlite3 oui.db 'select count(distinct Assignment) from given')"
    same "$(sqlite3 oui.db 'select count(*) from (
        select Registry, Assignment, "Organization Name", "Organization Address" from kept
        except select * from given
        where rowid in (select max(rowid) from given group by Assignment))')" 0
}

@test "oui.csv without a schema fails and suggests its key" {
    mkdir mnt/oui
    fails_with 'Bad message' cp "$OUI" mnt/oui/load/
    logged mnt/oui 'key Assignment'
    stat_is mnt/oui rows 0
    stat_is mnt/oui failed_loads 1
}

@test "iso_3166-1.json has a column for a field that its first object lacks" {
    cp /usr/share/iso-codes/json/iso_3166-1.json mnt/countries.json
    stat_is mnt/countries rows 249
    holds mnt/countries/columns/official_name/DE 'Federal Republic of Germany'
    grep -qF '"official_name":null' mnt/countries/json/AW
}

@test "the output of uniq -c loads" {
    create hits 'delimiter space' 'columns count line' 'key line'
    printf '%s\n' 'GET a b' '"x' 'GET a b' | sort | uniq -c >mnt/hits/load/counts
    holds 'mnt/hits/keys/GET a b' 2
    holds 'mnt/hits/keys/"x' 1
}

@test "the output of sha256sum loads" {
    create sums 'delimiter space' 'columns hash path' 'type hash hex'
    echo text >'a file, named so'
    sha256sum 'a file, named so' >mnt/sums/load/sums
    holds "mnt/sums/keys/$(echo text | sha256sum | cut -c-64 | tr a-f A-F)" 'a file, named so'
}

@test "the output of sqlite3 -csv loads" {
    sqlite3 -csv -header :memory: \
        "select 1 id, 'a,\"b\"' || char(10) || 'c' note union select 2, null" >mnt/notes.csv
    holds mnt/notes/keys/1 $'a,"b"\nc'
    holds mnt/notes/columns/note/2 ''
}

@test "the text format of COPY loads" {
    create copy 'escapes yes'
    printf '%s\t%s\n' 1 'a\tb\\c' 2 '\N' >mnt/copy/load/dump
    holds mnt/copy/keys/1 $'a\tb\\c'
    holds mnt/copy/json/2 '{"key":"2","value":null}'
}

@test "a passwd file loads" {
    create users 'delimiter :' 'quotes no' 'columns user password uid gid name home shell'
    cp /etc/passwd mnt/users/load/
    holds mnt/users/columns/uid/root 0
    stat_is mnt/users rows "$(wc -l </etc/passwd)"
}

@test "compressed and UTF-16 files give the rows of the plain one" {
    seq 50000 | sed 's/.*/&\té&/' | sort >rows
    { head -n 100 rows | gzip && tail -n +101 rows | gzip; } >gzip.tsv.gz
    zstd -q rows -o zstd.tsv.zst
    iconv -f UTF-8 -t UTF-16 rows | gzip >wide.txt.gz
    cp gzip.tsv.gz zstd.tsv.zst wide.txt.gz mnt/
    for name in gzip zstd wide; do
        sort "mnt/$name/export/rows.tsv" | cmp - rows
    done
}

@test "an archive that is cut off changes nothing" {
    mkdir mnt/d
    seq 100000 | gzip >whole.gz
    head -c -4 whole.gz >short.gz
    fails_with 'Bad message' cp short.gz mnt/d/load/
    logged mnt/d 'short.gz: the gzip archive is cut off'
    stat_is mnt/d rows 0
}

@test "an endless line and endless blank lines are refused" {
    mkdir mnt/d
    fails_with 'Bad message' bash -c 'tr "\0" a </dev/zero >mnt/d/load/line'
    logged mnt/d 'line: line 1: .*longer than the limit of 4096 KiB'
    fails_with 'Bad message' bash -c '{ seq 100; yes ""; } | zstd -q >mnt/d/load/blank'
    logged mnt/d 'blank: line 101: blank lines'
    (($(stat_of mnt work_peak_bytes) < 32 << 20))
}

@test "a bad row fails the echo that writes it" {
    create d 'columns id size' 'type size uint8'
    fails_with 'Bad message' bash -c 'echo 1,256 >mnt/d/load/row'
    logged mnt/d 'row: line 1: column "size": .*"256"'
}
