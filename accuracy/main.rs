//! Measures the errors of `reducible::math`, and compares its bits between backends.
//!
//! Usage: `accuracy errors|agreement|digests [STRIDE [FUNCTION]...]`
//!
//! A stride of 1, the default, takes every `f32` and 2^24 seeded inputs of each other kind. A greater one
//! takes that many times fewer, and should be odd.

mod agreement;
mod errors;
mod inputs;
mod mpfr;

use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let stride = arguments.get(1).map_or(Some(1), |text| text.parse().ok().filter(|&n| n > 0));
    let names = arguments.get(2..).unwrap_or_default();
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    let verdict = match (arguments.first().map(String::as_str), stride) {
        (Some("errors"), Some(stride)) => errors::run(stride, &is_wanted),
        (Some("agreement"), Some(stride)) => agreement::run(stride, &is_wanted, false),
        (Some("digests"), Some(stride)) => agreement::run(stride, &is_wanted, true),
        _ => Err("usage: accuracy errors|agreement|digests [STRIDE [FUNCTION]...]".into()),
    };
    verdict
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
