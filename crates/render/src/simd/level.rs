use std::{fmt, str::FromStr};

use fearless_simd::Level;

/// An instruction set that this processor has. The default is the best one.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel {
    name: &'static str,
    pub(crate) level: Level,
}

impl SimdLevel {
    const NAMES: [&str; 5] = ["avx512", "avx2", "sse4.2", "neon", "baseline"];

    /// Every level that runs here, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::NAMES.into_iter().filter_map(Self::named)
    }

    fn named(name: &'static str) -> Option<Self> {
        let level = match name {
            #[cfg(target_arch = "x86_64")]
            "avx512" => Level::Avx512(Level::new().as_avx512()?),
            #[cfg(target_arch = "x86_64")]
            "avx2" => Level::Avx2(Level::new().as_avx2()?),
            #[cfg(target_arch = "x86_64")]
            "sse4.2" => Level::Sse4_2(Level::new().as_sse4_2()?),
            #[cfg(target_arch = "aarch64")]
            "neon" => Level::Neon(Level::new().as_neon()?),
            "baseline" => Level::baseline(),
            _ => return None,
        };
        Some(Self { name, level })
    }
}

impl Default for SimdLevel {
    fn default() -> Self {
        Self::available().next().expect("every processor has the baseline")
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl FromStr for SimdLevel {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::available().find(|level| level.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
            let names: Vec<_> = Self::available().map(|level| level.name).collect();
            format!("this processor has the levels {}", names.join(", "))
        })
    }
}
