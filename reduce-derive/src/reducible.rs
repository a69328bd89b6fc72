//! `#[derive(Reducible)]`: a struct's layout, and a walk over its scalars.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{DeriveInput, Error, Meta, Result, Token, parse_quote};

use crate::{Support, model};

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let fields = model::fields(input, "Reducible")?;
    refuse_packed(input)?;

    // Fields are bounded and parameters are not, so a parameter may be a mere marker.
    let (name, (_, type_generics, _)) = (&input.ident, input.generics.split_for_impl());
    let plain = parse_quote! {
        #name #type_generics: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync
    };
    let types = fields.iter().map(|(_, field)| {
        let ty = &field.ty;
        parse_quote!(#ty: ::reducible::Reducible)
    });
    let generics = model::bounded(input, types.chain([plain]));
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();

    let (mut layouts, mut scatters, mut gathers) = (vec![], vec![], vec![]);
    let (sink, feed) = (quote!(__sink), quote!(__feed));
    for (member, field) in &fields {
        let (name, ty) = (model::member_name(member), &field.ty);
        let reducible = quote_spanned!(ty.span()=> <#ty as ::reducible::Reducible>);
        layouts.push(quote!(#Support::Field {
            name: #name,
            ty: <#ty as #Support::Value>::TYPE,
            offset: ::core::mem::offset_of!(Self, #member),
        }));
        scatters.push(quote!(#reducible::scatter(&self.#member, #sink);));
        gathers.push(quote!(#member: #reducible::gather(#feed)));
    }

    let text = name.to_string();
    let this = quote!(#name #type_generics #where_clause);
    // Both unsafe impls hold by construction: rustc supplies the layout, and each walk visits
    // the fields in the order in which the layout lists them.
    Ok(quote! {
        #[automatically_derived]
        #[allow(private_bounds)]
        unsafe impl #impl_generics #Support::Value for #this {
            const TYPE: #Support::Type =
                #Support::Type::of(&#Support::Shape::structure::<Self>(#text, &[#(#layouts),*]));
        }

        #[automatically_derived]
        #[allow(private_bounds)]
        unsafe impl #impl_generics ::reducible::Reducible for #this {
            #[inline(always)]
            fn scatter(&self, #sink: &mut impl #Support::Sink) {
                #(#scatters)*
            }

            #[inline(always)]
            fn gather(#feed: &mut impl #Support::Feed) -> Self {
                Self { #(#gathers),* }
            }
        }

        #[automatically_derived]
        #[allow(private_bounds)]
        impl #impl_generics #Support::Composite for #this {}
    })
}

/// Device code takes references to fields, which a GPU can follow only if they are aligned.
fn refuse_packed(input: &DeriveInput) -> Result<()> {
    for attribute in input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr")) {
        let hints = attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)?;
        if let Some(packed) = hints.iter().find(|hint| hint.path().is_ident("packed")) {
            return Err(Error::new_spanned(
                packed,
                "a packed struct cannot be `Reducible`: a GPU needs its fields aligned",
            ));
        }
    }
    Ok(())
}
