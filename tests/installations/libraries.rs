//! Installations that work although their libraries are old, many or hidden.

use reducible::prelude::*;

use crate::machine;

const NEWER: &str = mock_path!("toolkit/lib64/libnvrtc.so.13");

/// With these changes to a sound installation, the driver is given this `code` for a kernel.
fn loads(changes: &[(&str, &str)], code: &str) {
    machine::with(changes, || {
        over(0..9).on(&Engine::cuda(0).unwrap()).max().unwrap();
        assert_eq!(machine::calls_of("load"), [code]);
    });
}

#[test]
fn a_gpu_of_a_later_minor_version_gets_a_cubin() {
    loads(&[("REDUCIBLE_NVRTC", NEWER), ("MOCK_ARCHITECTURE", "103")], "CUBIN 13.8 -arch=sm_100");
}

#[test]
fn an_integrated_gpu_of_a_later_minor_version_gets_ptx() {
    let changes =
        [("REDUCIBLE_NVRTC", NEWER), ("MOCK_ARCHITECTURE", "121"), ("MOCK_INTEGRATED", "1")];
    loads(&changes, "PTX 13.8 -arch=compute_120");
}

#[test]
fn a_gpu_of_a_later_major_version_gets_ptx() {
    loads(&[("MOCK_ARCHITECTURE", "120")], "PTX 13.0 -arch=compute_90");
}

/// An NVRTC 13.0 on the loader's path and a 13.8 in a toolkit, for a GPU of this architecture.
fn two_compilers(architecture: &str) -> [(&str, &str); 3] {
    [
        ("REDUCIBLE_NVRTC", ""),
        ("CUDA_HOME", mock_path!("toolkit")),
        ("MOCK_ARCHITECTURE", architecture),
    ]
}

#[test]
fn the_first_nvrtc_that_knows_the_gpu_is_taken() {
    loads(&two_compilers("90"), "CUBIN 13.0 -arch=sm_90");
}

#[test]
fn an_old_nvrtc_hides_none_that_knows_the_gpu() {
    loads(&two_compilers("120"), "CUBIN 13.8 -arch=sm_120");
}

#[test]
fn the_newest_nvrtc_is_taken_if_none_knows_the_gpu() {
    loads(&two_compilers("990"), "PTX 13.8 -arch=compute_120");
}

#[test]
fn a_toolkit_s_stub_does_not_hide_the_driver() {
    let path = concat!(mock_path!("stubs"), ":", mock_path!("sound"));
    loads(&[("LD_LIBRARY_PATH", path)], "CUBIN 13.0 -arch=sm_90");
}
