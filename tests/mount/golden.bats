# A store and a snapshot written by an earlier build (tests/golden/make.sh) must read for ever.

load helpers
load store
load ../golden/rows

visits_carry_on() {
    holds "$1/keys/a/2024-05-01" $'3.75\t1.5\t5\tx,y\t2'
    holds "$1/keys/b/2024-05-02" $'-1.00\t7\t7\tz\t1'
    printf 'a\t2024-05-01\t1\t6\t2\tw\n' >"$1/load/more.tsv"
    holds "$1/keys/a/2024-05-01" $'4.75\t3\t2\tx,y,w\t3'
}

@test "the store of format version 1 opens, and takes changes" {
    cp -r "$REPOSITORY/tests/golden/store-1" store
    dictctl check store
    mount_dictfs store
    same "$(cd mnt && echo */)" 'countries/ networks/ squares/ visits/'
    same "$(sort mnt/countries/export/rows.tsv)" $'49\tPrefix\nDE\tDeutschland\nFR\tFrance'
    holds mnt/countries/columns/name/FR France
    holds mnt/networks/keys/10.1.2.3 narrow
    holds mnt/networks/keys/10.2.2.3 wide
    holds mnt/networks/keys/2001:db8::1 six
    has_rows mnt/squares <(squares)
    holds mnt/squares/keys/n12 '12 squared is 144'
    holds mnt/squares/keys/13 '13 squared is 169'
    test -f store/*.image
    visits_carry_on mnt/visits
}

@test "the snapshot of format version 1 loads" {
    mount_dictfs
    cp "$REPOSITORY/tests/golden/visits-1.dict" mnt/visits.dict
    visits_carry_on mnt/visits
}
