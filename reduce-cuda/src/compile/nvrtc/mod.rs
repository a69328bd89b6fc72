//! Chooses among the installed NVRTCs, and compiles CUDA C++ with the best for a GPU.
//!
//! `search` lists the files, `library` calls one, and `target` says what it compiles for.

mod library;
mod search;
mod target;

use std::cmp::Reverse;
use std::env::var_os;
use std::path::Path;

use reduce_core::Error;

pub use self::library::Nvrtc;
use self::search::System;
pub use self::target::Target;
use crate::compile::disk;
use crate::driver::loaders_words;

const OLDEST_MAJOR: i32 = 12;

/// The newest major version of CUDA to look for when no driver sets a limit.
const NEWEST_MAJOR: i32 = 13;

impl Nvrtc {
    /// Loads the file that `REDUCIBLE_NVRTC` names, or else the first NVRTC of the newest major version.
    ///
    /// A driver runs the output only of its own major version and of older ones.
    pub fn load(driver_major: Option<i32>) -> Result<Self, Error> {
        installed(driver_major)?.next().ok_or_else(|| none_found(driver_major))
    }
}

/// An NVRTC that works, and what it compiles for.
pub struct Compiler {
    nvrtc: Nvrtc,
    target: Target,
    release: String,
}

impl Compiler {
    /// Finds the best compiler for a GPU, which need not be one that any NVRTC knows.
    pub(crate) fn for_gpu(
        driver_major: i32,
        architecture: i32,
        is_integrated: bool,
    ) -> Result<Self, Error> {
        let target = |knows: &[i32]| Target::best(knows, architecture, is_integrated);
        Self::find(Some(driver_major), architecture, &target)
    }

    /// Finds a compiler that gives machine code for exactly `sm_{architecture}`.
    pub fn for_architecture(architecture: i32) -> Result<Self, Error> {
        let target =
            |knows: &[i32]| knows.contains(&architecture).then_some(Target::Cubin(architecture));
        Self::find(None, architecture, &target)
    }

    /// Finds the first NVRTC that knows the architecture and works, or else the newest that has a `target`.
    fn find(
        driver_major: Option<i32>,
        architecture: i32,
        target: &dyn Fn(&[i32]) -> Option<Target>,
    ) -> Result<Self, Error> {
        let mut failure = None;
        let mut attempt = |nvrtc| {
            Self::new(nvrtc, architecture, target)
                .map_err(|error| _ = failure.get_or_insert(error))
                .ok()
        };
        let mut others = Vec::new();
        for nvrtc in installed(driver_major)? {
            if !nvrtc.architectures().contains(&architecture) {
                others.push(nvrtc);
            } else if let Some(compiler) = attempt(nvrtc) {
                return Ok(compiler);
            }
        }
        others.sort_by_key(|nvrtc| Reverse(nvrtc.version()));
        let compiler = others.into_iter().find_map(attempt);
        compiler.ok_or_else(|| failure.unwrap_or_else(|| none_found(driver_major)))
    }

    fn new(
        nvrtc: Nvrtc,
        architecture: i32,
        target: &dyn Fn(&[i32]) -> Option<Target>,
    ) -> Result<Self, Error> {
        let ((major, minor), knows) = (nvrtc.version(), nvrtc.architectures());
        let target = target(&knows).ok_or_else(|| {
            Error::Unavailable(format!(
                "NVRTC {major}.{minor} cannot compile for sm_{architecture}, only for {knows:?}: install \
                 a CUDA toolkit or an `nvidia-cuda-nvrtc` package that can"
            ))
        })?;
        let release = nvrtc.release(target.architecture());
        let incomplete =
            |error| refusal(format!("NVRTC {major}.{minor} is incomplete ({error})"), major);
        Ok(Self { release: release.map_err(incomplete)?, nvrtc, target })
    }

    /// The release of its NVRTC, such as `13.0.88`.
    pub fn release(&self) -> &str {
        &self.release
    }

    /// The code of `source`, as the driver loads it.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>, Error> {
        self.nvrtc.compile_for(source, self.target)
    }

    /// The code of `source` from the disk cache, which gets it if it is not there.
    pub(crate) fn cached(&self, source: &str) -> Result<Vec<u8>, Error> {
        let key = disk::Key::new(&self.release, &self.target.options(), source);
        disk::cached(&key, || self.compile(source))
    }
}

/// The NVRTC that `REDUCIBLE_NVRTC` names, or else all that the driver can use, newest major version
/// first. Each is loaded as it is asked for.
fn installed(driver_major: Option<i32>) -> Result<Box<dyn Iterator<Item = Nvrtc>>, Error> {
    let newest = driver_major.unwrap_or(NEWEST_MAJOR);
    let Some(path) = var_os("REDUCIBLE_NVRTC").filter(|path| !path.is_empty()) else {
        let majors = (OLDEST_MAJOR..=newest).rev();
        let paths = majors.flat_map(|major| System::HOST.candidates(major, &|name| var_os(name)));
        return Ok(Box::new(paths.filter_map(|path| Nvrtc::open(&path).ok())));
    };
    let cause = match Nvrtc::open(Path::new(&path)).map(|nvrtc| (nvrtc.version().0, nvrtc)) {
        Err(error) => format!("REDUCIBLE_NVRTC is not NVRTC ({})", loaders_words(&error)),
        Ok((major @ ..OLDEST_MAJOR, _)) => format!("NVRTC is from CUDA {major}, which is too old"),
        Ok((major, _)) if driver_major.is_some_and(|driver| major > driver) => {
            format!("NVRTC is from CUDA {major}, but the driver is for CUDA {newest}")
        }
        Ok((_, nvrtc)) => return Ok(Box::new(std::iter::once(nvrtc))),
    };
    Err(refusal(cause, newest))
}

fn none_found(driver_major: Option<i32>) -> Error {
    let newest = driver_major.unwrap_or(NEWEST_MAJOR);
    refusal(format!("found no NVRTC that a driver for CUDA {newest} can use"), newest)
}

/// An error that gives the `cause`, and says how to get the NVRTC of CUDA `major`.
fn refusal(cause: String, major: i32) -> Error {
    let suffix = if major == 12 { "-cu12" } else { "" };
    Error::Unavailable(format!(
        "{cause}: install the toolkit of CUDA {major} or `nvidia-cuda-nvrtc{suffix}` from PyPI, and set \
         REDUCIBLE_NVRTC to the library's file if it is not found"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The driver's compiler may fuse a multiplication that names no rounding.
    #[test]
    #[ignore = "needs NVRTC"]
    fn nvrtc_names_each_rounding_in_the_ptx_for_a_later_gpu() -> Result<(), Error> {
        let source = "extern \"C\" __global__ void kernel(float* x, double* y) {
            x[0] = x[1] * x[2] + x[3];
            y[0] = y[1] * y[2] + y[3];
        }";
        let ptx = Compiler::for_gpu(NEWEST_MAJOR, 990, false)?.compile(source)?;
        let ptx = std::ffi::CStr::from_bytes_with_nul(&ptx).unwrap().to_string_lossy();
        let rounded = ["mul.rn.f32", "add.rn.f32", "mul.rn.f64", "add.rn.f64"];
        assert!(rounded.iter().all(|name| ptx.contains(name)) && !ptx.contains("fma"), "{ptx}");
        Ok(())
    }
}
