#include "report/formats.h"

#include "report/render_json.h"
#include "report/render_text.h"

static const report_format formats[] = {
    {"text", render_text},
    {"json", render_json},
};

const report_format *report_format_at(size_t index)
{
    return index < COUNT_OF(formats) ? &formats[index] : NULL;
}
