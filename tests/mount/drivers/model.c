/*
 * model MOUNT SEED SECONDS
 *
 * Does random operations to a few dictionaries and to their replicas, and compares the two after
 * each, while a small crowd keeps the daemon busy. A round is every operation once, in a random
 * order. The seed decides the operations, and the time only how many rounds there are.
 *
 * To have the daemon restarted, it prints `unmount` or `kill`, and waits for a line in return.
 */
#include <fcntl.h>
#include <unistd.h>

#include "tests/mount/drivers/crowd.h"
#include "tests/mount/drivers/replica.h"
#include "tests/mount/drivers/spawner.h"

#define LEDGERS 2
#define READERS 7

/* Enough rows to outgrow the least work_mem. */
#define LOAD_BITS 18

static const char *const names[] = {"ash", "beech", "cedar", "douglas fir"};

struct model {
    const char *mount;
    struct random random;
    struct crowd *crowd;
    struct replica replicas[ARRAY_SIZE(names)];
    struct replica spare;
};

/* The dictionary to work on exists. The other one is any but that, and may not. */
struct turn {
    struct model *model;
    struct random *random;
    struct replica *replica, *other;
};

struct operation {
    const char *name;
    void (*run)(struct turn turn);
};

/* Makes up a file of rows, and adds them to a replica. */
static struct span invent_rows(struct random *random, struct replica *replica, struct buffer *out)
{
    uint64_t count = 1 + random_magnitude(random, LOAD_BITS);
    uint64_t keys = random_below(random, 2) ? KEYS : 1 + random_magnitude(random, KEY_BITS);
    uint64_t inputs = 1 + random_magnitude(random, 31);

    for (uint64_t i = 0; i < count; i++) {
        size_t key = random_below(random, keys);
        uint64_t input = random_below(random, inputs);

        replica->shape->put_key(out, key);
        replica->shape->put_input(out, input);
        buffer_put_byte(out, '\n');
        replica_add(replica, key, input);
    }
    return buffer_span(out);
}

/* Rows of the dictionary's shape that are not to become part of it. */
static struct span invent_lost_rows(struct turn turn, struct buffer *out)
{
    turn.model->spare.shape = turn.replica->shape;
    return invent_rows(turn.random, &turn.model->spare, out);
}

static void load_into(struct turn turn, const char *folder)
{
    TEXT(rows);

    must_write(PATH("%s/%s/rows.tsv", turn.replica->name, folder),
               invent_rows(turn.random, turn.replica, &rows));
}

static void append(struct turn turn)
{
    load_into(turn, "load");
}

static void append_often(struct turn turn)
{
    for (unsigned i = 0; i < 6; i++)
        load_into(turn, ".");
}

static void replace(struct turn turn)
{
    replica_clear(turn.replica);
    load_into(turn, "replace");
}

static void delete_keys(struct turn turn)
{
    uint64_t keys = 1 + random_magnitude(turn.random, KEY_BITS);
    TEXT(text);

    for (uint64_t left = 1 + random_below(turn.random, 2 * keys); left > 0; left--) {
        size_t key = random_below(turn.random, keys);

        turn.replica->shape->put_key(&text, key);
        buffer_put_byte(&text, '\n');
        turn.replica->rows[key].count = 0;
    }
    must_write(PATH("%s/delete/keys.tsv", turn.replica->name), buffer_span(&text));
}

/* A staged file takes effect when it is renamed, and so after a load that was written later. */
static void overtake_staged(struct turn turn)
{
    struct random staged = {random_next(turn.random)}, again = staged;
    bool replaces = random_below(turn.random, 2);
    const char *folder = replaces ? "replace" : "load";
    TEXT(rows);

    must_stage(turn.replica->name, folder,
               invent_lost_rows((struct turn){turn.model, &staged, turn.replica, NULL}, &rows));
    append(turn);
    replica_check_briefly(turn.replica, turn.random);
    must_commit(turn.replica->name, folder);
    if (replaces)
        replica_clear(turn.replica);
    invent_rows(&again, turn.replica, &rows);
}

static void abandon_staged(struct turn turn)
{
    TEXT(rows);

    must_stage(turn.replica->name, "replace", invent_lost_rows(turn, &rows));
    must_remove(PATH("%s/replace/.staged.tsv", turn.replica->name));
}

static void load_badly(struct turn turn)
{
    const char *folder = random_below(turn.random, 2) ? "replace" : "load";
    TEXT(rows);

    invent_lost_rows(turn, &rows);
    buffer_put(&rows, SPAN("1\t2\t3\t4\t5\t6\t7\t8\n"));
    must_refuse(PATH("%s/%s/bad.tsv", turn.replica->name, folder), invent_lost_rows(turn, &rows),
                EBADMSG);
}

static void kill_writer(struct turn turn)
{
    const char *folder = random_below(turn.random, 2) ? "replace" : "load";
    TEXT(rows);

    write_and_be_killed(PATH("%s/%s/killed.tsv", turn.replica->name, folder),
                        invent_lost_rows(turn, &rows));
}

static void write_key(struct turn turn, size_t key)
{
    uint64_t input = random_magnitude(turn.random, 31);
    char path[PATH_MAX];
    TEXT(cells);

    turn.replica->shape->put_input(&cells, input);
    replica_path(turn.replica, key, path);

    struct span content = replica_content(&cells);
    int claimed = random_below(turn.random, 2) ? file_claim(path, content) : -EAGAIN;

    if (claimed != -EAGAIN && claimed != (turn.replica->rows[key].count ? -EEXIST : 0))
        errx(1, "creating %s with O_EXCL gave '%s'", path, strerror(-claimed));
    if (claimed < 0)
        (random_below(turn.random, 2) ? must_write : must_save)(path, content);
    replica_add(turn.replica, key, input);
}

static void change_single_keys(struct turn turn)
{
    char path[PATH_MAX];

    for (unsigned i = 0; i < 12; i++) {
        size_t key = random_magnitude(turn.random, KEY_BITS);

        replica_check_key(turn.replica, key);
        if (turn.replica->rows[key].count && random_below(turn.random, 2)) {
            must_remove(replica_path(turn.replica, key, path));
            turn.replica->rows[key].count = 0;
        } else if (turn.replica->shape->writable) {
            write_key(turn, key);
        }
        replica_check_key(turn.replica, key);
    }
}

static void replace_under_export(struct turn turn)
{
    const char *path = PATH("%s/export/rows.tsv", turn.replica->name);
    struct replica *before = &turn.model->spare;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    TEXT(export);

    if (fd < 0)
        err(1, "cannot open %s", path);
    replica_copy(before, turn.replica);
    replace(turn);
    must(file_drain(fd, &export), "read", path);
    close(fd);
    replica_check_export(before, buffer_span(&export));
}

static void move(struct turn turn)
{
    must_rename(turn.replica->name, turn.other->name);
    replica_copy(turn.other, turn.replica);
    turn.replica->shape = NULL;
}

static void drop(struct turn turn)
{
    must_remove(turn.replica->name);
    turn.replica->shape = NULL;
}

static void copy_by_snapshot(struct turn turn)
{
    const char *name = turn.other->name;
    TEXT(snapshot);

    if (replica_count(turn.replica) == 0)
        append(turn);
    must_read(PATH("%s/export/snapshot.dict", turn.replica->name), &snapshot);
    if (turn.other->shape == turn.replica->shape) {
        must_write(PATH("%s/replace/copy.dict", name), buffer_span(&snapshot));
    } else {
        if (turn.other->shape)
            must_remove(name);
        must_write(PATH("%s.dict", name), buffer_span(&snapshot));
    }
    replica_copy(turn.other, turn.replica);
}

static void enter(const char *folder)
{
    if (chdir(folder) < 0)
        err(1, "cannot enter %s", folder);
}

static void restart(struct turn turn)
{
    struct model *model = turn.model;

    crowd_stop(model->crowd);
    enter("/");
    puts(random_below(turn.random, 2) ? "kill" : "unmount");
    if (fflush(stdout) != 0 || getchar() != '\n')
        errx(1, "the daemon was not restarted");
    enter(model->mount);
    crowd_start(model->crowd);
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        replica_check_fully(&model->replicas[i], turn.random);
}

/* A load is undone, perhaps after a restart, and what the undoing superseded is kept in turn. */
static void undo(struct turn turn)
{
    struct replica *before = &turn.model->spare, *replica = turn.replica;
    TEXT(schema);
    TEXT(kept);
    TEXT(undone);

    must_read(PATH("%s/schema", replica->name), &schema);
    buffer_put(&schema, SPAN("keep 2\n"));
    must_write(PATH("%s/schema", replica->name), buffer_span(&schema));
    append(turn);
    replica_copy(before, replica);
    (random_below(turn.random, 2) ? replace : append)(turn);
    if (random_below(turn.random, 2))
        restart(turn);
    must_read(PATH("%s/versions/previous/export/rows.tsv", replica->name), &kept);
    replica_check_export(before, buffer_span(&kept));
    must_write(PATH("%s/versions/restore", replica->name), SPAN("previous\n"));
    must_read(PATH("%s/versions/previous/export/rows.tsv", replica->name), &undone);
    replica_check_export(replica, buffer_span(&undone));
    replica_copy(replica, before);
}

static void play_round(struct model *model, uint64_t round)
{
    struct operation deck[] = {
        {"append", append},
        {"append often", append_often},
        {"replace", replace},
        {"delete keys", delete_keys},
        {"overtake a staged file", overtake_staged},
        {"abandon a staged file", abandon_staged},
        {"load badly", load_badly},
        {"kill a writer", kill_writer},
        {"change single keys", change_single_keys},
        {"replace under an export", replace_under_export},
        {"move", move},
        {"drop", drop},
        {"copy by snapshot", copy_by_snapshot},
        {"restart", restart},
        {"undo", undo},
    };
    struct random *random = &model->random;

    for (size_t left = ARRAY_SIZE(deck); left > 0; left--) {
        struct operation *drawn = &deck[random_below(random, left)];
        size_t one = random_below(random, ARRAY_SIZE(names));
        size_t other = (one + 1 + random_below(random, ARRAY_SIZE(names) - 1)) % ARRAY_SIZE(names);
        struct turn turn = {model, random, &model->replicas[one], &model->replicas[other]};

        fprintf(stderr, "round %" PRIu64 ", %s (and %s): %s\n", round, names[one], names[other],
                drawn->name);
        if (!turn.replica->shape) {
            turn.replica->shape = shape_pick(random);
            replica_clear(turn.replica);
            must_create(turn.replica->name, turn.replica->shape->schema);
            replica_check_briefly(turn.replica, random);
        }
        drawn->run(turn);
        replica_check_fully(turn.replica, random);
        replica_check_briefly(turn.other, random);
        *drawn = deck[left - 1];
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: model MOUNT SEED SECONDS");

    struct model model = {.mount = argv[1], .random = {must_parse(argv[2])}};
    uint64_t end = seconds_ahead(must_parse(argv[3])), round = 0;
    CLEANUP(freep) struct row *rows = must_allocate((ARRAY_SIZE(names) + 1) * KEYS, sizeof(*rows));

    model.spare = (struct replica){.name = "an earlier version", .rows = rows};
    for (size_t i = 0; i < ARRAY_SIZE(names); i++)
        model.replicas[i] = (struct replica){.name = names[i], .rows = rows + (i + 1) * KEYS};
    enter(model.mount);
    model.crowd = crowd_new(random_next(&model.random), LEDGERS, READERS);
    crowd_start(model.crowd);
    do
        play_round(&model, ++round);
    while (clock_now() < end);
    crowd_stop(model.crowd);
    crowd_finish(model.crowd);
    return 0;
}
