//! Each way in which an installation of CUDA can be wrong gives its cause and its fix.

use reducible::Error;
use reducible::prelude::*;

use crate::machine;

/// With these changes to a sound installation, GPU `ordinal` is refused with these words, and the
/// automatic choice goes on without it.
fn refused(changes: &[(&str, &str)], ordinal: usize, cause: &str, fix: &str) {
    machine::with(changes, || {
        let Err(error @ Error::Unavailable { .. }) = Engine::cuda(ordinal) else {
            panic!("it opens")
        };
        let text = error.to_string();
        assert!(text.split_once(cause).is_some_and(|(_, rest)| rest.contains(fix)), "{text}");
        if ordinal == 0 {
            assert_eq!(over(Engine::auto().upload(&[1_u8, 2]).unwrap()).sum(), Ok(3));
        }
    });
}

#[test]
fn no_driver() {
    refused(
        &[("LD_LIBRARY_PATH", mock_path!("broken"))],
        0,
        "libcuda.so.1: file too short",
        "install an NVIDIA driver",
    );
}

#[test]
fn an_old_driver() {
    refused(&[("MOCK_DRIVER", "11080")], 0, "driver is for CUDA 11", "driver for CUDA 12 or later");
}

#[test]
fn a_driver_with_no_gpu() {
    refused(&[("MOCK_STATUS", "100")], 0, "found no GPU", "CUDA_VISIBLE_DEVICES");
}

#[test]
fn a_driver_that_was_updated_under_its_kernel_module() {
    refused(&[("MOCK_STATUS", "803")], 0, "SYSTEM_DRIVER_MISMATCH", "nvidia-smi");
}

#[test]
fn a_bad_ordinal() {
    refused(&[], 1, "there is no GPU 1", "below 1");
}

#[test]
fn an_old_gpu() {
    refused(&[("MOCK_ARCHITECTURE", "70")], 0, "Mock has compute capability 7.0", "7.5 or later");
}

#[test]
fn a_wrong_path_to_nvrtc() {
    refused(
        &[("REDUCIBLE_NVRTC", "absent/libnvrtc.so")],
        0,
        "absent/libnvrtc.so",
        "`nvidia-cuda-nvrtc`",
    );
}

#[test]
fn an_nvrtc_that_is_newer_than_the_driver() {
    let cause = "NVRTC is from CUDA 13, but the driver is for CUDA 12";
    refused(&[("MOCK_DRIVER", "12040")], 0, cause, "`nvidia-cuda-nvrtc-cu12`");
}

#[test]
fn an_old_nvrtc() {
    refused(&[("MOCK_NVRTC", "11")], 0, "NVRTC is from CUDA 11", "`nvidia-cuda-nvrtc`");
}

#[test]
fn an_nvrtc_that_has_dropped_the_gpu() {
    let cause = "cannot compile for sm_75, only for [90]";
    refused(&[("MOCK_ARCHITECTURE", "75")], 0, cause, "install a CUDA toolkit");
}

#[test]
fn a_stub_and_no_driver() {
    refused(
        &[("LD_LIBRARY_PATH", mock_path!("only_stubs"))],
        0,
        "stub stands in",
        "`stubs` folder",
    );
}

/// The one on the loader's path is too new for this driver.
#[test]
#[ignore = "needs a machine without CUDA 12"]
fn no_nvrtc() {
    let changes = [("MOCK_DRIVER", "12040"), ("REDUCIBLE_NVRTC", "")];
    refused(&changes, 0, "found no NVRTC that a driver for CUDA 12", "`nvidia-cuda-nvrtc-cu12`");
}
