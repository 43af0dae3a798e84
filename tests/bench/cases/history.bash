# Kept versions of a large dictionary in a store.

big="dictfs, $(brief "$ROWS") rows"
appended="changes.tsv after 1,000 rows are added" replaced="changes.tsv after a replace"
keeping="what a version costs that lacks 1,000 rows"

restore() {
    echo previous >mnt/d/versions/restore
}

undo_append() {
    generate_into fresh rows random 1000 $((ROWS * 2))
    cp fresh mnt/d/load/rows.tsv
    timed cat mnt/d/versions/previous/changes.tsv >changes
    figure "$appended" "$big" "$ELAPSED * 1000" ms
    answer_lines "$appended" dictfs <changes
    sed 's/^/+\t/' fresh | answer_lines "$appended" generator
    figure "$keeping" "$big" "$(stat_of kept_bytes) / 1024" KiB
    restore
}

undo_replace() {
    timed restore
    figure "restore" "$big" "$ELAPSED * 1000" ms
}

# The new table has lost the first hundredth of the rows, and gained as many.
compare_replace() {
    generate_into mnt/d/replace/rows.tsv rows random "$ROWS" $((ROWS / 100))
    stop
    start -o work_mem=16M store
    timed wc -l <mnt/d/versions/previous/changes.tsv >lines
    figure "$replaced" "$big" "$ELAPSED" s
    figure "$replaced: working memory" "$big" "$(field work_peak_bytes mnt/stats) / 2^20" MiB
    figure "$replaced: the daemon's heap" "$big" "$(field RssAnon: "/proc/$DAEMON/status") / 1024" MiB
    answer "$replaced" dictfs "$(<lines)"
    answer "$replaced" generator $((ROWS / 50))
}

ours() {
    start store
    create d 'keep 1'
    cp "$(input rows random "$ROWS")" mnt/d/load/rows.tsv
    undo_append
    compare_replace
    repeat undo_replace
    stop

    target "restore" "$big" '<=' 50
    target "$appended" "$big" '<=' 50
    target "$keeping" "$big" '<=' 64
    target "$replaced: the daemon's heap" "$big" '<=' 16
}
