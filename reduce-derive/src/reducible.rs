//! `#[derive(Reducible)]`: a type's layout, and a walk over its scalars.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    Data, DataEnum, DeriveInput, Error, Field, Fields, Generics, Meta, Result, Token, Type,
    WherePredicate, parse_quote,
};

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
    if let Some(misplaced) =
        input.attrs.iter().find(|attribute| attribute.path().is_ident("reducible"))
    {
        return Err(Error::new_spanned(misplaced, "put `#[reducible(as = ..)]` on a field"));
    }
    let (Parts { generics, fields, scatter, gather, prelude }, of_enum) = match &input.data {
        Data::Enum(data)
            if data.variants.iter().any(|variant| !matches!(variant.fields, Fields::Unit)) =>
        {
            let names = data.variants.iter().map(|variant| variant.ident.unraw().to_string());
            (of_variants(input, data)?, quote!(.of_variants(&[#(#names),*])))
        }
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

/// Returns the parts for an enum without fields, which is treated as its discriminant. reduce-core's `data::enums`
/// says why that is sound.
fn of_enum(input: &DeriveInput, data: &DataEnum) -> Result<Parts> {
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

/// Returns the parts for an enum with fields: the variant's position, and then the fields of all variants.
fn of_variants(input: &DeriveInput, data: &DataEnum) -> Result<Parts> {
    if let Some((_, value)) = data.variants.iter().find_map(|variant| variant.discriminant.as_ref())
    {
        return Err(Error::new_spanned(
            value,
            "a `Reducible` enum with fields takes no discriminants: drop this one",
        ));
    }
    let tag = if data.variants.len() <= 1 << u8::BITS { quote!(u8) } else { quote!(u32) };
    let mut layouts = vec![
        quote!(#Support::Field { name: "discriminant", ty: <#tag as #Support::Value>::TYPE, offset: 0 }),
    ];
    let (mut bounds, mut positions, mut scatters, mut gathers, mut arms) =
        (vec![], vec![], vec![], vec![], vec![]);
    for (position, variant) in data.variants.iter().enumerate() {
        let (name, mut members) = (&variant.ident, vec![]);
        for (member, field) in variant.fields.members().zip(&variant.fields) {
            let Walk { bound, ty, scatter, gather, zeros } = Walk::of(field)?;
            let (text, local) = (
                format!("{}.{}", name.unraw(), model::member_name(&member)),
                format_ident!("__field{}", layouts.len()),
            );
            layouts.push(quote!(#Support::Field { name: #text, ty: #ty, offset: 0 }));
            scatters.push(quote! {
                #[allow(unreachable_patterns)]
                match *self {
                    Self::#name { #member: #local, .. } => #scatter(&#local, __sink),
                    _ => ::reducible::Reducible::__scatter(&#zeros, __sink),
                }
            });
            gathers.push(quote!(let #local = #gather(__feed);));
            members.push(quote!(#member: #local));
            bounds.push(bound);
        }
        positions.push(quote!(Self::#name { .. } => #position as #tag));
        let position =
            if position + 1 < data.variants.len() { quote!(#position) } else { quote!(_) };
        arms.push(quote!(#position => Self::#name { #(#members),* }));
    }
    Ok(Parts {
        generics: plain_generics(input, bounds),
        fields: layouts,
        scatter: quote!(__sink.put(match *self { #(#positions),* }); #(#scatters)*),
        gather: quote!(let __tag = __feed.take::<#tag>() as usize; #(#gathers)* match __tag { #(#arms),* }),
        prelude: quote!(),
    })
}

fn of_struct(input: &DeriveInput) -> Result<Parts> {
    refuse_packed(input)?;
    let (mut bounds, mut layouts, mut scatters, mut gathers) = (vec![], vec![], vec![], vec![]);
    for (member, field) in model::fields(input, "Reducible")? {
        let (name, Walk { bound, ty, scatter, gather, .. }) =
            (model::member_name(&member), Walk::of(field)?);
        layouts.push(quote!(#Support::Field { name: #name, ty: #ty, offset: ::core::mem::offset_of!(Self, #member) }));
        scatters.push(quote!(#scatter(&self.#member, __sink);));
        gathers.push(quote!(#member: #gather(__feed)));
        bounds.push(bound);
    }
    Ok(Parts {
        generics: plain_generics(input, bounds),
        fields: layouts,
        scatter: quote!(#(#scatters)*),
        gather: quote!(Self { #(#gathers),* }),
        prelude: quote!(),
    })
}

/// Returns the generics of the impls. Fields are bounded and parameters are not, so a parameter may be a mere marker.
fn plain_generics(input: &DeriveInput, of_fields: Vec<WherePredicate>) -> Generics {
    let (name, (_, type_generics, _)) = (&input.ident, input.generics.split_for_impl());
    let plain = parse_quote! {
        #name #type_generics: ::core::marker::Copy + ::core::marker::Send + ::core::marker::Sync
    };
    model::bounded(input, of_fields.into_iter().chain([plain]))
}

/// How the impls reach one field: as its own type, or as the one in `#[reducible(as = ..)]`.
struct Walk {
    bound: WherePredicate,
    /// An expression for its `Type`.
    ty: TokenStream,
    /// The paths of its two walks.
    scatter: TokenStream,
    gather: TokenStream,
    /// An expression for a `Reducible` value with its scalars, all zero.
    zeros: TokenStream,
}

impl Walk {
    fn of(field: &Field) -> Result<Self> {
        let (own, mut attributes) = (
            &field.ty,
            field.attrs.iter().filter(|attribute| attribute.path().is_ident("reducible")),
        );
        let Some(attribute) = attributes.next() else {
            let reducible = quote_spanned!(own.span()=> <#own as ::reducible::Reducible>);
            return Ok(Self {
                bound: parse_quote!(#own: ::reducible::Reducible),
                ty: quote!(<#own as #Support::Value>::TYPE),
                scatter: quote!(#reducible::__scatter),
                gather: quote!(#reducible::__gather),
                zeros: quote!(<#own as #Support::Zeroed>::all_zeros()),
            });
        };
        if let Some(second) = attributes.next() {
            return Err(Error::new_spanned(second, "a field takes one `#[reducible(as = ..)]`"));
        }
        let other = attribute.parse_args_with(|input: ParseStream| {
            input
                .parse::<Token![as]>()
                .and_then(|_| input.parse::<Token![=]>())
                .and_then(|_| input.parse::<Type>())
        })?;
        let stands = quote!(<#own as #Support::StandsAs<#other>>);
        Ok(Self {
            bound: parse_quote!(#own: #Support::StandsAs<#other>),
            ty: quote!(#stands::TYPE),
            scatter: quote!(#stands::scatter),
            gather: quote!(#stands::gather),
            zeros: quote!(<#other as #Support::Zeroed>::all_zeros()),
        })
    }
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
