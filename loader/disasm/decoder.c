#include "disasm/decoder.h"

#include "base/fork_gate.h"
#include "base/outside.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

/* Capstone's structs change with its major version, so only that of the headers will do. The
 * file's name does not prove its version: it may be a link that someone made to another. */
#define SPELL(number) #number
#define LIBRARY_OF(major) "libcapstone.so." SPELL(major)
#define LIBRARY LIBRARY_OF(CS_API_MAJOR)

struct code_decoder {
    const code_architecture *architecture;
    __typeof__(cs_version) *version;
    __typeof__(cs_open) *open;
    __typeof__(cs_option) *option;
    __typeof__(cs_malloc) *allocate;
    __typeof__(cs_disasm_iter) *next;
    __typeof__(cs_regs_access) *registers;
    __typeof__(cs_free) *release;
    __typeof__(cs_close) *close;
    csh handle;
    cs_insn *insn;
    char text[200];
};

const code_architecture *code_architecture_of(const elf_image *image)
{
    static const code_architecture *const supported[] = {&code_x86_64, &code_aarch64,
                                                         &code_ppc64le};
    for (size_t i = 0; i < COUNT_OF(supported); i++)
        if (supported[i]->number == image->arch->number)
            return supported[i];
    return NULL;
}

#define FIND(member, name)                                                                         \
    (decoder->member = __extension__(__typeof__(name) *) dlsym(library, #name))

/* Opens Capstone with RTLD_LOCAL, so that it captures no names, and never closes it, since it is
 * large. */
static bool find_functions(code_decoder *decoder)
{
    void *library = outside_open(LIBRARY);
    return library && FIND(version, cs_version) && FIND(open, cs_open) && FIND(option, cs_option) &&
           FIND(allocate, cs_malloc) && FIND(next, cs_disasm_iter) &&
           FIND(registers, cs_regs_access) && FIND(release, cs_free) && FIND(close, cs_close);
}

/* Capstone 4 fills and sorts global tables on first use, with no lock of its own. */
static bool start(code_decoder *decoder)
{
    static pthread_mutex_t first_use = PTHREAD_MUTEX_INITIALIZER;
    static const unsigned char sample[4] = {0};
    const code_architecture *architecture = decoder->architecture;
    gated_lock(&first_use);
    if (decoder->open(architecture->arch, architecture->mode, &decoder->handle) == CS_ERR_OK &&
        decoder->option(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON) == CS_ERR_OK)
        decoder->insn = decoder->allocate(decoder->handle);
    if (decoder->insn)
        code_decode(decoder, (elf_span){sample, sizeof sample}, 0, &(code_instruction){0});
    gated_unlock(&first_use);
    return decoder->insn != NULL;
}

code_decoder *code_decoder_open(arena *memory, const code_architecture *architecture,
                                const char **why)
{
    code_decoder *decoder = ARENA_NEW(memory, code_decoder);
    if (!decoder) {
        *why = "memory ran out";
        return NULL;
    }
    decoder->architecture = architecture;
    if (!find_functions(decoder)) {
        const char *error = dlerror();
        *why = text_format(memory,
                           "code cannot be read without Capstone (%s); install libcapstone%d (apt) "
                           "or capstone (dnf)",
                           error ? error : LIBRARY, CS_API_MAJOR);
        return NULL;
    }
    int major, minor;
    decoder->version(&major, &minor);
    if (major != CS_API_MAJOR) {
        *why = text_format(memory,
                           "code cannot be read, since " LIBRARY
                           " is really Capstone %d; install Capstone %d",
                           major, CS_API_MAJOR);
        return NULL;
    }
    if (start(decoder))
        return decoder;
    code_decoder_close(decoder);
    *why = LIBRARY " could not be started for this architecture";
    return NULL;
}

void code_decoder_close(code_decoder *decoder)
{
    if (!decoder)
        return;
    if (decoder->insn)
        decoder->release(decoder->insn, 1);
    if (decoder->handle)
        decoder->close(&decoder->handle);
    decoder->insn = NULL;
}

/* Capstone lags behind the hardware. Where all instructions have one width, one that it does not
 * know can still be stepped over and compared as bytes. */
static bool step_over_unknown(code_decoder *decoder, elf_span bytes, code_instruction *instruction)
{
    const code_architecture *architecture = decoder->architecture;
    if (!architecture->is_plain || bytes.size < architecture->width)
        return false;
    const uint32_t word = code_word_at(bytes.bytes);
    snprintf(decoder->text, sizeof decoder->text, ".long %#x", word);
    instruction->size = architecture->width;
    instruction->flow = word >> 26 ? CODE_NEXT : CODE_STOP; /* no opcode is 0: this is data */
    return architecture->is_plain(word);
}

bool code_decode(code_decoder *decoder, elf_span bytes, uint64_t address,
                 code_instruction *instruction)
{
    *instruction = (code_instruction){
        .address = address,
        .to = CODE_NOWHERE,
        .from = CODE_NOWHERE,
        .other = CODE_NOWHERE,
        .second = CODE_NOWHERE,
        .access = {.base = CODE_NOWHERE, .index = CODE_NOWHERE},
        .text = decoder->text,
    };
    const uint8_t *at = bytes.bytes;
    size_t left = bytes.size;
    cs_insn *insn = decoder->insn;
    if (!left || !decoder->next(decoder->handle, &at, &left, &address, insn))
        return step_over_unknown(decoder, bytes, instruction);

    _Static_assert(sizeof decoder->text >= sizeof insn->mnemonic + sizeof insn->op_str, "room");
    char *end = stpcpy(decoder->text, insn->mnemonic);
    if (insn->op_str[0])
        end = stpcpy(stpcpy(end, " "), insn->op_str);
    instruction->size = (uint8_t)insn->size;
    instruction->cut_start = instruction->cut_end = (uint8_t)(end - decoder->text);

    code_decoded decoded = {.insn = insn};
    cs_regs read;
    uint8_t read_count;
    if (decoder->architecture->lists_writes &&
        decoder->registers(decoder->handle, insn, read, &read_count, decoded.written,
                           &decoded.written_count) != CS_ERR_OK)
        return false;
    decoder->architecture->lift(&decoded, instruction);
    if (instruction->to <= CODE_MEMORY)
        instruction->written |= CODE_BIT(instruction->to);
    return true;
}
