/* Any bytes as a JSON file. The first byte picks the settings, the name and the writes. */
#include "tests/fuzz/loading.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const settings[] = {
        "", "bad_rows skip", "columns id n\nkey id\nbad_rows skip", "key id\ncount rows"};

    if (size >= 1)
        fuzz_load(settings[data[0] % ARRAY_SIZE(settings)], data[0] & 4 ? "a.jsonl" : "a.json",
                  (struct span){(const char *)data + 1, size - 1}, 1 + data[0] / 16U);
    return 0;
}
