//! Prints a reducer as CUDA C++.
//!
//! The C++ is dull on purpose: fresh names, one typed local for each operation, constants as bit
//! patterns, and a helper with Rust's meaning for each primitive.

pub mod function;
pub mod names;
pub mod operator;
pub mod types;

/// Makes a C++ name that shows the Rust one. `tag` makes it unique and keeps it from being a keyword.
fn identifier(rust: &str, tag: std::fmt::Arguments) -> String {
    let kept = rust.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '_');
    let stem: String = kept.skip_while(|c| !c.is_ascii_alphabetic()).collect();
    if stem.is_empty() { tag.to_string() } else { format!("{stem}_{tag}") }
}
