# Reads the figures of docs/benchmark.md back into results, so that some cases can be published anew
# and the others kept. Prints the section that is given with -v title=TITLE.

BEGIN { FS = " *[|] *"; OFS = "\t" }

/^### |^<!-- end of figures/ { wanted = substr($0, 5) == title }
!wanted || /^$|^\| work \||^\|-/ { next }

/^### / { print "## " title }
/^[^#|]/ { print "#: " $0 }

/^\|/ {
    work = $2 ? $2 : work
    gsub(/\*/, "", $5)
    sub(/≤/, "<=", $5)
    sub(/≥/, ">=", $5)
    parts = split($5, target, ": ")
    match($4, /^(\S*) ?(.*)$/, figure)
    print name, work, $3, figure[1], figure[2], target[1], target[parts]
}
