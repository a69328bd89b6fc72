#![no_main]

#[path = "../tests/stress/fuzzed/partials.rs"]
mod partials;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = partials::check(bytes);
});
