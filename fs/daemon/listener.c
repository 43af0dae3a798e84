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

/* Takes a reference that after_change gives back. An announcement cannot fail, so this insists. */
static void before_change(void *context, const struct catalog_event *event)
{
    struct mounted_dictionary *mounted;

    if (event->kind == EVENT_COMPACTED)
        return;
    while (!(mounted = mounted_of(context, event->dictionary)))
        usleep(10000);
    if (outdates_rows(event))
        name_cache_begin_change(&mounted->names);
}

static void after_change(void *context, const struct catalog_event *event)
{
    struct mount *mount = context;

    /* After a compaction too, so that readers let go of the old runs. */
    beacon_signal(&mount->beacon, event->dictionary);
    if (event->kind == EVENT_COMPACTED)
        return;

    CLEANUP(mounted_unrefp)
    struct mounted_dictionary *mounted = mounted_of(mount, event->dictionary);

    mounted_unref(mounted);
    if (event->kind == EVENT_ROW)
        name_cache_pause(&mounted->names);
    if (outdates_rows(event))
        name_cache_end_change(&mounted->names);
    if (event->kind == EVENT_DROPPED && !dictionary_is_listed(event->dictionary))
        upload_table_drop_dictionary(mount->uploads, mounted);
    if (event->kind == EVENT_ACCESS || event->kind == EVENT_DROPPED)
        dictionary_folder_expire(mounted);
}

struct catalog_listener listener_for(struct mount *mount)
{
    return (struct catalog_listener){before_change, after_change, mount};
}
