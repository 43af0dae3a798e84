/* Counts its input's lines and sums their hashes, so that files compare whatever their order. */
#include <xxhash.h>

#include "tests/bench/tools/tool.h"

int main(void)
{
    CLEANUP(freep) char *line = NULL;
    size_t capacity = 0;
    uint64_t lines = 0, sum = 0;

    for (ssize_t size; (size = getline(&line, &capacity, stdin)) > 0; lines++)
        sum += XXH3_64bits(line, (size_t)size);
    if (ferror(stdin))
        err(1, "read");
    printf("%" PRIu64 ":%016" PRIx64 "\n", lines, sum);
    return 0;
}
