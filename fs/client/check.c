/* dictctl check: reads a store's files itself, so it needs no daemon. */
#include <inttypes.h>
#include <stdio.h>

#include "dict/bucket/bucket.h"
#include "dict/s3/config.h"
#include "fs/client/command.h"

static void print_damage(UNUSED void *context, const char *message)
{
    puts(message);
}

static enum status check_run(char *const *operands, UNUSED int count)
{
    struct check check = {.report = print_damage};
    struct error error;
    const char *scratch = getenv("TMPDIR");
    int r =
        s3_is_address(operands[0])
            ? bucket_check(operands[0], scratch && *scratch ? scratch : "/var/tmp", &check, &error)
            : store_check(operands[0], &check, &error);

    if (r < 0)
        return complain(STATUS_MISUSED, "%s", error.message);
    if (check.damaged > 0) {
        fflush(stdout);
        return complain(STATUS_FAILED, "%s: %" PRIu64 " damaged %s", operands[0], check.damaged,
                        check.damaged == 1 ? "file" : "files");
    }
    printf("%s is sound: %" PRIu64 " %s, %" PRIu64 " bytes\n", operands[0], check.dictionaries,
           check.dictionaries == 1 ? "dictionary" : "dictionaries", check.bytes);
    return STATUS_DONE;
}

static const struct command command_check = {
    CHECK_SYNOPSIS,
    .help = "STORE is a folder, or s3://BUCKET/PREFIX.\n"
            "It changes nothing, and a daemon may be serving the store meanwhile. The exit status\n"
            "is 0 if the store is sound, 1 if it is damaged, and 2 if it cannot be checked.\n",
    .options = (const struct option[]){COMMON_OPTIONS},
    .least_operands = 1,
    .most_operands = 1,
    .run = check_run,
};

int main(int argc, char **argv)
{
    return command_exit(command_run(&command_check, argc, argv));
}
