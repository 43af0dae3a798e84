/* Compacting runs in the background, so that versions stay short and dead rows give space back. */
#pragma once

#include "dict/catalog/dictionary.h"

/* The thread that does the large compactions of all dictionaries, one at a time. */
int compactor_new(struct compactor **result);

/* Abandons the compaction in hand, and lets go of every dictionary. */
void compactor_free(struct compactor *compactor);

/* Has the compactor look at a dictionary soon. */
void compactor_wake(struct compactor *compactor, struct dictionary *dictionary);

/* Lets go of a dictionary that was dropped, so that its space comes back at once. */
void compactor_forget(struct compactor *compactor, struct dictionary *dictionary);

/* Waits until no compaction is running or due, other than the retries of failed ones. */
void compactor_settle(struct compactor *compactor);
