#!/bin/bash
# make-bucket.sh FORMAT DICTFS: writes bucket-FORMAT with that program, from some of tables.bash. It
# is the objects under a store's prefix, taken while a list of garbage and a lease are among them.
set -euo pipefail
export LC_ALL=C

(($# == 2)) || { echo "usage: make-bucket.sh FORMAT DICTFS" >&2 && exit 2; }
dictfs=$(realpath "$2")
here=$(dirname "$(realpath "$0")")
golden=$here/bucket-$1
source "$here/tables.bash"
source "$here/../s3/server.bash"

work=$(mktemp -d)
trap 'fusermount3 -uqz "$work/mnt" || true; s3_stop; rm -rf --one-file-system "$work"' EXIT
cd "$work"
mkdir mnt
s3_start "$work/s3"
in_network "$dictfs" -o cache=cache,grace=4 s3://bucket/golden mnt

printf 'k\tv\n' >mnt/dropped.tsv
exec 3<mnt/dropped/export/rows.tsv
rmdir mnt/dropped
for name in coded geoip indexed settings; do
    mkdir "mnt/$name"
    (cd "mnt/$name" && "fill_$name")
done
sleep 6
kill -KILL "$(awk '$1 == "pid" { print $2 }' mnt/stats)"

rm -rf "$golden"
s3_objects golden/ | while read -r key _; do
    s3 "bucket/$key" --create-dirs -o "$golden/${key#golden/}"
done
