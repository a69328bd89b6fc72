//! `#[derive(Reducible)]`: a type's layout, and a walk over its scalars.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Generics, Meta, Result, Token, parse_quote};

use crate::device::{derived_traits, outranking};
use crate::{Support, model};

/// The parts of the impls that differ between a struct and an enum.
struct Parts {
    generics: Generics,
    /// A constant expression for each `Field`.
    fields: Vec<TokenStream>,
    /// The bodies of the two walks over the scalars, which can name `__sink` and `__feed`.
    scatter: TokenStream,
    gather: TokenStream,
    /// Items that the other parts rely on.
    prelude: TokenStream,
}

pub fn derive(input: &DeriveInput) -> Result<TokenStream> {
    let (Parts { generics, fields, scatter, gather, prelude }, of_enum) = match &input.data {
        Data::Enum(variants) => (of_enum(input, variants)?, quote!(.of_enum())),
        _ => (of_struct(input)?, quote!()),
    };
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let (name, text) = (&input.ident, input.ident.to_string());
    let this = quote!(#name #type_generics #where_clause);
    // The impls of a generic type have bounds, which are not known to hold here.
    let overloads = match generics.type_params().next() {
        Some(_) => quote!(#Support::Overloads::NONE),
        None => quote!(#Support::overloads_of!(Self)),
    };
    let (derived, outranked) = (derived_traits(&input.attrs)?, outranked(input));
    let derived = derived.iter().map(|name| quote!(#Support::Derivable::#name));
    let target = quote!({
        #[allow(unused_imports)]
        use #Support::overload::Absent as _;
        #Support::overload::Find::<(), Self, Self>::TARGET
    });
    let private = private_fields(input);
    // Both unsafe impls hold by construction: rustc supplies the layout, and each walk visits
    // the fields in the order in which the layout lists them.
    Ok(quote! {
        const _: () = {
            #prelude

            #[automatically_derived]
            #[allow(private_bounds)]
            unsafe impl #impl_generics #Support::Value for #this {
                const TYPE: #Support::Type = #Support::Type::of(&#Support::Shape::structure::<Self>(
                    #text,
                    &[#(#fields),*],
                    #Support::Origin::derived::<Self>(
                        #overloads.deriving(&[#(#derived),*]).dereferencing(#target, &[#(#private),*]),
                    ) #of_enum,
                ));
            }

            #[automatically_derived]
            #[allow(private_bounds)]
            unsafe impl #impl_generics ::reducible::Reducible for #this {
                #[inline(always)]
                fn __scatter(&self, __sink: &mut impl #Support::Sink) {
                    #scatter
                }

                #[inline(always)]
                fn __gather(__feed: &mut impl #Support::Feed) -> Self {
                    #gather
                }
            }

            #[automatically_derived]
            #[allow(private_bounds)]
            impl #impl_generics #Support::Composite for #this {
                #[allow(warnings, nonstandard_style, clippy::all, clippy::pedantic)]
                const OUTRANKED: #Support::Outranked = #outranked;
            }
        };
    })
}

/// Returns the names of a struct's fields that are not `pub`.
fn private_fields(input: &DeriveInput) -> Vec<String> {
    let Data::Struct(data) = &input.data else { return vec![] };
    let fields = data.fields.members().zip(&data.fields);
    let private = fields.filter(|(_, field)| !matches!(field.vis, syn::Visibility::Public(_)));
    private.map(|(member, _)| model::member_name(&member)).collect()
}

/// Returns a constant expression that says which of the standard traits' methods an inherent one
/// may outrank.
fn outranked(input: &DeriveInput) -> TokenStream {
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let Some(ty) = outranking::concrete(&parse_quote!(#name #arguments), &input.generics) else {
        return quote!(#Support::Outranked::OF_GENERIC_TYPE);
    };
    // A type without the trait is not probed, as its own method of such a name may be generic.
    let if_it_has = |constant: TokenStream| quote!(<#Support::If<{ use #Support::Lacks as _; #Support::Has::<#ty>::#constant }, #ty> as #Support::Choice>::Type);
    let [ord, partial_ord] = [quote!(ORD), quote!(PARTIAL_ORD)].map(if_it_has);
    let methods = [
        (ord.clone(), "min"),
        (ord.clone(), "max"),
        (ord.clone(), "clamp"),
        (ord, "cmp"),
        (partial_ord, "partial_cmp"),
        (quote!(#ty), "clone"),
    ]
    .map(|(ty, name)| (ty, format_ident!("{name}")));
    let (found, names) = (outranking::probe(&methods), methods.map(|(_, name)| name));
    let numbers = 0..names.len();
    quote!({
        const FOUND: &[bool] = &#found;
        #Support::Outranked { #(#names: FOUND[#numbers]),* }
    })
}

/// Returns the parts for an enum, which is treated as its discriminant. reduce-core's `data::enums`
/// says why that is sound.
fn of_enum(input: &DeriveInput, data: &DataEnum) -> Result<Parts> {
    if let Some(variant) = data.variants.iter().find(|v| !matches!(v.fields, Fields::Unit)) {
        return Err(Error::new_spanned(
            &variant.fields,
            "a `Reducible` enum cannot have fields: put them in a struct beside it",
        ));
    }
    let (name, variants) = (&input.ident, data.variants.iter().map(|variant| &variant.ident));
    let variants: Vec<_> = variants.map(|variant| quote!(#name::#variant)).collect();
    let Some(first) = variants.first() else {
        return Err(Error::new_spanned(name, "a `Reducible` enum needs a variant"));
    };
    // The upper half of the `u128`s is negative as `i128`s.
    let may_be_signed = !representations(input)?.iter().any(|hint| hint.path().is_ident("u128"));
    let tag = quote_spanned! {name.span()=>
        <#Support::Discriminant<
            { ::core::mem::size_of::<#name>() },
            { #may_be_signed && (false #(|| (#variants as i128) < 0)*) },
        > as #Support::Integer>::Type
    };
    // The checks stand in a constant, as `lies_as` demands.
    let lies_as = quote!(#Support::lies_as::<#name, __Tag>);
    let checks = variants.iter().map(|variant| {
        quote!(::core::assert!(
            (unsafe { #lies_as(#variant) }) as i128 == #variant as i128,
            "give this enum `#[repr(u8)]` or another integer",
        );)
    });
    Ok(Parts {
        generics: input.generics.clone(),
        fields: vec![quote!(#Support::Field {
            name: "discriminant",
            ty: <__Tag as #Support::Value>::TYPE,
            offset: 0,
        })],
        scatter: quote!(__sink.put(*self as __Tag)),
        gather: quote! {
            match __feed.take::<__Tag>() {
                #(__tag if __tag == #variants as __Tag => #variants,)*
                _ => #first,
            }
        },
        prelude: quote! {
            type __Tag = #tag;
            #(#checks)*

            impl #Support::Variants for #name {
                const ALL: &'static [Self] = &[#(#variants),*];
            }
        },
    })
}

fn of_struct(input: &DeriveInput) -> Result<Parts> {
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

    let (mut layouts, mut scatters, mut gathers) = (vec![], vec![], vec![]);
    for (member, field) in &fields {
        let (name, ty) = (model::member_name(member), &field.ty);
        let reducible = quote_spanned!(ty.span()=> <#ty as ::reducible::Reducible>);
        layouts.push(quote!(#Support::Field {
            name: #name,
            ty: <#ty as #Support::Value>::TYPE,
            offset: ::core::mem::offset_of!(Self, #member),
        }));
        scatters.push(quote!(#reducible::__scatter(&self.#member, __sink);));
        gathers.push(quote!(#member: #reducible::__gather(__feed)));
    }
    Ok(Parts {
        generics,
        fields: layouts,
        scatter: quote!(#(#scatters)*),
        gather: quote!(Self { #(#gathers),* }),
        prelude: quote!(),
    })
}

/// Returns the hints of a type's `repr` attributes.
fn representations(input: &DeriveInput) -> Result<Vec<Meta>> {
    let attributes = input.attrs.iter().filter(|attribute| attribute.path().is_ident("repr"));
    let lists = attributes.map(|attribute| {
        attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
    });
    Ok(lists.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Refuses a packed struct. Device code takes references to fields, which a GPU can follow only if
/// they are aligned.
fn refuse_packed(input: &DeriveInput) -> Result<()> {
    match representations(input)?.iter().find(|hint| hint.path().is_ident("packed")) {
        Some(packed) => Err(Error::new_spanned(
            packed,
            "a packed struct cannot be `Reducible`: a GPU needs its fields aligned",
        )),
        None => Ok(()),
    }
}
