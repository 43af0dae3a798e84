# Other tables, real and generated, against the release.

# compare [MOST_BYTES_A_ROW]
compare() {
    compete duel_release
    (($# == 0)) || target "$SIZE_OF" dictfs '<=' "$1"
}

# generated WHAT SHAPE [MOST_BYTES_A_ROW]
generated() {
    use_generated "$1" "$2" $((ROWS / 50)) $((ROWS / 100))
    compare "${@:3}"
}

# real WHAT NAME [MOST_BYTES_A_ROW]
real() {
    use_real "$1" "$2"
    compare "${@:3}"
}

ours() {
    real UnicodeData.txt unicode 22
    real "MAC prefixes to vendors" vendors
    if [[ $SIZE != tiny ]]; then
        real "packages to maintainers" names
        real "home pages to packages" urls
    fi
    generated "SHA-1 to a count" sha1 22.5
    generated "uuid to date, price, address, integer" uuid 27
    generated "accession to id" accession 7
    generated "order number to state, price" order
    generated "timestamp to a number" time
    generated "MAC address to IPv4" mac
    generated "random bytes" noise
    target_ratio "$SIZE_OF" dictfs '<=' 1.02 release
}
