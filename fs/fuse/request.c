#include "fs/fuse/request.h"

#include <stdio.h>

#include "fs/fuse/mount.h"

struct request request_of(struct fuse_req *reply_to)
{
    const struct fuse_ctx *caller = fuse_req_ctx(reply_to);
    struct mount *mount = fuse_req_userdata(reply_to);

    return (struct request){
        .mount = mount,
        .reply_to = reply_to,
        .user = caller->uid,
        .group = caller->gid,
        .umask = caller->umask,
        .thread = mount->sees_processes ? caller->pid : 0,
    };
}

void request_free(struct request *request)
{
    free(request->groups);
}

static void read_groups(struct request *request)
{
    int room = request->thread ? fuse_req_getgroups(request->reply_to, 0, NULL) : 0;

    request->has_groups = true;
    request->groups = room > 0 ? calloc((size_t)room, sizeof(gid_t)) : NULL;
    if (request->groups) {
        int count = fuse_req_getgroups(request->reply_to, room, request->groups);

        request->group_count = (size_t)CLAMP(count, 0, room);
    }
}

static bool is_in_group(struct request *request, gid_t group)
{
    if (request->group == group)
        return true;
    if (!request->has_groups)
        read_groups(request);
    for (size_t i = 0; request->groups && i < request->group_count; i++)
        if (request->groups[i] == group)
            return true;
    return false;
}

bool request_may(struct request *request, struct access access, mode_t wanted)
{
    if (request->user == 0)
        return true;

    unsigned shift = request->user == access.owner ? 6 : is_in_group(request, access.group) ? 3 : 0;

    return (access.mode >> shift & wanted) == wanted;
}

bool request_is_privileged(const struct request *request)
{
    return request->user == 0 || request->user == request->mount->owner;
}

PRINTF(2, 0)
static void log_formatted(struct log_source source, const char *format, va_list arguments)
{
    struct logs *logs = &source.mount->logs;
    struct event_origin origin = {.user = source.user, .personal = source.personal};
    struct dictionary_facts facts;
    char message[2 * sizeof(struct error)];

    vsnprintf(message, sizeof(message), format, arguments);
    if (source.mounted) {
        facts = dictionary_facts(source.mounted->dictionary);
        origin.dictionary = dictionary_id(source.mounted->dictionary);
        log_add(logs, &source.mounted->log, origin, NULL, message);
    }
    log_add(logs, &logs->of_mount, origin, source.mounted ? facts.name : NULL, message);
}

void log_event(struct log_source source, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_formatted(source, format, arguments);
    va_end(arguments);
}

int request_refuse(const struct request *request, const struct node *folder, int code,
                   const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    log_formatted((struct log_source){request->mount, folder->mounted, request->user, true}, format,
                  arguments);
    va_end(arguments);
    return code;
}
