//! Forwarders, through which the host copy calls methods.
//!
//! A method without `#[device]` can outrank one with it, so a method's name alone may lead the CPU
//! and the GPU to different functions. The forwarder `name_on_host` stands beside the twin
//! `name_on_device`, so rustc resolves the two alike. It takes the method's arguments and then a
//! closure with the call as it was written. It calls the method itself, unless the method is
//! [known to be outranked](super::outranking). Then it calls the closure, and the GPU refuses.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{
    Attribute, FnArg, Ident, ItemTrait, Lifetime, ReceiverKind, Signature, Type, TypeParamBound,
    TypeReference, Visibility, parse_quote,
};

use super::signature::{Function, inherited, parameter_type, result_type};
use super::{allow_lints, forwarder_name, known, local, numbered};
use crate::Support;

/// The parts of one method's forwarder.
pub struct Forwarder {
    pub signature: Signature,
    /// `self`, and the names of the other arguments.
    pub arguments: Vec<TokenStream>,
}

impl Forwarder {
    /// Builds the forwarder of a method with this signature, or returns `None` for a function
    /// without `self`.
    pub fn new(method: &Signature) -> Option<Self> {
        let this = method.receiver()?.self_token;
        let mut signature = method.clone();
        (signature.ident, signature.constness) = (forwarder_name(&method.ident), None);
        let names = numbered("argument", method.inputs.len() - 1);
        let (mut result, mut unused_names) = (result_type(method), names.iter());
        for input in &mut signature.inputs {
            match input {
                FnArg::Typed(typed) => {
                    let name = unused_names.next();
                    *typed.pat = parse_quote!(#name);
                }
                FnArg::Receiver(receiver) => receiver.mutability = None,
            }
        }

        // The closure's result may borrow from the receiver, so that lifetime needs a name.
        let mut receiver = parameter_type(&signature.inputs[0]);
        if let Type::Reference(TypeReference { lifetime, mutability, elem, .. }) = &receiver
            && matches!(&**elem, Type::Path(name) if name.path.is_ident("Self"))
            && matches!(method.receiver()?.kind, ReceiverKind::Typed(..))
        {
            signature.inputs[0] = parse_quote!(&#lifetime #mutability #this);
        }
        if let Some(FnArg::Receiver(written)) = signature.inputs.first_mut()
            && let ReceiverKind::Reference(_, lifetime, mutability) = &mut written.kind
        {
            if lifetime.as_ref().is_none_or(|lifetime| lifetime.ident == "_") {
                *lifetime = Some(parse_quote!('__receiver));
                signature.generics.params.insert(0, parse_quote!('__receiver));
            }
            receiver = parse_quote!(&#lifetime #mutability Self);
            Elided(lifetime.clone().expect("it was just set")).visit_type_mut(&mut result);
        }

        let others: Vec<_> = signature.inputs.iter().skip(1).map(parameter_type).collect();
        let (as_written, is_outranked) = (local("as_written"), local("is_outranked"));
        signature.output = parse_quote!(-> #result);
        signature.inputs.push(parse_quote! {
            #as_written: impl ::core::ops::FnOnce(#receiver, #(#others),*) -> #result
        });
        if known::is_standard_method(&method.ident) {
            let test = parse_quote!(#is_outranked: impl ::core::ops::FnOnce(&Self) -> bool);
            signature.inputs.push(test);
        }
        if known::is_common_number_method(&method.ident) {
            let has_own = local("has_own");
            signature.inputs.push(parse_quote!(#has_own: impl ::core::ops::FnOnce(&Self) -> bool));
        }
        let arguments = [quote!(#this)].into_iter().chain(names.iter().map(|name| quote!(#name)));
        Some(Self { signature, arguments: arguments.collect() })
    }

    /// Returns the call as it was written.
    pub fn as_written(&self) -> TokenStream {
        let (closure, arguments) = (local("as_written"), &self.arguments);
        quote!(#closure(#(#arguments),*))
    }

    /// Returns the forwarder as an item. It inherits any `cfg` among the method's attributes.
    pub fn item(
        &self,
        attributes: &[Attribute],
        vis: &Visibility,
        body: &TokenStream,
    ) -> TokenStream {
        let (inherited, allow, signature) = (inherited(attributes), allow_lints(), &self.signature);
        quote!(#(#inherited)* #[doc(hidden)] #[inline(always)] #allow #vis #signature { #body })
    }
}

/// Gives a name to each lifetime that is left out.
struct Elided(Lifetime);

impl VisitMut for Elided {
    fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
        reference.lifetime.get_or_insert_with(|| self.0.clone());
        syn::visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = self.0.clone();
        }
    }
}

/// Returns the forwarder of a method that nothing can outrank. `owner` is the path before the
/// method's name.
pub fn direct(function: &Function, vis: &Visibility, owner: &TokenStream) -> TokenStream {
    let Some(forwarder) = Forwarder::new(&function.signature) else { return quote!() };
    let (path, arguments) = (function.path(owner), &forwarder.arguments);
    forwarder.item(function.attributes, vis, &quote!(#path(#(#arguments),*)))
}

/// Returns the forwarder of a trait's method. `owner` is `<Self as Trait>`.
pub fn of_trait(function: &Function, owner: &TokenStream) -> TokenStream {
    let Some(mut forwarder) = Forwarder::new(&function.signature) else { return quote!() };
    let mut has_own = quote!(false);
    if yields_to_numbers(&function.signature) {
        let (this, test) = (forwarder.arguments[0].clone(), local("has_own"));
        // On a reference, this forwarder is found before that of an inherent method.
        has_own = quote!(#test(#this));
        forwarder.signature.inputs[0] = parse_quote!(&#this);
        forwarder.arguments[0] = quote!(*#this);
        let predicates = &mut forwarder.signature.generics.make_where_clause().predicates;
        predicates.push(parse_quote!(Self: ::core::marker::Copy));
    } else if function.needs_size() {
        let predicates = &mut forwarder.signature.generics.make_where_clause().predicates;
        predicates.push(parse_quote!(Self: ::core::marker::Sized));
    }
    let (path, arguments) = (function.path(owner), &forwarder.arguments);
    let (name, as_written) = (function.signature.ident.to_string(), forwarder.as_written());
    let body = quote! {
        if const { #Support::is_among(#owner::__OUTRANKED, #name) } || #has_own {
            #as_written
        } else {
            #path(#(#arguments),*)
        }
    };
    forwarder.item(function.attributes, &Visibility::Inherited, &body)
}

/// Returns whether a trait's method takes `self` by value, under a name that numbers have too.
///
/// A number's own method must outrank it, but the forwarders of both stand in traits, which rustc
/// would call ambiguous. So the forwarder of such a method takes `&self`, which ranks lower.
pub fn yields_to_numbers(method: &Signature) -> bool {
    let by_value = |receiver: &syn::Receiver| matches!(receiver.kind, ReceiverKind::Value);
    known::is_common_number_method(&method.ident)
        && method.receiver().is_some_and(by_value)
        && method.generics.params.is_empty()
        && !matches!(result_type(method), Type::Reference(_))
}

/// Adds a supertrait with by-value forwarders for the `methods` that [yield](yields_to_numbers), and
/// returns its declaration.
///
/// Generic code may not know that its `T` is `Copy`, which the forwarders on `&self` need. It sees a
/// supertrait's methods through its bound, and other code does not see them without an import.
pub fn add_supertrait(declaration: &mut ItemTrait, methods: &[Signature]) -> TokenStream {
    let implies_copy = |bound: &TypeParamBound| {
        matches!(bound, TypeParamBound::Trait(bound)
            if bound.path.is_ident("Copy") || bound.path.is_ident("Reducible"))
    };
    let yielding: Vec<_> = methods.iter().filter(|method| yields_to_numbers(method)).collect();
    if yielding.is_empty() || declaration.supertraits.iter().any(implies_copy) {
        return quote!();
    }
    let forwarders = yielding.iter().filter_map(|Signature { ident, inputs, .. }| {
        let types: Vec<Ident> = (1..inputs.len()).map(|n| format_ident!("A{n}")).collect();
        let method =
            parse_quote!(fn #ident<#(#types,)* R>(self, #(_: #types),*) -> R where Self: Sized);
        let forwarder = Forwarder::new(&method)?;
        Some(forwarder.item(&[], &Visibility::Inherited, &forwarder.as_written()))
    });
    let (module, allow) = (format_ident!("__{}_by_bound", declaration.ident), allow_lints());
    let inherited = inherited(&declaration.attrs);
    let item = quote! {
        #(#inherited)* #[doc(hidden)] #allow
        mod #module {
            pub trait Forwarders { #(#forwarders)* }
            impl<T: ?Sized> Forwarders for T {}
        }
    };
    declaration.supertraits.push(parse_quote!(#module::Forwarders));
    item
}
