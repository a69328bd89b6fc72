//! The thread's floating-point mode.
//!
//! Audio code, and libraries built with `-ffast-math`, make a thread flush subnormal numbers to zero.
//! Others change its rounding. A GPU knows of neither, so all work on the CPU sets them aside.

/// Runs `work` in IEEE 754's default mode, and then gives the thread its own mode back.
#[inline(always)]
pub fn in_default_mode<O>(work: impl FnOnce() -> O) -> O {
    let own = register::read();
    let restore = (own & register::CONTROL != register::DEFAULT).then(|| Restore::after_reset(own));
    let output = work();
    if restore.is_some() {
        // The compiler does not know that arithmetic depends on the mode, and might else delay some.
        std::hint::black_box(&output);
    }
    output
}

struct Restore(register::Word);

impl Restore {
    #[cold]
    fn after_reset(own: register::Word) -> Self {
        register::write(register::DEFAULT);
        Self(own)
    }
}

impl Drop for Restore {
    #[cold]
    fn drop(&mut self) {
        register::write(self.0);
    }
}

/// MXCSR.
#[cfg(any(target_arch = "x86_64", all(target_arch = "x86", target_feature = "sse")))]
mod register {
    use std::arch::asm;

    pub type Word = u32;

    /// All but the flags of past exceptions.
    pub const CONTROL: Word = 0xffc0;

    /// Every exception is masked, and nothing else is set.
    pub const DEFAULT: Word = 0x1f80;

    #[inline(always)]
    pub fn read() -> Word {
        let mut word = 0;
        // SAFETY: the instruction writes only the variable.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
        word
    }

    pub fn write(word: Word) {
        // SAFETY: the word is the mode that Rust assumes, or the one that the thread had before.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

/// FPCR.
#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Word = u64;

    pub const CONTROL: Word = !0;
    pub const DEFAULT: Word = 0;

    #[inline(always)]
    pub fn read() -> Word {
        let word;
        // SAFETY: the instruction only reads the register.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nomem, nostack, preserves_flags)) };
        word
    }

    pub fn write(word: Word) {
        // SAFETY: the word is the mode that Rust assumes, or the one that the thread had before.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack, preserves_flags)) };
    }
}

/// The mode of other chips is left as it is.
#[cfg(not(any(
    target_arch = "x86_64",
    all(target_arch = "x86", target_feature = "sse"),
    target_arch = "aarch64"
)))]
mod register {
    pub type Word = u8;

    pub const CONTROL: Word = 1;
    pub const DEFAULT: Word = 0;

    pub fn read() -> Word {
        DEFAULT
    }

    pub fn write(_: Word) {}
}
