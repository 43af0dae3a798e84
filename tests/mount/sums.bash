# Hosts that add to one dictionary of sums at once, and the account of what each was told. Every load
# adds 1 to each of 40 shared keys and to a key of its own. Some also have enough rows for a large run.

make_sums() {
    mkdir "$1/sums"
    printf 'columns key n\nmerge n sum\n' >"$1/sums/schema"
    seq -f $'shared%g\t1' 40 >shared.tsv
    cut -f 1 shared.tsv >shared.keys
    head -c 100000 /dev/urandom | base64 -w 40 | sed 's/$/\t1/' >ballast.tsv
    touch acknowledged
    WORKERS=()
}

add_until_stopped() {
    local i

    for ((i = 0; ; i++)); do
        [[ ! -e stop ]] || return 0
        { cat shared.tsv && printf 'load-%s-%d\t1\n' "$1" $i; } >"$1.tsv"
        ((i % 4 != 1)) || cat ballast.tsv >>"$1.tsv"
        if timeout 120 cp "$1.tsv" "$1/sums/load/" 2>>"$1.errors"; then
            echo "load-$1-$i" >>acknowledged
        else
            (($? != 124)) || echo "a load on $1 hung" >>violations
            sleep 0.05
        fi
    done
}

# One answer must have one count for all the shared keys, and no lower one than before.
follow_until_stopped() {
    local counts seen=0

    until [[ -e stop ]]; do
        sleep 0.02
        timeout 120 dictctl join "$1/sums" <shared.keys >"$1.answer" 2>>"$1.errors" || {
            (($? != 124)) || echo "a lookup on $1 hung" >>violations
            continue
        }
        counts=$(cut -f 2 "$1.answer" | sort -u)
        [[ $counts == *$'\n'* || ${counts:-0} -lt $seen ]] && echo "$1 went from $seen to $counts" >>violations
        [[ $counts == *$'\n'* ]] || seen=${counts:-0}
        echo "$seen" >>"$1.seen"
    done
}

# start_workers FUNCTION HOST...
start_workers() {
    local name

    for name in "${@:2}"; do
        "$1" "$name" 3>&- &
        WORKERS+=($!)
    done
}

loads_of() {
    grep -c "^load-$1-" acknowledged || true
}

has_loaded() {
    (($(loads_of "$1") >= $2))
}

# await_loads COUNT HOST...: until each has had so many more acknowledged.
await_loads() {
    local name goals=() i=0

    for name in "${@:2}"; do
        goals+=($(($(loads_of "$name") + $1)))
    done
    for name in "${@:2}"; do
        DEADLINE=150 eventually slowly has_loaded "$name" "${goals[i++]}" || return
    done
}

slowly() {
    "$@" || ! sleep 0.1
}

stop_workers() {
    touch "$WORK/stop"
    ((${#WORKERS[@]} == 0)) || wait "${WORKERS[@]}"
    WORKERS=()
}

# audit FOLLOWER: on a new host, every acknowledged load counts once, and any other at most once.
audit() {
    host auditor ro
    grep '^load-' auditor/sums/export/rows.tsv >counted
    same "$(cut -f 2 counted | sort -u)" 1
    same "$(cut -f 1 counted | sort | comm -13 - <(sort acknowledged))" ""
    same "$(dictctl join auditor/sums <shared.keys | cut -f 2 | sort -u)" "$(wc -l <counted)"
    same "$(cat violations 2>/dev/null)" ""
    (($(sort -u "$1.seen" | wc -l) > 3))
    eventually agree sums auditor "$1"
    check_store
    echo "$(wc -l <acknowledged) loads were acknowledged, and $(wc -l <counted) counted"
}
