# What cases use to make inputs, take times and write notes. A note is about a *work*, such as
# "load 1e8 rows", and a *subject* that did it. judge.awk turns notes into results.

die() {
    echo "bench: $*" >&2
    exit 1
}

note() {
    local IFS=$'\t'

    echo "$*" >>"$NOTES"
}

# figure WORK SUBJECT EXPRESSION UNIT. Of repeated figures the median counts.
figure() {
    local value

    value=$(gawk "BEGIN { printf \"%f\", $3 }")
    note figure "$1" "$2" "$value" "$4" "${TURN-}"
}

# rate WORK SUBJECT COUNT UNIT: a figure in millions a second, for what was last `timed`.
rate() {
    figure "$1" "$2" "$3 / 1e6 / $ELAPSED" "M $4/s"
}

# target WORK SUBJECT '<='|'>=' BOUND
target() {
    note target "$@"
}

# target_ratio WORK SUBJECT '<='|'>=' BOUND RIVAL: against the best subject that starts with RIVAL.
target_ratio() {
    note ratio "$@"
}

# answer WORK SUBJECT TEXT: all subjects of a work must give the same.
answer() {
    note answer "$@"
}

# answer_lines WORK SUBJECT <FILE
answer_lines() {
    answer "$1" "$2" "$(digest)"
}

repeat() {
    local round

    for ((round = 0; round < REPEATS; round++)); do
        "$@"
    done
}

# timed COMMAND...: sets ELAPSED, in seconds.
timed() {
    local started=${EPOCHREALTIME/./}

    "$@"
    ELAPSED=$((${EPOCHREALTIME/./} - started))e-6
}

# field NAME FILE [COLUMN]: from every line of a tool's output that starts with NAME.
field() {
    gawk -v name="$1" -v at="${3:-2}" '$1 == name { print $at; found = 1 } END { exit !found }' "$2"
}

# tool_figure WORK SUBJECT NAME UNIT: a figure for each NAME line in the file `printed`.
tool_figure() {
    local value values

    values=$(field "$3" printed)
    for value in $values; do
        figure "$1" "$2" "$value" "$4"
    done
}

# 20000000 as 2e7.
brief() {
    (($1 >= 100000)) || { echo "$1" && return; }
    printf %.3g "$1" | sed -E 's/e\+0*/e/'
}

# kept NAME COMMAND...: the path of what the command prints, which is kept from run to run. Nobody
# is timed reading it from the disk, or while it is written there.
kept() {
    local path=$INPUTS/$1.tsv

    if [[ ! -e $path ]]; then
        "${@:2}" >"$path.partial" || return
        sync "$path.partial"
        mv "$path.partial" "$path"
    fi
    cat "$path" >/dev/null
    echo "$path"
}

# input ARGUMENT...: the path of what `generate` makes of them.
input() {
    kept "$(tr ' ' - <<<"$*")" generate "$@"
}

# A server is a program that stays, and answers lines. It ends with its input.
declare -A server_input server_output server_pid

# server_start NAME COMMAND...
server_start() {
    local to from

    rm -f "$1.in" "$1.out"
    mkfifo "$1.in" "$1.out"
    "${@:2}" <"$1.in" >"$1.out" &
    server_pid[$1]=$!
    exec {to}>"$1.in" {from}<"$1.out"
    server_input[$1]=$to server_output[$1]=$from
}

# server_ask NAME COUNT [LINE]: prints that many lines of its answer, or fails with its status.
server_ask() {
    local i line

    (($# < 3)) || echo "$3" >&"${server_input[$1]}"
    for ((i = 0; i < $2; i++)); do
        read -r line <&"${server_output[$1]}" || { wait "${server_pid[$1]}" && false; } || return
        echo "$line"
    done
}

server_stop() {
    local to=${server_input[$1]} from=${server_output[$1]}

    exec {to}>&- {from}<&-
    wait "${server_pid[$1]}"
}

installed() {
    command -v "$1" >/dev/null || ! echo "bench: $1 is not installed, so it is left out" >&2
}

# peer FUNCTION ARGUMENT...: passing the time limit costs a peer its figures, but fails no case.
peer() {
    local status

    set +e
    (
        set -e
        "$@"
    )
    status=$?
    set -e
    ((status == 124)) || return $status
    echo "bench: '$*' passed the time limit of $TIME_LIMIT s" >&2
}

limited() {
    timeout --foreground "$TIME_LIMIT" "$@"
}
