//! A library that stands in for the NVIDIA driver and for NVRTC, as far as opening a GPU goes.
//! `main.rs` builds it. Variables say what it reports.

fn setting(name: &str) -> i32 {
    std::env::var(name).unwrap().parse().unwrap()
}

/// Functions that succeed.
macro_rules! export {
    ($($name:ident($($parameter:tt)*) $body:block)+) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($($parameter)*) -> i32 {
            $body;
            0
        }
    )+};
}

#[unsafe(no_mangle)]
extern "C" fn cuInit() -> i32 {
    setting("MOCK_STATUS")
}

export! {
    cuDriverGetVersion(version: &mut i32) { *version = setting("MOCK_DRIVER") }
    cuDeviceGetCount(count: &mut i32) { *count = 1 }
    cuDeviceGet(device: &mut i32) { *device = 0 }
    cuDeviceGetName(name: &mut [u8; 5]) { *name = *b"Mock\0" }
    cuDeviceGetAttribute(value: &mut i32, which: i32) {
        *value = match which {
            75 => setting("MOCK_ARCHITECTURE") / 10,
            76 => setting("MOCK_ARCHITECTURE") % 10,
            _ => 1,
        }
    }
    cuDevicePrimaryCtxRetain(context: &mut usize) { *context = 8 }
    cuCtxGetCurrent(context: &mut usize) { *context = 8 }
    cuStreamCreate(stream: &mut usize) { *stream = 8 }
    cuCtxSynchronize() {}
    cuStreamDestroy_v2() {}
    cuDevicePrimaryCtxRelease_v2() {}

    nvrtcVersion(major: &mut i32, minor: &mut i32) { (*major, *minor) = (setting("MOCK_NVRTC"), 0) }
    nvrtcGetNumSupportedArchs(count: &mut i32) { *count = 1 }
    nvrtcGetSupportedArchs(architecture: &mut i32) { *architecture = 90 }
    nvrtcCreateProgram() {}
    nvrtcDestroyProgram() {}
    nvrtcCompileProgram() {}
    nvrtcGetProgramLogSize() {}
    nvrtcGetProgramLog() {}
    nvrtcGetCUBINSize() {}
    nvrtcGetCUBIN() {}
}
