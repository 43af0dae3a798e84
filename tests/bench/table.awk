# Lays results out for a terminal, or with -v markdown=1 for the manual.

BEGIN { FS = "\t" }

$1 == "case" { next }

/^#: / {
    if (markdown)
        printf "%s\n\n| work | subject | figure | target |\n|---|---|--:|---|\n", substr($0, 4)
    next
}

/^## / {
    printf markdown ? "\n### %s\n\n" : "\n%s\n", substr($0, 4)
    work = ""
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
        printf "    %-68s %8s %-11s %s\n", $3, $4, $5, target
    }
}

END {
    if (markdown)
        print ""
}
