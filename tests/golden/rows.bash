# The rows of the golden store's one large dictionary: just enough to need a file.
squares() {
    seq 3000 | awk '{ printf "%s%d\t%d squared is %d\n", $1 % 2 ? "" : "n", $1, $1, $1 * $1 }'
}
