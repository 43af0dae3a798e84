#!/bin/bash
# Makes the golden store and snapshot, and seeds for the fuzzers of both, with
# the dictfs in $DICTFS_BUILD (build/dev). tests/mount/golden.bats says what they must hold.
#
# They stand for what users already have, so a format that has been released keeps its files for
# good, and a new version adds its own.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
seeds=$here/../fuzz/seeds
# shellcheck source=tests/golden/rows.bash
source "$here/rows.bash"
dictfs=$(cd "$here/../.." && realpath "${DICTFS_BUILD:-build/dev}")/fs/dictfs

work=$(mktemp -d)
trap 'fusermount3 -uq "$work/mnt" || true; rm -rf --one-file-system "$work"' EXIT
cd "$work"
mkdir mnt

# put FILE: unlike the shell's own >, tee reports a failed commit.
put() {
    tee "$1" >/dev/null
}

add_small_dictionaries() {
    mkdir mnt/draft mnt/visits mnt/networks mnt/dropped
    printf 'code,name\nDE,Germany\nFR,France\nYU,Yugoslavia\n49,Prefix\n' | put mnt/draft/load/a.csv
    echo Deutschland | put mnt/draft/keys/DE
    rm mnt/draft/keys/YU
    mv mnt/draft mnt/countries
    rmdir mnt/dropped

    put mnt/visits/schema <<'END'
columns site day total mean median names
key site day
type day date
type total decimal:2
merge total sum
merge mean mean
merge median median
merge names list
count visits
END
    printf 'a\t2024-05-01\t%s\t%s\t%s\t%s\n' 1.50 1 1 x 2.25 2 9 y | put mnt/visits/load/a.tsv
    printf 'b\t2024-05-02\t-1\t7\t7\tz\n' | put mnt/visits/load/b.tsv

    printf 'columns network name\ntype network cidr\n' | put mnt/networks/schema
    printf '10.0.0.0/8\twide\n10.1.0.0/16\tnarrow\n2001:db8::/32\tsix\n' |
        put mnt/networks/load/a.tsv
}

"$dictfs" store mnt
add_small_dictionaries
mkdir -p "$seeds/store" "$seeds/snapshot"
cp store/journal "$seeds/store/"
for name in countries visits networks; do
    cat "mnt/$name/export/snapshot.dict" >"$seeds/snapshot/$name.dict"
done
cat mnt/visits/export/snapshot.dict >"$here/visits-1.dict"
squares | put mnt/squares.tsv
fusermount3 -u mnt

rm -rf "$here/store-1"
flock store cp -r --no-preserve=mode store "$here/store-1"
