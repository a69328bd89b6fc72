//! One NVRTC library, and its calls.
//!
//! cudarc's loader is not used: it panics if the library is missing, takes no path, and may pick
//! a version that the driver cannot run.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};

use libloading::Library;
use reduce_core::Error;

use super::Target;
use super::search::System;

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
    ptx_size = "nvrtcGetPTXSize"(Program, *mut usize);
    ptx = "nvrtcGetPTX"(Program, *mut u8);
}

/// NVIDIA's run-time compiler. It needs no GPU.
pub struct Nvrtc {
    functions: Functions,
    version: (i32, i32),
    _libraries: (Library, Option<Library>),
}

impl Nvrtc {
    pub(super) fn open(path: &Path) -> Result<Self, libloading::Error> {
        // SAFETY: this runs the initialisers of a library that is installed as NVRTC, or that the
        // user named as such.
        let library = unsafe { Library::new(path) }?;
        let functions = Functions::find(&library)?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the call writes two integers.
        unsafe { (functions.version)(&mut major, &mut minor) };
        // NVRTC opens its second half by name, which fails outside the loader's search path
        // unless that is already loaded.
        let builtins = path.with_file_name(System::HOST.builtins(major, minor));
        // SAFETY: this runs the initialisers of NVRTC's second half, which lies beside the first.
        let builtins = unsafe { Library::new(&builtins) }.ok();
        Ok(Self { functions, version: (major, minor), _libraries: (library, builtins) })
    }

    /// The numbers of the `sm_` targets that this NVRTC knows.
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

    /// The major and the minor version.
    pub(super) fn version(&self) -> (i32, i32) {
        self.version
    }

    /// The release, such as `13.0.88`. To find it takes a compilation, which fails if NVRTC is incomplete.
    pub(super) fn release(&self, architecture: i32) -> Result<String, Error> {
        let ((major, minor), cubin) = (self.version, self.compile(PROBE, architecture)?);
        let marked = (0..cubin.len()).find_map(|at| cubin[at..].strip_prefix(BUILD_MARK));
        let build = marked.and_then(|rest| CStr::from_bytes_until_nul(rest).ok());
        Ok(format!("{major}.{minor}.{}", build.unwrap_or_default().to_string_lossy()))
    }

    /// The machine code of `source` for `sm_{architecture}`.
    pub fn compile(&self, source: &str, architecture: i32) -> Result<Vec<u8>, Error> {
        self.compile_for(source, Target::Cubin(architecture))
    }

    /// The code of `source`, as the driver loads it. PTX ends with a NUL.
    pub(super) fn compile_for(&self, source: &str, target: Target) -> Result<Vec<u8>, Error> {
        let text = CString::new(source).expect("generated source has no NUL");
        let options = target.options();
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
            let (size, read) = match (status, target) {
                (0, Target::Cubin(_)) => (api.cubin_size, api.cubin),
                (0, Target::Ptx(_)) => (api.ptx_size, api.ptx),
                _ => (api.log_size, api.log),
            };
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
