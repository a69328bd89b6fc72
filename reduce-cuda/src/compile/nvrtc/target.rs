//! What to compile for a GPU, which may be newer than NVRTC.

use std::ffi::{CStr, CString};

/// A kind of code, with the number of its architecture: 90 for compute capability 9.0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// Machine code. It also runs on later minor versions of its major, but for integrated GPUs.
    Cubin(i32),
    /// PTX, which the driver compiles for any later GPU. With `--fmad=false` each operation in it names
    /// its rounding, so the driver fuses none.
    Ptx(i32),
}

impl Target {
    /// Picks the best target for a GPU of this `architecture`, among those that an NVRTC `knows`.
    pub fn best(knows: &[i32], architecture: i32, is_integrated: bool) -> Option<Self> {
        // Other minor versions may be those of integrated GPUs, such as 8.7 and 10.1.
        let earlier =
            knows.iter().copied().filter(|&known| known % 10 == 0 && known < architecture);
        match earlier.max() {
            _ if knows.contains(&architecture) => Some(Self::Cubin(architecture)),
            Some(known) if known / 10 == architecture / 10 && !is_integrated => {
                Some(Self::Cubin(known))
            }
            known => known.map(Self::Ptx),
        }
    }

    pub fn architecture(self) -> i32 {
        let (Self::Cubin(architecture) | Self::Ptx(architecture)) = self;
        architecture
    }

    /// All that the compiler is told beside the source.
    pub fn options(self) -> Vec<CString> {
        let kind = if let Self::Cubin(_) = self { "sm" } else { "compute" };
        let target =
            CString::new(format!("-arch={kind}_{}", self.architecture())).expect("it has no NUL");
        let mut options = vec![&*target, c"-std=c++17", c"--fmad=false", c"-w"];
        // NVRTC has `__int128` only on Linux.
        options.extend(cfg!(target_os = "linux").then_some(c"--device-int128"));
        options.into_iter().map(CStr::to_owned).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Target::{self, Cubin, Ptx};

    #[test]
    fn a_newer_gpu_gets_an_earlier_cubin_of_its_major_or_else_ptx() {
        let nvrtc_12_8 = [70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 120];
        let cases = [
            (86, false, Some(Cubin(86))),
            (87, true, Some(Cubin(87))),
            (103, false, Some(Cubin(100))),
            (110, true, Some(Ptx(100))),
            (121, true, Some(Ptx(120))),
            (130, false, Some(Ptx(120))),
            (61, false, None),
        ];
        for (architecture, is_integrated, target) in cases {
            assert_eq!(Target::best(&nvrtc_12_8, architecture, is_integrated), target);
        }
    }
}
