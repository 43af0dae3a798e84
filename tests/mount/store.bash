# What the tests of stores and snapshots share.

has_only_journal() {
    same "$(ls -A "$1")" journal
}

# noise FIRST LAST: rows with these numbers as keys, whose values are 24 random bytes in hex.
noise() {
    awk -v key="$1" -v last="$2" '
        function eight() { return sprintf("%08x%08x", rand() * 2^32, rand() * 2^32) }
        BEGIN { srand(key); while (key <= last) print key++ "\tv" eight() eight() eight() }'
}

# flip FILE OFFSET: inverts the lowest bit of one byte.
flip() {
    local byte
    byte=$(od -An -tu1 -j "$2" -N 1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 1)))" | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# has_rows DICTIONARY FILE: in any order.
has_rows() {
    cmp <(sort "$1/export/rows.tsv") <(sort "$2")
}
