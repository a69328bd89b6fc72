//! Keeps a toolkit's stub from hiding the driver.
//!
//! A toolkit has a `stubs/libcuda.so` to link against, whose folder often ends up on the loader's path.
//! cudarc opens `libcuda.so` before `libcuda.so.1`, and takes no other name. But the loader looks among the
//! loaded libraries before it searches, and finds symbols in a library's dependencies too. So an empty
//! library that is named `libcuda.so` and depends on `libcuda.so.1` leads cudarc to the driver.

use std::ffi::c_int;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};

use cudarc::driver::sys::CUresult;
use libloading::Library;

use super::LIBRARY;

const LINK_NAME: &str = "libcuda.so";

/// Makes `libcuda.so` mean the driver, if it means a stub. The driver must be loaded.
pub fn bypass() {
    // SAFETY: this runs the initialisers of the library that cudarc is about to open.
    let library = unsafe { Library::new(LINK_NAME) };
    // The stub is unloaded here, or it would keep the name.
    if library.is_ok_and(|library| is_stub(&library))
        && let Err(error) = load_alias()
    {
        log::warn!("the stub {LINK_NAME} hides the driver: {error}");
    }
}

fn is_stub(library: &Library) -> bool {
    type GetVersion = unsafe extern "C" fn(*mut c_int) -> c_int;
    // SAFETY: that is its signature in `cuda.h`, and it writes one integer.
    let status = unsafe { library.get::<GetVersion>("cuDriverGetVersion").map(|get| get(&mut 0)) };
    status.is_ok_and(|status| status == CUresult::CUDA_ERROR_STUB_LIBRARY as c_int)
}

fn load_alias() -> io::Result<()> {
    // SAFETY: the name ends with a NUL, and a new descriptor has no other owner.
    let mut file = unsafe {
        match libc::memfd_create(c"libcuda.so".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => return Err(io::Error::last_os_error()),
            descriptor => File::from_raw_fd(descriptor),
        }
    };
    file.write_all(&alias())?;
    // SAFETY: the library has no code.
    let library = unsafe { Library::new(format!("/proc/self/fd/{}", file.as_raw_fd())) };
    // The loader knows the library by that path too, so the descriptor's number must not be reused.
    std::mem::forget((library.map_err(io::Error::other)?, file));
    Ok(())
}

/// An ELF64 shared object with a name, one dependency and no symbol, as the System V ABI lays it out.
fn alias() -> Vec<u8> {
    const MACHINE: u16 =
        if cfg!(target_arch = "x86_64") { libc::EM_X86_64 } else { libc::EM_AARCH64 };
    const HEADER: u16 = 64;
    const SEGMENT: u16 = 56;
    const SYMBOL: u64 = 24;
    const DT_NULL: u64 = 0;
    const DT_NEEDED: u64 = 1;
    const DT_STRTAB: u64 = 5;
    const DT_SYMTAB: u64 = 6;
    const DT_SONAME: u64 = 14;

    // The file is the header, the segments, the dynamic section, the null symbol and the strings.
    let strings = format!("\0{LINK_NAME}\0{LIBRARY}\0");
    let dynamic = u64::from(HEADER + 3 * SEGMENT);
    let symbols = dynamic + size_of::<[[u64; 2]; 5]>() as u64;
    let entries: [[u64; 2]; 5] = [
        [DT_SONAME, 1],
        [DT_NEEDED, 2 + LINK_NAME.len() as u64],
        [DT_SYMTAB, symbols],
        [DT_STRTAB, symbols + SYMBOL],
        [DT_NULL, 0],
    ];
    let segments = [
        (libc::PT_LOAD, 0, symbols + SYMBOL + strings.len() as u64, 1 << 16),
        (libc::PT_DYNAMIC, dynamic, symbols - dynamic, 8),
        // Without this one, the loader would make the stacks executable.
        (libc::PT_GNU_STACK, 0, 0, 16),
    ];

    // 64 bits, little-endian, and version 1.
    let mut file = b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0".to_vec();
    file.extend([libc::ET_DYN, MACHINE].map(u16::to_le_bytes).as_flattened());
    file.extend(libc::EV_CURRENT.to_le_bytes());
    // No entry point, the place of the segments, no sections and no flags.
    file.extend([0, HEADER.into(), 0].map(u64::to_le_bytes).as_flattened());
    file.extend(0_u32.to_le_bytes());
    file.extend([HEADER, SEGMENT, 3, 0, 0, 0].map(u16::to_le_bytes).as_flattened());
    for (kind, start, len, alignment) in segments {
        file.extend([kind, libc::PF_R | libc::PF_W].map(u32::to_le_bytes).as_flattened());
        file.extend(
            [start, start, start, len, len, alignment].map(u64::to_le_bytes).as_flattened(),
        );
    }
    file.extend(entries.as_flattened().iter().flat_map(|word| word.to_le_bytes()));
    file.extend([0; SYMBOL as usize]);
    file.extend(strings.as_bytes());
    file
}
