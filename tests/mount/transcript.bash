#!/bin/bash
# usage: transcript.bash PAGE
#
# Runs the ```console blocks of a Markdown page, in one shell in the current folder, and stops at
# the first command that does not print what the page shows. In a block:
#
#   $ command
#   > more of the command
#   its output and errors, in which ... stands for any text
#
# A command may fail only if the page shows it saying something. The names here are long because
# the page's commands share this shell.

transcript_count=0
transcript_command=
transcript_expected=
transcript_said=$(mktemp)
trap 'rm -f "$transcript_said"' EXIT

transcript_matches() {
    local pattern
    # shellcheck disable=SC2001 # a replacement cannot use its match before bash 5.2
    pattern=$(sed 's/[][\\*?()|]/\\&/g' <<<"$transcript_expected")
    # shellcheck disable=SC2053 # it is meant as a pattern
    [[ $(<"$transcript_said") == ${pattern//.../*} ]]
}

transcript_run() {
    [[ -n $transcript_command ]] || return 0
    if ! { eval "$transcript_command" </dev/null >"$transcript_said" 2>&1 ||
        [[ -n $transcript_expected ]]; } || ! transcript_matches; then
        printf '$ %s\n--- the page shows\n%s--- but it failed or printed\n%s\n' \
            "$transcript_command" "$transcript_expected" "$(<"$transcript_said")"
        exit 1
    fi
    transcript_count=$((transcript_count + 1))
    transcript_command=
    transcript_expected=
}

# shellcheck disable=SC2016 # the backquotes are Markdown's
while IFS= read -r transcript_line; do
    if [[ $transcript_line == '```'* ]]; then
        transcript_run
    elif [[ $transcript_line == '$ '* ]]; then
        transcript_run
        transcript_command=${transcript_line:2}
    elif [[ -z $transcript_expected && "$transcript_line " == '> '* ]]; then
        transcript_command+=$'\n'${transcript_line:2}
    else
        transcript_expected+=$transcript_line$'\n'
    fi
done < <(sed -n '/^```console$/,/^```$/p' "$1")

if ((transcript_count == 0)); then
    echo "$1 has no commands"
    exit 1
fi
