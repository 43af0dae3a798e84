# The first lines of a large export, and its exact size.

first="head of rows.tsv"
sizing="stat of rows.tsv"

# time_size SUBJECT
time_size() {
    timed stat -c %s mnt/d/export/rows.tsv >size
    figure "$sizing" "$1" "$ELAPSED" s
}

ours() {
    local big file

    big="dictfs, $(brief "$ROWS") rows"
    file=$(input rows random "$ROWS")
    load_file "$file"
    timed head mnt/d/export/rows.tsv >lines
    (($(wc -l <lines) == 10)) || die "head did not print ten rows"
    figure "$first" "$big" "$ELAPSED" s
    time_size "$big, at first"
    answer "$sizing" dictfs "$(<size)"
    answer "$sizing" generator "$(stat -c %s "$file")"
    echo 7 >mnt/d/keys/0
    time_size "$big, after a write"
    stop

    target "$first" "$big" '<=' 1
}
