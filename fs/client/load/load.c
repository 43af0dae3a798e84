/* dictctl load: files, archives, URLs and a command's output, as one transaction. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/client/load/members.h"
#include "fs/client/load/seen.h"
#include "fs/client/load/target.h"
#include "fs/client/load/transfer.h"

#define DOWNLOAD_TIMEOUT 60
#define MOST_TIMEOUT 1000000

struct input {
    enum {
        INPUT_FILE,
        INPUT_URL,
        INPUT_COMMAND
    } kind;
    char *text;
    struct excerpt url_label;
    struct condition condition;
};

struct inputs {
    struct input *list;
    size_t count;
    uint64_t bytes; /* of them all, or 0 if that is not known */
};

static struct {
    const char *folder;
    const char *schema, *command, *members, *name;
    bool if_changed, has_timeout;
    unsigned timeout;
} options = {.folder = "load"};

static bool is_replacing(void)
{
    return strcmp(options.folder, "replace") == 0;
}

static const char *label_of(const struct input *input)
{
    return input->kind == INPUT_URL       ? input->url_label.text
           : input->kind == INPUT_COMMAND ? "the command"
                                          : input->text;
}

static void inputs_free(struct inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->list[i].text);
    free(inputs->list);
}

/* Wipes the operand, so that `ps` does not go on showing a password. */
static enum status take_url(struct input *input, char *operand)
{
    input->kind = INPUT_URL;
    input->url_label = url_label(operand);
    memset(operand, '*', strlen(operand));
    if (strncasecmp(input->text, "http:", 5) != 0 && strncasecmp(input->text, "https:", 6) != 0)
        return complain(STATUS_MISUSED, "%s: only http and https are fetched; try --run",
                        label_of(input));
    return STATUS_DONE;
}

/* Finds a missing file before anything has been sent. */
static enum status inputs_read(struct inputs *inputs, char *const *operands, int count)
{
    bool sized = !options.command;

    inputs->list = calloc((size_t)count + 1, sizeof(*inputs->list));
    if (!inputs->list)
        return complain_errno(STATUS_FAILED, "load");
    for (int i = 0; i < count + !!options.command; i++) {
        struct input *input = &inputs->list[inputs->count++];
        struct stat file = {0};

        if (!(input->text = strdup(i < count ? operands[i] : options.command)))
            return complain_errno(STATUS_FAILED, "load");
        if (i == count) {
            input->kind = INPUT_COMMAND;
        } else if (strcmp(input->text, "-") == 0 ? fstat(STDIN_FILENO, &file)
                                                 : stat(input->text, &file)) {
            if (!is_url(input->text))
                return complain_errno(STATUS_MISUSED, input->text);
            if (take_url(input, operands[i]) != STATUS_DONE)
                return STATUS_MISUSED;
        }
        if (options.if_changed && input->kind != INPUT_URL)
            return complain(STATUS_MISUSED, "--if-changed is only for URLs");
        sized &= S_ISREG(file.st_mode);
        inputs->bytes = sized ? inputs->bytes + (uint64_t)file.st_size : 0;
    }
    if (inputs->count == 0)
        return complain(STATUS_MISUSED, "there is nothing to load; give a FILE, a URL or --run");
    return STATUS_DONE;
}

/* Leaves `source` NULL for a URL that has not changed. */
static int input_open(struct input *input, struct source **source, struct error *error)
{
    if (input->kind == INPUT_URL)
        return download_open(input->text, options.has_timeout ? options.timeout : DOWNLOAD_TIMEOUT,
                             &input->condition, source, error);
    if (input->kind == INPUT_COMMAND)
        return source_open_command(input->text, options.timeout, source, error);
    return source_open_file(input->text, source, error);
}

static enum status fail(const struct transfer *transfer, const struct input *input,
                        const struct error *error)
{
    progress_erase(&transfer->progress);
    return complain(STATUS_FAILED, "%s: %s", label_of(input), error->message);
}

static enum status send_members(struct transfer *transfer, const struct input *input,
                                struct members *members)
{
    struct source *member;
    struct error error;
    int r;

    transfer->bundled = true;
    transfer->progress.total = 0;
    while ((r = members_next(members, &member, &error)) == 0 && member)
        if (transfer_send(transfer, member, label_of(input)) != STATUS_DONE)
            return STATUS_FAILED;
    return r < 0 ? fail(transfer, input, &error) : STATUS_DONE;
}

static enum status send_input(struct transfer *transfer, struct input *input)
{
    CLEANUP(source_freep) struct source *source = NULL;
    CLEANUP(members_freep) struct members *members = NULL;
    struct error error;
    struct span head;

    if (input_open(input, &source, &error) < 0) {
        fail(transfer, input, &error);
        return input->kind == INPUT_FILE ? STATUS_MISUSED : STATUS_FAILED;
    }
    if (!source)
        return STATUS_DONE;
    if (options.name)
        source_set_name(source, options.name);
    if (!transfer->bundled)
        transfer->progress.total = source->size;
    if (source_peek(&source, ARCHIVE_HEAD_SIZE, &head, &error) < 0)
        return fail(transfer, input, &error);
    if (!is_archive(source->name, head))
        return transfer_send(transfer, source, label_of(input));
    if (members_open(TAKE(source), head, options.members, &members, &error) < 0)
        return fail(transfer, input, &error);
    return send_members(transfer, input, members);
}

/* A replace needs all its files if any has changed, so in that case it drops their conditions. */
static enum status ask_for_all_or_none(const struct transfer *transfer, struct inputs *inputs,
                                       bool *any)
{
    struct error error;

    *any = false;
    for (size_t i = 0; !*any && i < inputs->count; i++) {
        CLEANUP(source_freep) struct source *source = NULL;

        if (input_open(&inputs->list[i], &source, &error) < 0)
            return fail(transfer, &inputs->list[i], &error);
        *any = source;
    }
    for (size_t i = 0; *any && i < inputs->count; i++)
        inputs->list[i].condition = (struct condition){""};
    return STATUS_DONE;
}

/* Sets `changed` if it has committed. */
static enum status load_inputs(const struct target *target, struct inputs *inputs, bool *changed)
{
    CLEANUP(transfer_free)
    struct transfer transfer = {
        .dictionary = target->fd,
        .dictionary_path = target->path,
        .folder = options.folder,
        .bundled = inputs->count > 1,
        .progress = {.shown = isatty(STDERR_FILENO), .total = inputs->bytes},
    };
    enum status status = STATUS_DONE;
    bool wanted = true;

    if (options.if_changed && is_replacing() && inputs->count > 1)
        status = ask_for_all_or_none(&transfer, inputs, &wanted);
    for (size_t i = 0; wanted && status == STATUS_DONE && i < inputs->count; i++)
        status = send_input(&transfer, &inputs->list[i]);
    *changed = status == STATUS_DONE && transfer.scratch;
    return *changed ? transfer_commit(&transfer) : status;
}

/* All that decides which rows an input gives. In a replace, that includes the other inputs. */
static const char *request_of(const struct inputs *inputs, size_t index, struct buffer *request)
{
    buffer_clear(request);
    buffer_printf(request, "%s\n%s\n%s\n%s", options.folder, options.members ? options.members : "",
                  options.name ? options.name : "", inputs->list[index].text);
    for (size_t i = 0; is_replacing() && i < inputs->count; i++)
        buffer_printf(request, "\n%s", inputs->list[i].text);
    buffer_put_byte(request, '\0');
    return buffer_status(request) == 0 ? request->data : inputs->list[index].text;
}

static enum status load_if_changed(struct target *target, struct inputs *inputs)
{
    CLEANUP(buffer_free) struct buffer request = {0};
    CLEANUP(seen_free) struct seen seen = {0};
    struct error error;
    bool changed;

    if (seen_open(&seen, target->fd, target->full_path, &error) < 0)
        return complain(STATUS_FAILED, "--if-changed: %s", error.message);
    for (size_t i = 0; i < inputs->count; i++)
        inputs->list[i].condition = seen_get(&seen, request_of(inputs, i, &request));
    if (load_inputs(target, inputs, &changed) != STATUS_DONE ||
        target_publish(target) != STATUS_DONE)
        return STATUS_FAILED;
    if (!changed) {
        puts("not changed");
        return STATUS_DONE;
    }

    if (is_replacing())
        seen_clear(&seen);
    for (size_t i = 0; i < inputs->count; i++) {
        seen_set(&seen, request_of(inputs, i, &request), &inputs->list[i].condition);
        if (!*inputs->list[i].condition.header)
            complain(STATUS_DONE,
                     "%s: warning: with no ETag or earlier date it will be loaded again",
                     label_of(&inputs->list[i]));
    }

    /* The rows are in, so a failure here must not invite a second try. */
    if (seen_save(&seen, &error) < 0)
        complain(STATUS_DONE, "warning: --if-changed cannot remember this load: %s", error.message);
    return STATUS_DONE;
}

static enum status load_run(char *const *operands, int count)
{
    CLEANUP(inputs_free) struct inputs inputs = {0};
    CLEANUP(target_close) struct target target = {.fd = -1};
    enum status status = inputs_read(&inputs, operands + 1, count - 1);
    bool changed;

    if (status == STATUS_DONE)
        status = target_open(&target, operands[0], options.schema);
    if (status == STATUS_DONE && options.if_changed)
        return load_if_changed(&target, &inputs);
    if (status == STATUS_DONE)
        status = load_inputs(&target, &inputs, &changed);
    return status == STATUS_DONE ? target_publish(&target) : status;
}

static enum status set_folder(const char *folder)
{
    if (strcmp(options.folder, "load") != 0 && strcmp(options.folder, folder) != 0)
        return complain(STATUS_MISUSED, "--replace and --update cannot go together");
    options.folder = folder;
    return STATUS_DONE;
}

static enum status set_timeout(const char *value)
{
    char *end;
    unsigned long seconds = strtoul(value, &end, 10);

    if (end == value || *end || seconds > MOST_TIMEOUT)
        return complain(STATUS_MISUSED, "--timeout takes seconds, from 0 to %d", MOST_TIMEOUT);
    options.timeout = (unsigned)seconds;
    options.has_timeout = true;
    return STATUS_DONE;
}

static enum status set_once(const char **option, const char *name, const char *value)
{
    if (*option)
        return complain(STATUS_MISUSED, "%s can be given only once", name);
    *option = value;
    return STATUS_DONE;
}

static enum status load_set(int option, const char *value)
{
    switch (option) {
    case 'r':
        return set_folder("replace");
    case 'u':
        return set_folder("update");
    case 's':
        return set_once(&options.schema, "--schema", value);
    case 'x':
        return set_once(&options.command, "--run", value);
    case 'm':
        return set_once(&options.members, "--members", value);
    case 'n':
        return set_once(&options.name, "--name", basename(value));
    case 't':
        return set_timeout(value);
    default:
        options.if_changed = true;
        return STATUS_DONE;
    }
}

static const struct command command_load = {
    LOAD_SYNOPSIS,
    .help = "  --replace           the files' rows become the whole dictionary\n"
            "  --update            change only the columns that the files have\n"
            "  --schema FILE       the settings of a dictionary that has to be made\n"
            "  --run COMMAND       load what this shell command prints, if it exits with 0\n"
            "  --if-changed        load a URL only if it has changed since it was last loaded\n"
            "  --members PATTERN   which files of a zip or tar archive to load\n"
            "  --name NAME         read the input as a file of this name, such as rows.csv\n"
            "  --timeout SECONDS   give up on a URL (60) or a command (0, never) that stalls\n\n"
            "A FILE of - is the standard input. After a failure or a signal nothing has changed.\n",
    .options = (const struct option[]){{"replace", no_argument, NULL, 'r'},
                                       {"update", no_argument, NULL, 'u'},
                                       {"schema", required_argument, NULL, 's'},
                                       {"run", required_argument, NULL, 'x'},
                                       {"if-changed", no_argument, NULL, 'c'},
                                       {"members", required_argument, NULL, 'm'},
                                       {"name", required_argument, NULL, 'n'},
                                       {"timeout", required_argument, NULL, 't'},
                                       COMMON_OPTIONS},
    .least_operands = 1,
    .most_operands = INT_MAX,
    .set = load_set,
    .run = load_run,
};

int main(int argc, char **argv)
{
    return command_exit(command_run(&command_load, argc, argv));
}
