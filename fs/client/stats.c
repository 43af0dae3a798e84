#include "fs/client/stats.h"

#include <stdio.h>

uint64_t stats_figure(const struct buffer *stats, const char *name)
{
    size_t size = strlen(name);

    for (const char *at = stats->data; (at = strstr(at, name)); at += size)
        if ((at == stats->data || at[-1] == '\n') && at[size] == ' ')
            return strtoull(at + size, NULL, 10);
    return 0;
}

struct word size_word(uint64_t bytes)
{
    const char *unit = "BKMGTPE";
    double size = (double)bytes;
    struct word word;

    for (; size >= KIB; unit++)
        size /= KIB;
    snprintf(word.text, sizeof(word.text), "%.*f%c", *unit != 'B', size, *unit);
    return word;
}

struct word time_word(time_t seconds)
{
    struct word word = {"never"};
    struct tm local;

    if (seconds && localtime_r(&seconds, &local))
        strftime(word.text, sizeof(word.text), "%F %T", &local);
    return word;
}
