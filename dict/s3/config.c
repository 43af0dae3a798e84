/* A variable counts before the credentials file, and that before the config file. */
#include "dict/s3/config.h"

#include <errno.h>
#include <ini.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#define DEFAULT_REGION "us-east-1"
#define LONGEST_LINE 16384

#define LOWER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define NAME_CHARACTERS LOWER_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ._-"

/* A text that is looked for in several places. The first to have it decides. */
struct setting {
    const char *key; /* in the files */
    const char *variables[2];
    char *text;
    size_t room;
};

#define SETTING(name, field, ...)                 \
    {                                             \
        name, {__VA_ARGS__}, field, sizeof(field) \
    }

struct search {
    const struct setting *settings;
    size_t count;
    const char *section;
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;

    return value && *value ? value : NULL;
}

static bool offer(const struct setting *setting, const char *value)
{
    return *setting->text || !value ||
           (size_t)snprintf(setting->text, setting->room, "%s", value) < setting->room;
}

static int search_variables(struct search search, struct error *error)
{
    for (const struct setting *at = search.settings; at < search.settings + search.count; at++)
        for (size_t i = 0; i < ARRAY_SIZE(at->variables); i++)
            if (!offer(at, variable(at->variables[i])))
                return error_set(error, -EINVAL, "%s is too long", at->variables[i]);
    return 0;
}

static int take_line(void *context, const char *section, const char *key, const char *value)
{
    const struct search *search = context;

    for (size_t i = 0; strcmp(section, search->section) == 0 && i < search->count; i++)
        if (strcmp(key, search->settings[i].key) == 0)
            return offer(&search->settings[i], value);
    return true;
}

static int search_file(struct search search, const char *path, struct error *error)
{
    int line = *path ? ini_parse(path, take_line, &search) : 0;

    if (line < 0 && errno != ENOENT)
        return error_set(error, -errno, "cannot read %s: %s", path, strerror(errno));
    if (line > 0)
        return error_set(error, -EINVAL, "%s, line %d: expected [PROFILE] or NAME = VALUE", path,
                         line);
    return 0;
}

static int search_files(struct search search, const struct s3_config *config, struct error *error)
{
    char section[sizeof("profile ") + sizeof(config->profile)];

    search.section = config->profile;

    int r = search_file(search, config->credentials_file, error);

    snprintf(section, sizeof(section), "profile %s", config->profile);
    if (strcmp(config->profile, "default") != 0)
        search.section = section;
    return r < 0 ? r : search_file(search, config->config_file, error);
}

/* Keys come all from one place, since a token belongs to its id. */
static int read_keys(const struct s3_config *files, struct s3_keys *keys, struct error *error)
{
    const struct setting settings[] = {
        SETTING("aws_access_key_id", keys->id, "AWS_ACCESS_KEY_ID"),
        SETTING("aws_secret_access_key", keys->secret, "AWS_SECRET_ACCESS_KEY"),
        SETTING("aws_session_token", keys->token, "AWS_SESSION_TOKEN"),
    };
    struct search search = {settings, .count = ARRAY_SIZE(settings)};

    *keys = (struct s3_keys){.id = ""};

    int r = files ? search_files(search, files, error) : search_variables(search, error);

    if (r < 0)
        return r;
    if (files && (!*keys->id || !*keys->secret))
        return error_set(error, -EACCES,
                         "there are no credentials: set AWS_ACCESS_KEY_ID and "
                         "AWS_SECRET_ACCESS_KEY, or put them under [%s] in %s",
                         files->profile, files->credentials_file);
    if (!*keys->secret)
        return error_set(error, -EACCES, "AWS_ACCESS_KEY_ID needs AWS_SECRET_ACCESS_KEY beside it");
    if (strpbrk(keys->id, " \r\n") || strpbrk(keys->secret, "\r\n") || strpbrk(keys->token, "\r\n"))
        return error_set(error, -EACCES, "the credentials have a stray space or line break");
    return 0;
}

int s3_keys_read(const struct s3_config *config, struct s3_keys *keys, struct error *error)
{
    return read_keys(config, keys, error);
}

/* The daemon leaves its working directory, and may read the file again later. */
static void make_absolute(char path[PATH_MAX])
{
    char absolute[PATH_MAX];

    if (*path && *path != '/' && realpath(path, absolute))
        memcpy(path, absolute, PATH_MAX);
}

static void find_file(const char *named_by, const char *usual_name, char path[PATH_MAX])
{
    const struct passwd *user = variable("HOME") ? NULL : getpwuid(geteuid());

    if (variable(named_by))
        snprintf(path, PATH_MAX, "%s", variable(named_by));
    else
        snprintf(path, PATH_MAX, "%s/.aws/%s", user ? user->pw_dir : variable("HOME") ?: "",
                 usual_name);
    make_absolute(path);
}

static void trim_slashes(char *text)
{
    for (size_t size = strlen(text); size > 0 && text[size - 1] == '/'; size--)
        text[size - 1] = '\0';
}

/* Servers and proxies would each tidy these away differently. */
static bool has_odd_part(const char *prefix)
{
    for (const char *part = prefix; *part; part = strchr(part, '/') + 1)
        if (strcspn(part, "/") <= MIN(strspn(part, "."), 2))
            return true;
    return false;
}

static int read_address(const char *address, struct s3_config *config, struct error *error)
{
    snprintf(config->name, sizeof(config->name), "%s", address);
    trim_slashes(config->name + strlen(S3_SCHEME));

    const char *bucket = config->name + strlen(S3_SCHEME), *end = strchrnul(bucket, '/');
    size_t size = (size_t)(end - bucket);

    if (size == 0 || size >= sizeof(config->bucket) || strspn(bucket, NAME_CHARACTERS) != size)
        return error_set(error, -EINVAL,
                         "a store in a bucket is written s3://BUCKET/PREFIX, and BUCKET has only "
                         "letters, digits, dots and dashes");
    memcpy(config->bucket, bucket, size);
    if (*end && strlen(end + 1) > S3_LONGEST_PREFIX)
        return error_set(error, -EINVAL, "a prefix has at most %d bytes", S3_LONGEST_PREFIX);
    if (*end)
        snprintf(config->prefix, sizeof(config->prefix), "%s/", end + 1);
    if (has_odd_part(config->prefix))
        return error_set(error, -EINVAL, "%s: no part of a prefix may be empty, . or ..", address);
    return 0;
}

static bool is_web_address(const char *text)
{
    return (span_starts_with(span_of(text), SPAN("http://")) ||
            span_starts_with(span_of(text), SPAN("https://"))) &&
           !strpbrk(text, "@?# \r\n");
}

/* AWS wants the bucket in the host's name, if its certificate can cover that. */
static int place_bucket(struct s3_config *config, struct error *error)
{
    bool is_aws = !*config->endpoint;
    char host[128];

    if (!*config->region)
        strcpy(config->region, DEFAULT_REGION);
    if (config->region[strspn(config->region, NAME_CHARACTERS)])
        return error_set(error, -EINVAL, "%s is no region: set AWS_REGION to one such as %s",
                         excerpt(span_of(config->region)).text, DEFAULT_REGION);
    snprintf(host, sizeof(host), "s3.%s.amazonaws.com%s", config->region,
             strncmp(config->region, "cn-", 3) == 0 ? ".cn" : "");
    if (is_aws)
        snprintf(config->endpoint, sizeof(config->endpoint), "https://%s", host);
    trim_slashes(config->endpoint);

    /* It is not quoted, since it may hold a password. */
    if (!is_web_address(config->endpoint))
        return error_set(error, -EINVAL,
                         "set AWS_ENDPOINT_URL to the server's address, as https://HOST:PORT or "
                         "http://HOST:PORT");
    if (is_aws && !config->bucket[strspn(config->bucket, LOWER_AND_DIGITS "-")])
        snprintf(config->url, sizeof(config->url), "https://%s.%s", config->bucket, host);
    else
        snprintf(config->url, sizeof(config->url), "%s/%s", config->endpoint, config->bucket);
    return 0;
}

int s3_config_read(const char *address, struct s3_config *config, struct error *error)
{
    const struct setting settings[] = {
        SETTING("endpoint_url", config->endpoint, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
        SETTING("region", config->region, "AWS_REGION", "AWS_DEFAULT_REGION"),
        SETTING("ca_bundle", config->ca_bundle, "AWS_CA_BUNDLE"),
    };
    struct search search = {settings, .count = ARRAY_SIZE(settings)};

#ifdef HAVE_INI_MAX_LINE
    ini_max_line = LONGEST_LINE;
    ini_allow_multiline = false;
#endif
    *config = (struct s3_config){.keys_are_in_files = !variable("AWS_ACCESS_KEY_ID")};
    snprintf(config->profile, sizeof(config->profile), "%s", variable("AWS_PROFILE") ?: "default");
    find_file("AWS_CONFIG_FILE", "config", config->config_file);
    find_file("AWS_SHARED_CREDENTIALS_FILE", "credentials", config->credentials_file);

    int r = read_address(address, config, error) ?: search_variables(search, error)
                ?: search_files(search, config, error) ?: place_bucket(config, error);

    make_absolute(config->ca_bundle);
    return r < 0 ? r : read_keys(config->keys_are_in_files ? config : NULL, &config->keys, error);
}

void s3_hide_secrets(void)
{
    static const char *const secrets[] = {"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"};

    for (size_t i = 0; i < ARRAY_SIZE(secrets); i++) {
        char *value = getenv(secrets[i]);

        if (value)
            explicit_bzero(value, strlen(value));
    }
}
