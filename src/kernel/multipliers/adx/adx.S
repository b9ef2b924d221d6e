/*
 * Montgomery multiplication on MULX, ADCX and ADOX, for x86-64 ELF.
 *
 * Numbers are cut into blocks of W words. A *window* of W columns of the sum stays in registers
 * while a *strip* multiplies one block by a run of words, one *row* for each word. So a row loads
 * and stores one column of the sum for W products.
 *
 * Branches and addresses depend on pointers and lengths alone. The routines call nothing, and use
 * 48 bytes of stack and the red zone.
 *
 *   r8...   the window: column i in r(8 + i%W)  rsi   the block
 *   rdx     the row's factor                    rcx   the run of factors
 *   rax     the low half of a product           rdi   the sum, in memory
 *   rbx     the high half                       rbp   zero, or a ninth column
 */

/* Locals, in the red zone. */
#define X        -8(%rsp)
#define MODULUS -16(%rsp)
#define SUM     -24(%rsp)
#define BYTES   -32(%rsp)
#define INVERSE -40(%rsp)
#define RUN_END -48(%rsp)
#define END     -56(%rsp)
#define CARRY   -64(%rsp)
#define ZERO    -72(%rsp)
#define PADDED  -80(%rsp)

/* The assembler's variables: W is the width, and LONG says that there are several blocks. */
#define W    .Lwidth
#define LONG .Llong

/* build.rs defines PREFIX, which holds the crate's version. */
.macro begin name, prefix=PREFIX
    .globl \prefix\name
    .hidden \prefix\name
    .type \prefix\name, @function
    .p2align 5
\prefix\name:
    .cfi_startproc
    endbr64
.endm

.macro finish name, prefix=PREFIX
    .cfi_endproc
    .size \prefix\name, . - \prefix\name
.endm

.macro save register
    push \register
    .cfi_adjust_cfa_offset 8
    .cfi_rel_offset \register, 0
.endm

.macro restore register
    pop \register
    .cfi_adjust_cfa_offset -8
    .cfi_restore \register
.endm

/* Leaves the sum in rdi, and x in rcx. Unless the sum is `given`, its low half is ready for strips. */
.macro prologue given=0
    save %rbx
    save %rbp
    .irp r, 12, 13, 14, 15
        .if \r - 8 < W
            save %r\r
        .endif
    .endr
    mov %rdi, X
    mov %rdx, MODULUS
    mov %r9, INVERSE
    xchg %rcx, %rdi
    .if W == 9
        movq $0, ZERO
    .endif
    .if LONG
        btr $0, %r8
        setc PADDED
        mov %rdi, SUM
        mov %r8, BYTES
        lea (%rcx,%r8), %rax
        mov %rax, RUN_END
    .endif
    .if LONG && !\given
        /* Strips add to the low half of the sum. Clearing a little more does no harm. */
        vpxor %xmm0, %xmm0, %xmm0
        xor %eax, %eax
1:      vmovdqu %xmm0, (%rdi,%rax)
        vmovdqu %xmm0, 16(%rdi,%rax)
        add $32, %rax
        cmp %r8, %rax
        jb 1b
    .endif
.endm

.macro epilogue
    .irp r, 15, 14, 13, 12
        .if \r - 8 < W
            restore %r\r
        .endif
    .endr
    restore %rbp
    restore %rbx
    ret
.endm

/* `instruction`, with the register of `column` as its destination. */
.macro into column, instruction:vararg
    .irp r, 8, 9, 10, 11, 12, 13, 14, 15
        .if \r - 8 == (\column) % W
            \instruction, %r\r
        .endif
    .endr
    .if (\column) % W == 8
        \instruction, %rbp
    .endif
.endm

/* `mnemonic`, with the register of `column` as its source. */
.macro from column, mnemonic, destination
    .irp r, 8, 9, 10, 11, 12, 13, 14, 15
        .if \r - 8 == (\column) % W
            \mnemonic %r\r, \destination
        .endif
    .endr
    .if (\column) % W == 8
        \mnemonic %rbp, \destination
    .endif
.endm

/* Clears both carries. Fresh flags also let a row overlap the last. */
.macro start_row
    .if W == 9
        xor %eax, %eax
    .else
        xor %ebp, %ebp
    .endif
.endm

/* Adds only the carry of `mnemonic` to a column. */
.macro carry_into column, mnemonic
    .if W == 9
        into \column, \mnemonic ZERO
    .else
        into \column, \mnemonic %rbp
    .endif
.endm

/* Expands `action i` for each i below W. */
.macro each action
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7, 8
        .if \i < W
            \action \i
        .endif
    .endr
.endm

.macro clear i
    into \i, mov $0
.endm

.macro load i
    into \i, mov 8*\i(%rdi)
.endm

.macro store i
    from \i, mov, 8*\i(%rdi)
.endm

.macro accumulate i
    into \i, adc 8*\i(%rdi)
.endm

/*
 * Adds rdx times `width` words of the block to the columns from `i` up, and starts the next column.
 * Low halves ride the carry flag, and high halves the overflow flag. Column `i` is stored if `keep`
 * is set; if not, the caller has carried its low half.
 *
 * Nothing is carried out: with B = 2^64 and w = width, the columns, the product and one more word
 * are at most (B^w - 1) + (B^w - 1)(B - 1) + (B - 1) = B^(w+1) - 1.
 */
.macro products i, width, keep
    .irp j, 0, 1, 2, 3, 4, 5, 6, 7, 8
        .if \j + 1 < \width
            mulx 8*\j(%rsi), %rax, %rbx
            into (\i+\j+1), adox %rbx
        .elseif \j + 1 == \width
            into (\i+\j+1), mulx 8*\j(%rsi), %rax
            carry_into (\i+\j+1), adox
        .endif
        .if \j < \width && (\j || \keep)
            into (\i+\j), adcx %rax
        .endif
        .if \j == 0 && \keep
            store \i
        .endif
    .endr
    carry_into (\i+\width), adcx
.endm

/* The row for word `i` of `run`, which finishes column `i`. */
.macro row i, run=%rcx, width=W
    mov 8*\i(\run), %rdx
    start_row
    .if LONG
        into \i, adox 8*\i(%rdi)
    .endif
    products \i, \width, 1
.endm

/* Word `i` of the block times the words below it. Each such row is one column wider than the last. */
.macro triangle_row i
    .if \i
        row \i, %rsi, \i
    .endif
    clear (2*\i+1)
.endm

/* A row with only the products that reach no further than the window. */
.macro low_row i
    row \i, %rcx, (W-\i)
.endm

/* The row that makes column `i` zero, with the modulus as the block and all ones in rcx. */
.macro quotient_row i
    mov INVERSE, %rdx
    from \i, imul, %rdx
    start_row
    into \i, adcx %rcx /* The column will carry unless it is zero already. */
    products \i, W, 0
    .if LONG
        mov %rdx, 8*\i(%rdi)
    .endif
.endm

/* Rows for the factors from rcx to RUN_END. Leaves rdi at the window's columns. */
.macro strip
9:  each row
    add $8*W, %rdi
    .if LONG
        add $8*W, %rcx
        cmp RUN_END, %rcx
        jb 9b
    .endif
.endm

/* Steps rsi, and repeats from `label` until rcx bytes are done. Keeps the flags. */
.macro next_block label
    lea 8*W(%rsi), %rsi
    lea -8*W(%rcx), %rcx
    jrcxz 8f
    jmp \label
8:
.endm

/* Doubles column `i` of the sum and adds `half`. A lone block's low columns stay in the window. */
.macro double i, half
    .if LONG || \i >= W
        mov 8*\i(%rdi), %rbx
        adcx %rbx, %rbx
        adox \half, %rbx
        mov %rbx, 8*\i(%rdi)
    .elseif \i == 0
        into 0, mov \half
    .else
        load \i
        into \i, adcx 8*\i(%rdi)
        into \i, adox \half
    .endif
.endm

.macro diagonal i
    mov 8*\i(%rsi), %rdx
    mulx %rdx, %rax, %rdx
    double (2*\i), %rax
    double (2*\i+1), %rdx
.endm

.macro copy_out i
    from \i, mov, 8*\i(%rbp)
.endm

/* Writes a column, less rdx times the modulus, to x. Unlike AND, MULX keeps the borrow. */
.macro subtract i
    mulx 8*\i(%rsi), %rax, %rbx
    into \i, sbb %rax
    .if LONG
        copy_out \i
    .else
        store \i
    .endif
.endm

/*
 * x = sum / R. Adding a multiple of N clears the low half, and leaves less than R + N in the high
 * half; N is then subtracted if that reaches R. A lone block comes with its low half in the window
 * and rdi at its high half.
 */
.macro reduce
    .if LONG
        mov BYTES, %rax
        mov MODULUS, %rsi
        mov SUM, %rdi
        add %rax, %rsi
        add %rdi, %rax
        mov %rsi, RUN_END
        mov %rax, END
        movq $0, CARRY
1:      each load
    .endif
    mov MODULUS, %rsi
    mov $-1, %rcx
    each quotient_row
    .if LONG
        /* The quotient took the place of the cleared columns, and is the block for the rest of N. */
        lea 8*W(%rsi), %rcx
        mov %rdi, %rsi
        add $8*W, %rdi
        strip
        mov CARRY, %rax
    .endif
    xor %edx, %edx
    .if LONG
        neg %rax
    .endif
    each accumulate
    setc %dl
    .if LONG
        each store
        mov %rdx, CARRY
        lea 8*W(%rsi), %rdi
        cmp END, %rdi
        jb 1b
        mov BYTES, %rcx
        cmpb $0, PADDED
        je 6f
        mov X, %rbp
5:      each load
        each copy_out
        add $8*W, %rdi
        add $8*W, %rbp
        sub $8*W, %rcx
        jnz 5b
        jmp 7f
6:      mov MODULUS, %rsi
    .endif
    xor %eax, %eax
    .if LONG
        mov X, %rbp
2:      each load
    .else
        mov X, %rdi
    .endif
    each subtract
    .if LONG
        lea 8*W(%rdi), %rdi
        lea 8*W(%rbp), %rbp
        next_block 2b
7:
    .endif
.endm

/*
 * multiply_SHAPE(x, y, modulus, sum, bytes, inverse)    x = x y / R mod N
 * square_SHAPE(x, unused, modulus, sum, bytes, inverse) x = x x / R mod N
 * reduce_SHAPE(x, unused, modulus, sum, bytes, inverse) x = sum / R mod N, if `long` is set
 * low_SHAPE(x, y, unused, sum, bytes, unused)           sum = x y mod R, likewise
 *
 * x, y and the odd modulus N have `bytes` bytes, and R = 2^(8 bytes). That is one block of `width`
 * words or, if `long` is set, two or more. `inverse` is -1/N mod 2^64. `sum` is scratch space of
 * twice the length, and overlaps nothing. The result is below R, and below x y / R + N. With a null
 * modulus, x is only read, and the plain product is left in `sum`.
 *
 * If `long` is set, `bytes` may be one more than the length. That says that x y / R + N is below R,
 * as it is for a padded modulus, and spares the last subtraction.
 */
.macro routines shape, width, long
    .set W, \width
    .set LONG, \long

begin multiply_\shape
    prologue
    .if LONG
        add %rsi, %r8
        mov %r8, END
    .endif
1:  each clear
    strip
    each store
    .if LONG
        mov X, %rcx
        sub BYTES, %rdi
        add $8*W, %rdi
        add $8*W, %rsi
        cmp END, %rsi
        jb 1b
    .else
        sub $8*W, %rdi
        each load
        add $8*W, %rdi
    .endif
    jmp .Lreduce_\shape /* The two frames are alike. */
finish multiply_\shape

.if LONG
begin reduce_\shape
    prologue given=1
    jmp .Lreduce_\shape
finish reduce_\shape

/* Each strip is a block shorter than the last. Only half of `sum` is used, and up to 24 bytes more. */
begin low_\shape
    prologue
1:  subq $8*W, RUN_END
    each clear
    cmp RUN_END, %rcx
    jae 2f
    strip
2:  each low_row
    add $8*W, %rsi
    mov X, %rcx
    cmp RUN_END, %rcx
    jae 3f
    sub RUN_END, %rdi
    lea 8*W(%rdi,%rcx), %rdi
    jmp 1b
3:  epilogue
finish low_\shape
.endif

begin square_\shape
    prologue
    /* The products of different words: each block with itself, then with the words above it. */
    mov %rcx, %rsi
1:  each triangle_row
    add $8*W, %rdi
    .if LONG
        lea 8*W(%rsi), %rcx
        cmp RUN_END, %rcx
        jae 2f
        strip
        each store
        add $8*W, %rsi
        mov %rsi, %rdi
        sub X, %rdi
        add %rdi, %rdi
        add SUM, %rdi
        jmp 1b
    .endif
2:  each store

    /* Twice those, plus the squares of the words. */
    .if LONG
        mov X, %rsi
        mov SUM, %rdi
        mov BYTES, %rcx
    .else
        sub $8*W, %rdi
    .endif
    xor %eax, %eax
3:  each diagonal
    .if LONG
        lea 16*W(%rdi), %rdi
        next_block 3b
    .else
        add $8*W, %rdi
    .endif

.Lreduce_\shape:
    cmpq $0, MODULUS
    je 4f
    reduce
    .cfi_remember_state
    epilogue
    .cfi_restore_state
4:  .if !LONG
        sub $8*W, %rdi
        each store
    .endif
    epilogue
finish square_\shape
.endm

    .text
.irp width, 3, 4, 5, 6, 7, 8, 9
    routines short\width, \width, 0
.endr
.irp width, 5, 6, 7, 8
    routines long\width, \width, 1
.endr

/* Scans `vectors` vectors of every entry at a time, while that many are left. */
.macro scan vectors
1:  cmp $32*\vectors, %r9
    jb 3f
    .irp v, 0, 1, 2, 3
        .if \v < \vectors
            vmovdqu 32*\v(%rdi), %ymm\v
        .endif
    .endr
    vpxor %xmm4, %xmm4, %xmm4
    mov %rsi, %rax
2:  vpcmpeqq %ymm4, %ymm6, %ymm5
    vpsubq %ymm7, %ymm4, %ymm4
    .irp v, 0, 1, 2, 3
        .if \v < \vectors
            vpand 32*\v(%rax), %ymm5, %ymm8
            vpor %ymm8, %ymm\v, %ymm\v
        .endif
    .endr
    add %rcx, %rax
    cmp %rdx, %rax
    jb 2b
    .irp v, 0, 1, 2, 3
        .if \v < \vectors
            vmovdqu %ymm\v, 32*\v(%rdi)
        .endif
    .endr
    add $32*\vectors, %rdi
    add $32*\vectors, %rsi
    add $32*\vectors, %rdx
    sub $32*\vectors, %r9
    jnz 1b
3:
.endm

/*
 * select(x, entries, end, bytes, index)    x |= entries[index], or nothing past the end
 *
 * x and each entry have `bytes` bytes, a multiple of 32. Every entry that starts before `end`, of
 * which there must be one, is read. Needs AVX2, of which it uses integer instructions alone.
 */
begin select
    vmovq %r8, %xmm6
    vpbroadcastq %xmm6, %ymm6
    vpcmpeqq %ymm7, %ymm7, %ymm7
    mov %rcx, %r9
    scan 4
    scan 2
    scan 1
    vzeroupper
    ret
finish select

/* Without these notes the linker would turn off CET, and make the stack executable, for the whole program. */
    .section .note.gnu.property, "a", @note
    .p2align 3
    .long 4, 16, 5           /* sizes of the name and the property; NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xc0000002, 4, 3, 0 /* GNU_PROPERTY_X86_FEATURE_1_AND; its size; IBT and SHSTK; padding */

    .section .note.GNU-stack, "", @progbits
