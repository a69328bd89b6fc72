//! `#[device]` on a struct or an enum, which tells `derive(Reducible)` what else is derived.
//!
//! No trait shows whether an impl was derived, and a derive does not see those beside it. An
//! attribute above them sees them all.

use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Attribute, Ident, Meta, Path, Result, Token, parse_quote};

use super::refuse;

/// The helper attribute of `derive(Reducible)` that lists the derived traits.
const DERIVED: &str = "__derived";

/// Adds the list of derived traits to the `attributes` of the type `name`.
pub fn mark(name: &Ident, attributes: &mut Vec<Attribute>) -> Result<()> {
    let (mut derived, mut is_reducible) = (vec![], false);
    for attribute in attributes.iter_mut().filter(|attribute| attribute.path().is_ident("derive")) {
        let mut paths =
            attribute.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated)?;
        for path in &mut paths {
            let last = path.segments.last().expect("a path has a segment").ident.clone();
            is_reducible |= last == "Reducible";
            let root = &path.segments[0].ident;
            if ["Clone", "PartialEq", "PartialOrd", "Ord"].iter().any(|known| last == known)
                && (path.segments.len() == 1 || root == "std" || root == "core")
            {
                // The full path cannot lead to another crate's derive of the same name.
                *path = parse_quote!(::core::prelude::v1::#last);
                derived.push(last);
            }
        }
        let Meta::List(list) = &mut attribute.meta else { unreachable!("it has arguments") };
        list.tokens = quote!(#paths);
    }
    if !is_reducible || derived.is_empty() {
        return refuse(
            name,
            "on a type, put `#[device]` above `#[derive(Clone, Copy, Reducible)]`",
        );
    }
    let helper = Ident::new(DERIVED, name.span());
    attributes.push(parse_quote!(#[#helper(#(#derived),*)]));
    Ok(())
}

/// Returns the names of the traits that [`mark`] has listed among `attributes`.
pub fn derived_traits(attributes: &[Attribute]) -> Result<Vec<Ident>> {
    let lists = attributes.iter().filter(|attribute| attribute.path().is_ident(DERIVED));
    let lists =
        lists.map(|list| list.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated));
    Ok(lists.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
