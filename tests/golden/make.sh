#!/bin/bash
# make.sh FORMAT DICTFS: writes store-FORMAT and snapshots-FORMAT with that program, from
# tables.bash, and seeds for the fuzzers of both. A table that has no file in expected/ gets one:
# read it before you commit it. Format 1 was written by
#
#     tests/golden/make.sh 1 "$(tests/release/build)/build/fs/dictfs"
#
# Tables that need more than format 1 have been added since.
#
# These stand for what users already have, so a format that has been released keeps its files for
# good, and a new one adds its own.
set -euo pipefail
export LC_ALL=C

(($# == 2)) || { echo "usage: make.sh FORMAT DICTFS" >&2 && exit 2; }
format=$1 dictfs=$(realpath "$2")
here=$(dirname "$(realpath "$0")")
seeds=$here/../fuzz/seeds
source "$here/tables.bash"
tables=$(golden_tables)

work=$(mktemp -d)
trap 'fusermount3 -uq "$work/mnt" || true; rm -rf --one-file-system "$work"' EXIT
cd "$work"
mkdir mnt

# Each dictionary replaces another, so that the journal has every kind of record.
fill() {
    mkdir mnt/draft "mnt/$1"
    (cd mnt/draft && "fill_$1")
    mv -T mnt/draft "mnt/$1"
    cat "mnt/$1/export/snapshot.dict" >"$here/snapshots-$format/$1.dict"
}

fill_wide() {
    settings 'columns id' 'values'
    crowded_keys export/snapshot.dict | put load/a.tsv
}

rm -rf "$here/store-$format" "$here/snapshots-$format"
mkdir -p "$here/snapshots-$format" "$here/expected"
"$dictfs" store mnt
mkdir mnt/dropped
rmdir mnt/dropped
for name in countries visits networks orders; do
    fill "$name"
    cp "$here/snapshots-$format/$name.dict" "$seeds/snapshot/$name-$format.dict"
done
cp store/journal "$seeds/store/journal-$format"
for name in $tables; do
    [[ -d mnt/$name ]] || fill "$name"
done
((format != 1)) || fill wide
fusermount3 -u mnt
flock store cp -r --no-preserve=mode store "$here/store-$format"

"$dictfs" store mnt
for name in $tables; do
    [[ -e $here/expected/$name.txt ]] || (cd mnt && describe "$name") >"$here/expected/$name.txt"
done
