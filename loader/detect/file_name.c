#include "loader/detect/file_name.h"

static bool drop_suffix(struct span *name, const char *suffix)
{
    size_t size = strlen(suffix);

    if (name->size < size || strncasecmp(name->data + name->size - size, suffix, size) != 0)
        return false;
    name->size -= size;
    return true;
}

static bool drop_extensions(struct span *name, enum extension *extension)
{
    static const struct {
        const char *suffix;
        enum extension extension;
    } known[] = {
        {".csv", EXTENSION_CSV},          {".tsv", EXTENSION_TSV},
        {".txt", EXTENSION_OTHER},        {".json", EXTENSION_JSON},
        {".jsonl", EXTENSION_JSON_LINES}, {".ndjson", EXTENSION_JSON_LINES},
        {".dict", EXTENSION_SNAPSHOT},
    };

    for (const char *const *suffix = WORDS(".gz", ".zst", ".xz", ".bz2"); *suffix; suffix++)
        if (drop_suffix(name, *suffix))
            break;
    for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
        if (drop_suffix(name, known[i].suffix)) {
            *extension = known[i].extension;
            return true;
        }
    }
    return false;
}

struct file_name file_name_parse(const char *name)
{
    struct file_name result = {0};
    struct span whole = span_of(name);

    /* A staged name may have one more suffix, as in rsync's .x.csv.XXXXXX. */
    if (!drop_extensions(&whole, &result.extension) && name[0] == '.')
        drop_extensions(&(struct span){name, (size_t)(strrchr(name, '.') - name)},
                        &result.extension);
    if (strcasestr(name, ".header."))
        result.header = CHOICE_YES;
    if (strcasestr(name, ".noheader."))
        result.header = CHOICE_NO;
    return result;
}

size_t file_name_stem(const char *file_name)
{
    struct span stem = span_of(file_name);
    enum extension extension;

    return drop_extensions(&stem, &extension) ? stem.size : 0;
}
