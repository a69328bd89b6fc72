//! The macros of `reducible`, which re-exports and documents them. They know no backend.

mod device;
mod model;
mod monoid;
mod reducible;

use proc_macro::TokenStream;
use proc_macro2::Span;
use quote::{ToTokens, quote_spanned};
use syn::{DeriveInput, Error, Item, parse_macro_input};

/// The path of the module that generated code calls into.
struct Support;

impl Support {
    /// Returns the module's path, such that an error about it points at `span`.
    fn at(span: Span) -> proc_macro2::TokenStream {
        quote_spanned!(span=> ::reducible::__private)
    }
}

impl ToTokens for Support {
    fn to_tokens(&self, tokens: &mut proc_macro2::TokenStream) {
        tokens.extend(Self::at(Span::call_site()));
    }
}

/// Derives `Reducible` for a struct whose fields are all `Reducible`, or an enum without fields.
#[proc_macro_derive(Reducible, attributes(reducible, __derived))]
pub fn derive_reducible(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    reducible::derive(&input).unwrap_or_else(Error::into_compile_error).into()
}

/// Derives `Monoid` field by field, from `#[monoid(..)]` attributes.
#[proc_macro_derive(Monoid, attributes(monoid))]
pub fn derive_monoid(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    monoid::derive(&input).unwrap_or_else(Error::into_compile_error).into()
}

/// Lets a function, an `impl` block, a trait or a type's derives run on a GPU as well as on the CPU.
#[proc_macro_attribute]
pub fn device(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    let item = parse_macro_input!(item as Item);
    // After an error the item itself is kept, so that its callers raise no errors of their own.
    device::expand(item.clone())
        .unwrap_or_else(|error| {
            [item.into_token_stream(), error.into_compile_error()].into_iter().collect()
        })
        .into()
}

/// Makes a closure that runs on a GPU as well as on the CPU.
#[proc_macro]
pub fn device_fn(input: TokenStream) -> TokenStream {
    let closure = parse_macro_input!(input as device::DeviceFn);
    closure.expand().unwrap_or_else(Error::into_compile_error).into()
}

/// Gives twins to the code of another crate, from a restatement of that code.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn mirror(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mirror = parse_macro_input!(arguments as device::Mirror);
    let item = parse_macro_input!(item as Item);
    mirror.expand(item).unwrap_or_else(Error::into_compile_error).into()
}

/// Gives forwarders to the methods of another crate.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn forwarders(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let forwarders = parse_macro_input!(arguments as device::Forwarders);
    let item = parse_macro_input!(item as Item);
    forwarders.expand(&item).unwrap_or_else(Error::into_compile_error).into()
}

/// Declares the marks of a type that has no inherent device method of a number's name.
#[doc(hidden)]
#[proc_macro]
pub fn absent_marks(_: TokenStream) -> TokenStream {
    device::outranking::absent_marks().into()
}
