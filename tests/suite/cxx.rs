//! Builds a reducer's generated C++ with g++, and runs it on the CPU. Undefined behaviour aborts.

use std::fmt;
use std::process::Command;

use libloading::Library;
use reduce_core::backend::{Backend, Field, Job, Output, ReducerType};
use reduce_core::device::ir::Program;
use reduce_cuda::Codec;
use reducible::Error;

const FLAGS: [&str; 8] = [
    "-std=c++17",
    "-O1",
    "-w",
    "-shared",
    "-fPIC",
    // As NVRTC's `--fmad=false`.
    "-ffp-contract=off",
    "-fsanitize=undefined,float-cast-overflow",
    "-fno-sanitize-recover",
];

/// A backend for whole inputs of one reducer.
pub struct Cxx {
    has_int128: bool,
    library: Library,
    reducer: Codec,
    output: Codec,
}

impl Cxx {
    /// One for each form of the reducer's source.
    pub fn build(reducer: &ReducerType) -> Vec<Self> {
        let program = &reducer.program().unwrap_or_else(|error| panic!("{error}"));
        let text =
            include_str!("cxx.cpp").replace("GENERATED", &reduce_cuda::scalar_source(program));
        super::forms(&text)
            .enumerate()
            .map(|(form, text)| Self::build_form(program, &text, form == 0))
            .collect()
    }

    fn build_form(program: &Program, text: &str, has_int128: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (source, built) = (folder.path().join("reducer.cpp"), folder.path().join("reducer.so"));
        std::fs::write(&source, text).unwrap();
        let run =
            Command::new("g++").args(FLAGS).arg("-o").args([&built, &source]).output().unwrap();
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        // SAFETY: its only initialisers are those of the sanitizer.
        let library = unsafe { Library::new(&built) }.unwrap();
        Self {
            has_int128,
            library,
            reducer: Codec::of(program.reducer),
            output: Codec::of(program.output),
        }
    }
}

impl Backend for Cxx {
    /// The job has to be a whole input of the reducer that this was built for.
    unsafe fn run(&self, job: &Job, output: Output) -> Result<usize, Error> {
        type Entry = unsafe extern "C" fn(*const u8, *const *mut u8, usize, *mut u8) -> u32;

        /// What a bad index into an empty slice falls back to.
        static ZEROS: [u128; 512] = [0; _];

        let (mut argument, mut result) = (vec![0; self.reducer.size], vec![0; self.output.size]);
        self.reducer.encode(&job.reducer, &mut argument, &mut |slice| match slice {
            Field::Slice(items) if items.len > 0 => [items.address as u64, items.len as u64],
            _ => [ZEROS.as_ptr() as u64, 0],
        });
        let arrays = job.arrays.iter().map(|array| array.address);
        let arrays: Vec<_> = arrays.chain([std::ptr::null_mut()]).collect();
        // SAFETY: this is the entry's signature, and each buffer has the size of its C++ type.
        unsafe {
            let entry = self.library.get::<Entry>("reduce").unwrap();
            let fault = entry(argument.as_ptr(), arrays.as_ptr(), job.len, result.as_mut_ptr());
            reduce_cuda::check_fault(fault)?;
            self.output.decode_output(job.reducer.ty, &result, output.reserve(1)?.address);
        }
        Ok(1)
    }
}

impl fmt::Display for Cxx {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if self.has_int128 { "g++" } else { "g++ without __int128" })
    }
}
