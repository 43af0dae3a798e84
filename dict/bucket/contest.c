#include "dict/bucket/contest.h"

#include <unistd.h>

#include "dict/base/backoff.h"

#define LOSSES_BEFORE_ASKING 2
#define SHORTEST_TURN SECOND
#define LONGEST_TURN (10 * SECOND)

/* Tries that are closer together than this are a stream, whose writer looks for a turn so often. */
#define STREAM_GAP SECOND
#define LOOK_INTERVAL (SECOND / 4)

/* Losses further apart than this belong to different commits. */
#define LONGEST_TRY (60 * SECOND)

static void look(struct contest *contest, const struct remote *remote)
{
    CLEANUP(s3_request_free) struct s3_request request = {"GET", .key = TURN_KEY};
    struct turn turn = {0};
    struct error ignored;

    s3_perform(remote->s3, &request, &ignored);

    struct span bytes = buffer_span(&request.reply);

    if (s3_succeeded(&request) && document_unseal(&bytes, 0))
        words_take(&bytes, &turn, sizeof(turn));
    contest->looked_at = clock_now();
    if (turn.nonce != contest->turn.nonce)
        contest->turn_lapses =
            clock_now() + MIN(turn.milliseconds, LONGEST_TURN / MILLISECOND) * MILLISECOND;
    contest->turn = turn;
}

static void end_turn(struct contest *contest, const struct remote *remote)
{
    CLEANUP(s3_request_free) struct s3_request request = {"DELETE", .key = TURN_KEY};
    struct error ignored;

    s3_perform(remote->s3, &request, &ignored);
    contest->turn.writer = 0;
}

static bool is_anothers(const struct contest *contest, const struct remote *remote)
{
    return contest->turn.writer && contest->turn.writer != remote->writer;
}

/* It waits for one writer, who may renew its turn once, and can then ask for its own. */
bool contest_give_way(struct contest *contest, const struct remote *remote)
{
    uint64_t now = clock_now();

    if (is_anothers(contest, remote) ||
        (now - contest->tried_at < STREAM_GAP && now - contest->looked_at > LOOK_INTERVAL))
        look(contest, remote);

    uint64_t writer = contest->turn.writer;
    bool gives_way = is_anothers(contest, remote);

    for (unsigned i = 1;
         gives_way && contest->turn.writer == writer && clock_now() - now < 2 * LONGEST_TURN; i++) {
        if (clock_now() > contest->turn_lapses) {
            end_turn(contest, remote);
        } else {
            backoff_wait(i, LOOK_INTERVAL);
            look(contest, remote);
        }
    }
    contest->tried_at = clock_now();
    return gives_way;
}

static void ask(struct contest *contest, const struct remote *remote, uint64_t duration)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    struct error ignored;

    contest->turn = (struct turn){remote->writer, id_new(), duration / MILLISECOND};
    words_put(&bytes, &contest->turn, sizeof(contest->turn));
    document_seal(&bytes, 0);

    CLEANUP(s3_request_free)
    struct s3_request request = {"PUT", TURN_KEY, .body = buffer_span(&bytes)};

    s3_perform(remote->s3, &request, &ignored);
}

/* The dictionary's own place, or else the one that has been unused for longest. */
static struct loser *place_of(struct contest *contest, uint64_t dictionary)
{
    struct loser *oldest = contest->losers;

    for (struct loser *at = oldest; at < contest->losers + ARRAY_SIZE(contest->losers); at++) {
        if (at->dictionary == dictionary)
            return at;
        if (at->lost_at < oldest->lost_at)
            oldest = at;
    }
    return oldest;
}

void contest_lose(struct contest *contest, const struct remote *remote, uint64_t dictionary)
{
    struct loser *loser = place_of(contest, dictionary);
    uint64_t now = clock_now(), last_try = now - loser->lost_at;
    bool is_again = loser->dictionary == dictionary && last_try < LONGEST_TRY;

    *loser = (struct loser){dictionary, now, is_again ? loser->losses + 1 : 1};
    contest->tried_at = now;
    if (loser->losses < LOSSES_BEFORE_ASKING)
        return;
    look(contest, remote);
    if (is_anothers(contest, remote))
        return;

    bool is_new = contest->turn.writer == 0;

    ask(contest, remote, CLAMP(2 * last_try, SHORTEST_TURN, LONGEST_TURN));

    /* The others go on until they next look, which would spoil a try that takes long. */
    if (is_new && last_try > LOOK_INTERVAL)
        usleep(2 * LOOK_INTERVAL / 1000);
}

/* The turn lasts until every commit that asked for it has won, or has plainly given up. */
void contest_win(struct contest *contest, const struct remote *remote, uint64_t dictionary)
{
    bool is_needed = false;

    contest->tried_at = clock_now();
    for (struct loser *at = contest->losers; at < contest->losers + ARRAY_SIZE(contest->losers);
         at++) {
        if (at->dictionary == dictionary)
            *at = (struct loser){0};
        is_needed |=
            at->losses >= LOSSES_BEFORE_ASKING && contest->tried_at - at->lost_at < LONGEST_TURN;
    }
    if (contest->turn.writer == remote->writer && !is_needed)
        end_turn(contest, remote);
}
