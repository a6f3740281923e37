#include "report/formats.h"

#include "report/render_dot.h"
#include "report/render_json.h"
#include "report/render_junit.h"
#include "report/render_sarif.h"
#include "report/render_text.h"

static const report_format formats[] = {
    {"text", render_text, .is_document = false},  {"json", render_json, .is_document = true},
    {"junit", render_junit, .is_document = true}, {"sarif", render_sarif, .is_document = true},
    {"dot", render_dot, .is_document = true},
};

const report_format *report_format_at(size_t index)
{
    return index < COUNT_OF(formats) ? &formats[index] : NULL;
}
