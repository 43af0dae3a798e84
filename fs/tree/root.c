/*
 * The root holds the dictionaries. A data file written here loads into a draft, which takes its
 * name only when the load commits: so a load that fails leaves nothing behind.
 */
#include <fcntl.h>
#include <stdio.h>

#include "fs/fuse/listing.h"
#include "fs/tree/dictionary.h"
#include "fs/tree/loads.h"
#include "fs/tree/uploads.h"
#include "loader/load/load.h"

static const struct fixed_entry fixed_entries[] = {
    {"stats", .kind = &mount_stats_kind},
    {"metrics", .kind = &metrics_kind},
    {"log", .kind = &log_kind},
    {0},
};

static int refuse(const struct request *request, int code, const char *name,
                  const struct error *error)
{
    return request_refuse(request, request->mount->nodes.root, code, "%s: %s", name,
                          error->message);
}

/* The name of the dictionary that a file makes, if that is free. */
static int name_after(const struct request *request, const char *file_name, char name[NAME_MAX + 1])
{
    const struct node *root = request->mount->nodes.root;
    int r = loads_check_shorthand(request, root, file_name);

    if (r < 0)
        return r;
    snprintf(name, NAME_MAX + 1, "%.*s",
             (int)(is_staged(file_name) ? NAME_MAX : file_name_stem(file_name)), file_name);
    if (fixed_entries_find(fixed_entries, name))
        return request_refuse(request, root, -EEXIST, "%s: no dictionary can be named %s",
                              file_name, name);

    CLEANUP(mounted_unrefp) struct mounted_dictionary *holder = NULL;

    if (mounted_find(request->mount, name, &holder) < 0)
        return 0;
    log_event((struct log_source){request->mount, holder, request->user, true},
              "%s: the dictionary exists. Copy the file to %s/load/ to add its rows, or to "
              "%s/replace/ to keep only those",
              file_name, name, name);
    return -EEXIST;
}

/* A dictionary is as private as the file that made it, but always its owner's to change. */
static mode_t mode_after(mode_t of_file)
{
    mode_t mode = of_file & DEFFILEMODE;

    return S_IRWXU | mode | (mode & (S_IRGRP | S_IROTH)) >> 2;
}

static int shorthand_open_writer(struct request *request, struct node *node, int flags, mode_t mode,
                                 struct handle **result)
{
    CLEANUP(dictionary_unrefp) struct dictionary *draft = NULL;
    struct access access = {request->user, request->group, mode_after(mode & ~request->umask)};
    char name[NAME_MAX + 1];
    struct error error;
    int r = name_after(request, node->name, name);

    if (r < 0)
        return r;

    /* Writing over a file keeps its mode. */
    if (!(flags & O_CREAT)) {
        CLEANUP(upload_unrefp)
        struct upload *earlier = upload_find(request, node->parent, node->name);

        if (earlier)
            access.mode = dictionary_facts(earlier->source.mounted->dictionary).access.mode;
    }
    r = catalog_draft(request->mount->catalog, name, access, &draft, &error);
    if (r < 0)
        return refuse(request, r, node->name, &error);

    CLEANUP(mounted_unrefp) struct mounted_dictionary *mounted = mounted_of(request->mount, draft);

    struct upload_plan plan = loads_plan(request, node, CHANGE_ADD, flags);

    /* Of two files that make one dictionary, the second could only fail at its close. */
    plan.mounted = mounted;
    if (!is_staged(node->name)) {
        plan.subject = nodes_inode(&request->mount->nodes, node->parent, name);
        plan.flags |= O_EXCL;
    }
    return mounted ? loads_open(request, node, &plan, result) : -ENOMEM;
}

/* mv, install and rsync create a private file, and give it its true mode when it is whole. */
static int shorthand_change(struct request *request, struct node *node, const struct stat *to,
                            int fields)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find_shown(request, node);

    if (!upload || !(fields & FUSE_SET_ATTR_MODE))
        return 0;

    struct access access = ACCESS_UNCHANGED;

    access.mode = mode_after(to->st_mode);
    if (dictionary_facts(upload->source.mounted->dictionary).access.owner != request->user)
        return -EPERM;
    return dictionary_folder_set_access(request, upload->source.mounted, access);
}

static const struct kind shorthand_kind = {
    .takes_uploads = true,
    .describe = upload_describe,
    .change = shorthand_change,
    .open_reader = loads_open_reader,
    .open_writer = shorthand_open_writer,
};

static void root_describe(struct mount *mount, UNUSED const struct node *node,
                          struct stat *attributes)
{
    HOLD(&mount->lock);

    attributes->st_uid = mount->root_access.owner;
    attributes->st_gid = mount->root_access.group;
    attributes->st_mode = S_IFDIR | mount->root_access.mode;
}

static int root_change(struct request *request, UNUSED struct node *node, const struct stat *to,
                       int fields)
{
    HOLD(&request->mount->lock);

    kind_change_access(&request->mount->root_access, to, fields);
    return 0;
}

static int root_lookup(struct request *request, struct node *root, const char *name,
                       struct entry *entry)
{
    const struct kind *kind = fixed_entries_find(fixed_entries, name);
    CLEANUP(mounted_unrefp) struct mounted_dictionary *mounted = NULL;

    if (kind)
        return kind_enter(request, kind, root, name, entry);
    if (strcmp(name, SOCKETS_FOLDER) == 0)
        return kind_enter(request, &sockets_kind, root, name, entry);

    int r = mounted_find(request->mount, name, &mounted);

    if (r != -ENOENT)
        return r < 0 ? r : dictionary_folder_enter(request, mounted, entry);
    dictionary_folder_stop_hiding(request);
    return uploads_lookup(request, root, name, entry);
}

static int root_list(struct request *request, struct node *root, struct listing *listing)
{
    CLEANUP(dictionary_list_free) struct dictionary_list list = {0};
    int r = catalog_list(request->mount->catalog, &list);

    if (r < 0)
        return r;
    fixed_entries_list(fixed_entries, NULL, listing);
    for (size_t i = 0; i < list.count; i++)
        listing_add(listing, span_of(list.states[i].facts.name), S_IFDIR,
                    dictionary_folder_inode(&request->mount->nodes, list.states[i].dictionary));
    return uploads_list(request, root, listing);
}

static int root_make_folder(struct request *request, struct node *root, const char *name,
                            mode_t mode)
{
    if (strcmp(name, HOLDING_FOLDER) == 0)
        return uploads_make_folder(request, root, name, mode);

    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = NULL;
    struct access access = {request->user, request->group, mode & ACCESSPERMS};
    struct error error;
    int r = catalog_create(request->mount->catalog, name, access, &dictionary, &error);

    return r < 0 ? refuse(request, r, name, &error) : 0;
}

static void log_dropped(const struct request *request, struct mounted_dictionary *mounted,
                        const char *how)
{
    log_event((struct log_source){request->mount, mounted, request->user, false}, "%s", how);

    /* The kernel may keep its nodes for long, and its log would take from the others' allowance. */
    log_clear(&request->mount->logs, &mounted->log);
}

static int root_remove(struct request *request, struct node *root, const char *name)
{
    CLEANUP(mounted_unrefp) struct mounted_dictionary *mounted = NULL;
    struct error error;
    int r = mounted_find(request->mount, name, &mounted);

    if (r < 0)
        return r == -ENOENT ? uploads_remove(request, root, name) : r;
    r = catalog_drop(request->mount->catalog, mounted->dictionary, &error);
    if (r < 0)
        return refuse(request, r, name, &error);
    log_dropped(request, mounted, "dropped");
    return 0;
}

static int rename_dictionary(struct request *request, struct mounted_dictionary *mounted,
                             const char *name, const char *new_name, bool replace)
{
    CLEANUP(mounted_unrefp) struct mounted_dictionary *replaced = NULL;
    struct error error;
    int r = mounted_find(request->mount, new_name, &replaced);

    if (r == 0 && replace)
        r = dictionary_folder_hide_for_swap(request, replaced);
    if (r < 0 && r != -ENOENT)
        return r;

    /* The kernel has checked the right to replace only a dictionary that it knew of. */
    r = catalog_rename(request->mount->catalog, mounted->dictionary, new_name, replace && replaced,
                       &error);
    if (r < 0)
        return refuse(request, r, name, &error);
    if (replaced)
        log_dropped(request, replaced, "replaced");
    log_event((struct log_source){request->mount, mounted, request->user, false}, "renamed from %s",
              name);
    return 0;
}

static int rename_load(struct request *request, const struct move *move)
{
    CLEANUP(upload_unrefp) struct upload *upload = upload_find(request, move->from, move->name);
    char dictionary_name[NAME_MAX + 1];
    struct error error;

    /* Anything else has named its dictionary already. */
    if (!upload || !upload_waits(upload))
        return -EPERM;

    int r = name_after(request, move->new_name, dictionary_name);

    if (r < 0)
        return r;
    r = catalog_rename(request->mount->catalog, upload->source.mounted->dictionary, dictionary_name,
                       false, &error);
    return r < 0 ? refuse(request, r, move->name, &error) : loads_rename(request, move);
}

static int root_rename(struct request *request, const struct move *move)
{
    CLEANUP(mounted_unrefp) struct mounted_dictionary *mounted = NULL;
    int r = move->from == move->to ? mounted_find(request->mount, move->name, &mounted) : -ENOENT;

    if (r == -ENOENT)
        return rename_load(request, move);
    return r < 0 ? r
                 : rename_dictionary(request, mounted, move->name, move->new_name, move->replace);
}

const struct kind root_kind = {
    .is_folder = true,
    .describe = root_describe,
    .change = root_change,
    .lookup = root_lookup,
    .list = root_list,
    .make_folder = root_make_folder,
    .remove = root_remove,
    .rename = root_rename,
    .new_files = &shorthand_kind,
};
