#!/usr/bin/env bats
# The generated files: stats, metrics, logs, exports, and the life of answers.
# shellcheck disable=SC2016 # the quoted scripts are for other shells

load helpers

setup() {
    setup_work
    mount_dictfs -o answer_timeout=3
    printf 'code,name\nDE,Germany\nFR,France\nDE,Deutschland\n' >mnt/d.csv
}

# Each of these copies $1 to $2.
by_cp() { cp "$1" "$2"; }
by_busybox_cat() { busybox cat "$1" >"$2"; }
by_busybox_cp() { busybox cp "$1" "$2"; }
by_dd() { dd if="$1" of="$2" bs=1000 status=none; }
by_read() { bash -c 'while IFS= read -r line; do printf "%s\n" "$line"; done' <"$1" >"$2"; }
by_rsync() { rsync "$1" "$2"; }
by_tar() { tar -cf - "$1" | tar -xOf - >"$2"; }

# reads_whole FILE READER...
reads_whole() {
    local reader
    cat "$1" >expected
    [[ -s expected ]]
    for reader in "${@:2}"; do
        rm -f copy
        "by_$reader" "$1" copy
        cmp copy expected || fail "$reader misread $1"
    done
}

@test "every generated file reads whole with every reader" {
    local file
    seq 600 | sed 's/$/,some text to fill a few pages/' >mnt/d/load/more.csv
    printf '%9000s' large >mnt/d/keys/large
    seq 900 >mnt/d/query/q
    for file in d/{query/q,stats,log,schema,keys/DE,keys/large,json/DE,columns/name/FR} log \
        d/export/{rows.tsv,rows.csv,rows.jsonl,spreadsheet.csv}; do
        reads_whole "mnt/$file" cp busybox_cat busybox_cp dd read rsync tar
    done
    reads_whole mnt/d/export/snapshot.dict cp busybox_cat busybox_cp dd rsync tar
}

@test "the mount's stats and metrics, which change as they are read, arrive whole" {
    local file reader
    for file in stats metrics; do
        for reader in cp busybox_cat busybox_cp dd read; do
            rm -f copy
            "by_$reader" mnt/$file copy
            cmp <(tr -d 0-9 <copy) <(tr -d 0-9 <mnt/$file)
        done
    done
}

@test "an export too large to measure reads whole, even into the same mount" {
    seq 400000 | sed 's/$/\tvalue/' >mnt/large.tsv
    reads_whole mnt/large/export/rows.jsonl cp busybox_cat busybox_cp
    same "$(wc -l <expected)" 400000
    cp mnt/large/export/rows.tsv mnt/text.tsv
    cp mnt/large/export/snapshot.dict mnt/binary.dict
    stat_is mnt/text rows 400000
    stat_is mnt/binary rows 400000
}

@test "stats count rows, loads, lookups and misses" {
    cat mnt/d/keys/DE mnt/d/keys/DE mnt/d/json/FR >/dev/null
    [[ ! -e mnt/d/keys/XX ]]
    printf 'FR\nYY\n' >mnt/d/query/q
    same "$(grep -E '^(rows|lookups|misses|loads|last_load_(rows|duplicates)) ' mnt/d/stats | xargs)" \
        "rows 2 lookups 6 misses 2 loads 1 last_load_rows 3 last_load_duplicates 1"
    stat_is mnt/d bytes $(($(awk '/^(key|value|index)_bytes/ { printf "+" $2 }' mnt/d/stats)))
    stat_is mnt bytes "$(stat_of mnt/d bytes)"
    stat_is mnt/d bytes_per_row "$(awk '$1 == "bytes" { printf "%.2f", $2 / 2 }' mnt/d/stats)"
}

@test "metrics pass promtool, whatever a dictionary is called" {
    mkdir mnt/$'a"} 1\nforged{x="\\' mnt/$'\xff\e[2J' mnt/%FF%1B[2J mnt/café
    promtool check metrics <mnt/metrics
    grep -qx 'dictfs_rows{dictionary="d"} 2' mnt/metrics
    grep -qx 'dictfs_rows{dictionary="café"} 0' mnt/metrics
    same "$(grep '^dictfs_rows{' mnt/metrics | sort -u | wc -l)" 5
    run ! grep -e ^forged -e $'\e' mnt/metrics
}

@test "no name or text can forge a log line or a terminal escape" {
    local forged=$'x\n2020-01-01T00:00:00Z forged\e[2J\xc2\x9b\xff' log
    mkdir "mnt/$forged"
    printf 'columns k v\ntype v uint8\n' >"mnt/$forged/schema"
    printf 'a,"%s"\n' "$forged" >bad.csv
    run ! cp bad.csv "mnt/$forged/load/$forged.csv"
    for log in mnt/log "mnt/$forged/log"; do
        grep -qF 'forged\x1b[2J\xc2\x9b\xff' "$log"
        run ! grep -e ^2020 -e '[^ -~]' "$log"
    done
}

@test "a log keeps the latest 1,000 events" {
    local n
    for n in {1..1005}; do
        { : >"mnt/d/refused-$n"; } 2>/dev/null || true
    done
    same "$(wc -l <mnt/d/log) $(wc -l <mnt/log)" "1000 1000"
    [[ $(head -n 1 mnt/d/log) == *" refused-6: "* && $(tail -n 1 mnt/log) == *" d: refused-1005: "* ]]
}

@test "noisy logs give way before a quiet one loses a line" {
    perl -e 'for $d (1 .. 6) { mkdir "mnt/$d"; open F, ">", "mnt/$d/$_" . "\1" x 240 for 1 .. 1000 }'
    (($(cat mnt/[1-6]/log | wc -c) < 5 << 20))
    logged mnt/d "d\.csv: loaded"
}

@test "an answer appears at the close, can be asked again, and goes on rm" {
    exec 5>mnt/d/query/q
    echo FR >&5
    fails_with "busy" cat mnt/d/query/q
    fails_with "busy" tee mnt/d/query/q </dev/null
    exec 5>&-
    exec 5<mnt/d/query/q
    echo DE >mnt/d/query/q
    holds mnt/d/query/q $'DE\tDeutschland'
    same "$(ls mnt/d/query)" q
    rm mnt/d/query/q
    [[ ! -e mnt/d/query/q ]]
    same "$(cat <&5)" $'FR\tFrance'
    exec 5<&-
    eventually stat_is mnt work_bytes 0
}

@test "an idle answer expires" {
    echo DE >mnt/d/query/q
    [[ -s mnt/d/query/q ]]
    eventually test ! -e mnt/d/query/q
    eventually stat_is mnt work_bytes 0
}

@test "find, du and grep -r walk the whole mount" {
    find mnt -ls >/dev/null
    du -s mnt
    same "$(grep -rlx France mnt)" mnt/d/keys/FR
}
