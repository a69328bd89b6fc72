//! A library that stands in for the NVIDIA driver and for NVRTC. `machine.rs` builds it.
//!
//! Variables say what it reports. Its memory is the host's, its kernels do nothing, and it logs the calls
//! that tests look at. With `--cfg stub` it is a toolkit's stub, and with `--cfg newer` an NVRTC of a later
//! minor version.

use std::ffi::{CStr, c_char};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

unsafe extern "C" {
    safe fn calloc(count: usize, size: usize) -> *mut u8;
    safe fn valloc(bytes: usize) -> *mut u8;
    fn free(memory: *mut u8);
}

static LOG: Mutex<String> = Mutex::new(String::new());

/// What NVRTC has compiled last. The code is the version and the first option.
static CODE: Mutex<String> = Mutex::new(String::new());

const MINOR: i32 = if cfg!(newer) { 8 } else { 0 };
const ARCHITECTURES: &[i32] = if cfg!(newer) { &[90, 100, 101, 120] } else { &[90] };

fn setting(name: &str) -> i32 {
    std::env::var(name).map_or(0, |value| value.parse().unwrap())
}

/// Zeroed memory that is aligned to at least 256 bytes, as the driver's is. Alignment picks the kernel.
fn device_memory(bytes: usize) -> *mut u8 {
    let memory = valloc(bytes);
    if !memory.is_null() {
        // SAFETY: so many bytes were just allocated.
        unsafe { memory.write_bytes(0, bytes) };
    }
    memory
}

fn log(line: impl AsRef<str>) {
    LOG.lock().unwrap().extend([line.as_ref(), "\n"]);
}

/// Hands `take` the log, and empties it.
#[unsafe(no_mangle)]
extern "C" fn mock_take_log(take: extern "C" fn(&mut Vec<u8>, u8), bytes: &mut Vec<u8>) {
    std::mem::take(&mut *LOG.lock().unwrap()).bytes().for_each(|byte| take(bytes, byte));
}

/// Functions that succeed. In a forked child they crash, as the driver's may.
macro_rules! export {
    ($($name:ident($($parameter:tt)*) $body:block)+) => {$(
        #[unsafe(no_mangle)]
        #[allow(unused_unsafe)]
        extern "C" fn $name($($parameter)*) -> i32 {
            assert_eq!(*FIRST_PROCESS.get_or_init(std::process::id), std::process::id(), stringify!($name));
            // SAFETY: the caller passes what `cuda.h` and `nvrtc.h` ask for.
            unsafe { $body };
            if cfg!(stub) { STUB_LIBRARY } else { 0 }
        }
    )+};
}

const STUB_LIBRARY: i32 = 34;

static FIRST_PROCESS: OnceLock<u32> = OnceLock::new();

#[unsafe(no_mangle)]
extern "C" fn cuInit() -> i32 {
    setting("MOCK_STATUS")
}

export! {
    cuDriverGetVersion(version: &mut i32) { *version = setting("MOCK_DRIVER") }
    cuDeviceGetCount(count: &mut i32) { *count = 1 }
    cuDeviceGet(device: &mut i32) { *device = 0 }
    cuDeviceGetName(name: &mut [u8; 5]) { *name = *b"Mock\0" }
    cuDeviceTotalMem_v2(bytes: &mut usize) { *bytes = 1 << 34 }
    cuDeviceGetAttribute(value: &mut i32, which: i32) {
        *value = match which {
            // The multiprocessors, and the threads of each.
            16 => 128,
            39 => 2048,
            17 => setting("MOCK_WATCHDOG"),
            18 => setting("MOCK_INTEGRATED"),
            75 => setting("MOCK_ARCHITECTURE") / 10,
            76 => setting("MOCK_ARCHITECTURE") % 10,
            _ => 1,
        }
    }
    cuDevicePrimaryCtxRetain(context: &mut usize) { *context = 8 }
    cuDevicePrimaryCtxRelease_v2() {}
    cuCtxGetCurrent(context: &mut usize) { *context = 8 }
    cuCtxSetCurrent() {}
    cuCtxSynchronize() {}

    cuStreamCreate(stream: &mut usize) { *stream = calloc(1, 1) as usize }
    cuStreamDestroy_v2() {}
    cuStreamSynchronize(stream: usize) { log(format!("wait {stream}")) }
    cuStreamQuery() {}
    cuStreamIsCapturing(_stream: usize, status: &mut i32) { *status = 0 }
    cuStreamWaitEvent() {}
    cuEventCreate(event: &mut usize) { *event = 8 }
    cuEventRecord() {}
    cuEventSynchronize() {}
    cuEventDestroy_v2() {}

    cuMemAlloc_v2(memory: &mut *mut u8, bytes: usize) { *memory = device_memory(bytes) }
    cuMemAllocAsync(memory: &mut *mut u8, bytes: usize) { *memory = device_memory(bytes) }
    cuMemHostAlloc(memory: &mut *mut u8, bytes: usize) { *memory = valloc(bytes) }
    cuMemHostGetDevicePointer_v2(address: &mut usize, memory: usize) { *address = memory }
    cuMemFree_v2(memory: *mut u8) { (log("free"), free(memory)) }
    cuMemFreeAsync(memory: *mut u8) { free(memory) }
    cuMemFreeHost(memory: *mut u8) { free(memory) }
    cuMemsetD8Async() {}
    cuMemcpyHtoDAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { to.copy_from(from, bytes) }
    cuMemcpyDtoHAsync_v2(to: *mut u8, from: *const u8, bytes: usize) { to.copy_from(from, bytes) }
    cuPointerGetAttributes() {}

    cuModuleLoadData(module: &mut usize, code: *const c_char) {
        log(format!("load {}", CStr::from_ptr(code).to_str().unwrap()));
        *module = 8;
    }
    cuModuleGetFunction(function: &mut usize) { *function = 8 }
    cuModuleUnload() {}
    cuFuncSetAttribute() {}
    cuFuncGetAttribute(value: &mut i32) { *value = setting("MOCK_LOCAL_BYTES") }
    cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks: &mut i32) { *blocks = 2 }
    cuLaunchKernel(_function: usize, blocks: u32) {
        log(format!("launch {blocks}"));
        std::thread::sleep(blocks * Duration::from_nanos(setting("MOCK_BLOCK_NANOS") as u64));
    }

    nvrtcVersion(major: &mut i32, minor: &mut i32) { (*major, *minor) = (setting("MOCK_NVRTC"), MINOR) }
    nvrtcGetNumSupportedArchs(count: &mut i32) { *count = ARCHITECTURES.len() as i32 }
    nvrtcGetSupportedArchs(all: *mut i32) { all.copy_from(ARCHITECTURES.as_ptr(), ARCHITECTURES.len()) }
    nvrtcCreateProgram() {}
    nvrtcDestroyProgram() {}
    nvrtcCompileProgram(_program: usize, _count: i32, first: &*const c_char) {
        let option = CStr::from_ptr(*first).to_str().unwrap();
        *CODE.lock().unwrap() = format!("{}.{MINOR} {option}", setting("MOCK_NVRTC"));
    }
    nvrtcGetProgramLogSize() {}
    nvrtcGetProgramLog() {}
    nvrtcGetCUBINSize(_program: usize, size: &mut usize) { *size = CODE_BYTES }
    nvrtcGetCUBIN(_program: usize, to: &mut [u8; CODE_BYTES]) { write_code("CUBIN", to) }
    nvrtcGetPTXSize(_program: usize, size: &mut usize) { *size = CODE_BYTES }
    nvrtcGetPTX(_program: usize, to: &mut [u8; CODE_BYTES]) { write_code("PTX", to) }
}

const CODE_BYTES: usize = 64;

fn write_code(kind: &str, to: &mut [u8]) {
    let code = format!("{kind} {}\0", CODE.lock().unwrap());
    to[..code.len()].copy_from_slice(code.as_bytes());
}
