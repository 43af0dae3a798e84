#include "fs/library/view.h"

struct view *view_new(size_t image_count)
{
    struct view *view = calloc(1, sizeof(*view) + image_count * sizeof(*view->images));

    if (view)
        view->references = 1;
    return view;
}

struct view *view_ref(struct view *view)
{
    view->references++;
    return view;
}

void view_unref(struct view *view)
{
    if (!view || --view->references > 0)
        return;
    version_unref(view->version);
    for (size_t i = 0; i < view->header.image_count; i++)
        image_unref(view->images[i].image);
    image_unref(view->page);
    free(view);
}
