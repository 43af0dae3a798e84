#!/usr/bin/env bats
# export/: what the files hold, and that ordinary tools can read them.

load helpers

setup() {
    setup_work
    mount_dictfs
}

# numbers COUNT: makes numbers.tsv and loads it.
numbers() {
    seq "$1" | awk '{ print $1 "\tvalue " $1 * 7 }' >numbers.tsv
    cp numbers.tsv mnt/
}

# same_rows FILE FILE
same_rows() {
    cmp <(sort "$1") <(sort "$2")
}

@test "each file spells a row in its own notation" {
    printf 'id,text,sum\n7,"a\tb ""c"",\nd",=1+1\n' >mnt/t.csv
    holds mnt/t/export/rows.tsv $'7\ta\\tb "c",\\nd\t=1+1'
    holds mnt/t/export/rows.csv $'id,text,sum\n7,"a\tb ""c"",\nd",=1+1'
    holds mnt/t/export/rows.jsonl '{"id":"7","text":"a\tb \"c\",\nd","sum":"=1+1"}'
    holds mnt/t/export/spreadsheet.csv $'\xef\xbb\xbfid,text,sum\n7,"a\tb ""c"",\nd",\'=1+1'
}

@test "an empty dictionary exports no rows" {
    mkdir mnt/t
    holds mnt/t/export/rows.csv ''
    echo 'columns code name' >mnt/t/schema
    holds mnt/t/export/rows.csv code,name
    holds mnt/t/export/rows.tsv ''
    holds mnt/t/export/rows.jsonl ''
}

@test "a real table comes back the same from CSV, JSON Lines and a snapshot" {
    mkdir mnt/oui
    echo 'key Assignment' >mnt/oui/schema
    cp /usr/share/ieee-data/oui.csv mnt/oui/load/
    (($(stat_of mnt/oui rows) > 30000))
    for file in rows.csv rows.jsonl snapshot.dict; do
        cp "mnt/oui/export/$file" "mnt/copy.${file#*.}"
        same_rows mnt/oui/export/rows.jsonl mnt/copy/export/rows.jsonl
        rmdir mnt/copy
    done
}

@test "a large export reads whole with cat, cp and busybox" {
    numbers 600000
    busybox cat mnt/numbers/export/rows.tsv >by-busybox
    cat mnt/numbers/export/rows.tsv >by-cat
    same_rows by-cat numbers.tsv
    cp mnt/numbers/export/rows.tsv by-cp
    cmp by-cp by-cat
    cmp by-busybox by-cat
}

@test "a large export has its true size, also after a change and through an open file" {
    local size
    numbers 600000
    size=$(wc -c <numbers.tsv)
    exec 5<mnt/numbers/export/rows.tsv
    same "$(stat -c %s mnt/numbers/export/rows.tsv)" "$size"
    rsync -a mnt/numbers/export/ copy
    same_rows copy/rows.tsv numbers.tsv
    same "$(tail -n 2 mnt/numbers/export/rows.jsonl)" "$(tail -n 2 copy/rows.jsonl)"
    same "$(python3 -c 'print(len(open("mnt/numbers/export/rows.tsv").read()))')" "$size"
    echo longer than it was >mnt/numbers/keys/1
    same "$(stat -c %s mnt/numbers/export/rows.tsv)" "$((size + 11))"
    rm mnt/numbers/keys/{2,3}
    same "$(stat -c %s mnt/numbers/export/rows.tsv)" "$((size - 11))"
    same "$(stat -c %s - <&5)" "$size"
    exec 5<&-
}

@test "a small export has its true size, for tools that trust it" {
    numbers 5000
    same "$(wc -c <mnt/numbers/export/rows.tsv)" "$(wc -c <numbers.tsv)"
    tar -C mnt/numbers/export -cf all.tar .
    tar -xf all.tar
    same_rows rows.tsv numbers.tsv
    cmp snapshot.dict mnt/numbers/export/snapshot.dict
    same "$(tail -n 1 mnt/numbers/export/rows.csv)" "$(tail -n 1 rows.csv)"
    cmp <(tac mnt/numbers/export/rows.jsonl) <(tac rows.jsonl)
    echo longer than it was >mnt/numbers/keys/1
    same "$(stat -c %s mnt/numbers/export/rows.tsv)" "$(($(wc -c <numbers.tsv) + 11))"
}

@test "a while read loop, which seeks back after every line, sees each row once" {
    numbers 8000
    bash -c 'while IFS= read -r line; do echo "$line"; done' <mnt/numbers/export/rows.tsv >seen
    same_rows seen numbers.tsv
}

@test "an open export stays on its version" {
    numbers 100000
    exec 5<mnt/numbers/export/rows.tsv
    IFS= read -r first <&5
    printf '1\tnew\n' >mnt/numbers/replace/one.tsv
    { echo "$first" && cat <&5; } >seen
    exec 5<&-
    same_rows seen numbers.tsv
    holds mnt/numbers/export/rows.tsv $'1\tnew'
}
