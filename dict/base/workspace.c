#include "dict/base/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

#include "dict/base/spill.h"

#define HUGE_PAGE (2 * MIB)

static int map_spill(struct workspace *workspace, const char *directory, struct error *error)
{
    CLEANUP(spill_close) struct spill spill = SPILL(directory);
    int r = spill_append(&spill, SPAN(""), error);

    if (r < 0)
        return r;

    /* With its blocks in hand, a full disk is an error now and not a fault later. */
    r = posix_fallocate(spill.fd, 0, (off_t)workspace->size);
    if (r != 0)
        return error_set(error, -r, "cannot grow a spill file in %s: %s", directory, strerror(r));

    void *data = mmap(NULL, workspace->size, PROT_READ | PROT_WRITE, MAP_SHARED, spill.fd, 0);

    if (data == MAP_FAILED)
        return error_memory(error);
    workspace->data = data;
    workspace->spilled = true;
    return 0;
}

/* Large ones are written all over, and would otherwise spend much of their time in page faults. */
static void ask_for_huge_pages(const struct workspace *workspace)
{
    size_t skipped = -(uintptr_t)workspace->data % HUGE_PAGE;

    if (workspace->size >= 2 * HUGE_PAGE)
        madvise((char *)workspace->data + skipped,
                (workspace->size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

int workspace_open(struct workspace *workspace, size_t size, struct grant *grant,
                   const char *spill_directory, struct error *error)
{
    *workspace = (struct workspace){.size = MAX(size, 1), .grant = grant};
    if (!grant_borrow(grant, workspace->size))
        return map_spill(workspace, spill_directory, error);
    workspace->data = calloc(1, workspace->size);
    if (workspace->data) {
        ask_for_huge_pages(workspace);
        return 0;
    }
    grant_repay(grant, workspace->size);
    return error_memory(error);
}

void workspace_close(struct workspace *workspace)
{
    if (workspace->spilled) {
        munmap(workspace->data, workspace->size);
    } else if (workspace->data) {
        free(workspace->data);
        grant_repay(workspace->grant, workspace->size);
    }
    *workspace = (struct workspace){0};
}
