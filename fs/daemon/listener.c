#include "fs/daemon/listener.h"

#include "fs/tree/dictionary.h"
#include "fs/upload/table.h"

/*
 * The names in a dropped dictionary stay cached. Withdrawing them would send a reader who is half
 * way down the old path to a folder that the kernel has marked dead, and so to a false miss. This
 * way it meets ESTALE, and starts over.
 */
static bool outdates_rows(const struct catalog_event *event)
{
    return event->kind == EVENT_ROW || event->kind == EVENT_ROWS || event->kind == EVENT_ACCESS;
}

static void before_change(void *context, const struct catalog_event *event)
{
    struct mount *mount = context;

    if (outdates_rows(event))
        mounted_begin_change(mount, event->dictionary, event->kind == EVENT_ROW);
}

static void after_change(void *context, const struct catalog_event *event)
{
    struct mount *mount = context;

    if (outdates_rows(event))
        mounted_end_change(mount, event->dictionary);
    if (event->kind != EVENT_ACCESS && event->kind != EVENT_DROPPED)
        return;

    CLEANUP(mounted_unrefp)
    struct mounted_dictionary *mounted = mounted_of(mount, event->dictionary);

    if (!mounted)
        return;
    if (event->kind == EVENT_DROPPED && !dictionary_is_listed(event->dictionary))
        upload_table_drop_dictionary(mount->uploads, mounted);
    dictionary_folder_expire(mounted);
}

struct catalog_listener listener_for(struct mount *mount)
{
    return (struct catalog_listener){before_change, after_change, mount};
}
