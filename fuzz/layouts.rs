#![no_main]

#[path = "../tests/stress/fuzzed/layouts.rs"]
mod layouts;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| _ = layouts::check(bytes));
