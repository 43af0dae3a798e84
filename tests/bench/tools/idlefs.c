/*
 * A FUSE filesystem that does nothing: every name is a file that holds "0\n". It lets the kernel
 * cache all it can, so its speed is that of FUSE itself.
 */
#define FUSE_USE_VERSION 312

#include <fuse_lowlevel.h>
#include <stdatomic.h>

#include "tests/bench/tools/tool.h"

#define CONTENT SPAN("0\n")
#define A_DAY 86400.0

static struct stat attributes(fuse_ino_t node)
{
    return (struct stat){.st_ino = node,
                         .st_mode = node == FUSE_ROOT_ID ? S_IFDIR | 0555 : S_IFREG | 0444,
                         .st_nlink = 1,
                         .st_size = (off_t)CONTENT.size};
}

static void idle_lookup(fuse_req_t request, fuse_ino_t parent UNUSED, const char *name UNUSED)
{
    static _Atomic fuse_ino_t last = FUSE_ROOT_ID;
    fuse_ino_t node = ++last;
    struct fuse_entry_param entry = {
        .ino = node, .attr = attributes(node), .attr_timeout = A_DAY, .entry_timeout = A_DAY};

    fuse_reply_entry(request, &entry);
}

static void idle_getattr(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *file UNUSED)
{
    struct stat status = attributes(node);

    fuse_reply_attr(request, &status, A_DAY);
}

static void idle_open(fuse_req_t request, fuse_ino_t node UNUSED, struct fuse_file_info *file)
{
    file->keep_cache = true;
    file->noflush = true;
    fuse_reply_open(request, file);
}

static void idle_read(fuse_req_t request, fuse_ino_t node UNUSED, size_t size UNUSED, off_t offset,
                      struct fuse_file_info *file UNUSED)
{
    fuse_reply_buf(request, CONTENT.data, offset ? 0 : CONTENT.size);
}

int main(int argc, char **argv)
{
    static const struct fuse_lowlevel_ops operations = {
        .lookup = idle_lookup, .getattr = idle_getattr, .open = idle_open, .read = idle_read};
    struct fuse_args arguments = FUSE_ARGS_INIT(0, NULL);

    if (argc != 2)
        errx(2, "usage: idlefs MOUNTPOINT");
    if (fuse_opt_add_arg(&arguments, argv[0]) || fuse_opt_add_arg(&arguments, "-oro"))
        errx(1, "no memory");

    struct fuse_session *session =
        fuse_session_new(&arguments, &operations, sizeof(operations), NULL);
    struct fuse_loop_config *loop = fuse_loop_cfg_create();

    if (!session || !loop || fuse_session_mount(session, argv[1]) || fuse_daemonize(false))
        errx(1, "cannot mount %s", argv[1]);
    return fuse_session_loop_mt(session, loop) != 0;
}
