# A set of words: Debian's wpolish.

duels() {
    duel_files
    duel_release
}

ours() {
    use_real words words
    compete duels
    target "$SIZE_OF" dictfs '<=' 7.5
}
