//! The options of the crate that is being compiled, as far as generated code depends on them.
//!
//! Stable Rust has a `cfg` for neither overflow checks nor the optimisation level, and trying an
//! overflow would panic. A macro runs within rustc, so it reads both from rustc's own arguments.

use std::sync::LazyLock;

use proc_macro2::TokenStream;
use quote::quote;

/// The arguments of rustc, including those from any `@file`.
static ARGUMENTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for argument in std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()) {
        match argument.strip_prefix('@').map(std::fs::read_to_string) {
            Some(Ok(file)) => all.extend(file.lines().map(String::from)),
            // If the file cannot be read, overflow is checked, because an error is better than a
            // silent wrap.
            Some(Err(_)) => all.extend(["-Coverflow-checks", "-O"].map(String::from)),
            None => all.push(argument),
        }
    }
    all
});

/// Returns a constant expression that says whether an integer overflow panics.
pub fn checks_overflow() -> TokenStream {
    match last_value(&ARGUMENTS, "overflow-checks") {
        Some("n" | "no" | "off" | "false") => quote!(false),
        Some(_) => quote!(true),
        None => quote!(::core::cfg!(debug_assertions)),
    }
}

/// Returns the attribute that inlines device code.
///
/// The CPU backend vectorises a reducer only if all of it is inlined into the loop. Without
/// optimisation that gains nothing, and each of the loop's many copies takes its own stack.
pub fn inline() -> TokenStream {
    if optimises() { quote!(#[inline(always)]) } else { quote!(#[inline]) }
}

pub fn optimises() -> bool {
    !matches!(last_value(&ARGUMENTS, "opt-level"), None | Some("0"))
}

/// Returns the value of the last codegen option called `wanted`.
fn last_value<'a>(arguments: &'a [String], wanted: &str) -> Option<&'a str> {
    let mut follows_flag = false;
    let values = arguments.iter().map(String::as_str).filter_map(|argument| {
        let is_option =
            std::mem::replace(&mut follows_flag, matches!(argument, "-C" | "--codegen"));
        let option = match argument {
            _ if is_option => argument,
            "-O" => "opt-level=3",
            _ => argument.strip_prefix("-C").or(argument.strip_prefix("--codegen="))?,
        };
        let (name, value) = option.split_once('=').unwrap_or((option, "on"));
        (name.replace('_', "-") == wanted).then_some(value)
    });
    values.last()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_read_and_the_last_one_counts() {
        for (line, expected) in [
            ("rustc -C opt-level=2 --crate-name overflow_checks", [None, Some("2")]),
            ("rustc -C overflow-checks=on -O", [Some("on"), Some("3")]),
            ("rustc -Coverflow-checks", [Some("on"), None]),
            ("rustc -O --codegen overflow_checks=yes -Copt-level=0", [Some("yes"), Some("0")]),
            ("rustc -C overflow-checks=on --codegen=overflow-checks=n", [Some("n"), None]),
        ] {
            let arguments: Vec<_> = line.split(' ').map(String::from).collect();
            let found = ["overflow-checks", "opt-level"].map(|name| last_value(&arguments, name));
            assert_eq!(found, expected, "{line}");
        }
    }
}
