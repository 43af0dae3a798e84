/*
 * The root holds the dictionaries. A data file written here loads into a draft, which takes its
 * name only when the load commits: so a load that fails leaves nothing behind.
 */
#include <fcntl.h>
#include <stdio.h>

#include "fs/listing.h"
#include "fs/tree/dictionary.h"
#include "fs/tree/loads.h"
#include "fs/tree/uploads.h"
#include "loader/load/load.h"

static const struct fixture fixtures[] = {
    {"stats", &mount_stats_kind},
    {"metrics", &metrics_kind},
    {"log", &log_kind},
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
             (int)(is_staged(file_name) ? NAME_MAX : load_name_stem(file_name)), file_name);
    if (fixtures_find(fixtures, name))
        return request_refuse(request, root, -EEXIST, "%s: no dictionary can be named %s",
                              file_name, name);

    CLEANUP(annex_unrefp) struct annex *holder = NULL;

    if (annex_find(request->mount, name, &holder) < 0)
        return 0;
    actor_log((struct actor){request->mount, holder, request->user, true},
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
    struct access access = {request->user, request->group, mode_after(mode)};
    char name[NAME_MAX + 1];
    struct error error;
    int r = name_after(request, node->name, name);

    if (r < 0)
        return r;

    /* Writing over a file keeps its mode. */
    if (!(flags & O_CREAT)) {
        CLEANUP(tray_unrefp) struct upload *earlier = tray_find(request, node->parent, node->name);

        if (earlier)
            access.mode = dictionary_facts(earlier->actor.annex->dictionary).access.mode;
    }
    r = catalog_draft(request->mount->catalog, name, access, &draft, &error);
    if (r < 0)
        return refuse(request, r, node->name, &error);

    CLEANUP(annex_unrefp) struct annex *annex = annex_of(request->mount, draft);

    return annex ? loads_open(request, node, annex, CHANGE_ADD, flags, result) : -ENOMEM;
}

/* mv, install and rsync create a private file, and give it its true mode when it is whole. */
static int shorthand_change(struct request *request, struct node *node, const struct stat *to,
                            int fields)
{
    CLEANUP(tray_unrefp) struct upload *upload = tray_find_inode(request, node->inode);

    if (!upload || !(fields & FUSE_SET_ATTR_MODE))
        return 0;

    struct access access = dictionary_facts(upload->actor.annex->dictionary).access;

    access.mode = mode_after(to->st_mode);
    if (access.owner != request->user)
        return -EPERM;
    return dictionary_folder_set_access(request, upload->actor.annex, access);
}

static const struct kind shorthand_kind = {
    .takes_uploads = true,
    .describe = uploads_describe,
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
    const struct kind *kind = fixtures_find(fixtures, name);
    CLEANUP(annex_unrefp) struct annex *annex = NULL;

    if (kind)
        return kind_enter(request, kind, root, name, entry);

    int r = annex_find(request->mount, name, &annex);

    if (r != -ENOENT)
        return r < 0 ? r : dictionary_folder_enter(request, annex, entry);
    dictionary_folder_stop_hiding(request);
    return uploads_lookup(request, root, name, entry);
}

static int root_list(struct request *request, struct node *root, struct listing *listing)
{
    CLEANUP(dictionary_list_free) struct dictionary_list list = {0};
    int r = catalog_list(request->mount->catalog, &list);

    if (r < 0)
        return r;
    fixtures_list(fixtures, listing);
    for (size_t i = 0; i < list.count; i++)
        listing_add(listing, span_of(list.states[i].facts.name), true,
                    dictionary_folder_inode(&request->mount->nodes, list.states[i].dictionary));
    return uploads_list(request, root, listing);
}

static int root_make_folder(struct request *request, UNUSED struct node *root, const char *name,
                            mode_t mode)
{
    CLEANUP(dictionary_unrefp) struct dictionary *dictionary = NULL;
    struct access access = {request->user, request->group, mode & ACCESSPERMS};
    struct error error;
    int r = catalog_create(request->mount->catalog, name, access, &dictionary, &error);

    return r < 0 ? refuse(request, r, name, &error) : 0;
}

/*
 * No new epoch here. That would send a reader who is half way down the old path to a folder that
 * the kernel has marked dead, and so to a false miss. This way it meets ESTALE, and starts over.
 */
static void bury(const struct request *request, struct annex *annex, const char *how)
{
    tray_bury(&request->mount->tray, annex);
    dictionary_folder_expire(annex);
    actor_log((struct actor){request->mount, annex, request->user, false}, "%s", how);

    /* The kernel may keep the annex for long, and its log would take from the others' allowance. */
    log_clear(&request->mount->logs, &annex->log);
}

static int root_remove(struct request *request, struct node *root, const char *name)
{
    CLEANUP(annex_unrefp) struct annex *annex = NULL;
    struct error error;
    int r = annex_find(request->mount, name, &annex);

    if (r < 0)
        return r == -ENOENT ? uploads_remove(request, root, name) : r;
    r = catalog_drop(request->mount->catalog, annex->dictionary, &error);
    if (r < 0)
        return refuse(request, r, name, &error);
    bury(request, annex, "dropped");
    return 0;
}

static int rename_dictionary(struct request *request, struct annex *annex, const char *name,
                             const char *new_name, bool replace)
{
    CLEANUP(annex_unrefp) struct annex *replaced = NULL;
    struct error error;
    int r = annex_find(request->mount, new_name, &replaced);

    if (r == 0 && replace)
        r = dictionary_folder_give_way(request, replaced);
    if (r < 0 && r != -ENOENT)
        return r;

    /* The kernel has checked the right to replace only a dictionary that it knew of. */
    r = catalog_rename(request->mount->catalog, annex->dictionary, new_name, replace && replaced,
                       &error);
    if (r < 0)
        return refuse(request, r, name, &error);
    if (replaced)
        bury(request, replaced, "replaced");
    actor_log((struct actor){request->mount, annex, request->user, false}, "renamed from %s", name);
    return 0;
}

static int rename_load(struct request *request, struct node *root, const char *name,
                       const char *new_name, bool replace)
{
    CLEANUP(tray_unrefp) struct upload *upload = tray_find(request, root, name);
    char dictionary_name[NAME_MAX + 1];
    struct error error;

    /* Anything else has named its dictionary already. */
    if (!upload || !upload_waits(upload))
        return -EPERM;

    int r = name_after(request, new_name, dictionary_name);

    if (r < 0)
        return r;
    r = catalog_rename(request->mount->catalog, upload->actor.annex->dictionary, dictionary_name,
                       false, &error);
    return r < 0 ? refuse(request, r, name, &error)
                 : loads_rename(request, root, name, new_name, replace);
}

static int root_rename(struct request *request, struct node *root, const char *name,
                       const char *new_name, bool replace)
{
    CLEANUP(annex_unrefp) struct annex *annex = NULL;
    int r = annex_find(request->mount, name, &annex);

    if (r == -ENOENT)
        return rename_load(request, root, name, new_name, replace);
    return r < 0 ? r : rename_dictionary(request, annex, name, new_name, replace);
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
