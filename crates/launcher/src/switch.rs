//! Switching between stacks, for fibers and for leaving a kernel that traps.
#![allow(unsafe_code)]

/// Where a suspended context has pushed its callee-saved registers.
pub type StackPointer = *mut u8;

pub use architecture::{call, switch};

#[cfg(target_arch = "x86_64")]
mod architecture {
    use std::arch::naked_asm;

    use super::StackPointer;

    /// Suspends the caller into `saved` and calls `function` with the five `arguments`, on the stack that ends at `top`
    /// or else on this one. When that returns, the context that `saved` then holds is resumed.
    ///
    /// # Safety
    /// `top` must be null or the 16-byte aligned end of an unused stack, and `saved` must outlive the function.
    #[unsafe(naked)]
    pub unsafe extern "C" fn call(saved: *mut StackPointer, top: *mut u8, function: usize, arguments: &[usize; 5]) {
        naked_asm!(
            ".cfi_startproc",
            "push rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp, -16",
            "mov rbp, rsp; .cfi_def_cfa_register rbp",
            "push rbx; push r12; push r13; push r14; push r15",
            "mov [rdi], rsp; mov rbx, rdi; mov rax, rdx",
            "test rsi, rsi; cmovnz rsp, rsi; and rsp, -16",
            "mov rdi, [rcx]; mov rsi, [rcx + 8]; mov rdx, [rcx + 16]; mov r8, [rcx + 32]; mov rcx, [rcx + 24]",
            "call rax",
            "mov rsp, [rbx]",
            "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret",
            ".cfi_endproc",
        )
    }

    /// Suspends the caller into `saved`, and resumes `to`.
    ///
    /// # Safety
    /// `to` must be a suspended context of this thread whose stack is as it left it.
    #[unsafe(naked)]
    pub unsafe extern "C" fn switch(saved: *mut StackPointer, to: StackPointer) {
        naked_asm!(
            "push rbp; push rbx; push r12; push r13; push r14; push r15",
            "mov [rdi], rsp; mov rsp, rsi",
            "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp; ret",
        )
    }
}

#[cfg(target_arch = "aarch64")]
mod architecture {
    use std::arch::naked_asm;

    use super::StackPointer;

    macro_rules! push_registers {
        () => {
            "stp x29, x30, [sp, -160]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]; stp x23, x24, [sp, 48]
             stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]
             stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]; stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]"
        };
    }

    macro_rules! pop_registers {
        () => {
            "ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]; ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]
             ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]; ldp x25, x26, [sp, 64]
             ldp x27, x28, [sp, 80]; ldp x29, x30, [sp], 160"
        };
    }

    /// # Safety
    /// As on x86-64.
    #[unsafe(naked)]
    pub unsafe extern "C" fn call(saved: *mut StackPointer, top: *mut u8, function: usize, arguments: &[usize; 5]) {
        naked_asm!(
            ".cfi_startproc",
            push_registers!(),
            "mov x29, sp; .cfi_def_cfa x29, 160; .cfi_offset x29, -160; .cfi_offset x30, -152",
            "str x29, [x0]; mov x19, x0; mov x9, x2",
            "cmp x1, 0; csel x1, x1, x29, ne; mov sp, x1",
            "ldr x4, [x3, 32]; ldp x0, x1, [x3]; ldp x2, x3, [x3, 16]",
            "blr x9",
            "ldr x9, [x19]; mov sp, x9",
            pop_registers!(),
            "ret",
            ".cfi_endproc",
        )
    }

    /// # Safety
    /// As on x86-64.
    #[unsafe(naked)]
    pub unsafe extern "C" fn switch(saved: *mut StackPointer, to: StackPointer) {
        naked_asm!(push_registers!(), "mov x9, sp; str x9, [x0]; mov sp, x1", pop_registers!(), "ret")
    }
}

/// `hipcc` makes no code for other architectures, so no module loads there.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod architecture {
    use super::StackPointer;

    pub unsafe fn call(_: *mut StackPointer, _: *mut u8, _: usize, _: &[usize; 5]) {
        unreachable!("a kernel was loaded on an architecture that has none")
    }

    pub unsafe fn switch(_: *mut StackPointer, _: StackPointer) {
        unreachable!("a kernel was loaded on an architecture that has none")
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::ptr::null_mut;

    use super::*;

    struct Shared {
        caller: StackPointer,
        callee: StackPointer,
        value: f64,
    }

    unsafe extern "C" fn count(shared: *mut Shared, a: usize, b: usize, c: usize, d: usize) {
        let mut sum = black_box(0.5);
        for step in [a, b, c, d] {
            sum += step as f64;
            // SAFETY: the test keeps `shared` alive, and is suspended while this runs.
            unsafe {
                (*shared).value = sum;
                switch(&raw mut (*shared).callee, (*shared).caller);
            }
        }
    }

    #[test]
    fn both_sides_keep_their_registers_until_the_function_returns() {
        let mut stack = vec![0u128; 4096];
        let shared = &mut Shared { caller: null_mut(), callee: null_mut(), value: 0.0 } as *mut Shared;
        let mut product = black_box(2.0);
        // SAFETY: the stack is unused, and the function is resumed once for each time that it suspends.
        unsafe {
            let top = stack.as_mut_ptr_range().end.cast();
            call(&raw mut (*shared).caller, top, count as *const () as usize, &[shared as usize, 1, 2, 3, 4]);
            for _ in 0..4 {
                product *= (*shared).value;
                switch(&raw mut (*shared).caller, (*shared).callee);
            }
        }
        assert_eq!(product, 2.0 * 1.5 * 3.5 * 6.5 * 10.5);
    }
}
