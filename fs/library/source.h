/* The inside of a `dictfs`: where views come from. dictctl uses it too. */
#pragma once

#include "fs/library/dictfs.h"
#include "fs/library/view.h"

struct dictfs {
    struct view *_Atomic view; /* the latest, or NULL after a failure */
    char *folder;              /* absolute; NULL if the view never changes */
    bool has_own_name;         /* the folder is named as the dictionary is, unlike a bind mount */
};

int source_open(const char *path, struct dictfs **result, struct error *error);
DEFINE_CLEANUP(struct dictfs *, dictfs_close)

/* The slow path of source_update. */
int source_refresh(struct dictfs *source, struct view **view, struct error *error);

/* Makes the reference `*view`, which may be NULL, one to the current view; or NULL, on failure. */
static inline int source_update(struct dictfs *source, struct view **view, struct error *error)
{
    if (LIKELY(*view && *view == atomic_load_explicit(&source->view, memory_order_relaxed) &&
               (!source->folder || view_is_current(*view))))
        return 0;
    return source_refresh(source, view, error);
}

/* Keeps a failure's message for dictfs_error, and returns its code. */
__attribute__((cold)) int library_fail(int code, const struct error *error);

static inline int library_result(int r, const struct error *error)
{
    return LIKELY(r >= 0) ? r : library_fail(r, error);
}
