//! Patterns. The shadow keeps them as written, so each has only a tree.

use proc_macro2::TokenStream;
use quote::quote;
use syn::punctuated::Punctuated;
use syn::{Lit, Pat, PatIdent, Path, Result, Token};

use super::body::Body;
use super::{is_capitalised, refuse};
use crate::Support;
use crate::model::member_name;

const UNSUPPORTED: &str = "this pattern is not supported in device code";

fn ends_in(path: &Path, name: &str) -> bool {
    path.segments.last().is_some_and(|segment| segment.ident == name)
}

impl Body {
    /// Declares the pattern's variables and returns a constant expression of type `Pattern`.
    pub fn pattern(&mut self, pattern: &Pat) -> Result<TokenStream> {
        let variant = match pattern {
            Pat::Paren(inner) => return self.pattern(&inner.pat),
            Pat::Type(annotated) => return self.pattern(&annotated.pat),
            Pat::Wild(_) => quote!(Any),
            Pat::Ident(name) if name.ident == "None" => quote!(None),
            Pat::Path(name) if ends_in(&name.path, "None") => quote!(None),
            Pat::Ident(PatIdent { ident, by_ref: None, subpat: None, mutability, .. })
                if !is_capitalised(ident) =>
            {
                let number = self.declare(ident.clone());
                // Before edition 2024, `mut` copies even what lies below a reference.
                if mutability.is_some() { quote!(BindCopy(#number)) } else { quote!(Bind(#number)) }
            }
            Pat::Reference(reference) => {
                let inner = self.pattern(&reference.pat)?;
                quote!(Deref(&#inner))
            }
            Pat::TupleStruct(some) if ends_in(&some.path, "Some") && some.elems.len() == 1 => {
                let inner = self.pattern(&some.elems[0])?;
                quote!(Some(&#inner))
            }
            Pat::TupleStruct(tuple) => self.positions(&tuple.elems)?,
            Pat::Tuple(tuple) => self.positions(&tuple.elems)?,
            Pat::Slice(array) => self.positions(&array.elems)?,
            Pat::Struct(structure) => {
                let fields = structure.fields.iter();
                self.members(fields.map(|field| (member_name(&field.member), &*field.pat)))?
            }
            Pat::Lit(literal) => match &literal.lit {
                Lit::Bool(value) => quote!(Equals(#value as u128)),
                Lit::Int(value) if !value.suffix().starts_with('f') => {
                    let bits = (value.base10_parse::<u128>())
                        .or_else(|_| value.base10_parse().map(i128::cast_unsigned))?;
                    quote!(Equals(#bits))
                }
                _ => return refuse(pattern, UNSUPPORTED),
            },
            _ => return refuse(pattern, UNSUPPORTED),
        };
        Ok(quote!(#Support::Pattern::#variant))
    }

    /// Members by position. Only a final `..` leaves the positions known.
    fn positions(&mut self, patterns: &Punctuated<Pat, Token![,]>) -> Result<TokenStream> {
        let count = patterns.len() - usize::from(matches!(patterns.last(), Some(Pat::Rest(_))));
        let numbered = patterns.iter().take(count).enumerate();
        self.members(numbered.map(|(position, pattern)| (position.to_string(), pattern)))
    }

    fn members<'a>(
        &mut self,
        members: impl Iterator<Item = (String, &'a Pat)>,
    ) -> Result<TokenStream> {
        let members = members
            .map(|(name, pattern)| self.pattern(pattern).map(|pattern| quote!((#name, #pattern))))
            .collect::<Result<Vec<_>>>()?;
        Ok(quote!(Members(&[#(#members),*])))
    }
}
