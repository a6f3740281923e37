/* Lists the programs and shared objects of a prefix, and parses each once. */
#ifndef CHECK_PREFIX_SURVEY_H
#define CHECK_PREFIX_SURVEY_H

#include "check/prefix/walk.h"

/* A program or shared object, under one of its names. It has a defect if it is damaged. */
typedef struct survey_file {
    const char *path;
    ldso_file *file;
    string_vec names; /* all its paths */
    bool is_linked;   /* some file of the prefix asks for it by one of its names */
} survey_file;

typedef VEC(survey_file *) survey_files;

typedef struct survey_folder {
    const folder_listing *listing;
    survey_files files;
    bool is_public; /* it is a lib directory, and not one that is some package's own */
} survey_folder;

typedef struct survey {
    process_prefix shared;
    shared_map twins;
    VEC(survey_folder *) folders; /* that have any files, nearest first */
    survey_files files;           /* in the order of their folders */
    prefix_omissions omitted;
} survey;

/* Fills a zeroed survey. Fails if resources ran out, or a file changed while it was read. */
mcaload_status survey_take(arena *memory, const target_request *request, const preset_list *presets,
                           const char *path, survey *found, mcaload_error *error);

static inline bool survey_is_program(const survey_file *entry)
{
    return !entry->file->defect.kind && process_is_program(&entry->file->elf);
}

#endif
