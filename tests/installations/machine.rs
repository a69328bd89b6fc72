//! A process whose driver and NVRTC are the mock.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use libloading::Library;

use crate::child;

/// The path of a file or folder among the mocks.
macro_rules! mock_path {
    ($name:literal) => {
        concat!(env!("CARGO_TARGET_TMPDIR"), "/installations/", $name)
    };
}

const DRIVER: &str = mock_path!("sound/libcuda.so.1");

static BUILT: LazyLock<()> = LazyLock::new(|| {
    let place = |path: &'static str| {
        std::fs::create_dir_all(Path::new(path).parent().unwrap()).unwrap();
        _ = std::fs::remove_file(path);
        path
    };
    let build = |path, variant| {
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/installations/mock.rs");
        let arguments = ["--edition", "2024", "--crate-type", "cdylib", "--cfg", variant, source];
        assert!(
            Command::new("rustc")
                .args(arguments)
                .args(["-o", place(path)])
                .status()
                .unwrap()
                .success()
        );
    };
    let link = |original, path| std::os::unix::fs::symlink(original, place(path)).unwrap();

    build(DRIVER, "sound");
    link(DRIVER, mock_path!("sound/libcuda.so"));
    link(DRIVER, mock_path!("sound/libnvrtc.so.13"));
    build(mock_path!("toolkit/lib64/libnvrtc.so.13"), "newer");
    build(mock_path!("stubs/libcuda.so"), "stub");
    link(mock_path!("stubs/libcuda.so"), mock_path!("only_stubs/libcuda.so"));
    link(mock_path!("stubs/libcuda.so"), mock_path!("only_stubs/libcuda.so.1"));
    // The loader stops at a file that is no library, so this hides any real driver.
    std::fs::write(place(mock_path!("broken/libcuda.so.1")), "").unwrap();
});

/// Runs `check` with these changes to a sound installation.
pub fn with(changes: &[(&str, &str)], check: impl FnOnce()) {
    if !child::is_child() {
        LazyLock::force(&BUILT);
    }
    let sound = [
        ("LD_LIBRARY_PATH", mock_path!("sound")),
        ("REDUCIBLE_NVRTC", DRIVER),
        ("REDUCIBLE_CACHE", "off"),
        ("MOCK_DRIVER", "13000"),
        ("MOCK_ARCHITECTURE", "90"),
        ("MOCK_NVRTC", "13"),
    ];
    child::in_environment(&[&sound, changes].concat(), check);
}

/// The calls that the driver has logged since this was last asked.
pub fn calls() -> Vec<String> {
    type Take = extern "C" fn(&mut Vec<u8>, u8);

    extern "C" fn take(bytes: &mut Vec<u8>, byte: u8) {
        bytes.push(byte);
    }

    let mut bytes = Vec::new();
    // SAFETY: the library is the mock, and that is the function's signature there.
    unsafe {
        let mock = Library::new(DRIVER).unwrap();
        mock.get::<extern "C" fn(Take, &mut Vec<u8>)>("mock_take_log").unwrap()(take, &mut bytes);
    }
    String::from_utf8(bytes).unwrap().lines().map(String::from).collect()
}

/// What follows `name` in each of the [`calls`] that have it.
pub fn calls_of(name: &str) -> Vec<String> {
    calls().iter().filter_map(|call| Some(call.strip_prefix(name)?.trim().to_owned())).collect()
}
