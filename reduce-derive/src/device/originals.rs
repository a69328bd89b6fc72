//! `#[originals(..)]`, with which a mirror lists the owners of the functions that it restates.
//!
//! reduce-core's `mirrors` module says what each word in the list means.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Result, Token};

use super::signature::Function;
use crate::Support;

/// The words of an `#[originals(..)]`, with `signed` and `unsigned` expanded to their types.
pub struct Originals(Vec<Ident>);

impl Originals {
    /// Removes the attribute from `attributes` and parses it. Without one, the list is empty.
    pub fn take(attributes: &mut Vec<Attribute>) -> Result<Self> {
        let mut owners = vec![];
        for attribute in attributes.extract_if(.., |found| found.path().is_ident("originals")) {
            let words = attribute.parse_args_with(|input: ParseStream| {
                Punctuated::<_, Token![,]>::parse_terminated_with(input, Ident::parse_any)
            })?;
            for word in words {
                let widths = ["8", "16", "32", "64", "128", "size"];
                match &*word.to_string() {
                    "signed" => owners.extend(widths.map(|width| format_ident!("i{width}"))),
                    "unsigned" => owners.extend(widths.map(|width| format_ident!("u{width}"))),
                    _ => owners.push(word),
                }
            }
        }
        Ok(Self(owners))
    }

    /// Returns a closure that tells whether a `TypeId` is that of an original of `function`.
    pub fn test(&self, function: &Function) -> Option<TokenStream> {
        let (Self(owners), name) = (self, &function.signature.ident);
        if owners.iter().any(|owner| owner == "inherent") {
            return Some(quote!(|_| true));
        }
        let (generic, concrete): (Vec<_>, Vec<_>) =
            owners.iter().partition(|&owner| owner == "Self");
        let concrete =
            concrete.iter().map(|owner| quote!(#Support::static_function_id(&<#owner>::#name)));
        let generic = generic.iter().map(|owner| {
            let original = function.instance(&quote!(<#owner>::#name));
            quote!(#Support::function_id(&#original))
        });
        (!owners.is_empty()).then(|| {
            quote!(|called| {
                const CONCRETE: &[::core::any::TypeId] = &[#(#concrete),*];
                CONCRETE.contains(&called) #(|| called == #generic)*
            })
        })
    }
}
