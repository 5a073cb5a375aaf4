//! Which SIMD instructions to use.

use std::sync::LazyLock;

use fearless_simd::{Level, dispatch};

/// A set of SIMD instructions that this processor can run.
#[derive(Clone, Copy, Debug)]
pub struct Instructions {
    /// `avx512`, `avx2`, `sse4.2` or `baseline`, which on 64-bit Arm is NEON.
    pub name: &'static str,
    pub(crate) level: Level,
}

const VARIABLE: &str = "LINEAR_LABS_SIMD";

static CHOSEN: LazyLock<Instructions> =
    LazyLock::new(|| Instructions::requested().unwrap_or_else(|_| Instructions::available()[0]));

impl Instructions {
    /// Every set that this processor can run, widest first.
    pub fn available() -> Vec<Self> {
        let sets = [
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("avx512", Level::new().as_avx512().map(Level::Avx512)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("avx2", Level::new().as_avx2().map(Level::Avx2)),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            ("sse4.2", Level::new().as_sse4_2().map(Level::Sse4_2)),
            ("baseline", Some(Level::baseline())),
        ];
        sets.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// The set that the environment variable `LINEAR_LABS_SIMD` names, or else the widest.
    ///
    /// # Errors
    /// A message listing the choices, if the variable names a set that is not available.
    pub fn requested() -> Result<Self, String> {
        let available = Self::available();
        let Some(name) = std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) else {
            return Ok(available[0]);
        };
        available.iter().find(|set| name == set.name).copied().ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|set| set.name).collect();
            format!("{VARIABLE} is {name:?}, but this processor has {}", names.join(", "))
        })
    }

    /// The set in use: the requested one, or the widest if the request cannot be met.
    #[inline]
    pub fn chosen() -> Self {
        *CHOSEN
    }

    /// Runs `work`, compiled for this set. Only what is inlined into `work` gains.
    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        dispatch!(self.level, _simd => work())
    }
}

/// Runs `work`, compiled for the chosen instructions. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<R>(work: impl FnOnce() -> R) -> R {
    Instructions::chosen().run(work)
}

/// Asks for the cache line at `address`, so that it has arrived by the time it is read.
#[inline(always)]
#[allow(unsafe_code)]
pub(crate) fn prefetch(address: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that cannot fault at any address, and every x86-64 has SSE.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: a prefetch is a hint that cannot fault at any address, and it changes no register.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    let _ = address;
}
