# Memory between two powers of two.

ours() {
    local percent work="memory for random integer keys" subject

    for percent in 125 150 175; do
        subject="dictfs, $(brief $((ROWS * percent / 100))) rows"
        start
        load_generated rows random $((ROWS * percent / 100))
        figure "$work" "$subject" "$(stat_of bytes) / $(stat_of rows)" bytes/row
        target "$work" "$subject" '<=' 7.15
        stop
    done
}
