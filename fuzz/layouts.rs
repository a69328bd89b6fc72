#![no_main]

#[path = "../tests/stress/fuzzed/layouts.rs"]
mod layouts;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = layouts::check(bytes);
});

/// An allocation that cannot succeed has to fail, as it does without AddressSanitizer.
// SAFETY: the sanitizer declares this symbol weakly, with this signature.
#[unsafe(no_mangle)]
extern "C" fn __asan_default_options() -> *const std::ffi::c_char {
    c"allocator_may_return_null=1".as_ptr()
}
