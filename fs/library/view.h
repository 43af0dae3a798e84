/* A view is a version in this process's memory. It is immutable and counted by reference. */
#pragma once

#include "dict/version/version.h"
#include "fs/share/protocol.h"

struct known_image {
    uint64_t serial;
    struct image *image;
};

struct view {
    _Atomic unsigned references;
    struct version *version;

    /* The rest is zero for a snapshot. */
    struct image *page;
    struct share_header header;
    enum share_place place;      /* that of the last socket that could be reached */
    struct known_image images[]; /* header.image_count of them, for the next view to reuse */
};

/* An empty one, or NULL. */
struct view *view_new(size_t image_count);
struct view *view_ref(struct view *view);
void view_unref(struct view *view);
DEFINE_CLEANUP(struct view *, view_unref)

static inline const struct share_page *view_page(const struct view *view)
{
    return (const struct share_page *)view->page->data;
}

/* Whether a view from a daemon is what it would give now. */
static inline bool view_is_current(const struct view *view)
{
    const struct share_page *page = view_page(view);

    return page->generations[view->header.slot] == view->header.generation &&
           share_page_is_live(page);
}

/* Gets the current version of the dictionary at `folder`, reusing what it can of any `old`. */
int view_fetch(const char *folder, const struct view *old, struct view **result,
               struct error *error);

int view_of_snapshot(const char *path, struct view **result, struct error *error);
