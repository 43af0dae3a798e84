#!/usr/bin/env bats
# Columns that fold over the rows of a key.

load helpers

setup() {
    setup_work
    mount_dictfs -o work_mem=16M store
    mkdir mnt/d
}

@test "every function holds across loads, a restart and a snapshot" {
    local functions=(sum min max mean median list first last) name
    {
        echo "columns k ${functions[*]}"
        for name in "${functions[@]}"; do echo "merge $name $name"; done
        echo 'count n'
    } >mnt/d/schema
    rows() {
        local v
        for v; do echo "a,$v,$v,$v,$v,$v,$v,$v,$v"; done
    }

    rows 10 -2.5 >mnt/d/load/1.csv
    restart_dictfs
    rows 9 >mnt/d/load/2.csv
    cp mnt/d/export/snapshot.dict mnt/copy.dict
    rows 0.1 >mnt/copy/load/3.csv
    holds mnt/d/keys/a $'16.5\t-2.5\t10\t5.5\t9\t10,-2.5,9\t10\t9\t3'
    holds mnt/copy/keys/a $'16.6\t-2.5\t10\t4.15\t4.55\t10,-2.5,9,0.1\t10\t0.1\t4'
}

@test "count on one column counts its lines" {
    echo 'count hits' >mnt/d/schema
    printf '%s\n' /a /b /a >urls.txt
    cp urls.txt mnt/d/load/
    cp urls.txt mnt/d/load/
    holds mnt/d/keys/%2Fa 4
    same "$(tr -d ' ' <mnt/d/json/%2Fb)" '{"key":"/b","hits":2}'
}

@test "count on a set is its only value" {
    printf 'columns k v\nvalues\ncount n\n' >mnt/d/schema
    printf 'a,x\na,y\n' >mnt/d/load/a.csv
    holds mnt/d/keys/a 2
}

@test "a sum that overflows fails its load and changes nothing" {
    printf 'columns k v\ntype v int64\nmerge v sum\n' >mnt/d/schema
    printf 'a,9223372036854775807\na,5\na,-5\n' >mnt/d/load/a.csv
    printf 'b,1\na,1\n' >more.csv
    fails_with 'Bad message' cp more.csv mnt/d/load/
    logged mnt/d 'key "a", column "v".*overflows'
    holds mnt/d/keys/a 9223372036854775807
    [[ ! -e mnt/d/keys/b ]]
}

@test "a word in an untyped sum is a bad row" {
    printf 'columns k v\nmerge v sum\n' >mnt/d/schema
    printf 'a,1\na,n/a\n' >a.csv
    fails_with 'Bad message' cp a.csv mnt/d/load/
    logged mnt/d 'line 2.*"n/a" is not a number'
}

@test "sums and lists that spill agree with awk" {
    printf 'columns k v order\nmerge v sum\nmerge order list\n' >mnt/d/schema
    awk 'BEGIN { srand(1); for (i = 0; i < 800000; i++)
        printf "url%d\t%d\t%d\n", rand() * 200000, rand() * 2000 - 1000, i }' >rows.tsv
    cp rows.tsv mnt/d/load/
    (($(stat_of mnt/d last_load_spilled_bytes) > 0))
    awk '{ sum[$1] += $2; list[$1] = list[$1] "," $3 }
        END { for (k in sum) printf "%s\t%d\t%s\n", k, sum[k], substr(list[k], 2) }' rows.tsv |
        sort >expected
    sort mnt/d/export/rows.tsv | cmp - expected
}
