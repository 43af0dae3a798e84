# export/snapshot.dict, taken from one daemon and loaded by another.

load helpers
load store

# Leaves the snapshot of a dictionary in several runs as table.dict, its rows as rows.tsv, and a
# fresh daemon with a store on the mount point.
take_snapshot() {
    mount_dictfs
    noise 1 20000 >mnt/table.tsv
    printf 'text\tkey\n7\tseven\n' >mnt/table/load/more.tsv
    rm mnt/table/keys/9
    echo 'min_rows 3' >>mnt/table/schema
    cp mnt/table/export/{snapshot.dict,rows.tsv} mnt/table/schema .
    mv snapshot.dict table.dict
    BYTES=$(stat_of mnt/table bytes)
    unmount_dictfs
    mount_dictfs store
}

@test "a snapshot copied to the root gives the same rows and schema, at about their size" {
    take_snapshot
    cp table.dict mnt/
    has_rows mnt/table rows.tsv
    cmp schema mnt/table/schema
    holds mnt/table/keys/7 seven
    [[ ! -e mnt/table/keys/9 ]]
    size=$(stat -c %s table.dict)
    ((size > BYTES * 9 / 10 && size < BYTES * 11 / 10))
}

@test "a snapshot in load/ adds its rows, and in replace/ becomes the dictionary" {
    take_snapshot
    printf '7\told\n9\tkept\n' >mnt/other.tsv
    cp table.dict mnt/other/load/
    holds mnt/other/keys/7 seven
    holds mnt/other/keys/9 kept
    cp table.dict mnt/other/replace/
    has_rows mnt/other rows.tsv
}

@test "merge states carry on from a snapshot" {
    mount_dictfs
    mkdir mnt/hits
    printf 'columns page a b\nmerge a mean\nmerge b median\ncount n\n' >mnt/hits/schema
    printf 'x\t1\t1\nx\t2\t2\nx\t3\t9\n' >mnt/hits/load/1.tsv
    cp mnt/hits/export/snapshot.dict copy.dict
    restart_dictfs
    cp copy.dict mnt/
    printf 'x\t10\t20\nx\t4\t30\n' >mnt/copy/load/2.tsv
    holds mnt/copy/keys/x $'4\t9\t5'
}

@test "ranges, and a dictionary without rows, come back too" {
    mount_dictfs
    mkdir mnt/nets mnt/empty
    printf 'columns net name\ntype net cidr\n' | tee mnt/nets/schema >mnt/empty/schema
    printf '10.0.0.0/8\twide\n10.1.0.0/16\tnarrow\n' >mnt/nets/load/nets.tsv
    cp mnt/nets/export/snapshot.dict mnt/nets2.dict
    cp mnt/empty/export/snapshot.dict mnt/empty2.dict
    holds mnt/nets2/keys/10.1.2.3 narrow
    holds mnt/nets2/keys/10.2.2.3 wide
    cmp mnt/empty/schema mnt/empty2/schema
}

@test "a snapshot travels by rsync, tar and gzip" {
    take_snapshot
    cp table.dict mnt/
    mkdir mnt/by_rsync mnt/by_tar
    rsync mnt/table/export/snapshot.dict mnt/by_rsync/replace/
    tar -C mnt/table/export -cf backup.tar snapshot.dict
    tar -xOf backup.tar >mnt/by_tar/load/snapshot.dict
    gzip <table.dict >mnt/by_gzip.dict.gz
    for copy in by_rsync by_tar by_gzip; do
        has_rows "mnt/$copy" rows.tsv
    done
}

@test "a snapshot that is damaged, cut, newer or of another shape changes nothing" {
    take_snapshot
    printf 'a\tb\tc\n' >mnt/wide.tsv
    head -c -8 table.dict >cut.dict
    cp table.dict flipped.dict
    flip flipped.dict 200000
    cp table.dict newer.dict
    flip newer.dict 9
    for file in cut flipped newer; do
        fails_with 'Bad message' cp "$file.dict" mnt/wide/replace/
    done
    logged mnt/wide 'cut.dict.*cut short'
    logged mnt/wide 'flipped.dict.*does not match its checksum'
    logged mnt/wide 'newer.dict.*format version 258'
    run ! cp table.dict mnt/wide/load/
    holds mnt/wide/export/rows.tsv $'a\tb\tc'
}
