//! Where twins go: beside free functions, in `impl` blocks and in traits.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{
    Attribute, GenericArgument, Ident, ImplItem, ImplItemFn, Item, ItemFn, ItemImpl, ItemTrait,
    PathArguments, PathSegment, ReceiverKind, Result, TraitItem, parse_quote,
};

use super::operator::marker;
use super::signature::{
    Function, inherited, mentions_self, parameter_names, parameter_type, require_reducible,
    result_type,
};
use super::{allow_lints, known, refuse};
use crate::Support;

/// The item with its twins.
pub fn expand(item: Item) -> Result<TokenStream> {
    match item {
        Item::Fn(mut function) => {
            let holder = holder(&function, false)?;
            inline(&mut function.attrs);
            Ok(quote!(#function #holder))
        }
        Item::Impl(block) => impl_block(block),
        Item::Trait(declaration) => trait_declaration(declaration),
        Item::Struct(syn::ItemStruct { ident, .. }) | Item::Enum(syn::ItemEnum { ident, .. }) => {
            refuse(ident, "a type needs `#[derive(Clone, Copy, Reducible)]`, and no `#[device]`")
        }
        other => refuse(other, "`#[device]` goes on a function, an `impl` block or a trait"),
    }
}

/// The struct with a free function's name and its twin.
pub fn holder(original: &ItemFn, is_mirror: bool) -> Result<TokenStream> {
    let ItemFn { attrs, vis, sig, block, .. } = original;
    if let Some(receiver) = sig.receiver() {
        return refuse(receiver, "put `#[device]` on the whole `impl` block");
    }
    let function = Function::new(attrs, sig, is_mirror)?;
    let (name, result, allow) = (&sig.ident, result_type(sig), allow_lints());
    let types = function.signature.inputs.iter().map(parameter_type);

    // The twin is also handed the function that the caller named. If that is some other
    // function, which hides this one in the value namespace alone, the call is refused.
    let mut signature = function.twin_signature(&[quote!(__Called)]);
    signature.ident = format_ident!("on_device");
    signature.inputs.insert(0, parse_quote!(_: __Called));
    let bound = parse_quote!(__Called: ::core::ops::FnOnce(#(#types),*) -> #result);
    signature.generics.make_where_clause().predicates.push(bound);
    let text = name.to_string();
    let check = match is_mirror {
        true => quote!(#Support::from_known_crate::<__Called>(#text)?;),
        false => quote!(#Support::same_function::<__Called, Self>()?;),
    };
    let twin = function.twin(quote!(#vis #signature), &function.emitter(block, &check)?);

    let inherited: Vec<_> = inherited(attrs).collect();
    Ok(quote! {
        #(#inherited)* #[doc(hidden)] #allow
        #vis struct #name<__Called> { called: ::core::marker::PhantomData<__Called> }
        #(#inherited)*
        impl<__Called> #name<__Called> { #twin }
    })
}

/// Removes `#[__host]`, with which this library marks a trait's method that gets no twin.
fn take_host_mark(attributes: &mut Vec<Attribute>) -> bool {
    attributes.extract_if(.., |attribute| attribute.path().is_ident("__host")).count() > 0
}

fn impl_block(mut block: ItemImpl) -> Result<TokenStream> {
    for item in &mut block.items {
        match item {
            ImplItem::Fn(method) => match take_host_mark(&mut method.attrs) {
                true => *item = ImplItem::Verbatim(quote!(#method)),
                false => inline(&mut method.attrs),
            },
            ImplItem::Macro(_) => return refuse(item, "`#[device]` cannot see into a macro"),
            _ => {}
        }
    }
    let Some(name) = implemented_trait(&block).map(|segment| &segment.ident) else {
        let twins = method_twins(&block, false, &quote!())?;
        block.items.extend(twins);
        return Ok(quote!(#block));
    };

    let twins = if let Some(marker) = marker(name) {
        overload(&block, &marker)?
    } else if name == "Ord" {
        // An inherent twin outranks the one that goes through `PartialOrd`.
        let mut inherent = ItemImpl { trait_: None, ..block.clone() };
        inherent.items = vec![ImplItem::Fn(ImplItemFn {
            vis: parse_quote!(pub),
            ..only_method(&block)?.clone()
        })];
        inherent.items = method_twins(&inherent, false, &quote!())?;
        quote!(#inherent)
    } else if known::needs_no_twin(name) {
        quote!()
    } else if let Some(instead) = known::instead_of_trait(name) {
        return refuse(name, &format!("device code cannot use `{name}`: {instead}"));
    } else {
        let twins = method_twins(&block, false, &quote!())?;
        block.items.extend(twins);
        block.items.push(parse_quote!(
            const __ON_DEVICE: bool = true;
        ));
        quote!()
    };
    Ok(quote!(#block #twins))
}

/// The twins of an impl's methods, for the same impl. Each runs `check` first.
pub fn method_twins(
    block: &ItemImpl,
    is_mirror: bool,
    check: &TokenStream,
) -> Result<Vec<ImplItem>> {
    let twins = methods(block).map(|ImplItemFn { attrs, vis, sig, block: body, .. }| {
        let function = Function::new(attrs, sig, is_mirror)?;
        let mut signature = function.twin_signature(&parameter_names(&block.generics));
        // A trait's method cannot gain bounds in an impl.
        if block.trait_.is_none() && !is_mirror {
            require_reducible(&mut signature.generics, &block.generics);
        }
        let twin = function.twin(quote!(#vis #signature), &function.emitter(body, check)?);
        Ok(ImplItem::Verbatim(twin))
    });
    twins.collect()
}

/// The traits of `core` cannot hold twins, so an `Overload` impl does.
pub fn overload(block: &ItemImpl, marker: &Ident) -> Result<TokenStream> {
    let segment = implemented_trait(block).expect("only a trait has a marker");
    let method = only_method(block)?;
    let right = match &segment.arguments {
        PathArguments::AngleBracketed(arguments) => arguments.args.first().cloned(),
        _ => None,
    };
    let right: GenericArgument = match right {
        Some(written) => written,
        None if method.sig.inputs.len() == 1 => parse_quote!(()),
        None => parse_quote!(Self),
    };
    let output = block.items.iter().find_map(|item| match item {
        ImplItem::Type(output) => Some(output.ty.clone()),
        _ => None,
    });
    let output = output.unwrap_or_else(|| parse_quote!(()));
    let emitter =
        Function::new(&method.attrs, &method.sig, false)?.emitter(&method.block, &quote!())?;
    let (on_block, on_method) = (inherited(&block.attrs), inherited(&method.attrs));

    let mut generics = block.generics.clone();
    require_reducible(&mut generics, &block.generics);
    let (generics, _, where_clause) = generics.split_for_impl();
    let (ty, allow) = (&block.self_ty, allow_lints());
    Ok(quote! {
        #allow #(#on_block)*
        impl #generics #Support::Overload<#Support::overload::#marker, #right> for #ty
        #where_clause
        {
            type Output = #output;

            #(#on_method)*
            fn twin() -> #Support::Twin { #Support::Call::<(), _>::new(#emitter).twin() }
        }
    })
}

/// Device code derives a standard trait's other methods from its required one.
fn only_method(block: &ItemImpl) -> Result<&ImplItemFn> {
    let required = |method: &&ImplItemFn| {
        !["ne", "lt", "le", "gt", "ge", "min", "max", "clamp"].iter().any(|n| method.sig.ident == n)
    };
    match (methods(block).find(required), methods(block).find(|method| !required(method))) {
        (_, Some(provided)) => {
            refuse(&provided.sig.ident, "in device code, leave this method to its default")
        }
        (Some(method), None) => Ok(method),
        (None, None) => refuse(&block.self_ty, "this impl lacks its method"),
    }
}

/// Each method gets a default twin, which an impl without `#[device]` inherits: it refuses.
fn trait_declaration(mut declaration: ItemTrait) -> Result<TokenStream> {
    let (name, (_, arguments, _)) = (&declaration.ident, declaration.generics.split_for_impl());
    let parameters = [vec![quote!(Self)], parameter_names(&declaration.generics)].concat();
    let text = name.to_string();
    let refusal = quote!(#Support::host_only::<Self>(#text));

    let mut twins = vec![quote!(
        #[doc(hidden)]
        const __ON_DEVICE: bool = false;
    )];
    for item in &mut declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        if take_host_mark(&mut method.attrs) {
            continue;
        }
        let function = Function::new(&method.attrs, &method.sig, false)?;
        let mut signature = function.twin_signature(&parameters);
        let predicates = &mut signature.generics.make_where_clause().predicates;
        // Only so can a slice implement the trait, and have a twin.
        let is_borrowed =
            method.sig.receiver().is_some_and(|r| matches!(r.kind, ReceiverKind::Reference(..)));
        if !is_borrowed || mentions_self(&method.sig) {
            predicates.push(parse_quote!(Self: Sized));
        }
        let emitter = match &method.default {
            // A plain impl may have overridden the provided body.
            Some(body) => {
                predicates.push(parse_quote!(Self: #Support::Value));
                let check =
                    quote!(if !<Self as #name #arguments>::__ON_DEVICE { return #refusal; });
                function.emitter(body, &check)?
            }
            None => quote!(|| #refusal),
        };
        twins.push(function.twin(quote!(#signature), &emitter));
        if method.default.is_some() {
            inline(&mut method.attrs);
        }
    }
    declaration.items.extend(twins.into_iter().map(TraitItem::Verbatim));
    Ok(quote!(#declaration))
}

/// The CPU backend vectorises a reducer only if all of it is inlined into the loop.
fn inline(attributes: &mut Vec<Attribute>) {
    if !attributes.iter().any(|attribute| attribute.path().is_ident("inline")) {
        attributes.push(parse_quote!(#[allow(clippy::inline_always)]));
        attributes.push(parse_quote!(#[inline(always)]));
    }
}

pub fn methods(block: &ItemImpl) -> impl Iterator<Item = &ImplItemFn> {
    block.items.iter().filter_map(|item| match item {
        ImplItem::Fn(method) => Some(method),
        _ => None,
    })
}

pub fn implemented_trait(block: &ItemImpl) -> Option<&PathSegment> {
    block.trait_.as_ref().and_then(|(path, _)| path.segments.last())
}
