/* context.c: a switch pushes the registers that a call must preserve, swaps stack pointers, and
 * pops them. A new stack is laid out as if it had been switched away from in creel__context_start,
 * whose unwind table says that it has no caller: that is where a backtrace ends. */
#include "async/context.h"

#include <stdint.h>
#include <string.h>

#ifdef CREEL_UCONTEXT

void creel__context_init(creel__context *context, char *stack, size_t size, void (*entry)(void))
{
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    context->uc_link = NULL;
    makecontext(context, entry, 0);
}

void creel__context_switch(creel__context *from, creel__context *to)
{
    swapcontext(from, to);
}

#else

/* clang-format off */
#define BEGIN(name) \
    ".pushsection .text\n .p2align 4\n .globl " name "\n .hidden " name "\n" \
    ".type " name ", %function\n" name ":\n .cfi_startproc\n"
#define END(name) ".cfi_endproc\n .size " name ", . - " name "\n .popsection\n"

#ifdef __x86_64__

#define PUSH(reg) "pushq %" reg "\n .cfi_adjust_cfa_offset 8\n .cfi_rel_offset %" reg ", 0\n"
#define POP(reg) "popq %" reg "\n .cfi_adjust_cfa_offset -8\n .cfi_restore %" reg "\n"

enum { FRAME_WORDS = 9, ENTRY_WORD = 4, RETURN_WORD = 6, NOP_BYTES = 1 };

__asm__(BEGIN("creel__context_switch")
        PUSH("rbp") PUSH("rbx") PUSH("r12") PUSH("r13") PUSH("r14") PUSH("r15")
        "movq %rsp, (%rdi)\n"
        "movq (%rsi), %rsp\n"
        POP("r15") POP("r14") POP("r13") POP("r12") POP("rbx") POP("rbp")
        "ret\n"
        END("creel__context_switch")

        BEGIN("creel__context_start")
        ".cfi_undefined %rip\n"
        "nop\n"
        "callq *%rbx\n"
        "ud2\n"
        END("creel__context_start"));

#else

#define SAVE(a, b, at) \
    "stp " a ", " b ", [sp, #" at "]\n" \
    ".cfi_rel_offset " a ", " at "\n .cfi_rel_offset " b ", " at " + 8\n"
#define LOAD(a, b, at) \
    "ldp " a ", " b ", [sp, #" at "]\n .cfi_restore " a "\n .cfi_restore " b "\n"
#define EACH_PAIR(DO) \
    DO("x19", "x20", "0") DO("x21", "x22", "16") DO("x23", "x24", "32") DO("x25", "x26", "48") \
    DO("x27", "x28", "64") DO("x29", "x30", "80") DO("d8", "d9", "96") DO("d10", "d11", "112") \
    DO("d12", "d13", "128") DO("d14", "d15", "144")

enum { FRAME_WORDS = 22, ENTRY_WORD = 0, RETURN_WORD = 11, NOP_BYTES = 4 };

__asm__(BEGIN("creel__context_switch")
        "sub sp, sp, #160\n .cfi_adjust_cfa_offset 160\n"
        EACH_PAIR(SAVE)
        "mov x2, sp\n"
        "str x2, [x0]\n"
        "ldr x2, [x1]\n"
        "mov sp, x2\n"
        EACH_PAIR(LOAD)
        "add sp, sp, #160\n .cfi_adjust_cfa_offset -160\n"
        "ret\n"
        END("creel__context_switch")

        BEGIN("creel__context_start")
        ".cfi_undefined x30\n"
        "nop\n"
        "blr x19\n"
        "brk #0\n"
        END("creel__context_start"));

#endif
/* clang-format on */

__attribute__((visibility("hidden"))) void creel__context_start(void);

void creel__context_init(creel__context *context, char *stack, size_t size, void (*entry)(void))
{
    uintptr_t *frame = (uintptr_t *)(stack + size) - FRAME_WORDS;

    memset(frame, 0, FRAME_WORDS * sizeof *frame);
    frame[ENTRY_WORD] = (uintptr_t)entry;
    /* An unwinder looks up the byte before a return address, so that too must be in the function.
     */
    frame[RETURN_WORD] = (uintptr_t)creel__context_start + NOP_BYTES;
    context->stack_pointer = frame;
}

#endif
