//! The floating-point mode. A caller may round another way, flush denormals or trap; our kernels expect none of that.

/// Keeps the thread in the standard mode, and restores the caller's when dropped.
pub struct StandardFloats {
    saved: Option<register::Bits>,
}

impl StandardFloats {
    #[inline(always)]
    pub fn enter() -> Self {
        let saved = Some(register::read()).filter(|bits| bits & !register::STICKY_FLAGS != register::STANDARD);
        if saved.is_some() {
            register::write(register::STANDARD);
        }
        Self { saved }
    }
}

impl Drop for StandardFloats {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(bits) = self.saved {
            register::write(bits);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Bits = u32;
    pub const STANDARD: Bits = 0x1f80;
    pub const STICKY_FLAGS: Bits = 0x3f;

    #[inline(always)]
    pub fn read() -> Bits {
        let mut bits = 0;
        // SAFETY: the instruction writes four bytes.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut bits, options(nostack, preserves_flags)) };
        bits
    }

    #[cold]
    #[inline(never)]
    pub fn write(bits: Bits) {
        // SAFETY: the mode is the one that Rust expects, or the caller's own on the way back to it.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const bits, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Bits = u64;
    pub const STANDARD: Bits = 0;
    pub const STICKY_FLAGS: Bits = 0;

    #[inline(always)]
    pub fn read() -> Bits {
        let bits;
        // SAFETY: the instruction only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) bits, options(nostack, preserves_flags)) };
        bits
    }

    #[cold]
    #[inline(never)]
    pub fn write(bits: Bits) {
        // SAFETY: the mode is the one that Rust expects, or the caller's own on the way back to it.
        unsafe { asm!("msr fpcr, {}", in(reg) bits, options(nostack)) };
    }
}

/// Elsewhere the mode is left alone.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod register {
    pub type Bits = u32;
    pub const STANDARD: Bits = 0;
    pub const STICKY_FLAGS: Bits = 0;

    pub fn read() -> Bits {
        STANDARD
    }

    pub fn write(_: Bits) {}
}
