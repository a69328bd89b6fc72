//! Finds the inherent methods that outrank a trait's methods on one type.
//!
//! The probe stands in a module that sees no trait but its own, whose constants have the methods'
//! names. There, `<Type>::name` is the inherent function if there is one, and else that constant.
//! A module cannot name the parameters around it, so a generic type cannot be probed.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::VisitMut;
use syn::{Generics, Ident, Lifetime, Type, TypeReference, Visibility, parse_quote};

use super::signature::{Function, inherited, parameter_type};
use super::{allow_lints, known, own_mark_name};
use crate::Support;

/// Returns the hidden marker method for an inherent device `function`. The marker's result type
/// says whether `function` borrows `self`.
pub fn own_mark(function: &Function, vis: &Visibility) -> TokenStream {
    let Function { attributes, signature, .. } = function;
    let borrows = signature.receiver().is_some()
        && matches!(parameter_type(&signature.inputs[0]), Type::Reference(_));
    let (inherited, allow, name) =
        (inherited(attributes), allow_lints(), own_mark_name(&signature.ident));
    quote! {
        #(#inherited)* #[doc(hidden)] #[inline(always)] #allow
        #vis fn #name(&self) -> #Support::Own<true, #borrows> { #Support::Own }
    }
}

/// Returns `ty` with `'static` for each lifetime, or `None` if it depends on a type or const
/// parameter.
pub fn concrete(ty: &Type, generics: &Generics) -> Option<Type> {
    struct Static;

    impl VisitMut for Static {
        fn visit_type_reference_mut(&mut self, reference: &mut TypeReference) {
            reference.lifetime = Some(parse_quote!('static));
            self.visit_type_mut(&mut reference.elem);
        }

        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            *lifetime = parse_quote!('static);
        }
    }

    fn mentions(tokens: TokenStream, name: &Ident) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(word) => word == *name,
            TokenTree::Group(group) => mentions(group.stream(), name),
            _ => false,
        })
    }

    let types = generics.type_params().map(|parameter| &parameter.ident);
    let mut names = types.chain(generics.const_params().map(|parameter| &parameter.ident));
    (!names.any(|name| mentions(ty.to_token_stream(), name))).then(|| {
        let mut ty = ty.clone();
        Static.visit_type_mut(&mut ty);
        ty
    })
}

/// Returns a constant array expression with a `bool` for each type and name, which says whether
/// that type has an inherent function of that name without `#[device]`.
pub fn probe(methods: &[(TokenStream, Ident)]) -> TokenStream {
    let (types, names): (Vec<_>, Vec<_>) = methods.iter().cloned().unzip();
    let (count, numbers): (_, Vec<_>) = (methods.len(), (0..methods.len()).collect());
    let marks: Vec<_> = names.iter().map(own_mark_name).collect();
    // A function item has size 0, and the fallback constant does not.
    let has = |names: &[Ident]| -> Vec<_> {
        let test = |(number, name)| quote!(::core::mem::size_of_val(&<<Subject<#number> as Names>::Type>::#name) == 0);
        names.iter().enumerate().map(test).collect()
    };
    let (has_function, has_mark) = (has(&names), has(&marks));
    quote!({
        #[no_implicit_prelude]
        mod __probe {
            pub(super) struct Subject<const NUMBER: usize>;
            pub(super) trait Names { type Type: ?::core::marker::Sized; }
            trait Absent { #(const #names: u8 = 0; const #marks: u8 = 0;)* }
            impl<T: ?::core::marker::Sized> Absent for T {}
            pub(super) const FOUND: [bool; #count] = [#(#has_function && !(#has_mark)),*];
        }
        #(impl __probe::Names for __probe::Subject<#numbers> { type Type = #types; })*
        __probe::FOUND
    })
}

/// Returns a trait that gives every type a fallback [marker](own_mark) for each common name. Its
/// result says that the type has no such device method.
pub fn absent_marks() -> TokenStream {
    let names = known::COMMON_NUMBER_METHODS.split_whitespace();
    let marks = names.map(|name| own_mark_name(&format_ident!("{name}")));
    let own = quote!(#Support::Own);
    quote! {
        pub trait AbsentMarks {
            #(#[inline(always)] fn #marks(&self) -> #own<false, false> { #own })*
        }

        impl<T: ?Sized> AbsentMarks for T {}
    }
}
