#include "disasm/window.h"

elf_span code_window(const elf_image *image, uint64_t address, uint64_t least)
{
    const Elf64_Phdr *segment = elf_image_segment_at(image, address);
    if (!segment || !(segment->p_flags & PF_R))
        return (elf_span){0};
    if (least > CODE_WINDOW_BYTES)
        return elf_image_span(image, address, 1);
    const uint64_t within = (address - segment->p_vaddr) % CODE_WINDOW_BYTES;
    const elf_span window =
        elf_image_part(image, address - within, 2 * (uint64_t)CODE_WINDOW_BYTES);
    return within < window.size ? (elf_span){window.bytes + within, window.size - within}
                                : (elf_span){0};
}
