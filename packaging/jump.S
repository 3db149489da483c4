// The start of each jump library's source, to which jump-library adds one `forward` for each function.
// A jump leaves the registers and the stack alone, so it needs no signature.

.macro forward name target
    .globl \name
    .type \name, %function
    .p2align 3
\name:
#if defined(__x86_64__)
    jmp anyroc_\target@PLT
#elif defined(__aarch64__)
    b anyroc_\target
#else
#error "the jump libraries are written for x86-64 and AArch64"
#endif
    .size \name, . - \name
.endm

.section .note.GNU-stack, "", %progbits

// This tells the library from AMD's own, which has the same soname.
.section .rodata
.globl anyroc_jump_library
.type anyroc_jump_library, %object
.size anyroc_jump_library, 1
anyroc_jump_library:
    .byte 1

.text
