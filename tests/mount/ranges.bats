#!/usr/bin/env bats
# Lookups by number, date and address.

load helpers

setup() {
    setup_work
    mount_dictfs store
    mkdir mnt/d
}

load_networks() {
    printf 'columns network name\ntype network cidr\n' >mnt/d/schema
    printf '%s\n' 0.0.0.0/0,anywhere 8.0.0.0/8,wide 8.8.8.8/32,host 2001:db8::/32,six >mnt/d/load/a.csv
}

@test "an empty bound is open" {
    printf 'columns from to rate\nrange from to\ntype from uint32\n' >mnt/d/schema
    printf '%s\n' ,99,free 1000,10000,low 10001,,high >mnt/d/load/a.csv
    holds mnt/d/keys/0 free
    holds mnt/d/keys/10000 low
    holds mnt/d/keys/16000 high
    [[ ! -e mnt/d/keys/100 ]]
}

@test "a range that ends before it starts is a bad row" {
    printf 'columns from to v\nrange from to\ntype from int8\n' >mnt/d/schema
    printf '%s\n' 1,2,a 5,-5,b >a.csv
    fails_with 'Bad message' cp a.csv mnt/d/load/
    logged mnt/d 'line 2.*"5 to -5" ends before it starts'
}

@test "Saturday finds Friday's rate" {
    printf 'key currency\nrange date\ntype date date\n' >mnt/d/schema
    printf '%s\n' date,currency,rate 2024-05-03,EUR,1.07 2024-05-06,EUR,1.08 2024-05-04,GBP,1.25 >mnt/d/load/a.csv
    holds mnt/d/keys/EUR/2024-05-04 1.07
    holds mnt/d/keys/EUR/2024-05-05T23:59:59 1.07
    holds mnt/d/keys/EUR/2030-01-01 1.08
    [[ ! -e mnt/d/keys/GBP/2024-05-03 && ! -e mnt/d/keys/USD/2024-05-04 ]]
}

@test "a range of times is looked up by date" {
    printf 'columns from to who\nrange from to\ntype from datetime\n' >mnt/d/schema
    echo '2024-05-01 22:00+02:00,2024-05-02 06:00+02:00,night' >mnt/d/load/a.csv
    holds mnt/d/keys/2024-05-02 night
    [[ ! -e mnt/d/keys/2024-05-01 ]]
}

@test "the longest prefix wins, in IPv4 and IPv6" {
    load_networks
    holds mnt/d/keys/::ffff:8.8.8.8 host
    holds mnt/d/keys/8.8.8.9 wide
    holds mnt/d/keys/9.9.9.9 anywhere
    holds mnt/d/keys/2001:db8::1 six
    [[ ! -e mnt/d/keys/2001:db9::1 ]]
}

@test "a dash in place of an address is a miss" {
    load_networks
    printf '%s\n' - 8.1.1.1 >mnt/d/query/q
    holds mnt/d/query/q $'-\t\n8.1.1.1\twide'
}

@test "a delete uncovers what was shadowed, also after a restart and in a snapshot" {
    load_networks
    echo 8.8.8.8/32 >mnt/d/delete/a.txt
    holds mnt/d/keys/8.8.8.8 wide
    restart_dictfs
    holds mnt/d/keys/8.8.8.8 wide
    cp mnt/d/export/snapshot.dict mnt/copy.dict
    holds mnt/copy/keys/8.8.8.8 wide
    same "$(sort mnt/copy/export/rows.tsv)" $'0.0.0.0/0\tanywhere\n2001:db8::/32\tsix\n8.0.0.0/8\twide'
}

@test "a network beside another key column is the last path component" {
    printf 'columns network site zone\nkey network site\ntype network cidr\n' >mnt/d/schema
    printf '%s\n' 10.0.0.0/8,paris,office 10.0.0.0/8,oslo,lab >mnt/d/load/a.csv
    holds mnt/d/keys/oslo/10.1.2.3 lab
    [[ ! -e mnt/d/keys/rome/10.1.2.3 ]]
}

@test "a million addresses agree with a binary search of the geoip file" {
    local geoip=${GEOIP_DIR:?./dev test unpacks tor-geoipdb and sets this}/geoip

    printf 'columns from to country\nrange from to\ntype from ip\ncomment #\n' >mnt/d/schema
    cp "$geoip" mnt/d/load/
    holds mnt/d/keys/8.8.8.8 US
    awk -F, '!/^#/ { n++; from[n] = $1 + 0; to[n] = $2 + 0; country[n] = $3 }
        END {
            srand(1)
            for (i = 0; i < 1000000; i++) {
                a = int(rand() * 65536); b = int(rand() * 65536); address = a * 65536 + b
                low = 1; high = n
                while (low < high) {
                    middle = int((low + high + 1) / 2)
                    if (from[middle] <= address) low = middle; else high = middle - 1
                }
                printf "%d.%d.%d.%d\t%s\n", a / 256, a % 256, b / 256, b % 256,
                    from[low] <= address && address <= to[low] ? country[low] : ""
            }
        }' "$geoip" >expected
    cut -f1 expected >mnt/d/query/q
    cmp mnt/d/query/q expected
}
