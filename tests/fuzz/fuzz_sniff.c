/* Any bytes as a file. The first byte picks the settings, and the second the name and writes. */
#include "tests/fuzz/loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const settings[] = {
        "",
        "columns id name\nkey id",
        "columns word",
        "bad_rows skip\ntype 2 uint8\ncount n",
        "escapes yes\ncomment //",
        "delimiter space\nskip 1",
        "delimiter space\ncolumns a b c\nkey b a\nquotes yes",
        "trim yes\nencoding latin1\nheader yes",
    };
    static const char *const names[] = {"a.csv", "a.tsv", "a.txt"};

    if (size >= 2)
        fuzz_load(settings[data[0] % ARRAY_SIZE(settings)], names[data[1] % ARRAY_SIZE(names)],
                  (struct span){(const char *)data + 2, size - 2}, 1 + data[1] / 16U);
    return 0;
}
