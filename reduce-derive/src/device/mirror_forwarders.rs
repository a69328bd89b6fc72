//! `#[forwarders]`, with which reduce-core gives [forwarders](super::forwarder) to other crates'
//! methods.
//!
//! It declares a module to import, with a forwarder for each method of an `impl` block or a trait.
//! Most only run the call as it was written, which can no longer be outranked because they have
//! settled the receiver.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::visit_mut::VisitMut;
use syn::{
    Block, Generics, Ident, Item, PredicateType, Result, Signature, Token, TraitItem, Type,
    TypeParam, TypeParamBound, Visibility, parse_quote,
};

use super::forwarder::Forwarder;
use super::item::methods;
use super::signature::{result_type, sole_macro};
use super::{allow_lints, known, local, numbered, refuse};
use crate::Support;

/// The arguments of `#[forwarders(module)]`, or of `#[forwarders(module, Trait)]` for the methods
/// of a foreign trait.
///
/// Above a `#[mirror]`, the attribute keeps the item. Alone, it takes only the item's signatures.
pub struct Forwarders {
    name: Ident,
    /// The trait whose methods are called directly, wherever they are not known to be outranked.
    of: Option<Ident>,
}

impl Parse for Forwarders {
    fn parse(input: ParseStream) -> Result<Self> {
        let name = input.parse()?;
        input.parse::<Option<Token![,]>>()?;
        Ok(Self { name, of: input.parse()? })
    }
}

impl Forwarders {
    pub fn expand(&self, item: &Item) -> Result<TokenStream> {
        let (attributes, mut generics, ty, listed): (_, Generics, Type, Vec<_>) = match item {
            Item::Impl(block) => {
                let listed = methods(block).map(|method| (&method.sig, Some(&method.block)));
                (&block.attrs, block.generics.clone(), (*block.self_ty).clone(), listed.collect())
            }
            Item::Trait(declaration) => {
                let listed = declaration.items.iter().filter_map(|item| match item {
                    TraitItem::Fn(method) if !known::is_of_some_iterators(&method.sig.ident) => {
                        Some((&method.sig, None))
                    }
                    _ => None,
                });
                let bound = &declaration.ident;
                (&declaration.attrs, parse_quote!(<T: #bound>), parse_quote!(T), listed.collect())
            }
            other => return refuse(other, "expected an `impl` block or a trait"),
        };
        HostBounds.visit_generics_mut(&mut generics);
        let supertraits = match generics.type_params().next() {
            Some(TypeParam { ident, bounds, .. }) if *ident == quote!(#ty).to_string() => {
                quote!(: Sized + #bounds)
            }
            _ if matches!(ty, Type::Slice(_)) => quote!(),
            _ => quote!(: Sized),
        };

        // The parameter for an inferred result belongs to a trait, so that turbofishes stay as they are.
        let (inferred, typed): (Vec<_>, _) =
            listed.into_iter().partition(|&(method, body)| is_inferred(method, body));
        let mut with_result = generics.clone();
        with_result.params.push(parse_quote!(__Result));
        let traits = [("Typed", generics, typed), ("Inferred", with_result, inferred)].map(
            |(kind, generics, listed)| {
                let forwarders =
                    listed.into_iter().filter_map(|(method, body)| self.forwarder(method, body));
                let (name, (_, arguments, _)) =
                    (format_ident!("{kind}"), generics.split_for_impl());
                quote! {
                    pub trait #name #generics #supertraits { #(#forwarders)* }
                    impl #generics #name #arguments for #ty {}
                }
            },
        );
        let is_mirrored = attributes.iter().any(|attribute| attribute.path().is_ident("mirror"));
        let (kept, name, allow) = (is_mirrored.then_some(item), &self.name, allow_lints());
        Ok(quote! {
            #kept
            #allow pub mod #name {
                pub use self::traits::{Inferred as _, Typed as _};
                mod traits { use super::super::*; #(#traits)* }
            }
        })
    }

    fn forwarder(&self, method: &Signature, body: Option<&Block>) -> Option<TokenStream> {
        let (mut method, name) = (method.clone(), &method.ident);
        HostBounds.visit_signature_mut(&mut method);
        if is_inferred(&method, body) {
            method.output = parse_quote!(-> __Result);
        }
        let is_portable =
            body.and_then(sole_macro).is_some_and(|call| call.path.is_ident("portable"));
        let forwarder = Forwarder::new(&method)?;
        let (arguments, as_written) = (&forwarder.arguments, forwarder.as_written());
        let body = match &self.of {
            _ if is_portable => {
                let (closure, names) = (local("as_written"), numbered("operand", arguments.len()));
                quote! {
                    match <#Support::portable::functions::#name as #Support::portable::Portable>::call((#(#arguments,)*)) {
                        Ok(result) => result,
                        Err((#(#names,)*)) => #closure(#(#names),*),
                    }
                }
            }
            // A half float has its own `to_f32` and `to_f64`, which a method on `&self` would
            // outrank on a reference.
            None if body.is_some_and(|body| body.stmts.is_empty())
                && (name == "to_f32" || name == "to_f64") =>
            {
                let this = &arguments[0];
                quote! {
                    match #Support::portable::widened_half(#this) {
                        Some(result) => result,
                        None => #as_written,
                    }
                }
            }
            Some(of) => {
                // Only a half float takes the methods of `Float` from that trait. The other floats
                // have inherent ones.
                let (is_outranked, this) = (local("is_outranked"), &arguments[0]);
                let runs_as_written = if of == "Float" {
                    quote!(!#Support::portable::is_half::<Self>())
                } else if known::is_standard_method(name) {
                    quote!(#is_outranked(&#this))
                } else {
                    quote!(false)
                };
                quote!(if #runs_as_written { #as_written } else { <Self as #of>::#name(#(#arguments),*) })
            }
            None => as_written,
        };
        Some(forwarder.item(&[], &Visibility::Inherited, &body))
    }
}

/// Returns whether a method's result is left to inference, because it is not listed or its type is
/// a stand-in.
fn is_inferred(method: &Signature, body: Option<&Block>) -> bool {
    let Some(body) = body else {
        // An iterator's adaptor returns a generic struct that wraps the iterator.
        return matches!(result_type(method), Type::Path(result) if result.path.segments.last().is_some_and(|last| {
            !last.arguments.is_empty() && last.ident != "Option"
        }));
    };
    body.stmts.is_empty() || known::has_stand_in_result(&method.ident)
}

/// Turns a mirror's bounds into those that the host copy can prove.
struct HostBounds;

impl HostBounds {
    fn relax(&mut self, bounds: &mut Punctuated<TypeParamBound, Token![+]>) {
        let is_needed = |bound: &TypeParamBound| {
            !matches!(bound, TypeParamBound::Trait(bound)
                if bound.path.is_ident("Reducible") || bound.path.is_ident("Value"))
        };
        *bounds = std::mem::take(bounds).into_iter().filter(is_needed).collect();
        bounds.iter_mut().for_each(|bound| self.visit_type_param_bound_mut(bound));
    }
}

impl VisitMut for HostBounds {
    fn visit_type_param_mut(&mut self, parameter: &mut TypeParam) {
        self.relax(&mut parameter.bounds);
    }

    fn visit_predicate_type_mut(&mut self, predicate: &mut PredicateType) {
        self.relax(&mut predicate.bounds);
    }

    fn visit_ident_mut(&mut self, name: &mut Ident) {
        if name == "Iter" {
            *name = parse_quote!(Iterator);
        } else if name == "IntoIter" {
            *name = parse_quote!(IntoIterator);
        }
    }
}
