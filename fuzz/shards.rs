#![no_main]

#[path = "../tests/stress/fuzzed/ranks.rs"]
mod ranks;
#[path = "../tests/stress/fuzzed/shards.rs"]
mod shards;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = shards::check(bytes);
});
