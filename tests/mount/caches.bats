#!/usr/bin/env bats
# The kernel caches names and pages. They are never stale, and never grow without bound.

load helpers

never_stale() {
    local round
    mount_dictfs "$@"
    mkdir mnt/d
    printf 'columns k v\ntype k uint32\n' >mnt/d/schema
    cd mnt/d/keys || return
    for round in {1..12}; do
        [[ ! -e $round && ! -e $MNT/d/keys/00$round ]]
        printf '%s\tnew\n0\tround %s\n' "$round" "$round" >../load/rows.tsv
        holds "$round" new
        holds "$MNT/d/keys/00$round" new
        holds 0 "round $round"
        holds ../columns/v/0 "round $round"
    done
    for round in {1..12}; do
        holds "00$round" new
        holds "../json/$round" "{\"k\":$round,\"v\":\"new\"}"
        echo "by key" >"$round"
        holds "00$round" "by key"
        holds "../columns/v/$round" "by key"
        rm "0$round"
        [[ ! -e $round && ! -e ../json/$round ]]
    done
}

# read_keys FIRST LAST: reads each of these keys by its path, and prints how many hit.
read_keys() {
    perl -e 'for ($ARGV[0] .. $ARGV[1]) { open my $f, "<", $_ or next; <$f> == $_ or die; $n++ }
        print $n' "$1" "$2"
}

nodes_are_within() {
    (($(stat_of "$MNT" node_bytes) <= $1))
}

nodes_stay_bounded() {
    mount_dictfs -o node_cache=128K "$@"
    seq 10000 | awk '{ print $1 "\t" $1 }' >mnt/d.tsv
    cd mnt/d/keys || return
    same "$(read_keys 1 12000)" 10000
    eventually nodes_are_within $((128 * 1024))
    same "$(read_keys 1 100)" 100
}

@test "no spelling of a key in any folder is ever stale, even from inside keys/" {
    never_stale
}

@test "nor on a kernel without epochs" {
    never_stale -o old_kernel
}

@test "nor when writers cannot be inspected" {
    never_stale -o no_proc
}

@test "a repeated miss is answered by the kernel alone, if it has epochs" {
    local expected=1
    mount_dictfs
    printf 'a\t1\n' >mnt/d.tsv
    printf '6.16\n%s\n' "$(uname -r)" | sort -CV || expected=3
    [[ ! -e mnt/d/keys/b && ! -e mnt/d/keys/b && ! -e mnt/d/keys/b ]]
    stat_is mnt/d misses "$expected"
}

@test "an open key keeps its value through a write, a load and a removal" {
    mount_dictfs
    printf 'a\tthe old value\nbig\t%9000s\n' old >mnt/d.noheader.tsv
    exec 5<mnt/d.noheader/keys/a 6<mnt/d.noheader/keys/big
    echo new | tee mnt/d.noheader/keys/{a,big} >/dev/null
    rm mnt/d.noheader/keys/a
    same "$(cat <&5)" "the old value"
    same "$(wc -c <&6)" 9001
    exec 5<&- 6<&-
}

@test "readers of a key that is being rewritten see only whole values" {
    local round readers=() reader
    mount_dictfs
    mkdir mnt/d
    echo short >mnt/d/keys/k
    for reader in 1 2 3; do
        perl -e 'until (-e "done") { open my $f, "<", "mnt/d/keys/k" or die $!; local $/; $_ = <$f>;
            /\A(short|a much longer value)\n\z/ or die "read [$_]" }' 3>&- &
        readers+=($!)
    done
    for round in {1..100}; do
        echo "a much longer value" >mnt/d/keys/k
        echo short >mnt/d/keys/k
    done
    touch ./done
    for reader in "${readers[@]}"; do
        wait "$reader"
    done
    stat_is mnt/d loads 201
}

@test "reading many keys keeps the daemon's nodes within node_cache" {
    nodes_stay_bounded
}

@test "also on a kernel that cannot prune" {
    nodes_stay_bounded -o old_kernel
}
