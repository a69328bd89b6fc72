//! `#[device]` and `device_fn!`.
//!
//! A macro sees tokens and no types, so rustc has to supply them. Beside each function goes a
//! *twin* with the same parameters, which rustc therefore resolves as it resolves the function.
//! A twin holds the body three times over:
//!
//! - the *shadow* is the user's Rust with each call replaced by a call of its twin. It is
//!   type-checked and never run. Zero-sized *slots* wrap the expressions whose types matter.
//! - the *tree* is the body's syntax as constant data, shared by all instantiations.
//! - the *facts* are what the slots learnt: types, constants and callees. The tree numbers them.
//!
//! reduce-core's `twin` module lowers a tree and its facts to the typed IR.
//!
//! The function itself keeps the *host copy* of its body, which the CPU runs. That calls each
//! method through a *forwarder*, which rustc resolves as it resolves the twin.

mod body;
mod call;
mod closure;
mod control;
mod desugar;
mod device_fn;
mod expression;
mod forwarder;
mod groups;
mod host;
mod item;
mod known;
mod mark;
mod mirror;
mod mirror_forwarders;
mod operator;
mod options;
mod originals;
pub mod outranking;
mod pattern;
mod signature;
mod unrolling;

pub use device_fn::DeviceFn;
pub use item::expand;
pub use mark::derived_traits;
pub use mirror::Mirror;
pub use mirror_forwarders::Forwarders;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, Ident, Result};

/// Returns a local name that cannot collide with any of the user's.
pub fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// Returns `count` local names that consist of `stem` and a number.
fn numbered(stem: &str, count: usize) -> Vec<Ident> {
    (0..count).map(|number| local(&format!("{stem}{number}"))).collect()
}

fn forwarder_name(name: &Ident) -> Ident {
    format_ident!("{}_on_host", name, span = name.span())
}

/// Returns the name of the hidden method by which a type shows that its inherent function `name` is
/// device code.
fn own_mark_name(name: &Ident) -> Ident {
    format_ident!("{}_is_own", name, span = name.span())
}

fn twin_name(name: &Ident) -> Ident {
    format_ident!("{}_on_device", name, span = name.span())
}

/// Returns whether Rust's naming conventions make this a type or a constant.
fn is_capitalised(name: &Ident) -> bool {
    name.to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// Returns the attribute that silences lints in a twin. They have already seen the original of
/// everything that it repeats.
fn allow_lints() -> TokenStream {
    quote!(#[allow(warnings, unused, nonstandard_style, clippy::all, clippy::pedantic)])
}

/// Returns `value` as a constant expression of type `Option`.
fn optional(value: Option<impl ToTokens>) -> TokenStream {
    match value {
        Some(value) => quote!(::core::option::Option::Some(#value)),
        None => quote!(::core::option::Option::None),
    }
}

fn refuse<T>(tokens: impl ToTokens, message: &str) -> Result<T> {
    Err(Error::new_spanned(tokens, message))
}
