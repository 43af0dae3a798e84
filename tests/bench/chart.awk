# Draws results as SVG: a panel for each work that several products did, and in it a bar for each
# product's best figure. A product is the first word of a subject.

BEGIN {
    FS = "\t"
    PANEL = 450; LABEL = 90; BAR = 270; LINE = 20; MARGIN = 20
}

/^#/ || $1 ~ /^(case|ancestry|tables|stores)$/ || $5 ~ /^(|times|sources|answers)$/ { next }

{
    product = $3
    sub(/[ ,].*/, "", product)
    if (!($2 in units))
        works[++work_count] = $2
    units[$2] = $5
    if (!(($2, product) in best))
        products[$2, ++product_count[$2]] = product
    else if (higher_wins($2) ? $4 < best[$2, product] : $4 > best[$2, product])
        next
    best[$2, product] = $4
}

function higher_wins(work) {
    return units[work] ~ /\/s$/
}

function text(x, y, words, attributes) {
    body = body sprintf("<text x=\"%d\" y=\"%d\"%s>%s</text>\n", x, y, attributes, words)
}

# Returns where the next panel starts.
function panel(work, x, y,    i, product, most, width) {
    text(x, y, work, " font-weight=\"bold\"")
    y += LINE - 4
    text(x, y, units[work] "; " (higher_wins(work) ? "more" : "less") " is better", " fill=\"#666\"")
    for (i = 1; i <= product_count[work]; i++)
        if (best[work, products[work, i]] > most + 0)
            most = best[work, products[work, i]]
    for (i = 1; i <= product_count[work]; i++) {
        product = products[work, i]
        width = 1 + BAR * best[work, product] / most
        y += LINE
        text(x, y, product)
        body = body sprintf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"14\" fill=\"%s\"/>\n",
                            x + LABEL, y - 12, width, product == "dictfs" ? "#1769aa" : "#b0b7bf")
        text(x + LABEL + width + 6, y, best[work, product])
    }
    return y + 2 * LINE
}

END {
    top[0] = top[1] = MARGIN + LINE
    for (i = 1; i <= work_count; i++)
        if (product_count[works[i]] > 1) {
            side = top[1] < top[0]
            top[side] = panel(works[i], MARGIN + side * PANEL, top[side])
        }
    bottom = top[top[1] > top[0]]
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\"", 2 * PANEL + MARGIN,
           bottom
    print " font-family=\"sans-serif\" font-size=\"13\">"
    printf "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n%s</svg>\n", body
}
