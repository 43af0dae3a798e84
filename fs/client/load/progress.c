#include "fs/client/load/progress.h"

#include <errno.h>
#include <stdio.h>

#define BAR_WIDTH 30
#define REDRAW_AFTER (SECOND / 10)

void progress_advance(struct progress *progress, size_t bytes)
{
    uint64_t now = clock_now();

    progress->done += bytes;
    if (!progress->shown || now - progress->drawn_at < REDRAW_AFTER)
        return;
    progress->drawn_at = now;
    fputc('\r', stderr);
    if (progress->total) {
        int percent = (int)(100 * MIN(progress->done, progress->total) / progress->total);
        char bar[BAR_WIDTH + 1] = {0};

        memset(bar, '#', (size_t)percent * BAR_WIDTH / 100);
        fprintf(stderr, "[%-*s] %3d%% ", BAR_WIDTH, bar, percent);
    }
    fprintf(stderr, "%.1f MiB", (double)progress->done / MIB);
}

void progress_erase(const struct progress *progress)
{
    int saved = errno;

    if (progress->shown)
        fputs("\r\033[K", stderr);
    errno = saved;
}
