#include "support.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct registered {
    const char *name;
    void (*body)(void);
    int line;
} registry[MOST_TESTS];
static size_t test_count;

static char directory[PATH_MAX];
static char **strings;
static size_t string_count;

static const char *keep(char *string)
{
    /* Doubling matters under a sanitizer, whose realloc always copies. */
    const bool full = (string_count & (string_count - 1)) == 0;
    char **larger = full ? realloc(strings, (2 * string_count + 1) * sizeof *strings) : strings;
    if (!string || !larger)
        abort();
    strings = larger;
    return strings[string_count++] = string;
}

static const char *vformatted(const char *format, va_list arguments)
{
    char *string;
    return keep(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

#define FORMAT_INTO(result, format)                                                                \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    const char *result = vformatted(format, arguments);                                            \
    va_end(arguments)

const char *formatted(const char *format, ...)
{
    FORMAT_INTO(string, format);
    return string;
}

static const char *drain(int descriptor)
{
    struct stat facts;
    assert_int_equal(fstat(descriptor, &facts), 0);
    char *content = calloc((size_t)facts.st_size + 1, 1);
    keep(content);
    assert_int_equal(pread(descriptor, content, (size_t)facts.st_size, 0), facts.st_size);
    close(descriptor);
    return content;
}

ran sh(const char *format, ...)
{
    FORMAT_INTO(script, format);
    const char *whole = formatted(". \"$SOURCE_DIR/tests/support/prelude.sh\"\n%s", script);
    const char *words[] = {"timeout", "-s", "KILL", "120", "sh", "-c", whole, NULL};
    const int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
    fcntl(out, F_SETFL, O_APPEND);
    fcntl(err, F_SETFL, O_APPEND);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, out, 1);
    posix_spawn_file_actions_adddup2(&actions, err, 2);
    pid_t child;
    int status;
    assert_int_equal(posix_spawnp(&child, words[0], &actions, NULL, (char **)words, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    assert_int_equal(waitpid(child, &status, 0), child);
    return (ran){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), drain(out),
                 drain(err)};
}

const char *must_at(const char *file, int line, const char *format, ...)
{
    FORMAT_INTO(script, format);
    const ran result = sh("set -e\n%s", script);
    assert_status_at(file, line, result, 0);
    return result.out;
}

const char *scratch(void)
{
    return directory;
}

void write_file(const char *path, const char *content)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(content, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

const char *read_file(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        fail_msg("cannot open %s", path);
    return drain(descriptor);
}

size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

void assert_part_at(const char *file, int line, const char *text, const char *part, bool present)
{
    if (text && (strstr(text, part) != NULL) == present)
        return;
    fprintf(stderr, "expected %s\"%s\" in:\n%s\n", present ? "" : "no ", part,
            text ? text : "NULL");
    _fail(file, line);
}

void assert_status_at(const char *file, int line, ran result, int expected)
{
    if (result.status == expected)
        return;
    fprintf(stderr, "status %d, expected %d\n%s%s\n", result.status, expected, result.out,
            result.err);
    _fail(file, line);
}

static void clear_settings(void)
{
    for (size_t i = 0; environ[i];) {
        const size_t length = strcspn(environ[i], "=");
        if (memmem(environ[i], length, "_MCA_", 5))
            unsetenv(formatted("%.*s", (int)length, environ[i]));
        else
            i++;
    }
}

static int enter_scratch(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/mcaload-test-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(pattern) || !realpath(pattern, directory))
        return -1;
    clear_settings();
    return chdir(directory) || setenv("HOME", directory, 1);
}

static int leave_scratch(void **state)
{
    (void)state;
    if (getenv("KEEP_SCRATCH"))
        printf("kept %s\n", directory);
    else
        sh("cd /; chmod -R u+rwX '%s'; rm -rf '%s'", directory, directory);
    while (string_count)
        free(strings[--string_count]);
    free(strings);
    strings = NULL;
    return chdir("/");
}

void add_test(const char *name, void (*body)(void), int line)
{
    if (test_count == MOST_TESTS)
        abort();
    /* A shell would let the second function replace the first. */
    for (size_t i = 0; i < test_count; i++) {
        if (strcmp(registry[i].name, name) == 0) {
            fprintf(stderr, "two tests are named %s\n", name);
            abort();
        }
    }
    size_t at = test_count++;
    for (; at && registry[at - 1].line > line; at--)
        registry[at] = registry[at - 1];
    registry[at] = (struct registered){name, body, line};
}

static const struct registered *running;

const char *test_name(void)
{
    return running->name;
}

int test_line(void)
{
    return running->line;
}

/* Under ctest, all test programs append their skips to one file. */
static int skip_log = -1;

void skip_without(const char *what)
{
    printf("skipped: this needs %s\n", what);
    if (skip_log >= 0)
        assert_true(dprintf(skip_log, "%s/%s %s\n", getenv("TEST_SUITE"), running->name, what) > 0);
    _skip(__FILE__, __LINE__);
}

void assert_script_at(const char *file, int line, ran result)
{
    if (access(".failed", F_OK) == 0) {
        fprintf(stderr, "%s%s%s", result.out, result.err, read_file(".failed"));
        _fail(file, line);
    }
    if (access(".skipped", F_OK) == 0)
        skip_without(read_file(".skipped"));
    assert_status_at(file, line, result, 0);
}

static void run_body(void **state)
{
    running = *state;
    running->body();
}

int main(int argc, char **argv)
{
    setenv("SOURCE_DIR", SOURCE_DIR, 1);
    setenv("BUILD_DIR", BUILD_DIR, 1);
    setenv("CC", TEST_CC, 1);
    setenv("CXX", TEST_CXX, 1);
    setenv("SANITIZE", SANITIZE, 1);
    const char *log = getenv("SKIP_LOG");
    if (log && (skip_log = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) < 0) {
        perror(log);
        return 1;
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);

    static struct CMUnitTest tests[MOST_TESTS];
    for (size_t i = 0; i < test_count; i++)
        tests[i] = (struct CMUnitTest){registry[i].name, run_body, enter_scratch, leave_scratch,
                                       &registry[i]};
    return _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL) != 0;
}
