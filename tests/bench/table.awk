# Lays results out for a terminal, or with -v markdown=1 for the manual.

BEGIN { FS = "\t" }

$1 == "case" { next }

/^# / {
    printf "\n%s\n", substr($0, 3)
    next
}

/^## / {
    printf markdown ? "\n### %s\n\n" : "\n%s\n", substr($0, 4)
    if (markdown)
        print "| work | subject | figure | target |\n|---|---|--:|---|"
    next
}

{
    first = $2 != work
    work = $2
    target = $6 == $7 ? $7 : $6 ": " (markdown && $7 != "met" ? "**" $7 "**" : $7)
    if (markdown) {
        sub(/<=/, "≤", target)
        sub(/>=/, "≥", target)
        printf "| %s | %s | %s %s | %s |\n", first ? work : "", $3, $4, $5, target
    } else {
        if (first)
            print "  " work
        printf "    %-64s %8s %-11s %s\n", $3, $4, $5, target
    }
}

END {
    if (markdown)
        print ""
}
