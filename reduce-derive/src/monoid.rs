//! `#[derive(Monoid)]`: an ordinary `#[device]` impl that merges field by field.

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Attribute, DeriveInput, Error, Field, Ident, Result, parse_quote};

use crate::{Support, device, model};

/// Each operator as users write it, and the type that stands for it.
const OPERATORS: [(&str, &str); 9] = [
    ("sum", "Sum"),
    ("product", "Product"),
    ("min", "Min"),
    ("max", "Max"),
    ("and", "And"),
    ("or", "Or"),
    ("xor", "Xor"),
    ("first", "First"),
    ("last", "Last"),
];

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let fields = model::fields(input, "Monoid")?;
    if let Some(misplaced) = monoid_attributes(&input.attrs).next() {
        return Err(Error::new_spanned(misplaced, "put `#[monoid(..)]` on each field"));
    }

    let (name, (_, type_generics, _)) = (&input.ident, input.generics.split_for_impl());
    let mut bounds = vec![parse_quote!(#name #type_generics: ::reducible::Reducible)];
    let (mut members, mut orders, mut neutrals, mut steps) = (vec![], vec![], vec![], vec![]);
    let mut descriptions = vec![];
    for (member, field) in &fields {
        let (operator, ty) = (operator(field)?, &field.ty);
        let support = Support::at(ty.span());
        let merge = quote_spanned!(ty.span()=> #support::Merge<#support::operators::#operator>);
        bounds.push(parse_quote!(#ty: #merge));
        orders.push(quote_spanned!(ty.span()=> <#ty as #merge>::ANY_ORDER));
        descriptions.push(quote_spanned!(ty.span()=> <#ty as #merge>::FIELDWISE));
        members.push(member);
        neutrals.push(quote_spanned!(ty.span()=> <#ty as #merge>::neutral()));
        steps.push(quote_spanned!(ty.span()=> <#ty as #merge>::absorb));
    }

    let generics = model::bounded(input, bounds);
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let next = device::local("next");
    device::expand(parse_quote! {
        #[automatically_derived]
        #[allow(private_bounds, unused_mut)]
        impl #impl_generics ::reducible::Monoid for #name #type_generics #where_clause {
            const ANY_ORDER: bool = true #(&& #orders)*;
            const __FIELDWISE: #Support::Fieldwise = #Support::Fieldwise::Struct(&[#(#descriptions),*]);

            fn identity() -> Self {
                Self { #(#members: #neutrals),* }
            }

            fn combine(mut self, #next: Self) -> Self {
                #(#steps(&mut self.#members, &#next.#members);)*
                self
            }
        }
    })
}

fn monoid_attributes(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("monoid"))
}

fn operator(field: &Field) -> Result<TokenStream> {
    let mut attributes = monoid_attributes(&field.attrs);
    let Some(attribute) = attributes.next() else {
        return Ok(quote_spanned!(field.ty.span()=> Own));
    };
    if let Some(second) = attributes.next() {
        return Err(Error::new_spanned(second, "a field takes one `#[monoid(..)]` operator"));
    }
    let unknown = |span: Span| {
        let names = OPERATORS.map(|(name, _)| format!("`{name}`")).join(", ");
        Error::new(span, format!("expected one operator out of {names}"))
    };
    let written: Ident = attribute.parse_args().map_err(|error| unknown(error.span()))?;
    let (_, ty) = OPERATORS
        .iter()
        .find(|(name, _)| written == name)
        .ok_or_else(|| unknown(written.span()))?;
    let ty = Ident::new(ty, written.span());
    Ok(quote!(#ty))
}
