# Turns the notes of measure.bash into results: medians, ratios, verdicts and compared answers.
# A `case NAME TITLE` note starts each case.

BEGIN {
    FS = OFS = "\t"
    print "case", "work", "subject", "value", "unit", "target", "verdict"
}

function median(values,    sorted, count) {
    count = asort(values, sorted)
    return (sorted[int((count + 1) / 2)] + sorted[int(count / 2) + 1]) / 2
}

function shown(value) {
    return sprintf(value >= 1000 || value == int(value) ? "%.0f" : "%#.3g", value)
}

function verdict(value, relation, bound) {
    return (relation == "<=" ? value <= bound : value >= bound) ? "met" : "missed"
}

function result(work, subject, value, unit, target, outcome) {
    sub(/\.$/, "", value)
    print name, work, subject, value, unit, target, outcome
}

# dictfs comes first.
function print_figures(work,    i, count, subject, value, goal) {
    count = subject_count[work]
    for (i = 0; i < 2 * count; i++) {
        subject = subjects[work, 1 + i % count]
        if ((subject ~ /^dictfs/) != (i < count))
            continue
        value = medians[work, subject] = median(figures[work, subject])
        if (split(targets[work, subject], goal, " "))
            result(work, subject, shown(value), units[work], targets[work, subject],
                   verdict(value, goal[1], goal[2]))
        else
            result(work, subject, shown(value), units[work])
    }
}

# Of the figures that `subject` took in turns with `other`, or else of all that it has.
function median_beside(work, subject, other,    line, theirs, shared) {
    for (line in figures[work, other])
        if (turns[line] != "")
            theirs[turns[line]]
    for (line in figures[work, subject])
        if (turns[line] in theirs)
            shared[line] = figures[work, subject][line]
    return isarray(shared) && length(shared) ? median(shared) : medians[work, subject]
}

# The ratio that counts is the least favourable of those to each rival.
function print_ratio(work, subject, relation, bound, rival,    i, other, ratio, value) {
    for (i = 1; i <= subject_count[work]; i++) {
        other = subjects[work, i]
        if (index(other, rival) != 1 || !medians[work, other] || !((work, subject) in medians))
            continue
        ratio = median_beside(work, subject, other) / medians[work, other]
        if (value == "" || verdict(value, relation, ratio) == "met")
            value = ratio
    }
    if (value == "")
        result(work, subject " / " rival, "", "", relation " " bound, "no figure")
    else
        result(work, subject " / " rival, shown(value), "times", relation " " bound,
               verdict(value, relation, bound + 0))
}

function print_answers(work,    text, subject, all, who) {
    for (text in answers[work])
        for (subject in answers[work][text]) {
            all[subject]
            who = who (who ? "; " : "") subject " gave " text
        }
    if (length(answers[work]) > 1)
        result(work, who, length(answers[work]), "answers", "equal", "WRONG")
    else if (length(all) > 1)
        result(work, "answers compared", length(all), "sources", "equal", "equal")
}

function finish_case(    i, j, work, part) {
    for (i = 1; i <= work_count; i++) {
        work = works[i]
        print_figures(work)
        for (j = 1; j <= ratio_count[work]; j++) {
            split(ratios[work, j], part)
            print_ratio(work, part[3], part[4], part[5], part[6])
        }
        if (work in answers)
            print_answers(work)
    }
    work_count = 0
    delete seen; delete figures; delete subject_count; delete targets; delete ratio_count
    delete answers; delete medians
}

$1 == "case" {
    finish_case()
    name = $2
    print "## " $3
    next
}

$1 == "method" {
    print "#: " $2
    next
}

!seen[$2]++ { works[++work_count] = $2 }

$1 == "figure" {
    if (!seen[$2, $3]++)
        subjects[$2, ++subject_count[$2]] = $3
    figures[$2, $3][NR] = $4 + 0
    units[$2] = $5
    turns[NR] = $6
}

$1 == "target" { targets[$2, $3] = $4 " " $5 }
$1 == "ratio" { ratios[$2, ++ratio_count[$2]] = $0 }
$1 == "answer" { answers[$2][$4][$3] }

END { finish_case() }
