//! Kernels that one process compiles, and the next one finds.

#![cfg(unix)]

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use reducible::prelude::*;

use crate::child::in_environment;

/// Runs one kernel, and writes how long that took to the file that `FIRST_CALL` names.
fn first_call() {
    let items = Engine::cuda(0).unwrap().upload(&[0.5_f32; 1000]).unwrap();
    let start = Instant::now();
    assert_eq!(over(&items).sum(), Ok(500.0));
    fs::write(std::env::var_os("FIRST_CALL").unwrap(), format!("{:?}", start.elapsed())).unwrap();
}

fn only_file(folder: &Path) -> PathBuf {
    let files: Vec<_> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(files.len(), 1, "{files:?}");
    files[0].clone()
}

/// With `--nocapture`, it shows the time of each first call.
#[test]
#[ignore = "needs a GPU"]
fn a_kernel_for_the_gpu_outlives_its_process() {
    if std::env::var_os("FIRST_CALL").is_some() {
        return in_environment(&[], first_call);
    }
    let root = tempfile::tempdir().unwrap();
    let [folder, time] = ["kernels", "time"].map(|name| root.path().join(name));
    let run = |state: &str| {
        let variables = [
            ("REDUCIBLE_CACHE", folder.to_str().unwrap()),
            ("FIRST_CALL", time.to_str().unwrap()),
            // NVIDIA's own cache would hide the time to compile.
            ("CUDA_CACHE_DISABLE", "1"),
        ];
        in_environment(&variables, first_call);
        println!("first call, {state}: {}", fs::read_to_string(&time).unwrap());
        fs::metadata(only_file(&folder)).unwrap()
    };

    let filled = run("cold");
    assert_eq!(
        [fs::metadata(&folder).unwrap().mode() & 0o777, filled.mode() & 0o777],
        [0o700, 0o600]
    );

    // While this is open, no new file can get its inode.
    let entry = File::options().write(true).open(only_file(&folder)).unwrap();
    entry.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let reused = run("cached");
    assert!(reused.ino() == filled.ino() && reused.mtime() > 0);

    entry.set_len(filled.len() / 2).unwrap();
    assert!(run("damaged").len() > filled.len() / 2);
}

#[test]
#[ignore = "needs NVRTC"]
fn the_release_of_nvrtc_has_its_build_number() {
    let release = reduce_cuda::Compiler::for_architecture(90).unwrap().release().to_owned();
    let numbers: Result<Vec<u32>, _> = release.split('.').map(str::parse).collect();
    assert!(matches!(numbers.as_deref(), Ok([_, _, _])), "{release}");
}
