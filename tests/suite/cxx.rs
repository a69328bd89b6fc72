//! Builds a reducer's generated C++ with g++, and runs it on the CPU. Undefined behaviour aborts.

use std::process::Command;

use libloading::Library;
use reduce_core::data::Slice;
use reduce_core::device::ir::Program;
use reduce_core::shape::table::{Addresses, Rows, Table};
use reduce_core::{Error, Reducer, Reducible};
use reduce_cuda::{Codec, Slices};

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

pub struct Cxx {
    library: Library,
    reducer: Codec,
    output: Codec,
}

impl Cxx {
    /// One for each form of the program's source.
    pub fn build(program: &Program) -> Vec<Self> {
        let text =
            include_str!("cxx.cpp").replace("GENERATED", &reduce_cuda::scalar_source(program));
        super::forms(&text).map(|text| Self::build_form(program, &text)).collect()
    }

    fn build_form(program: &Program, text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (source, built) = (folder.path().join("reducer.cpp"), folder.path().join("reducer.so"));
        std::fs::write(&source, text).unwrap();
        let run =
            Command::new("g++").args(FLAGS).arg("-o").args([&built, &source]).output().unwrap();
        assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
        // SAFETY: its only initialisers are those of the sanitizer.
        let library = unsafe { Library::new(&built) }.unwrap();
        Self { library, reducer: Codec::of(program.reducer), output: Codec::of(program.output) }
    }

    /// `L` and `R` must be those of the program.
    pub fn reduce<L: Table, R: Reducer<L::Row>>(
        &self,
        rows: &Rows<L>,
        reducer: &R,
    ) -> Result<R::Output, Error> {
        type Entry = unsafe extern "C" fn(*const u8, &Addresses, usize, *mut u8) -> u32;

        let (mut argument, mut output) = (vec![0; self.reducer.size], vec![0; self.output.size]);
        self.reducer.encode(reducer, &mut argument, &mut InPlace);
        // SAFETY: this is the entry's signature, and each buffer has the size of its C++ type.
        let fault = unsafe {
            let entry = self.library.get::<Entry>("reduce").unwrap();
            entry(argument.as_ptr(), rows.addresses(), rows.count(), output.as_mut_ptr())
        };
        reduce_cuda::check_fault(fault).map(|()| self.output.decode(&output))
    }
}

struct InPlace;

impl Slices for InPlace {
    fn locate<T: Reducible>(&mut self, slice: Slice<T>) -> [u64; 2] {
        /// What a bad index into an empty slice falls back to.
        static ZEROS: [u128; 512] = [0; _];
        match slice.on_host() {
            [] => [ZEROS.as_ptr() as u64, 0],
            items => [items.as_ptr() as u64, items.len() as u64],
        }
    }
}
