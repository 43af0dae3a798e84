#include "dict/s3/xml.h"

#include <expat.h>
#include <limits.h>

#include "dict/base/buffer.h"

struct reading {
    xml_visitor *visit;
    void *context;
    struct buffer text;
};

static void on_start(void *context, UNUSED const char *element, UNUSED const char **attributes)
{
    ((struct reading *)context)->text.size = 0;
}

static void on_text(void *context, const char *text, int size)
{
    buffer_put(&((struct reading *)context)->text, (struct span){text, (size_t)size});
}

static void on_end(void *context, const char *element)
{
    struct reading *reading = context;

    buffer_put_byte(&reading->text, '\0');
    if (!reading->text.failed)
        reading->visit(reading->context, element, reading->text.data);
    reading->text.size = 0;
}

bool xml_visit(struct span document, xml_visitor *visit, void *context)
{
    struct reading reading = {visit, .context = context};

    /* A slow answer starts with blanks, to keep its connection alive. */
    while (document.size > 0 && (uint8_t)*document.data <= ' ')
        document = span_from(document, 1);

    XML_Parser parser = document.size <= INT_MAX ? XML_ParserCreate(NULL) : NULL;

    if (!parser)
        return false;
    XML_SetUserData(parser, &reading);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);

    bool is_sound = XML_Parse(parser, document.data, (int)document.size, true) == XML_STATUS_OK &&
                    !reading.text.failed;

    XML_ParserFree(parser);
    buffer_free(&reading.text);
    return is_sound;
}

struct wanted {
    const char *element;
    char *text;
    size_t room;
};

static void take_if_wanted(void *context, const char *element, const char *text)
{
    const struct wanted *wanted = context;

    if (strcmp(element, wanted->element) == 0 && strlen(text) < wanted->room)
        memcpy(wanted->text, text, strlen(text) + 1);
}

bool xml_find(struct span document, const char *element, char *text, size_t room)
{
    *text = '\0';
    if (!xml_visit(document, take_if_wanted, &(struct wanted){element, text, room}))
        *text = '\0';
    return *text;
}
