//! Loads NVRTC and compiles CUDA C++ to a CUBIN.
//!
//! cudarc's loader is not used: it panics if the library is missing, takes no path, and may pick
//! a version that the driver cannot run.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};

use libloading::Library;
use reduce_core::Error;

use crate::driver::loaders_words;

/// The newest major version of CUDA to look for when no driver sets a limit.
const NEWEST_MAJOR: i32 = 13;

/// A program whose machine code holds the compiler's build number, after [`BUILD_MARK`]. That tells
/// patch releases apart, which `nvrtcVersion` does not.
const PROBE: &str = r#"
#define QUOTED(text) #text
#define TEXT(number) QUOTED(number)
__device__ char build[] = "reducible build " TEXT(__CUDACC_VER_BUILD__);
"#;

const BUILD_MARK: &[u8] = b"reducible build ";

type Status = c_int;
type Program = *mut c_void;

/// Declares the table of NVRTC's functions, with the signatures of `nvrtc.h`.
macro_rules! functions {
    ($($field:ident = $symbol:literal($($parameter:ty),*);)+) => {
        struct Functions {
            $($field: unsafe extern "C" fn($($parameter),*) -> Status,)+
        }

        impl Functions {
            fn find(library: &Library) -> Result<Self, libloading::Error> {
                // SAFETY: each symbol has the signature that it is given, and `Nvrtc` keeps the
                // library loaded for as long as the table.
                unsafe { Ok(Self { $($field: *library.get($symbol)?,)+ }) }
            }
        }
    };
}

functions! {
    version = "nvrtcVersion"(*mut c_int, *mut c_int);
    architecture_count = "nvrtcGetNumSupportedArchs"(*mut c_int);
    architectures = "nvrtcGetSupportedArchs"(*mut c_int);
    create = "nvrtcCreateProgram"(
        *mut Program, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char
    );
    destroy = "nvrtcDestroyProgram"(*mut Program);
    compile = "nvrtcCompileProgram"(Program, c_int, *const *const c_char);
    log_size = "nvrtcGetProgramLogSize"(Program, *mut usize);
    log = "nvrtcGetProgramLog"(Program, *mut u8);
    cubin_size = "nvrtcGetCUBINSize"(Program, *mut usize);
    cubin = "nvrtcGetCUBIN"(Program, *mut u8);
}

/// NVIDIA's run-time compiler. It needs no GPU.
pub struct Nvrtc {
    functions: Functions,
    version: (i32, i32),
    _libraries: (Library, Option<Library>),
}

impl Nvrtc {
    /// Loads the file that `REDUCIBLE_NVRTC` names, or else the newest NVRTC on the system.
    ///
    /// A driver runs the output only of its own major version and of older ones.
    pub fn load(driver_major: Option<i32>) -> Result<Self, Error> {
        let newest = driver_major.unwrap_or(NEWEST_MAJOR);
        let refuse = |cause: String| Error::Unavailable(format!("{cause}: {}", install(newest)));
        let nvrtc = match std::env::var_os("REDUCIBLE_NVRTC").filter(|path| !path.is_empty()) {
            Some(path) => Self::open(Path::new(&path)).map_err(|error| {
                refuse(format!("REDUCIBLE_NVRTC is not NVRTC ({})", loaders_words(&error)))
            })?,
            None => {
                candidates(newest).find_map(|path| Self::open(&path).ok()).ok_or_else(|| {
                    refuse(format!("found no NVRTC that a driver for CUDA {newest} can use"))
                })?
            }
        };
        match nvrtc.version.0 {
            major @ ..12 => Err(refuse(format!("NVRTC is from CUDA {major}, which is too old"))),
            major if driver_major.is_some_and(|driver| major > driver) => Err(refuse(format!(
                "NVRTC is from CUDA {major}, but the driver is for CUDA {newest}"
            ))),
            _ => Ok(nvrtc),
        }
    }

    fn open(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: this runs the initialisers of a library that is installed as NVRTC, or that the
        // user named as such.
        let library = unsafe { Library::new(path) }?;
        let functions = Functions::find(&library)?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: it writes two integers.
        unsafe { (functions.version)(&mut major, &mut minor) };
        // NVRTC opens its second half by name, which fails outside the loader's search path
        // unless that is already loaded.
        let builtins = path.with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
        // SAFETY: as for the first half.
        let builtins = unsafe { Library::new(&builtins) }.ok();
        Ok(Self { functions, version: (major, minor), _libraries: (library, builtins) })
    }

    /// The numbers of the `sm_` targets that it knows.
    pub fn architectures(&self) -> Vec<i32> {
        let mut count = 0;
        // SAFETY: the first call writes one integer, and the second as many as the first said.
        unsafe {
            (self.functions.architecture_count)(&mut count);
            let mut known = vec![0; count.try_into().unwrap_or(0)];
            (self.functions.architectures)(known.as_mut_ptr());
            known
        }
    }

    /// Checks that this NVRTC knows `sm_{architecture}`, and that it works at all. It returns the
    /// release, such as `13.0.88`.
    pub fn check(&self, architecture: i32) -> Result<String, Error> {
        let (major, minor) = self.version;
        let known = self.architectures();
        if !known.contains(&architecture) {
            return Err(Error::Unavailable(format!(
                "NVRTC {major}.{minor} cannot compile for sm_{architecture}, only for {known:?}: for a \
                 newer GPU, install a newer CUDA toolkit or `nvidia-cuda-nvrtc` package"
            )));
        }
        let cubin = self.compile(PROBE, architecture).map_err(|error| {
            let fix = install(major);
            Error::Unavailable(format!("NVRTC {major}.{minor} is incomplete ({error}): {fix}"))
        })?;
        let marked = (0..cubin.len()).find_map(|at| cubin[at..].strip_prefix(BUILD_MARK));
        let build = marked.and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
        Ok(format!("{major}.{minor}.{}", build.unwrap_or_default().to_string_lossy()))
    }

    /// The machine code of `source` for `sm_{architecture}`.
    pub fn compile(&self, source: &str, architecture: i32) -> Result<Vec<u8>, Error> {
        let text = CString::new(source).expect("generated source has no NUL");
        let options = options(architecture);
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();

        let api = &self.functions;
        let mut program = null_mut();
        // SAFETY: the strings outlive the program, which is destroyed once, and each buffer has
        // the size that NVRTC reported for it.
        unsafe {
            let name = c"reducible.cu".as_ptr();
            let status = (api.create)(&mut program, text.as_ptr(), name, 0, null(), null());
            if status != 0 {
                return Err(Error::Cuda(format!("NVRTC made no program: status {status}")));
            }
            let status = (api.compile)(program, options.len() as c_int, options.as_ptr());
            let (size, read) =
                if status == 0 { (api.cubin_size, api.cubin) } else { (api.log_size, api.log) };
            let mut len = 0;
            size(program, &mut len);
            let mut bytes = vec![0; len];
            read(program, bytes.as_mut_ptr());
            (api.destroy)(&mut program);
            if status == 0 {
                return Ok(bytes);
            }
            let log = String::from_utf8_lossy(&bytes);
            Err(Error::Cuda(format!(
                "NVRTC status {status}: {}",
                log.trim_end_matches(['\0', '\n'])
            )))
        }
    }
}

/// How to get the NVRTC of CUDA `major`.
fn install(major: i32) -> String {
    let suffix = if major == 12 { "-cu12" } else { "" };
    format!(
        "install the toolkit of CUDA {major} or `nvidia-cuda-nvrtc{suffix}` from PyPI, and set \
         REDUCIBLE_NVRTC to the library's file if the system does not find it"
    )
}

/// All that the compiler is told beside the source.
pub fn options(architecture: i32) -> Vec<CString> {
    let target = CString::new(format!("-arch=sm_{architecture}")).expect("it has no NUL");
    let mut options = vec![&*target, c"-std=c++17", c"--fmad=false", c"-w"];
    // NVRTC has 128-bit integers only on Linux.
    options.extend(cfg!(target_os = "linux").then_some(c"--device-int128"));
    options.into_iter().map(CStr::to_owned).collect()
}

/// Where NVRTC may be, newest first: on the loader's search path, or in a toolkit.
fn candidates(newest: i32) -> impl Iterator<Item = PathBuf> {
    let toolkits = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(std::env::var_os);
    let toolkits = toolkits.chain(["/usr/local/cuda".into()]);
    let folders: Vec<_> = [PathBuf::new()]
        .into_iter()
        .chain(
            toolkits.map(|root| Path::new(&root).join(if cfg!(windows) { "bin" } else { "lib64" })),
        )
        .collect();
    (12..=newest).rev().flat_map(move |major| {
        let file = match cfg!(windows) {
            true => format!("nvrtc64_{major}0_0.dll"),
            false => format!("libnvrtc.so.{major}"),
        };
        folders.clone().into_iter().map(move |folder| folder.join(&file))
    })
}
